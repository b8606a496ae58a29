"""The shapes of Shopify's orders, drafts and returns, and what their states mean."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from pydantic import AwareDatetime, Field

from agents.connectors.commerce.base import non_empty, private_details, tracking_of
from agents.connectors.commerce.shopify.addresses import Address, phone_forms
from agents.connectors.commerce.shopify.api import Shape, at
from agents.connectors.commerce.shopify.products import NO_VARIANT
from agents.connectors.commerce.shopify.queries import MAX_PARCELS
from agents.store.remote import MAX_COUNT, RemoteLine, RemoteOrder, RemoteReturn, one_line, web_address
from agents.store.reports import OrderState, PaymentState

DRAFT_PREFIX = "draft-"
NOT_DELIVERED = "not delivered"
# A parcel with any other status has been sent, and no more is known.
DELIVERY: dict[str | None, str] = {
    **dict.fromkeys(("LABEL_PRINTED", "LABEL_PURCHASED", "READY_FOR_PICKUP", "SUBMITTED"), OrderState.PACKED),
    **dict.fromkeys(("NOT_DELIVERED", "FAILURE"), NOT_DELIVERED),
    "DELIVERED": OrderState.DELIVERED,
}
# An authorised card is neither paid nor unpaid.
PAYMENT: dict[str | None, PaymentState] = {
    **dict.fromkeys(("PENDING", "EXPIRED", "VOIDED"), PaymentState.UNPAID),
    "PARTIALLY_PAID": PaymentState.PARTLY_PAID,
    "PAID": PaymentState.PAID,
    "PARTIALLY_REFUNDED": PaymentState.PARTLY_REFUNDED,
    "REFUNDED": PaymentState.REFUNDED,
}
RETURN = {"OPEN": "approved", "CANCELED": "cancelled"}
WITH_WAREHOUSE = ("IN_PROGRESS", "PENDING_FULFILLMENT")


def amount(name: str) -> Any:
    """Declare an amount in the currency that the customer pays in."""
    return at(name, "presentmentMoney", "amount")


class Line(Shape):
    title: str
    variant_title: str | None
    sku: str | None
    quantity: int = Field(ge=0, le=MAX_COUNT)
    current_quantity: int = Field(0, ge=0, le=MAX_COUNT)
    price: Decimal = amount("originalUnitPriceSet")

    def remote(self, quantity: int) -> RemoteLine:
        variant = "" if self.variant_title == NO_VARIANT else one_line(self.variant_title)
        return RemoteLine(one_line(self.title), variant, one_line(self.sku), quantity, self.price)


class Summary(Shape):
    """An order's or a draft's number, and whose it is."""

    legacy_resource_id: int
    name: str
    email: str | None
    phone: str | None
    customer_id: int | None = at("customer", "legacyResourceId", default=None)
    shipping_address: Address | None

    @property
    def number(self) -> str:
        return one_line(self.name).replace("#", "").upper()[:100]

    @property
    def delivery(self) -> Address:
        return self.shipping_address or Address()

    @property
    def details(self) -> tuple[str, ...]:
        phones = (self.phone, self.delivery.phone)
        forms = (form for each in phones for form in phone_forms(each, self.delivery.country_code_v2))
        return private_details(self.email, *phones, *forms)


class _Sale(Summary):
    created_at: AwareDatetime
    total: Decimal = amount("totalPriceSet")
    currency: str = at("totalPriceSet", "presentmentMoney", "currencyCode")
    lines: list[Line] = at("lineItems", "nodes")
    has_more_lines: bool = at("lineItems", "pageInfo", "hasNextPage")

    def as_placed(self) -> RemoteOrder:
        return RemoteOrder(
            id=str(self.legacy_resource_id),
            number=self.number,
            state=str(OrderState.PLACED),
            placed_at=self.created_at,
            lines=tuple(each.remote(each.quantity) for each in self.lines),
            incomplete=("items",) * self.has_more_lines,
            total=self.total,
            currency=self.currency,
            details=self.details,
            accounts=non_empty(self.customer_id),
            name=self.delivery.name,
            phone=one_line(self.delivery.phone or self.phone),
            address=self.delivery.text,
            areas=non_empty(one_line(self.delivery.city), one_line(self.delivery.province_code)),
        )


class Draft(_Sale):
    status: str
    ready: bool
    invoice_url: str | None
    tags: list[str]
    order_id: int | None = at("order", "legacyResourceId", default=None)

    def remote(self) -> RemoteOrder:
        pk, link = f"{DRAFT_PREFIX}{self.legacy_resource_id}", web_address(self.invoice_url)
        return replace(self.as_placed(), id=pk, state=str(OrderState.DRAFT), payment_link=link)


class _Tracking(Shape):
    company: str | None
    number: str | None
    url: str | None


class _Parcel(Shape):
    status: str
    display_status: str | None
    delivered_at: AwareDatetime | None
    tracking_info: list[_Tracking]

    @property
    def is_void(self) -> bool:
        return self.status in ("CANCELLED", "ERROR", "FAILURE") or self.display_status in (
            "CANCELED",
            "LABEL_VOIDED",
        )


class Order(_Sale):
    cancelled_at: AwareDatetime | None
    display_financial_status: str | None
    display_fulfillment_status: str
    return_status: str
    current_total: Decimal = amount("currentTotalPriceSet")
    paid: Decimal = amount("totalReceivedSet")
    refunded: Decimal = amount("totalRefundedSet")
    fulfillments: list[_Parcel]

    @property
    def parcels(self) -> list[_Parcel]:
        return [each for each in self.fulfillments if not each.is_void]

    @property
    def has_more_parcels(self) -> bool:
        return len(self.fulfillments) > MAX_PARCELS

    @property
    def state(self) -> str:
        """Shopify's "fulfilled" only means sent, so delivery is read from the parcels."""
        if self.cancelled_at:
            return OrderState.CANCELLED
        if self.has_more_parcels:  # Nothing is known of the rest.
            return OrderState.SHIPPED
        states = {DELIVERY.get(each.display_status, OrderState.SHIPPED) for each in self.parcels}
        is_whole = self.display_fulfillment_status == "FULFILLED"
        if not states:
            return OrderState.SHIPPED if is_whole else OrderState.PLACED
        if len(states) == 1 and (is_whole or OrderState.DELIVERED not in states):
            return states.pop()
        return OrderState.SHIPPED

    def remote(self) -> RemoteOrder:
        order, tracked = self.as_placed(), [each for parcel in self.parcels for each in parcel.tracking_info]
        # Edits and refunds take lines off an order. With none left, it is shown as it was placed.
        if left := tuple(each.remote(each.current_quantity) for each in self.lines if each.current_quantity):
            order = replace(order, lines=left, total=self.current_total)
        arrivals = [each.delivered_at for each in self.parcels if each.delivered_at]
        return replace(
            order,
            state=str(self.state),
            incomplete=order.incomplete + ("tracking",) * self.has_more_parcels,
            tracking=", ".join(non_empty(*(tracking_of(each.company, each.number) for each in tracked))),
            tracking_link=next(filter(None, (web_address(each.url) for each in tracked)), ""),
            delivered_at=max(arrivals, default=None) if self.state == OrderState.DELIVERED else None,
            is_with_carrier=bool(self.parcels) or self.display_fulfillment_status in WITH_WAREHOUSE,
            payment_state=PAYMENT.get(self.display_financial_status),
            paid=self.paid,
            refunded=self.refunded,
        )


class SentLine(Shape):
    quantity: int = Field(0, ge=0, le=MAX_COUNT)
    customer_note: str | None = None
    key: str = at("fulfillmentLineItem", "id", default="")
    line: Line | None = at("fulfillmentLineItem", "lineItem", default=None)


def remote_lines(sent: list[SentLine]) -> list[RemoteLine]:
    return [
        replace(each.line.remote(each.quantity), key=each.key) for each in sent if each.line and each.quantity
    ]


class Return(Shape):
    status: str
    created_at: AwareDatetime
    lines: list[SentLine] = at("returnLineItems", "nodes")
    has_more_lines: bool = at("returnLineItems", "pageInfo", "hasNextPage")

    def remote(self) -> RemoteReturn:
        note = next(filter(None, (each.customer_note for each in self.lines)), "")
        state = RETURN.get(self.status, one_line(self.status).lower()[:40])
        return RemoteReturn(state, self.created_at, tuple(remote_lines(self.lines)), note)
