"""Connects to Shopee Open Platform v2, which cannot create orders."""

import hmac
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from itertools import islice
from typing import Any

import httpx2
from django import forms
from django.utils.translation import gettext_lazy as _
from pydantic import AliasPath, AwareDatetime, BaseModel, Field

from agents.connectors.client import ApiRequest, retry_after
from agents.connectors.commerce import grants
from agents.connectors.commerce.base import (
    LATEST,
    Shortlist,
    non_empty,
    order_state,
    private_details,
    tracking_of,
)
from agents.connectors.errors import Broken, NotFound, Rejected, Throttled, TokenRejected, UnknownOutcomeError
from agents.connectors.fields import AddressField, SecretField
from agents.store.remote import (
    MAX_COUNT,
    Heading,
    Product,
    RemoteLine,
    RemoteOrder,
    one_line,
    rank_by_name,
    variant_of,
)
from agents.store.reports import OrderState
from console.errors import Refusal
from console.text import N_
from knowledge.layouts.entries import Variant

BATCH = 50
MAX_PARCELS = 5
ORDER_FIELDS = "buyer_user_id,buyer_username,item_list,package_list,recipient_address,total_amount"
STATES = {
    "UNPAID": OrderState.UNPAID,
    "IN_CANCEL": OrderState.CANCELLING,
    "CANCELLED": OrderState.CANCELLED,
    "COMPLETED": OrderState.FULFILLED,
    **dict.fromkeys(("READY_TO_SHIP", "PROCESSED"), OrderState.PLACED),
    **dict.fromkeys(("SHIPPED", "TO_CONFIRM_RECEIVE"), OrderState.SHIPPED),
}
_TRANSIENT_ERRORS = ("error_server", "error_network", "error_inner", "error_system_busy")
_ADVICE = {
    "source_ip_undeclared": N_("Add this server's IP address to the app's list, in Shopee's console."),
    "error_api_permission": N_("Use an ERP System or Seller In House System app."),
    **dict.fromkeys(("error_sign", "error_partner_key_expired"), N_("Check the partner key.")),
    **dict.fromkeys(
        ("error_auth", "invalid_partner_id", "shop_no_linked", "partner_shop_no_link"),
        N_("Check the partner ID and the shop ID, and what the app is permitted to do."),
    ),
}


class Form(forms.Form):
    partner_id = forms.IntegerField(label=_("Partner ID"), min_value=1, max_value=2**32 - 1)
    partner_key = SecretField(
        label=_("Partner key"),
        help_text=_("Both are on your app's page, in the Shopee Open Platform console."),
    )
    shop_id = forms.IntegerField(label=_("Shop ID"), min_value=1, max_value=2**32 - 1)
    grant = grants.GrantField(
        _(
            "Authorise the shop from your app's page, and paste at once the address that Shopee sends "
            "you to. "
            "It also shows the shop ID."
        )
    )
    grant_kind = grants.KIND_FIELD
    address = AddressField(
        initial="https://partner.shopeemobile.com", help_text=_("Change it for the sandbox.")
    )


class _Granted(grants.Granted):
    expire_in: int


class _Price(BaseModel):
    current_price: Decimal
    currency: str = ""


class _Priced(BaseModel):
    price_info: list[_Price] = []
    stock: int | None = Field(
        None, validation_alias=AliasPath("stock_info_v2", "summary_info", "total_available_stock")
    )

    def variant(self, pk: int, options: Sequence[tuple[str, str]], sku: str) -> Variant:
        price = self.price_info[0] if self.price_info else _Price(current_price=Decimal(0))
        return variant_of(pk, options, sku, price.current_price, price.currency, self.stock)


class _Paragraph(BaseModel):
    field_type: str
    text: str = ""


