"""Connects to TikTok Shop's Partner API, which can neither search by keyword nor create orders."""

import hmac
import json
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Annotated, Any

import httpx2
from django import forms
from django.core.cache import cache
from django.utils.translation import gettext_lazy as _
from pydantic import AliasPath, AwareDatetime, BaseModel, BeforeValidator, Field

from agents.connectors.client import ApiRequest, retry_after
from agents.connectors.commerce import grants
from agents.connectors.commerce.base import LATEST, non_empty, order_state, private_details, tracking_of
from agents.connectors.errors import (
    Broken,
    NotFound,
    Rejected,
    Throttled,
    TokenRejected,
    UnknownOutcomeError,
    before_writing,
)
from agents.connectors.fields import ONE_WORD, AddressField, SecretField
from agents.store.remote import Heading, Product, RemoteLine, RemoteOrder, one_line, variant_of
from agents.store.reports import OrderState
from audit.protocol.canonical import sha256
from console.text import N_
from knowledge.layouts.entries import Variant

PAGE = 100
ON_SALE = "ACTIVATE"
CIPHER_SECONDS = 3600
STATES = {
    "UNPAID": OrderState.UNPAID,
    "CANCELLED": OrderState.CANCELLED,
    **dict.fromkeys(("ON_HOLD", "AWAITING_SHIPMENT", "AWAITING_COLLECTION"), OrderState.PLACED),
    **dict.fromkeys(("PARTIALLY_SHIPPING", "IN_TRANSIT"), OrderState.SHIPPED),
    "DELIVERED": OrderState.DELIVERED,
    "COMPLETED": OrderState.FULFILLED,
}
_ID = re.compile("[0-9]{1,24}")
Id = Annotated[str, Field(pattern=f"^{_ID.pattern}$")]
Amount = Annotated[Decimal | None, BeforeValidator(lambda text: text or None)]


class Form(forms.Form):
    app_key = forms.CharField(label=_("App key"), max_length=100, validators=[ONE_WORD])
    app_secret = SecretField(
        label=_("App secret"), help_text=_("Both are on your app's page, in TikTok Shop's Partner Center.")
    )
    grant = grants.GrantField(
        _(
            "Open the app's authorisation link as the seller, and paste at once the address "
            "that TikTok sends you to."
        )
    )
    grant_kind = grants.KIND_FIELD
    shop = forms.CharField(
        label=_("Shop code or ID"),
        max_length=40,
        required=False,
        help_text=_("Only if the seller has several shops."),
    )
    address = AddressField(initial="https://open-api.tiktokglobalshop.com")
    sign_in_address = AddressField(label=_("Sign-in address"), initial="https://auth.tiktok-shops.com")


class _Granted(grants.Granted):
    access_token_expire_in: int  # A Unix time, despite its name.


class _Shop(BaseModel):
    id: str
    code: str = ""
    name: str
    cipher: str


class _Price(BaseModel):
    currency: str = ""
    sale_price: Amount = None
    tax_exclusive_price: Amount = None  # The price that a local seller's buyers see.


class _Stock(BaseModel):
    quantity: int = 0


class _Attribute(BaseModel):
    name: str
    value_name: str


class _Sku(BaseModel):
    id: int
    seller_sku: str = ""
    price: _Price = _Price()
    inventory: list[_Stock] = []
    sales_attributes: list[_Attribute] = []

    def variant(self) -> Variant:
        options = [(each.name, each.value_name) for each in self.sales_attributes]
        price = self.price.sale_price or self.price.tax_exclusive_price
        stock = sum(each.quantity for each in self.inventory) if self.inventory else None
        return variant_of(self.id, options, self.seller_sku, price, self.price.currency, stock)


class _Product(BaseModel):
    id: int
    title: str
    status: str
    description: str = ""
    skus: list[_Sku] = []


class _Page(BaseModel):
    products: list[_Product] = []
    total_count: int
    next_page_token: str = ""


class _Line(BaseModel):
    product_name: str
    sku_name: str = ""
    seller_sku: str = ""
    sale_price: Decimal

    def remote(self) -> RemoteLine:
        return RemoteLine(
            one_line(self.product_name), one_line(self.sku_name), self.seller_sku, 1, self.sale_price
        )


