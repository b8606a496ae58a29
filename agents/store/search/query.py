"""The arguments of a search for products: words, a category, price limits, stock and an order."""

from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, WithJsonSchema, model_validator
from pydantic.json_schema import SkipJsonSchema

from agents.store.requests import Text
from knowledge.layouts.prices import PriceColumn
from knowledge.money import MAX_PRICE, resolve_currency
from knowledge.search import MAX_QUERY_LENGTH


class Sort(StrEnum):
    RELEVANCE = "relevance"
    CHEAPEST = "cheapest"
    DEAREST = "dearest"


_SORT_NAMES = {
    "": Sort.RELEVANCE,
    **dict.fromkeys(("price", "price_asc", "asc", "lowest"), Sort.CHEAPEST),
    **dict.fromkeys(("price_desc", "desc", "highest", "most_expensive"), Sort.DEAREST),
}


def _sort(value: object) -> object:
    name = str(value or "").strip().lower().replace(" ", "_")
    return _SORT_NAMES.get(name, name)


def _amount(value: object) -> object:
    """Read a limit such as 50, "500k" or "$50". Models write 0 or "" for "no limit"."""
    if not isinstance(value, str):
        return value or None
    if value.strip() in ("", "0"):
        return None
    if amount := PriceColumn().read(value).at_most:  # As a limit, "500.000" is never five hundred.
        return amount
    raise ValueError("Give one amount as a number, such as 50 or 500000")


Limit = Annotated[
    Annotated[Decimal, Field(gt=0, lt=MAX_PRICE)] | None,
    BeforeValidator(_amount),
    WithJsonSchema({"type": "number"}),
]


class ProductQuery(BaseModel, frozen=True):
    query: Text = Field(
        "",
        max_length=MAX_QUERY_LENGTH,
        description="A product's name, kind or SKU, with any size or colour wanted. Leave out to browse",
        validation_alias=AliasChoices("query", "product", "name", "keyword", "sku", "q"),
    )
    category: Text = Field("", max_length=200)
    min_price: Limit = None
    max_price: Limit = Field(None, description="In full: 500k is 500000")
    in_stock: Annotated[bool, BeforeValidator(lambda value: value or False)] = False
    sort: Annotated[Sort, BeforeValidator(_sort)] = Sort.RELEVANCE
    currency: SkipJsonSchema[Text] = Field("", max_length=3)
    """The currency that a limit was written in, if it names one."""

    @model_validator(mode="before")
    @classmethod
    def _with_currency(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        limits = (given.get("min_price"), given.get("max_price"))
        stated = {PriceColumn().read(each).currency for each in limits if isinstance(each, str)} - {""}
        if len(stated) > 1:
            raise ValueError("Give min_price and max_price in the same currency")
        return {**given, "currency": stated.pop()} if stated else given

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.min_price and self.max_price and self.min_price > self.max_price:
            raise ValueError("min_price is above max_price. Swap them, or leave one out")
        return self

    @property
    def has_limits(self) -> bool:
        return bool(self.min_price or self.max_price)

    @property
    def compares_prices(self) -> bool:
        return self.has_limits or self.sort is not Sort.RELEVANCE

    @property
    def is_narrowed(self) -> bool:
        """Whether it asks for more than words."""
        return bool(self.compares_prices or self.in_stock or self.category)

    def distance(self, price: Decimal) -> Decimal:
        """Return how far a price lies outside the limits."""
        return max((self.min_price or price) - price, price - (self.max_price or price), Decimal())

    def currency_among(self, stated: Mapping[str, int], shops_own: str) -> str | None:
        """Choose the one currency to compare prices in, given how many prices state each.

        That is the limits' if they name one, else the shop's own, else the commonest. None if no price is in
        the limits' currency.
        """
        counts = Counter[str]()
        for currency, count in stated.items():
            counts[resolve_currency(currency, shops_own)] += count
        ranked = sorted(counts, key=lambda each: (each != shops_own, -counts[each], each))
        wanted = resolve_currency(self.currency, shops_own) if self.currency else ""
        return next((each for each in ranked if _may_be_same(wanted, each)), None)


def _may_be_same(first: str, second: str) -> bool:
    return resolve_currency(first, second) == second or resolve_currency(second, first) == first