class _Item(_Priced):
    item_id: int
    item_name: str
    item_sku: str = ""
    item_status: str = "NORMAL"
    description: str = ""
    paragraphs: list[_Paragraph] = Field(
        [], validation_alias=AliasPath("description_info", "extended_description", "field_list")
    )
    has_model: bool

    def heading(self) -> Heading:
        return Heading(self.item_id, one_line(self.item_name), (self.item_sku,))

    @property
    def text(self) -> str:
        """The item's description. Shopee leaves `description` empty when there is an extended one."""
        return self.description or "\n".join(
            each.text for each in self.paragraphs if each.field_type == "text"
        )


class _Model(_Priced):
    model_id: int
    model_sku: str = ""
    model_status: str = "MODEL_NORMAL"
    tier_index: list[int]


class _Option(BaseModel):
    option: str


class _Tier(BaseModel):
    name: str
    option_list: list[_Option]


class _Models(BaseModel):
    tier_variation: list[_Tier]
    model: list[_Model]

    def variants(self) -> Iterator[Variant]:
        for model in self.model:
            tiers = zip(self.tier_variation, model.tier_index, strict=False)
            options = [
                (tier.name, each.option) for tier, at in tiers for each in tier.option_list[at : at + 1]
            ]
            variant = model.variant(model.model_id, options, model.model_sku)
            # An unavailable model cannot be bought, whatever its stock.
            yield variant if model.model_status == "MODEL_NORMAL" else replace(variant, stock=0)


class _Listed(BaseModel):
    item_id: int


class _Page(BaseModel):
    item: list[_Listed] = []
    total_count: int
    has_next_page: bool = False
    next_offset: int = 0


class _Hits(BaseModel):
    item_id_list: list[int] = []
    total_count: int


class _Line(BaseModel):
    item_name: str
    model_name: str = ""
    item_sku: str = ""
    model_sku: str = ""
    quantity: int = Field(alias="model_quantity_purchased", ge=-MAX_COUNT, le=MAX_COUNT)
    price: Decimal = Field(alias="model_discounted_price")
    promotion_type: str | None = None

    def remote(self) -> RemoteLine:
        sku = self.model_sku or self.item_sku
        # A line in a bundle deal has a price of 0, or the one from before the deal.
        is_priced = self.price > 0 and self.promotion_type != "bundle_deal"
        return RemoteLine(
            one_line(self.item_name), one_line(self.model_name), sku, self.quantity, self.price, is_priced
        )


class _Numbered(BaseModel):
    order_sn: str


class _Parcel(BaseModel):
    package_number: str = ""
    logistics_status: str = ""
    shipping_carrier: str = ""
    tracking_number: str = ""  # It takes a request of its own.


class _Order(_Numbered):
    order_status: str
    create_time: AwareDatetime
    currency: str
    total_amount: Decimal | None = None  # Shopee gives it only once the order is paid.
    item_list: list[_Line]
    package_list: list[_Parcel] | None = None
    buyer_user_id: int | None = None
    buyer_username: str | None = None
    name: str = Field("", validation_alias=AliasPath("recipient_address", "name"))
    phone: str = Field("", validation_alias=AliasPath("recipient_address", "phone"))
    address: str = Field("", validation_alias=AliasPath("recipient_address", "full_address"))

    @property
    def is_sent(self) -> bool:
        return STATES.get(self.order_status) in (OrderState.SHIPPED, OrderState.FULFILLED)

    @property
    def sent_parcels(self) -> list[_Parcel]:
        return (self.package_list or []) if self.is_sent else []

    def remote(self) -> RemoteOrder:
        has_arrived = {each.logistics_status for each in self.sent_parcels} == {"LOGISTICS_DELIVERY_DONE"}
        parcels = (tracking_of(each.shipping_carrier, each.tracking_number) for each in self.sent_parcels)
        summed = sum((line.price * line.quantity for line in self.item_list), Decimal(0))
        return RemoteOrder(
            id=self.order_sn,
            number=self.order_sn,
            state=str(OrderState.DELIVERED) if has_arrived else order_state(self.order_status, STATES),
            placed_at=self.create_time,
            lines=tuple(line.remote() for line in self.item_list),
            total=summed if self.total_amount is None else self.total_amount,
            has_total=self.total_amount is not None,
            currency=self.currency,
            details=private_details(self.phone),
            accounts=non_empty(self.buyer_user_id, self.buyer_username),
            name=self.name,
            phone=self.phone,
            address=self.address,
            tracking=", ".join(non_empty(*parcels)),
        )