class _Order(BaseModel):
    id: Id
    status: str
    create_time: AwareDatetime
    line_items: list[_Line]
    """TikTok lists each unit as a line of its own."""
    total: Decimal = Field(validation_alias=AliasPath("payment", "total_amount"))
    currency: str = Field(validation_alias=AliasPath("payment", "currency"))
    is_buyer_request_cancel: bool = False
    user_id: str = ""
    shipping_provider: str = ""
    tracking_number: str = ""
    name: str = Field("", validation_alias=AliasPath("recipient_address", "name"))
    phone: str = Field("", validation_alias=AliasPath("recipient_address", "phone_number"))
    address: str = Field("", validation_alias=AliasPath("recipient_address", "full_address"))

    def remote(self) -> RemoteOrder:
        state = order_state(self.status, STATES)
        if self.is_buyer_request_cancel and state == OrderState.PLACED:
            state = str(OrderState.CANCELLING)
        units = Counter(line.remote() for line in self.line_items)
        return RemoteOrder(
            id=self.id,
            number=self.id,
            state=state,
            placed_at=self.create_time,
            lines=tuple(replace(unit, quantity=count) for unit, count in units.items()),
            total=self.total,
            currency=self.currency,
            details=private_details(self.phone),
            accounts=non_empty(self.user_id),
            name=self.name,
            phone=self.phone,
            address=self.address,
            tracking=tracking_of(self.shipping_provider, self.tracking_number),
        )


class _Orders(BaseModel):
    orders: list[_Order] = []


class _Eligibility(BaseModel):
    eligible: bool = False
    ineligible_reason: str = ""
    available_reason_names: list[str] = []


class _SkuEligibility(BaseModel):
    line_item_eligibility: list[_Eligibility]


def sign(secret: str, path: str, params: Mapping[str, object], body: bytes) -> str:
    query = "".join(f"{name}{params[name]}" for name in sorted(params))
    key = secret.encode()
    return hmac.new(key, key + f"{path}{query}".encode() + body + key, "sha256").hexdigest()


