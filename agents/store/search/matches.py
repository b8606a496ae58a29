"""What a search for products found, and the exact filter for products that are already loaded."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto

from agents.store.catalogue import on_sale, price_of
from agents.store.search.query import ProductQuery, Sort
from agents.store.stock import Goods, Stock
from console.models import Shop
from knowledge.layouts.entries import Variant
from knowledge.search.kinds import ACCESSORY, Place, head_nouns, product_terms, sought_under


class Miss(Enum):
    """Why the products found are only the nearest."""

    WORDS = auto()
    CATEGORY = auto()
    PRICE = auto()
    STOCK = auto()
    CURRENCY = auto()


@dataclass(frozen=True)
class Match:
    product: Goods
    variant_keys: Sequence[str] = ()
    """The variants to show, in order. Empty for all of them."""


@dataclass(frozen=True)
class Matches:
    first: Sequence[Match] = ()
    total: int = 0
    is_total_exact: bool = True
    miss: Miss | None = None
    currency: str = ""
    """The currency that prices were compared in."""
    has_other_currencies: bool = False


def of_the_kind(products: Sequence[Goods], query: str) -> list[Goods]:
    """Keep the products that are the kind of thing asked for, or else those that are no accessory."""
    kinds = {term for word in head_nouns(query) for term in sought_under(word, Place.KIND)}
    terms = {each: product_terms(each.entry) for each in products}
    same = [each for each in products if kinds & terms[each]]
    return same or [each for each in products if ACCESSORY not in terms[each]]


def filter_products(shop: Shop, products: Sequence[Goods], wanted: ProductQuery) -> Matches:
    """Keep the variants that fit the price and stock wanted, in the order wanted, or else the nearest."""
    if not (wanted.compares_prices or wanted.in_stock):
        return Matches([*map(Match, products)], len(products))
    stock, currency, has_others = Stock(products), "", False
    offers = [(product, variant) for product in products for variant in on_sale(shop, product)]
    if wanted.compares_prices:
        offers = [(product, variant) for product, variant in offers if price_of(variant) is not None]
        stated = Counter(variant.currency for _, variant in offers)
        if (chosen := wanted.currency_among(stated, shop.currency)) is None:
            return Matches([*map(Match, products)], miss=Miss.CURRENCY if stated else Miss.PRICE)
        currency, has_others = chosen, len(stated) > 1
        offers = [(product, variant) for product, variant in offers if variant.currency == currency]
    if wanted.sort is not Sort.RELEVANCE:
        offers.sort(key=lambda offer: _price(offer[1]), reverse=wanted.sort is Sort.DEAREST)
    available = [offer for offer in offers if not wanted.in_stock or stock.left(*offer) != 0]
    fitting = [offer for offer in available if not wanted.distance(_price(offer[1]))]
    keys: dict[Goods, list[str]] = {}
    for product, variant in fitting or sorted(
        available or offers, key=lambda o: wanted.distance(_price(o[1]))
    ):
        keys.setdefault(product, []).append(variant.key)
    return Matches(
        [Match(*pair) for pair in keys.items()],
        len(keys) if fitting else 0,
        miss=None if fitting else Miss.PRICE if available else Miss.STOCK,
        currency=currency,
        has_other_currencies=has_others,
    )


def _price(variant: Variant) -> Decimal:
    return variant.price or Decimal()
