"""What the tools return about quotes, orders and returns."""

from enum import StrEnum

from agents.store.reports.base import Report
from console.text import N_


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
    incomplete: tuple[str, ...] = ()
    """The fields of which a connected store has more than was read. `items_left_out` is then the least."""
    is_test: bool = False


class Orders(Report, frozen=True):
    orders: tuple[OrderReport, ...]
