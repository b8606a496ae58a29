"""Connects to Haravan's Omni API with a private app's token. The API cannot search by name."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from itertools import islice
from typing import Any
from uuid import UUID

import httpx2
from django import forms
from django.utils.translation import gettext_lazy as _
from pydantic import AliasPath, AwareDatetime, BaseModel, Field

from agents.connectors.client import T
from agents.connectors.commerce.base import (
    EditingConnector,
    SellingConnector,
    non_empty,
    private_details,
    tracking_of,
)
from agents.connectors.errors import NotFound, Rejected, UnknownOutcomeError
from agents.connectors.fields import AddressField, SecretField
from agents.connectors.tokens import Tokens
from agents.store.quotes import Quote
from agents.store.remote import MAX_COUNT, Heading, Product, RemoteLine, RemoteOrder, one_line, variant_of
from agents.store.reports import OrderState
from agents.store.requests import OrderRequest
from console.text import N_
from knowledge.layouts.entries import Variant

PAGE = 50
MAX_SCANNED = 1000
CALL_ATTRIBUTE = "keepword_call"
SHIPPING = "Giao hàng"
NO_VARIANT = "Default Title"
# Maps a carrier's status to the order's state.
DELIVERY: dict[str, str] = {
    **dict.fromkeys(("pending", "readytopick", "picking"), OrderState.PLACED),
    **dict.fromkeys(("delivering", "notmeetcustomer"), OrderState.SHIPPED),
    "waitingforreturn": "returning",
    "return": "returned",
    "delivered": OrderState.DELIVERED,
}
_ID = re.compile("[1-9][0-9]{8,18}")


class Form(forms.Form):
    token = SecretField(
        label=_("Private app's token"),
        help_text=_(
            "The shop's owner makes one in Haravan, under Apps. It needs to read products, "
            "and to read and write orders."
        ),
    )
    currency = forms.RegexField(
        r"\A[A-Z]{3}\Z",
        label=_("Currency"),
        initial="VND",
        help_text=_("The shop's own. Haravan gives a product's price without it."),
        error_messages={"invalid": _("Use a currency’s three capital letters, such as VND.")},
    )
    address = AddressField(initial="https://apis.haravan.com/com")


class _Variant(BaseModel):
    id: int
    sku: str | None = None
    price: Decimal | None = None
    option1: str | None = None
    option2: str | None = None
    option3: str | None = None
    inventory_management: str | None = None
    inventory_policy: str | None = None
    inventory_quantity: Decimal | None = None
    available: Decimal | None = Field(None, validation_alias=AliasPath("inventory_advance", "qty_available"))

    def variant(self, names: Sequence[str], currency: str) -> Variant:
        values = (None if each == NO_VARIANT else each for each in (self.option1, self.option2, self.option3))
        left = self.inventory_quantity if self.available is None else self.available
        is_counted = self.inventory_management and self.inventory_policy != "continue"
        stock = int(left or 0) if is_counted else None
        return variant_of(self.id, zip(names, values, strict=False), self.sku, self.price, currency, stock)


class _Option(BaseModel):
    name: str


class _Product(BaseModel):
    id: int
    title: str
    body_html: str | None = None
    published_at: str | None = None
    options: list[_Option] = []
    variants: list[_Variant]

    def product(self, currency: str) -> Product:
        names = [each.name for each in self.options]
        variants = (each.variant(names, currency) for each in self.variants)
        return Product.of(self.id, self.title, self.body_html, variants)


class _Line(BaseModel):
    title: str
    variant_title: str | None = None
    sku: str | None = None
    quantity: int = Field(ge=-MAX_COUNT, le=MAX_COUNT)
    price: Decimal

    def remote(self) -> RemoteLine:
        variant = "" if self.variant_title == NO_VARIANT else one_line(self.variant_title)
        return RemoteLine(one_line(self.title), variant, one_line(self.sku), self.quantity, self.price)


class _Attribute(BaseModel):
    name: str | None = None
    value: object = None


class _OrderSummary(BaseModel):
    id: int
    name: str
    note_attributes: list[_Attribute] | None = None

    @property
    def number(self) -> str:
        return one_line(self.name).replace("#", "").upper()[:100]


class _Parcel(BaseModel):
    status: str | None = None
    carrier_status_code: str | None = None
    tracking_company: str | None = None
    tracking_number: str | None = None

    @property
    def code(self) -> str:
        return (self.carrier_status_code or "").lower().replace("_", "")

    @property
    def is_cancelled(self) -> bool:
        return self.code == "cancel" or self.status == "cancelled"


class _Order(_OrderSummary):
    created_at: AwareDatetime
    currency: str
    total_price: Decimal
    line_items: list[_Line]
    cancelled_status: str
    fulfillment_status: str | None = None
    fulfillments: list[_Parcel] | None = None
    email: str | None = None
    customer_id: int | None = Field(None, validation_alias=AliasPath("customer", "id"))
    customer_phone: str | None = Field(None, validation_alias=AliasPath("customer", "phone"))
    recipient: str | None = Field(None, validation_alias=AliasPath("shipping_address", "name"))
    phone: str | None = Field(None, validation_alias=AliasPath("shipping_address", "phone"))
    street: str | None = Field(None, validation_alias=AliasPath("shipping_address", "address1"))
    ward: str | None = Field(None, validation_alias=AliasPath("shipping_address", "ward"))
    district: str | None = Field(None, validation_alias=AliasPath("shipping_address", "district"))
    province: str | None = Field(None, validation_alias=AliasPath("shipping_address", "province"))

    @property
    def parcels(self) -> list[_Parcel]:
        return [each for each in self.fulfillments or () if not each.is_cancelled]

    @property
    def state(self) -> str:
        """Haravan's "fulfilled" only means packed, so delivery is read from the carrier."""
        if self.cancelled_status == "cancelled":
            return OrderState.CANCELLED
        states = {DELIVERY.get(each.code, OrderState.SHIPPED) for each in self.parcels}
        if not states:
            is_sent = not self.fulfillments and self.fulfillment_status in ("fulfilled", "partial")
            return OrderState.SHIPPED if is_sent else OrderState.PLACED
        is_whole = self.fulfillment_status != "partial"
        if len(states) == 1 and (is_whole or OrderState.DELIVERED not in states):
            return states.pop()
        return OrderState.SHIPPED

    def remote(self) -> RemoteOrder:
        parcels = (tracking_of(each.tracking_company, each.tracking_number) for each in self.parcels)
        return RemoteOrder(
            id=str(self.id),
            number=self.number,
            state=str(self.state),
            placed_at=self.created_at,
            lines=tuple(line.remote() for line in self.line_items),
            total=self.total_price,
            currency=self.currency,
            details=private_details(self.email, self.customer_phone, self.phone),
            accounts=non_empty(self.customer_id),
            name=one_line(self.recipient),
            phone=one_line(self.phone),
            address=one_line(self.street),
            areas=non_empty(*map(one_line, (self.ward, self.district, self.province))),
            tracking=", ".join(non_empty(*parcels)),
            is_with_carrier=bool(self.parcels),
        )