class TikTokShop(grants.Marketplace):
    kind = "tiktok_shop"
    label = "TikTok Shop"
    about = N_(
        "Search a TikTok shop's products, and look up and cancel its orders. Buyers order on TikTok itself."
    )
    form = Form

    @property
    def address(self) -> str:
        return f"{self.settings.get('address', '')} and {self.settings.get('sign_in_address', '')}"

    @property
    def account(self) -> str:
        return f"{self.address} {self.settings.get('app_key')} {self.settings.get('shop')}"

    def test(self) -> str:
        name, count = self._shop().name, self._page("", 1).total_count
        self.latest_orders()
        return N_(f"{name} has {count:,} products on sale, and its orders can be read.")

    def build(self, request: ApiRequest, token: str) -> httpx2.Request:
        body = b"" if request.body is None else json.dumps(request.body, separators=(",", ":")).encode()
        params = {**request.params, "app_key": self.settings["app_key"], "timestamp": int(time.time())}
        params["sign"] = sign(self.credentials["app_secret"], request.path, params, body)
        headers = {"x-tts-access-token": token, "Content-Type": "application/json"}
        url = self.settings["address"] + request.path
        return httpx2.Request(request.method, url, params=params, headers=headers, content=body)

    def parse(self, response: httpx2.Response) -> Any:
        body = self.json_of(response)
        code, message = (body.get("code"), body.get("message")) if isinstance(body, dict) else (None, "")
        text = N_(f"TikTok Shop answered {code} ({message}).")
        if code == 105002:
            raise TokenRejected(text)
        if code == 106001:
            raise Broken(f"{text} Check the app key and the app secret.")
        if code == 36009002:
            raise Throttled(f"{text} Try later.", retry_after(response))
        self.check_status(response, f"{code}, {message}" if code else "")
        if code is None:
            raise UnknownOutcomeError("TikTok Shop gave an answer without a code. Check its address.")
        if code != 0:
            raise Rejected(text)
        return body.get("data")

    def redeem(self, grant: str, *, is_code: bool) -> tuple[_Granted, float]:
        params = {"app_key": self.settings["app_key"], "app_secret": self.credentials["app_secret"]}
        if is_code:
            params |= {"auth_code": grant, "grant_type": "authorized_code"}
        else:
            params |= {"refresh_token": grant, "grant_type": "refresh_token"}
        url = f"{self.settings['sign_in_address']}/api/v2/token/{'get' if is_code else 'refresh'}"
        granted = self.validate(_Granted, self.parse(self.send(httpx2.Request("GET", url, params=params))))
        return granted, granted.access_token_expire_in

    def headings(self) -> Iterator[Heading]:
        token, received = "", 0
        for _page in self.pages():
            page = self._page(token, PAGE)
            for each in page.products:
                yield Heading(each.id, one_line(each.title), tuple(sku.seller_sku for sku in each.skus))
            token, received = page.next_page_token, received + len(page.products)
            if not token:
                return self.check_whole(received, page.total_count)

    def products(self, ids: Sequence[int]) -> list[Product]:
        """Fetch each product by itself, since a search returns neither descriptions nor variant names."""
        found = []
        for pk in ids:
            with suppress(NotFound):
                item = self.read(_Product, "GET", f"/product/202309/products/{pk}", self._shop_params())
                if item.status == ON_SALE:
                    variants = map(_Sku.variant, item.skus)
                    found.append(Product.of(item.id, item.title, item.description, variants))
        return found

    def order(self, order_id: str) -> RemoteOrder | None:
        if not _ID.fullmatch(order_id):
            return None
        try:
            found = self.read(_Orders, "GET", "/order/202507/orders", self._shop_params(ids=order_id))
        except NotFound:
            return None
        return next((each.remote() for each in found.orders if each.id == order_id), None)

    def latest_orders(self, buyer: str = "") -> list[RemoteOrder]:
        params = self._shop_params(page_size=LATEST, sort_field="create_time", sort_order="DESC")
        body = {"buyer_user_id": buyer} if _ID.fullmatch(buyer) else {}
        found = self.read(_Orders, "POST", "/order/202309/orders/search", params, body)
        return [each.remote() for each in found.orders]

    def cancel(self, order: RemoteOrder) -> None:
        with before_writing():
            params = self._shop_params()
            body = {"order_id": order.id, "cancel_reason": self._cancel_reason(order)}
        status = self.write(str, "POST", "/return_refund/202602/cancellations", params, body, "cancel_status")
        if status == "CANCELLATION_REQUEST_CANCEL":
            raise Rejected("TikTok Shop dropped the request, so the order stands. Ask the shop's staff.")

    def _cancel_reason(self, order: RemoteOrder) -> str:
        """Return the cancellation reason that means "the buyer asked", or raise if TikTok offers none.

        The reasons vary by market and by the order's state. Any other reason would be untrue.
        """
        params = self._shop_params(initiate_aftersale_user="SELLER", request_types="CANCEL")
        path = f"/return_refund/202602/orders/{order.id}/aftersale_eligibility"
        skus = self.read(list[_SkuEligibility], "GET", path, params, at="sku_eligibility")
        lines = [line for sku in skus for line in sku.line_item_eligibility]
        if barred := next((line for line in lines if not line.eligible), None):
            raise Rejected(f"TikTok Shop lets no seller cancel it ({self.scrub(barred.ineligible_reason)}).")
        for name in lines[0].available_reason_names if lines else ():
            if "buyer_request" in name and all(name in line.available_reason_names for line in lines):
                return name
        raise Rejected(
            "TikTok Shop does not let a seller cancel this order at the buyer's request. "
            "The buyer can ask for that in the TikTok app."
        )

    def _page(self, token: str, size: int) -> _Page:
        params = self._shop_params(page_size=size, **({"page_token": token} if token else {}))
        return self.read(_Page, "POST", "/product/202502/products/search", params, {"status": ON_SALE})

    def _shop_params(self, **params: object) -> dict[str, object]:
        """Add the `shop_cipher` that identifies the seller's shop to a request's parameters."""
        key = f"cipher:{self.identity}:{sha256(self.credentials['grant'].encode())}"
        return {**params, "shop_cipher": cache.get_or_set(key, lambda: self._shop().cipher, CIPHER_SECONDS)}

    def _shop(self) -> _Shop:
        shops = self.read(list[_Shop], "GET", "/authorization/202309/shops", at="shops")
        chosen = [each for each in shops if self.settings["shop"] in ("", each.id, each.code)]
        if len(chosen) != 1:
            listed = ", ".join(f"{each.name} ({each.code or each.id})" for each in shops) or "none"
            raise Broken(
                self.scrub(N_(f"Enter the code of one shop that the seller has authorised: {listed}."))
            )
        return chosen[0]


CONNECTOR = TikTokShop
