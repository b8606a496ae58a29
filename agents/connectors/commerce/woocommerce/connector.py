"""Sells, and looks up and changes orders, in a WooCommerce store."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import chain, islice
from uuid import UUID

from django import forms
from django.core.validators import RegexValidator
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel

from agents.connectors.commerce.base import (
    LATEST,
    EditingConnector,
    PricingConnector,
    ReturningConnector,
)
from agents.connectors.commerce.woocommerce.catalogue import Catalogue
from agents.connectors.commerce.woocommerce.client import Invalid
from agents.connectors.commerce.woocommerce.coupons import Coupon
from agents.connectors.commerce.woocommerce.orders import (
    CALL_KEY,
    CASH,
    NOT_ORDERS,
    REFUNDED,
    MarkedOrder,
    OrderSummary,
    StoreOrder,
    address_fields,
    new_order,
)
from agents.connectors.commerce.woocommerce.products import StoreProduct
from agents.connectors.commerce.woocommerce.returns import Note, note_text
from agents.connectors.errors import NotFound, Rejected, before_writing
from agents.connectors.fields import AddressField, SecretField
from agents.store.quotes import Quote, Shipping, StorePrice, shipping_for, unusable_code
from agents.store.remote import RemoteLine, RemoteOrder
from agents.store.requests import OrderRequest
from agents.store.terms import PaymentMethod, Terms
from console.errors import Refusal
from console.text import N_

MAX_SCANNED = 1000
MAX_NUMBERS_SCANNED = 300
CLOCK_DRIFT = timedelta(minutes=10)
_ID = re.compile("[1-9][0-9]{0,17}")


class Form(forms.Form):
    address = AddressField(
        label=_("Shop's address"),
        help_text=_("Its home page, such as https://shop.example."),
        validators=[
            RegexValidator(r"\Ahttps://", _("Use an address with https://, or anyone could read the key."))
        ],
    )
    consumer_key = SecretField(
        label=_("Consumer key"),
        help_text=_("Make one with Read/Write permissions, under WooCommerce, Settings, Advanced, REST API."),
    )
    consumer_secret = SecretField(label=_("Consumer secret"))
    key_in_address = forms.BooleanField(
        label=_("Send the key in the address"),
        required=False,
        help_text=_("Only if the host strips the Authorization header. Its access logs can keep the key."),
    )


class _Gateway(BaseModel):
    id: str
    enabled: bool


class WooCommerce(Catalogue, PricingConnector, EditingConnector, ReturningConnector):
    kind = "woocommerce"
    label = "WooCommerce"
    about = N_("Search a WooCommerce shop's products, and place, look up, change and cancel its orders.")
    form = Form
    address_field = "address"
    proof = "the phone number or email address on the order"
    shows_returns = False

    def test(self) -> str:
        self.find_route()
        self.currency(is_fresh=True)
        self.first_page(StoreProduct, "/products", per_page=1)
        if self.settings.get("key_in_address"):
            return N_(
                "Products and orders can be read. The key is sent in the address, where the site's access "
                "logs can keep it."
            )
        return N_("Products and orders can be read. Whether orders can be written shows with the first one.")

    def order(self, order_id: str) -> RemoteOrder | None:
        if not (found := self._order(int(order_id))):
            return None
        order = found.remote()
        if found.is_open or found.status in ("cancelled", "refunded"):
            return order
        notes = self.first_page(Note, f"/orders/{found.id}/notes")
        return replace(order, returns=tuple(filter(None, (each.request(order.lines) for each in notes))))

    def order_numbered(self, number: str) -> RemoteOrder | None:
        """Find an order whose number is this. A plugin may number orders apart from their ids."""
        if _ID.fullmatch(number) and (order := self.order(number)) and order.number == number:
            return order
        latest = islice(self.every(OrderSummary, "/orders"), MAX_NUMBERS_SCANNED)
        for each in chain(self.first_page(OrderSummary, "/orders", search=number), latest):
            if each.known_as == number and each.status not in NOT_ORDERS:
                return self.order(str(each.id))
        return None

    def latest_orders(self, buyer: str = "") -> list[RemoteOrder]:
        found = self.first_page(StoreOrder, "/orders", per_page=LATEST)
        return [each.remote() for each in found if each.status not in NOT_ORDERS]

    def cancel(self, order: RemoteOrder) -> None:
        self._unsent(order)
        self.write(StoreOrder, "PUT", f"/orders/{order.id}", body={"status": "cancelled"})

    def change_delivery(self, order: RemoteOrder, details: Mapping[str, str]) -> None:
        present = self._unsent(order).recipient.model_dump(exclude={"email", "phone"})
        self.write(
            StoreOrder, "PUT", f"/orders/{order.id}", body={"shipping": present | address_fields(details)}
        )

    def returnable(self, order: RemoteOrder) -> list[RemoteLine]:
        asked = Counter[str]()
        for request in order.returns:
            asked.update({line.key: line.quantity for line in request.lines})
        left = (replace(line, quantity=line.quantity - asked[line.key]) for line in order.lines)
        return [line for line in left if line.quantity > 0 and order.state != REFUNDED]

    def request_return(self, order: RemoteOrder, lines: Sequence[RemoteLine], note: str) -> None:
        body = {"note": note_text(lines, note), "customer_note": False}
        self.write(Note, "POST", f"/orders/{order.id}/notes", body=body)

    def ways_to_pay(self) -> tuple[PaymentMethod, ...]:
        enabled = {each.id for each in self.first_page(_Gateway, "/payment_gateways") if each.enabled}
        if not enabled:
            raise Rejected("No payment method is switched on in WooCommerce, so it can take no order.")
        return (PaymentMethod.CASH,) * (CASH in enabled) + (PaymentMethod.CARD,) * bool(enabled - {CASH})

    def price(self, request: OrderRequest, quote: Quote, terms: Terms) -> Quote:
        """Add the store's coupon and the shipping fee of the shop's terms. Tax shows only in the order."""
        coupon = self._coupon(request.discount_code) if request.discount_code else None
        discount = coupon.discount(quote) if coupon else Decimal(0)
        goods = StorePrice(quote.subtotal - discount, discount, coupon.code.upper() if coupon else "")
        shipping = shipping_for(self.connection.shop, terms, request.address, replace(quote, by_store=goods))
        if coupon and coupon.free_shipping:
            shipping = Shipping(Decimal(0))
        by_store = replace(goods, total=goods.total + (shipping.fee or 0))
        return replace(quote, shipping=shipping, by_store=by_store)

    def place(self, call_id: UUID, request: OrderRequest, quote: Quote) -> RemoteOrder:
        began = timezone.now()
        try:
            return self.write(StoreOrder, "POST", "/orders", body=new_order(call_id, request, quote)).remote()
        except Invalid as refusal:
            rest = self._delete_remains(call_id, refusal.draft_id, began - CLOCK_DRIFT)
            if "coupon" in refusal.code:
                raise unusable_code(
                    f"Nothing was ordered: the store refused the discount code.{rest}"
                ) from None
            raise Rejected(f"{refusal}{rest}") from None

    def placed_by(self, call_id: UUID, since: datetime) -> RemoteOrder | None:
        found = self._order(pk) if (pk := self._marked(call_id, since)) else None
        return found.remote() if found and found.is_whole else None

    def _coupon(self, code: str) -> Coupon:
        for each in self.first_page(Coupon, "/coupons", code=code):
            if each.code.casefold() == code.casefold() and each.status == "publish":
                return each
        raise unusable_code("That discount code is not one that can be used here.")

    def _delete_remains(self, call_id: UUID, draft_id: int | None, since: datetime) -> str:
        """Delete what the store saved of an order that it then refused. Returns a warning if that fails.

        Older versions do not name the draft, and leave it as an order that waits for payment.
        """
        try:
            if pk := draft_id or self._marked(call_id, since):
                self.write(OrderSummary, "DELETE", f"/orders/{pk}", {"force": "true"})
        except Refusal:
            return " An unfinished order may be left in WooCommerce, for staff to delete."
        return ""

    def _order(self, pk: int) -> StoreOrder | None:
        with suppress(NotFound):
            if (found := self.read(StoreOrder, "GET", f"/orders/{pk}")).status not in NOT_ORDERS:
                return found
        return None

    def _marked(self, call_id: UUID, since: datetime) -> int | None:
        """Return the id of the order that carries a call's id. The store has no filter for that."""
        later = {"after": f"{since.astimezone(UTC):%FT%T}", "dates_are_gmt": "true", "order": "asc"}
        orders = islice(self.every(MarkedOrder, "/orders", **later), MAX_SCANNED)
        return next((each.id for each in orders if each.meta.get(CALL_KEY) == str(call_id)), None)

    def _unsent(self, order: RemoteOrder) -> StoreOrder:
        """Read an order just before changing it, since WooCommerce would change one in any state."""
        with before_writing():
            found = self._order(int(order.id))
        if not found or not found.is_open:
            raise Rejected(
                f"Order {order.number} is no longer open, so only staff can change it, in the store."
            )
        return found


CONNECTOR = WooCommerce
