"""The data that the knowledge and order tools return, and helpers that keep it short.

Amounts are formatted text, so that a model can quote them as they are.
"""

from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from itertools import islice
from typing import TypeVar

from pydantic import BaseModel, JsonValue

from agents.base.results import Result
from console.errors import Refusal
from console.text import N_
from knowledge.layouts.entries import Kind, Place


class Report(BaseModel, frozen=True):
    def data(self) -> dict[str, JsonValue]:
        """Dump to JSON without default values, which would only use up a model's context."""
        return self.model_dump(mode="json", exclude_defaults=True)


class FoundVariant(Report, frozen=True):
    options: dict[str, str] = {}
    sku: str = ""
    price: str = ""
    regular_price: str = ""
    """The price before the discount. Set only during a sale."""
    orderable: bool = True
    """False if the price is not a number, such as "ask us"."""
    stock: int | None = None
    details: dict[str, str] = {}


class Found(Report, frozen=True):
    """One knowledge record in a search's results."""

    title: str
    kind: Kind
    text: str = ""
    fields: dict[str, str] = {}
    variants: tuple[FoundVariant, ...] = ()
    price_range: str = ""
    """The lowest and highest prices, if the product has several variants."""
    variants_left_out: int = 0
    all_options: dict[str, list[str]] = {}
    """Each option's values. Set only if some variants are left out."""
    fields_left_out: int = 0
    picture: str = ""
    link: str = ""
    """The web addresses of a product's picture and page, if the shop gives them."""
    place: Place | None = None
    """Where a passage stands in its document."""

    @property
    def is_sold_out(self) -> bool:
        return {each.stock for each in self.variants} == {0} and not self.variants_left_out

    @property
    def price(self) -> str:
        """A product's price, or the range of its prices."""
        return self.price_range or next((each.price for each in self.variants), "")

    @property
    def options(self) -> list[tuple[str, str]]:
        """The name and value of every option that any variant has."""
        listed = [(name, value) for name, values in self.all_options.items() for value in values]
        return list(dict.fromkeys(listed + [pair for each in self.variants for pair in each.options.items()]))


class Findings(Report, frozen=True):
    results: tuple[Found, ...]
    more: bool = False
    more_titles: tuple[str, ...] = ()
    """The titles of the next matches. The summary says how many there are."""
    matches: int = 0
    """How many products match. Only `search_products` sets this and the fields below."""
    is_nearest: bool = False
    """Whether nothing matched, so that the results are only the nearest."""
    min_price: str = ""
    max_price: str = ""
    """The limits that were applied."""
    categories: tuple[str, ...] = ()
    """What the shop sells. Set only by a search without words or filters."""
    similar: tuple[Found, ...] = ()
    """Products in stock that are like the first result, if that is sold out."""


class Line(Report, frozen=True):
    product: str
    variant: str = ""
    sku: str = ""
    quantity: int
    unit_price: str = ""

    @property
    def label(self) -> str:
        return f"{self.quantity} × {self.product}" + (f" ({self.variant})" if self.variant else "")


class OrderState(StrEnum):
    """The state of an order. Only one in a connected store is ever a draft, unpaid or cancelling."""

    DRAFT = N_("draft")
    """Only a link to the store's checkout. It becomes an order once the customer pays there."""
    UNPAID = N_("unpaid")
    PLACED = N_("placed")
    PACKED = N_("packed")
    SHIPPED = N_("shipped")
    DELIVERED = N_("delivered")
    FULFILLED = N_("fulfilled")
    RETURNED = N_("returned")
    CANCELLING = N_("cancelling")
    CANCELLED = N_("cancelled")


class PaymentState(StrEnum):
    UNPAID = "unpaid"
    PARTLY_PAID = "partly_paid"
    PAID = "paid"
    PARTLY_REFUNDED = "partly_refunded"
    REFUNDED = "refunded"


class Costs(Report, frozen=True):
    """Items and their total. What it is made of is set only where that is more than the items."""

    items: tuple[Line, ...]
    subtotal: str = ""
    discount_code: str = ""
    discount: str = ""
    shipping: str = ""
    shipping_is_extra: bool = False
    """Whether a shipping fee comes on top of the total."""
    tax: str = ""
    total: str
    payment_method: str = ""

    @property
    def contents(self) -> str:
        return ", ".join(line.label for line in self.items)


class QuoteReport(Costs, frozen=True):
    other_ways_to_pay: tuple[str, ...] = ()
    name: str = ""
    phone: str = ""
    address: str = ""
    missing: tuple[str, ...] = ()
    """The details that an order would still need."""


class ReturnReport(Report, frozen=True):
    return_kind: str
    return_state: str
    requested_on: str
    contents: str