def sign(key: str, *parts: object) -> str:
    """Sign a request. The parts are the partner id, path and timestamp, then any token and the shop id."""
    return hmac.new(key.encode(), "".join(map(str, parts)).encode(), "sha256").hexdigest()


class Shopee(grants.Marketplace):
    kind = "shopee"
    label = "Shopee"
    about = N_(
        "Search a Shopee shop's products, and look up and cancel its orders. Buyers order on Shopee itself."
    )
    form = Form
    address_field = "address"

    @property
    def account(self) -> str:
        return f"{self.address} {self.settings.get('shop_id')}"

    def test(self) -> str:
        count = self._page(0, 1).total_count
        self._latest_numbers(1)
        return N_(
            f"Shop {self.settings['shop_id']} has {count:,} products on sale, and its orders can be read."
        )

    def build(self, request: ApiRequest, token: str) -> httpx2.Request:
        path, partner, now = f"/api/v2{request.path}", self.settings["partner_id"], int(time.time())
        shop = {"access_token": token, "shop_id": self.settings["shop_id"]} if token else {}
        signature = sign(self.credentials["partner_key"], partner, path, now, *shop.values())
        params = {**request.params, "partner_id": partner, "timestamp": now, **shop, "sign": signature}
        return httpx2.Request(request.method, self.address + path, params=params, json=request.body)

    def parse(self, response: httpx2.Response) -> Any:
        body = self.json_of(response)
        if isinstance(body, dict) and body.get("error"):
            raise error_for(str(body["error"]), str(body.get("message", "")), response)
        self.check_status(response)
        return body.get("response", body) if isinstance(body, dict) else body

    def redeem(self, grant: str, *, is_code: bool) -> tuple[_Granted, float]:
        path, name = ("/auth/token/get", "code") if is_code else ("/auth/access_token/get", "refresh_token")
        body = {name: grant, **{key: self.settings[key] for key in ("partner_id", "shop_id")}}
        response = self.send(self.build(ApiRequest("POST", path, body=body), ""))
        granted = self.validate(_Granted, self.parse(response))
        return granted, time.time() + granted.expire_in

    def shortlist(self, query: str) -> Shortlist:
        """Find products with Shopee's own search, and rank its hits so that an exact name comes first."""
        if not query:
            return Shortlist([each.item_id for each in self._page(0, BATCH).item])
        ids = self._search("item_name", query) or ([] if " " in query else self._search("item_sku", query))
        named = rank_by_name(map(_Item.heading, self._items(ids)), query)
        return Shortlist(list(dict.fromkeys([*(each.pk for each in named), *ids])))

    def headings(self) -> Iterator[Heading]:
        return map(_Item.heading, self._all_items())

    def catalogue(self, most: int) -> list[Product]:
        return [self._product(item) for item in islice(self._all_items(), most)]

    def products(self, ids: Sequence[int]) -> list[Product]:
        return [self._product(item) for item in self._items(ids)]

    def order(self, order_id: str) -> RemoteOrder | None:
        found = self._orders([order_id]) if re.fullmatch("[0-9A-Z]{1,40}", order_id) else []
        if (order := next((each for each in found if each.order_sn == order_id), None)) is None:
            return None
        with suppress(Refusal):  # The order is worth reporting without its tracking numbers.
            for parcel in order.sent_parcels[:MAX_PARCELS]:
                params = {"order_sn": order_id, "package_number": parcel.package_number}
                given = {name: value for name, value in params.items() if value}
                path = "/logistics/get_tracking_number"
                parcel.tracking_number = self.read(str, "GET", path, given, at="tracking_number")
        return order.remote()

    def latest_orders(self, buyer: str = "") -> list[RemoteOrder]:
        numbers = self._latest_numbers(LATEST)
        return [each.remote() for each in self._orders(numbers)] if numbers else []

    def cancel(self, order: RemoteOrder) -> None:
        body = {"order_sn": order.id, "cancel_reason": "CUSTOMER_REQUEST"}
        self.write(int, "POST", "/order/cancel_order", body=body, at="update_time")

    def _search(self, field: str, query: str) -> list[int]:
        params = {"page_size": BATCH, "item_status": "NORMAL", field: query}
        return self.read(_Hits, "GET", "/product/search_item", params).item_id_list

    def _page(self, offset: int, size: int) -> _Page:
        params = {"offset": offset, "page_size": size, "item_status": "NORMAL"}
        return self.read(_Page, "GET", "/product/get_item_list", params)

    def _all_items(self) -> Iterator[_Item]:
        offset = received = 0
        for _page in self.pages():
            page = self._page(offset, 2 * BATCH)
            items = self._items([each.item_id for each in page.item])
            yield from items
            offset, received = page.next_offset, received + len(items)
            if not page.has_next_page:
                return self.check_whole(received, page.total_count)

    def _items(self, ids: Sequence[int]) -> list[_Item]:
        items = []
        for start in range(0, len(ids), BATCH):
            params = {"item_id_list": ",".join(map(str, ids[start : start + BATCH]))}
            items += self.read(list[_Item], "GET", "/product/get_item_base_info", params, at="item_list")
        return [item for item in items if item.item_status == "NORMAL"]

    def _product(self, item: _Item) -> Product:
        variants = [item.variant(item.item_id, (), item.item_sku)]
        if item.has_model:
            models = self.read(_Models, "GET", "/product/get_model_list", {"item_id": item.item_id})
            variants = list(models.variants())
        return Product.of(item.item_id, item.item_name, item.text, variants)

    def _latest_numbers(self, most: int) -> list[str]:
        now = int(time.time())
        period = {"time_from": now - int(timedelta(days=15).total_seconds()) + 1, "time_to": now}
        params = {"time_range_field": "create_time", **period, "page_size": most}
        found = self.read(list[_Numbered], "GET", "/order/get_order_list", params, at="order_list")
        return [each.order_sn for each in found]

    def _orders(self, numbers: Sequence[str]) -> list[_Order]:
        params = {"order_sn_list": ",".join(numbers), "response_optional_fields": ORDER_FIELDS}
        try:
            return self.read(list[_Order], "GET", "/order/get_order_detail", params, at="order_list")
        except NotFound:
            return []


def error_for(code: str, message: str, response: httpx2.Response) -> Exception:
    """Return the exception for one of Shopee's error codes, which take precedence over the HTTP status.

    A code may have its module as a prefix, as in `common.error_auth`.
    """
    text, bare = N_(f"Shopee answered {code} ({message})."), code.rpartition(".")[2]
    if code == "order.error_limit":
        return Rejected(f"{text} The order can no longer be cancelled.")
    if bare == "error_limit":
        until_midnight = 86400 - (time.time() + 8 * 3600) % 86400
        return Throttled(f"{text} The app's daily quota returns at midnight, UTC+8.", until_midnight)
    if bare == "error_rate_limit" or response.status_code == 429:
        return Throttled(f"{text} Try later.", retry_after(response))
    if re.fullmatch("invalid_acce+ss_token", bare) or (bare == "error_auth" and "access_token" in message):
        return TokenRejected(text)
    if bare in _ADVICE:
        return Broken(f"Shopee answered {code} ({message}). {_ADVICE[bare]}")
    if bare in _TRANSIENT_ERRORS or response.status_code >= 500:
        return UnknownOutcomeError(text)
    return (NotFound if bare.endswith("not_found") else Rejected)(text)


CONNECTOR = Shopee
