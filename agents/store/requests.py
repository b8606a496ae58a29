"""The arguments of the order tools. They accept the loose forms that models write, within size limits."""

import json
import re
from operator import not_
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from agents.store.terms import PaymentMethod
from console.text import normalized

MAX_ITEMS = 20
MAX_QUANTITY = 10_000

_WAYS_TO_PAY = {
    **dict.fromkeys(("cod", "cash"), PaymentMethod.CASH),
    **dict.fromkeys(("transfer", "bank", "vietqr", "qr"), PaymentMethod.TRANSFER),
    **dict.fromkeys(("stripe", "credit_card"), PaymentMethod.CARD),
}
_UNSTORABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


def _one_line(value: object) -> object:
    if isinstance(value, dict):  # {"size": "M", "colour": "red"}
        value = " / ".join(map(str, value.values()))
    if value is None or type(value) in (int, float):
        value = "" if value is None else str(value)
    if not isinstance(value, str):
        return value
    return " ".join(normalized("NFC", _UNSTORABLE.sub(" ", value)).split())


def _order_number(value: object) -> object:
    """Extract the number from text such as "#1001" or "order 1001"."""
    if isinstance(value, bool):
        raise ValueError("Give the order's number, such as 1001")
    if not isinstance(value, str):
        return value
    number = re.fullmatch(r"[^\d-]{0,20}(\d{1,12})\W{0,3}", value)
    return number[1] if number else value.strip() or None


def _order_code(value: object) -> object:
    """Extract the code from text such as "#10012" or "order 2404098r48u37h". Models write 0 for "none"."""
    if type(value) is int:
        value = str(value)
    if value is None or (isinstance(value, str) and value.strip() in ("", "0")):
        return ""
    words = (
        re.findall(r"[^\W_]+(?:[_-][^\W_]+)*", value) if isinstance(value, str) and len(value) < 100 else []
    )
    codes = [word.upper() for word in words if re.search(r"\d", word)]
    if len(codes) != 1 or not codes[0].isascii():
        raise ValueError("Give one order's number as text, just as the customer has it")
    return codes[0]


def _payment_method(value: object) -> object:
    name = re.sub(r"\W+", "_", value.strip().lower()) if isinstance(value, str) else value
    return _WAYS_TO_PAY.get(name, name) or None if isinstance(name, str) else name


Text = Annotated[str, BeforeValidator(_one_line)]
WayToPay = Annotated[PaymentMethod | None, BeforeValidator(_payment_method)]
LENIENT_NUMBER = BeforeValidator(_order_number)
NUMBER_NAMES = AliasChoices("number", "order_number", "order_id", "order", "id")
PAYMENT_NAMES = AliasChoices("payment", "payment_method")
OrderNumber = Annotated[int, Field(ge=0, lt=10**12)]
OrderCode = Annotated[str, Field(max_length=40), BeforeValidator(_order_code)]
"""The number of an order in a connected store."""


class Proof(BaseModel, frozen=True):
    # Excluded from a call's fingerprint, since the action is the same with or without it.
    detail: Text = Field(
        "",
        max_length=200,
        exclude=True,
        description="The phone number or email address on the order, if the customer gave it",
        validation_alias=AliasChoices("detail", "phone", "email"),
    )


class Item(BaseModel, frozen=True):
    product: Text = Field(
        min_length=1,
        max_length=300,
        description="The product's exact name, or its SKU",
        validation_alias=AliasChoices("product", "sku", "product_name", "name"),
    )
    variant: Text = Field("", max_length=300, description="Size, colour or other options, if it has any")
    quantity: int | None = Field(
        None,
        ge=1,
        le=MAX_QUANTITY,
        description="How many. Always give it",
        validation_alias=AliasChoices("quantity", "qty"),
    )


class OrderRequest(BaseModel, frozen=True):
    items: list[Item] = Field(min_length=1, max_length=MAX_ITEMS)
    name: Text = Field("", max_length=200, description="The recipient's name, if the customer gave it")
    phone: Text = Field("", max_length=40, description="If the customer gave it")
    address: Text = Field("", max_length=500, description="If the customer gave it")
    note: Text = Field("", max_length=1000)
    # Left out of a call's fingerprint while empty, so that it is the same as in version 1.
    discount_code: Text = Field(
        "",
        max_length=60,
        description="Only one that the customer gave",
        validation_alias=AliasChoices("discount_code", "coupon", "code"),
        exclude_if=not_,
    )
    payment: WayToPay = Field(
        None,
        description="Only if the customer chose one",
        validation_alias=PAYMENT_NAMES,
        exclude_if=not_,
    )

    @model_validator(mode="before")
    @classmethod
    def _as_a_list(cls, given: Any) -> Any:
        return _with_item_list(given, ("product", "sku"))

    @property
    def details(self) -> dict[str, str]:
        return self.model_dump(include={"name", "phone", "address", "note"}, exclude_defaults=True)