class Transfer(Report, frozen=True):
    """Where a bank transfer goes, and the note that it has to carry."""

    bank: str
    account: str
    holder: str
    note: str


class OrderReport(Costs, frozen=True):
    number: int | str
    """The order's number: an integer in the built-in store, and text in a connected one."""
    state: str
    placed_on: str
    payment_state: PaymentState | None = None
    amount_paid: str = ""
    amount_due: str = ""
    amount_refunded: str = ""
    refund_due: str = ""
    payment_link: str = ""
    """Set, like the next two, only while something can be paid in advance."""
    pay_by: str = ""
    transfer: Transfer | None = None
    name: str = ""
    phone: str = ""
    address: str = ""
    note: str = ""
    tracking: str = ""
    tracking_link: str = ""
    shipped_on: str = ""
    delivered_on: str = ""
    last_day_to_ask_return: str = ""
    returns: tuple[ReturnReport, ...] = ()
    quoted_total: str = ""
    """What the customer confirmed. Set only if a connected store has just charged another total."""
    was_draft: str = ""
    """The number that the order had while it was a draft."""
    sends_no_news: bool = False
    """Whether its payment and returns are a connected store's, which Keepword does not watch."""
    items_left_out: int = 0
    is_test: bool = False


class Orders(Report, frozen=True):
    orders: tuple[OrderReport, ...]


class Problem(StrEnum):
    PRODUCT = "unknown_product"
    VARIANT = "unknown_variant"
    WHICH_VARIANT = "missing_variant"
    QUANTITY = "missing_quantity"
    PRICE = "no_price"
    STOCK = "too_little_stock"
    CURRENCY = "mixed_currencies"
    PHONE = "missing_phone"
    ADDRESS = "missing_address"
    DELIVERY = "missing_phone_and_address"
    NAME = "missing_name"
    BAD_PHONE = "invalid_phone"
    BAD_ADDRESS = "incomplete_address"
    REGION = "no_delivery_there"
    CODE = "unusable_code"
    CODE_MINIMUM = "under_code_minimum"
    PAYMENT = "unknown_way_to_pay"
    WHICH_LINE = "unclear_item"
    NO_CHANGE = "nothing_to_change"
    NO_ORDER = "unknown_order"
    PROOF = "unproven_order"
    CANCELLED = "already_cancelled"
    SHIPPED = "already_shipped"
    FULFILLED = "already_fulfilled"
    DRAFT = "only_a_draft"
    LOCKED = "only_staff_can_change"
    NOT_SENT = "not_sent_yet"
    NO_RETURNS = "returns_need_a_person"
    RETURN_WINDOW = "too_late_to_return"
    RETURN_QUANTITY = "too_many_to_return"


class Choice(Report, frozen=True):
    """A product or variant that the customer could pick. `product` and `variant` are the arguments for it."""

    product: str
    variant: str = ""
    options: dict[str, str] = {}
    name: str = ""
    """The product's name. Set only if `product` is a code, because several products have this name."""
    price: str = ""
    stock: int | None = None


class Obstacle(Report, frozen=True):
    """Why a call was declined, with what the model needs to correct it."""

    problem: Problem
    item: int | None = None
    """The position in the order of the item at fault, counting from 1."""
    about: Choice | None = None
    choices: tuple[Choice, ...] = ()
    choices_left_out: int = 0
    missing: tuple[str, ...] = ()
    """Each detail that the order lacks: "name", "phone" or "address"."""
    regions: tuple[str, ...] = ()
    minimum: str = ""
    ways_to_pay: tuple[str, ...] = ()


MAX_NAME = 300
MAX_VARIANT_CELLS = 6
CUT = " [… cut]"

Part = TypeVar("Part")


def truncate(text: str, length: int) -> str:
    """Shorten text to about `length` characters, at a space, and mark the cut."""
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + CUT


def truncate_cells(cells: Mapping[str, str]) -> dict[str, str]:
    """Keep the first few cells, with their names and values shortened."""
    return {truncate(name, 40): truncate(cell, 80) for name, cell in islice(cells.items(), MAX_VARIANT_CELLS)}


def take_within(room: int, parts: Iterable[Part], text: Callable[[Part], str] = str) -> list[Part]:
    """Return the first part, and as many more as fit in `room` characters."""
    kept: list[Part] = []
    for part in parts:
        room -= len(text(part))
        if kept and room < 0:
            break
        kept.append(part)
    return kept


class Declined(Refusal):
    """A refusal by the store. `result` turns it into a tool's failed result."""

    def __init__(self, message: str, obstacle: Obstacle, subjects: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.obstacle = obstacle
        self.subjects = subjects

    @property
    def result(self) -> Result:
        data = self.obstacle.data()
        return Result.failed(str(self), data=data, subjects=self.subjects)
