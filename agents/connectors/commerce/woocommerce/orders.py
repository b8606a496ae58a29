"""WooCommerce's orders: their state, recipient and parcels."""

from collections.abc import Iterator, Mapping
from datetime import UTC
from decimal import Decimal
from typing import Any
from uuid import UUID

from pydantic import BaseModel, Field, NaiveDatetime

from agents.connectors.commerce.base import non_empty, order_state, private_details, tracking_of
from agents.connectors.commerce.woocommerce.products import CHOSEN, line_item
from agents.store.quotes import Quote
from agents.store.remote import MAX_COUNT, RemoteLine, RemoteOrder, one_line, web_address
from agents.store.reports import OrderState, PaymentState
from agents.store.requests import OrderRequest
from agents.store.terms import PaymentMethod

CALL_KEY, COUPON_KEY = "keepword_call", "keepword_coupon"
CASH = "cod"
NOT_ORDERS = ("checkout-draft", "auto-draft", "trash")
PAYABLE = ("pending", "failed")
UNSENT = (*PAYABLE, "on-hold", "processing")
REFUNDED = "marked as refunded"  # Setting that status returns no money.
STATES = {
    "completed": OrderState.FULFILLED,
    "cancelled": OrderState.CANCELLED,
    # Plugins add these. WooCommerce itself knows nothing of delivery.
    "shipped": OrderState.SHIPPED,
    "partial-shipped": OrderState.SHIPPED,
    "delivered": OrderState.DELIVERED,
}
# Shipment Tracking and Advanced Shipment Tracking share the first key.
PARCEL_LISTS = ("_wc_shipment_tracking_items", "_aftership_tracking_items")
CARRIER_FIELDS = ("custom_tracking_provider", "tracking_provider", "slug")
# The keys of a number and of its carrier, for plugins that keep one parcel.
SINGLE_PARCELS = {
    "_aftership_tracking_number": "_aftership_tracking_provider_name",
    "ywot_tracking_code": "ywot_carrier_name",
    "_tracking_number": "_tracking_provider",
}


class _Meta(BaseModel):
    key: str
    value: Any = None
    display_value: Any = None


class _Line(BaseModel):
    id: int
    name: str
    parent_name: str | None = None
    variation_id: int = 0
    sku: str | None = None
    quantity: int = Field(ge=-MAX_COUNT, le=MAX_COUNT)
    subtotal: Decimal
    subtotal_tax: Decimal = Decimal(0)
    meta_data: list[_Meta] = []

    def remote(self, prices_include_tax: bool) -> RemoteLine:
        """Price the line as the catalogue does. Its own `price` is after coupons and before tax."""
        shown = {each.key: _text(each.display_value) for each in self.meta_data if each.key[:1] != "_"}
        variant = shown.get(CHOSEN) or " / ".join(non_empty(*shown.values())) if self.variation_id else ""
        amount = self.subtotal + (self.subtotal_tax if prices_include_tax else 0)
        name = self.parent_name if variant and self.parent_name else self.name
        price = round(amount / (self.quantity or 1), 4)
        return RemoteLine(one_line(name), variant, one_line(self.sku), self.quantity, price, key=str(self.id))


class _Address(BaseModel):
    first_name: str = ""
    last_name: str = ""
    address_1: str = ""
    address_2: str = ""
    city: str = ""
    state: str = ""
    postcode: str = ""
    country: str = ""
    phone: str | None = None
    email: str | None = None


class OrderSummary(BaseModel):
    id: int
    number: str = Field(coerce_numbers_to_str=True)
    status: str

    @property
    def known_as(self) -> str:
        return one_line(self.number).replace("#", "").upper()[:100]


class MarkedOrder(OrderSummary):
    meta_data: list[_Meta] = []

    @property
    def meta(self) -> dict[str, Any]:
        return {each.key: each.value for each in self.meta_data}