class ItemChange(BaseModel, frozen=True):
    product: Text = Field(
        "",
        max_length=300,
        description="Which item, if the order has several. Add its present variant if two share a name",
        validation_alias=AliasChoices("product", "sku", "product_name"),
    )
    variant: Text = Field(
        "",
        max_length=300,
        description="The new size or colour",
        validation_alias=AliasChoices("variant", "size", "colour", "color"),
    )
    quantity: int | None = Field(
        None,
        ge=0,
        le=MAX_QUANTITY,
        description="The new quantity in all. 0 removes the item",
        validation_alias=AliasChoices("quantity", "qty"),
    )

    @model_validator(mode="before")
    @classmethod
    def _join_options(cls, given: Any) -> Any:
        """Put a size and a colour that are given apart into `variant`, so that neither is lost."""
        if not isinstance(given, dict):
            return given
        options = {name: given[name] for name in ("variant", "size", "colour", "color") if given.get(name)}
        return {**given, "variant": options} if len(options) > 1 else given


class OrderChange(BaseModel, frozen=True):
    """What is to be different in an order. Whatever is left out stays."""

    items: list[ItemChange] = Field([], max_length=MAX_ITEMS, description="Only those that change")
    name: Text = Field("", max_length=200, description="The new recipient")
    phone: Text = Field("", max_length=40, description="The new phone number")
    address: Text = Field("", max_length=500, description="The new address, in full")
    payment: WayToPay = Field(None, description="The new way to pay", validation_alias=PAYMENT_NAMES)
    detail: Text = Field(
        "", max_length=200, exclude=True, description="The order's present phone number, if it is asked for"
    )

    @model_validator(mode="before")
    @classmethod
    def _as_a_list(cls, given: Any) -> Any:
        return _with_item_list(given, ("variant", "size", "colour", "color", "quantity"))

    @property
    def details(self) -> dict[str, str]:
        return self.model_dump(include={"name", "phone", "address"}, exclude_defaults=True)


class ReturnedItem(BaseModel, frozen=True):
    product: Text = Field(
        "",
        max_length=300,
        description="Its name or SKU, as in the order",
        validation_alias=AliasChoices("product", "sku", "product_name", "name"),
    )
    variant: Text = Field("", max_length=300, description="The one that was bought, if two share a name")
    quantity: int | None = Field(
        None, ge=1, le=MAX_QUANTITY, validation_alias=AliasChoices("quantity", "qty")
    )


class _ReturnDetails(Proof, frozen=True):
    kind: Literal["return", "exchange", "refund"] = Field(
        "return",
        description="return: goods back for money. exchange: for other goods. refund: nothing is sent back",
        validation_alias=AliasChoices("kind", "type"),
    )
    items: list[ReturnedItem] = Field([], max_length=MAX_ITEMS, description="Leave out for the whole order")
    reason: Text = Field("", max_length=500, description="The customer's, and what they want in exchange")

    @model_validator(mode="before")
    @classmethod
    def _as_a_list(cls, given: Any) -> Any:
        return _with_item_list(given, ("product", "sku", "quantity"))


class ReturnRequest(_ReturnDetails, frozen=True):
    number: Annotated[OrderNumber, LENIENT_NUMBER] = Field(validation_alias=NUMBER_NAMES)


class ConnectedReturnRequest(_ReturnDetails, frozen=True):
    number: OrderCode = Field("", validation_alias=NUMBER_NAMES)


def _with_item_list(given: Any, item_keys: tuple[str, ...]) -> Any:
    """Make `items` a list. Small models write a single item by itself, or the list as a string."""
    if not isinstance(given, dict):
        return given
    items = given.get("items", given if given.keys() & {*item_keys} else [])
    if isinstance(items, str) and len(items) < 20_000 and items.count("[") + items.count("{") < 100:
        items = json.loads(items)
    return {**given, "items": [items] if isinstance(items, dict) else items or []}