class Haravan(SellingConnector, EditingConnector):
    kind = "haravan"
    label = "Haravan"
    about = N_("Search a Haravan shop's products, and place, look up and cancel its orders.")
    form = Form
    address_field = "address"
    proof = "the phone number or email address on the order"
    pace = 0.25  # Haravan allows four requests a second.

    def test(self) -> str:
        self._list(_Product, "products", limit=1)
        self._list(_OrderSummary, "orders", limit=1, fields="id,name")
        return N_("Products and orders can be read. Whether orders can be written shows with the first one.")

    def parse(self, response: httpx2.Response) -> Any:
        body = self.json_of(response)
        fields = body if isinstance(body, dict) else {}
        error = _flatten_errors(fields.get("errors") or fields.get("error") or "")
        self.check_status(response, error)
        if error:
            raise Rejected(f"Haravan answered with an error ({error}).")
        return body

    def renew(self) -> Tokens:
        return Tokens(self.credentials["token"])

    def headings(self) -> Iterator[Heading]:
        return (product.heading for product in self._all_products())

    def catalogue(self, most: int) -> list[Product]:
        return list(islice(self._all_products(), most))

    def products(self, ids: Sequence[int]) -> list[Product]:
        found = self._list(_Product, "products", ids=",".join(map(str, ids)), limit=PAGE) if ids else []
        return self._on_sale([each for each in found if each.id in ids])

    def order(self, order_id: str) -> RemoteOrder | None:
        try:
            return self.read(_Order, "GET", f"/orders/{int(order_id)}.json", at="order").remote()
        except NotFound:
            return None

    def order_numbered(self, number: str) -> RemoteOrder | None:
        """Fetch an order by its id, or else look for its name among the latest `MAX_SCANNED` orders."""
        if _ID.fullmatch(number) and (order := self.order(number)):
            return order
        return self._find(lambda each: each.number == number, order="created_at desc")

    def latest_orders(self, buyer: str = "") -> list[RemoteOrder]:
        found = self._list(_Order, "orders", status="any", order="created_at desc", limit=PAGE)
        return [each.remote() for each in found]

    def cancel(self, order: RemoteOrder) -> None:
        body = {"reason": "customer", "restock": True}
        answer = self.write(_Order, "POST", f"/orders/{order.id}/cancel.json", body=body, at="order")
        if not answer.remote().is_cancelled:
            raise UnknownOutcomeError("Haravan took the request, and its answer shows the order unchanged.")

    def place(self, call_id: UUID, request: OrderRequest, quote: Quote) -> RemoteOrder:
        fee = quote.shipping.fee
        order = {
            "line_items": [
                {"variant_id": int(line.variant_key), "quantity": line.quantity} for line in quote.lines
            ],
            "financial_status": "pending",
            "is_cod_gateway": True,
            "shipping_address": _shipping_address(request.details),
            "shipping_lines": [{"code": SHIPPING, "title": SHIPPING, "price": float(fee)}] if fee else [],
            "note": request.note,
            "note_attributes": [{"name": CALL_ATTRIBUTE, "value": str(call_id)}],
        }
        body = {"order": {name: value for name, value in order.items() if value}}
        return self.write(_Order, "POST", "/orders.json", body=body, at="order").remote()

    def change_delivery(self, order: RemoteOrder, details: Mapping[str, str]) -> None:
        whole = {"name": order.name, "phone": order.phone, "address": order.address, **details}
        body = {
            "order": {"id": int(order.id), "shipping_address": _shipping_address(whole) | {"last_name": ""}}
        }
        self.write(_Order, "PUT", f"/orders/{order.id}.json", body=body, at="order")

    def placed_by(self, call_id: UUID, since: datetime) -> RemoteOrder | None:
        mark = _Attribute(name=CALL_ATTRIBUTE, value=str(call_id))
        later = {"order": "created_at asc", "created_at_min": f"{since.astimezone(UTC):%FT%T}.000Z"}
        return self._find(lambda each: mark in (each.note_attributes or ()), **later)

    def _list(self, row: type[T], name: str, **params: object) -> list[T]:
        return self.read(list[row], "GET", f"/{name}.json", params, at=name)  # type: ignore[valid-type]

    def _find(self, is_wanted: Callable[[_OrderSummary], bool], **filters: str) -> RemoteOrder | None:
        params = {"status": "any", "fields": "id,name,note_attributes", "limit": PAGE, **filters}
        for page in range(1, MAX_SCANNED // PAGE + 1):
            orders = self._list(_OrderSummary, "orders", **params, page=page)
            if found := next(filter(is_wanted, orders), None):
                return self.order(str(found.id))
            if len(orders) < PAGE:
                break
        return None

    def _all_products(self) -> Iterator[Product]:
        for page in self.pages():
            products = self._list(_Product, "products", page=page, limit=PAGE)
            yield from self._on_sale(products)
            if len(products) < PAGE:
                return

    def _on_sale(self, products: Sequence[_Product]) -> list[Product]:
        return [each.product(self.settings["currency"]) for each in products if each.published_at]


def _shipping_address(details: Mapping[str, str]) -> dict[str, str]:
    fields = {"first_name": "name", "phone": "phone", "address1": "address"}
    return {field: details[name] for field, name in fields.items() if details.get(name)}


def _flatten_errors(errors: object) -> str:
    """Flatten Haravan's errors, which come as a sentence or as messages by field, into one line."""
    if isinstance(errors, dict):
        return "; ".join(f"{name}: {_flatten_errors(each)}" for name, each in errors.items())
    return ", ".join(map(str, errors)) if isinstance(errors, list) else str(errors)


CONNECTOR = Haravan