class StoreOrder(MarkedOrder):
    date_created_gmt: NaiveDatetime
    date_paid_gmt: str | None = None
    currency: str
    total: Decimal
    prices_include_tax: bool = False
    customer_id: int = 0
    billing: _Address
    shipping: _Address
    payment_method: str = ""
    payment_url: str = ""
    line_items: list[_Line]
    coupon_lines: list[Any] = []

    @property
    def is_open(self) -> bool:
        """Whether it is certainly unsent. A status of the shop's own could mean anything."""
        return self.status in UNSENT and not self.tracking

    @property
    def is_whole(self) -> bool:
        """Whether an order of Keepword's was saved to the end. Its coupon and status are set last."""
        lacks_coupon = COUPON_KEY in self.meta and not self.coupon_lines
        lacks_status = self.payment_method == CASH and self.status == "pending"
        return not (lacks_coupon or lacks_status or self.status in NOT_ORDERS)

    @property
    def recipient(self) -> _Address:
        """A shop that ships to the billing address may leave the other empty."""
        return self.shipping if self.shipping.address_1 or self.shipping.first_name else self.billing

    @property
    def tracking(self) -> str:
        return ", ".join(dict.fromkeys(self._parcels()))

    @property
    def state(self) -> str:
        if self.tracking and self.status in (*UNSENT, "completed"):
            return OrderState.SHIPPED
        if self.status not in UNSENT:
            return REFUNDED if self.status == "refunded" else order_state(one_line(self.status), STATES)
        is_held = self.status == "on-hold" and (self.date_paid_gmt or self.payment_method == CASH)
        return OrderState.PLACED if is_held or self.status == "processing" else OrderState.UNPAID

    @property
    def payment_state(self) -> PaymentState | None:
        """None where the store does not show it: a refund may be recorded without any money being sent."""
        if self.state == OrderState.UNPAID and not self.date_paid_gmt:
            return PaymentState.UNPAID
        is_paid = self.date_paid_gmt and (self.payment_method != CASH or self.status == "completed")
        return PaymentState.PAID if is_paid and self.status != "refunded" else None

    def remote(self) -> RemoteOrder:
        to = self.recipient
        is_payable = self.status in PAYABLE and self.payment_state is PaymentState.UNPAID
        return RemoteOrder(
            id=str(self.id),
            number=self.known_as,
            state=str(self.state),
            placed_at=self.date_created_gmt.replace(tzinfo=UTC),
            lines=tuple(line.remote(self.prices_include_tax) for line in self.line_items),
            total=self.total,
            currency=self.currency,
            details=private_details(self.billing.email, self.billing.phone, self.shipping.phone),
            accounts=non_empty(self.customer_id),  # Every guest has the id 0.
            name=one_line(f"{to.first_name} {to.last_name}"),
            phone=one_line(self.shipping.phone or self.billing.phone),
            address=", ".join(non_empty(one_line(to.address_1), one_line(to.address_2))),
            areas=non_empty(one_line(to.city), one_line(to.postcode)),
            tracking=self.tracking,
            is_locked=not self.is_open,
            payment_state=self.payment_state,
            payment_link=web_address(self.payment_url) if is_payable else "",
        )

    def _parcels(self) -> Iterator[str]:
        meta = self.meta
        listed = [each for key in PARCEL_LISTS if (kept := meta.get(key)) for each in _members(kept)]
        pairs = [
            (next(filter(None, map(each.get, CARRIER_FIELDS)), ""), each.get("tracking_number"))
            for each in listed
            if isinstance(each, dict)
        ]
        for carrier, number in pairs or [(meta.get(by), meta.get(key)) for key, by in SINGLE_PARCELS.items()]:
            if _text(number):
                yield tracking_of(_text(carrier), _text(number))


def new_order(call_id: UUID, request: OrderRequest, quote: Quote) -> dict[str, object]:
    """Return the body that places an order. It never has `set_paid`, which would collect nothing."""
    to, fee, code = address_fields(request.details), quote.shipping.fee, quote.code_name
    marks = {CALL_KEY: str(call_id), COUPON_KEY: code}
    order: dict[str, object] = {
        "status": "pending",
        "billing": to,
        "shipping": to,
        "customer_note": request.note,
        "line_items": [line_item(line.variant_key, line.variant, line.quantity) for line in quote.lines],
        "coupon_lines": [{"code": code}] if code else [],
        "meta_data": [{"key": key, "value": value} for key, value in marks.items() if value],
    }
    if fee is not None:
        method = "flat_rate" if fee else "free_shipping"
        order["shipping_lines"] = [{"method_id": method, "method_title": "Shipping", "total": f"{fee:f}"}]
    if quote.method is PaymentMethod.CASH:
        order |= {"status": "processing", "payment_method": CASH, "payment_method_title": "Cash on delivery"}
    return {name: value for name, value in order.items() if value}


def address_fields(details: Mapping[str, str]) -> dict[str, str]:
    """Return the fields for any of "name", "phone" and "address". Each is kept whole, in its first field."""
    fields = {
        "name": {"first_name": details.get("name", ""), "last_name": ""},
        "phone": {"phone": details.get("phone", "")},
        "address": {"address_1": details.get("address", ""), "address_2": ""},
    }
    return {key: text for name, each in fields.items() if details.get(name) for key, text in each.items()}


def _members(kept: object) -> list[object]:
    """PHP writes a list as an object once a member has been deleted from it."""
    return list(kept.values()) if isinstance(kept, dict) else kept if isinstance(kept, list) else []


def _text(value: object) -> str:
    return one_line(str(value)) if type(value) in (str, int) else ""
