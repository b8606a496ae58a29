"""Connects to Stripe, on whose Checkout page a customer pays by card."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import httpx2
from django import forms
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, Field, JsonValue

from agents.connectors.client import ApiRequest
from agents.connectors.errors import Rejected
from agents.connectors.fields import AddressField, SecretField
from agents.connectors.payments.base import (
    CheckoutConnector,
    Identifier,
    Page,
    Progress,
    Received,
    Units,
    require_signed,
)
from agents.models import Checkout
from agents.store.terms import PaymentMethod
from console.text import N_

VERSION = "2026-09-30.endive"
SESSIONS = "/v1/checkout/sessions"
EVENTS = ("checkout.session.completed", "checkout.session.async_payment_succeeded")
# Stripe counts every other currency in hundredths, even one that has no such coin.
DECIMALS = {
    **dict.fromkeys(("BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA"), 0),
    **dict.fromkeys(("PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF"), 0),
    **dict.fromkeys(("BHD", "JOD", "KWD", "OMR", "TND"), 3),
}
_OURS = re.compile(r"keepword-([0-9]{1,18})")


class Form(forms.Form):
    key = SecretField(label=_("API key"), help_text=_("A restricted key that may write Checkout Sessions."))
    secret = SecretField(
        label=_("Webhook secret"),
        min_length=16,
        required=False,
        help_text=_("It begins with whsec_. Add it once the next page has given you the webhook's address."),
    )
    url = AddressField(initial="https://api.stripe.com")


class _Session(BaseModel):
    id: Identifier
    status: str | None
    payment_status: str
    amount_total: Units | None
    currency: str | None = Field(pattern=r"^[a-z]{3}$")
    client_reference_id: str | None

    @property
    def received(self) -> list[Received]:
        ours, currency = _OURS.fullmatch(self.client_reference_id or ""), (self.currency or "").upper()
        if not ours or self.payment_status != "paid":
            return []
        amount = Decimal(self.amount_total or 0).scaleb(-DECIMALS.get(currency, 2))
        return [Received(self.id, amount, currency, checkout=int(ours[1]))]


class _Opened(BaseModel):
    id: Identifier
    url: Page


class _Event(BaseModel):
    type: str
    livemode: bool
    account: str | None = None  # Set if it concerns another account, which is connected to the shop's.
    data: dict[str, JsonValue]


class Stripe(CheckoutConnector):
    kind = "stripe"
    label = "Stripe"
    about = N_("Customers pay by card on a Stripe Checkout page, which marks their order as paid.")
    instructions = N_(
        "In Stripe, add a webhook with this address for checkout.session.completed and "
        "checkout.session.async_payment_succeeded. Then enter its secret below."
    )
    method = PaymentMethod.CARD
    form = Form

    def test(self) -> str:
        self.read(list[_Session], "GET", SESSIONS, {"limit": 1}, at="data")
        return N_(
            "Checkout can be read."
            if self._is_live
            else "Checkout can be read. This is a test key: orders are marked as paid though no money moves."
        )

    def build(self, request: ApiRequest, token: str) -> httpx2.Request:
        headers = {"Authorization": f"Bearer {token}", "Stripe-Version": VERSION}
        if key := (request.body or {}).get("client_reference_id"):
            headers["Idempotency-Key"] = key
        url, params = self.address + request.path, dict(request.params)
        return httpx2.Request(request.method, url, params=params, headers=headers, data=request.body)

    def parse(self, response: httpx2.Response) -> Any:
        payload = self.json_of(response)
        match payload:
            case {"error": {"message": str(message)}}:
                self.check_status(response, message)
        self.check_status(response)
        return payload

    def read_notice(self, body: bytes, headers: Mapping[str, str]) -> Sequence[Received]:
        parts = [each.strip().partition("=") for each in headers.get("Stripe-Signature", "").split(",")]
        stamp = next((value for name, _, value in parts if name == "t"), "")
        secret = self.credentials.get("secret", "")
        require_signed(secret, stamp, body, *(value for name, _, value in parts if secret and name == "v1"))
        event = _Event.model_validate_json(body)
        if event.type not in EVENTS or event.account or event.livemode != self._is_live:
            return []
        return _Session.model_validate(event.data.get("object")).received

    def open(self, checkout: Checkout, title: str, return_url: str) -> tuple[str, str]:
        currency = checkout.order.currency
        units = checkout.amount.scaleb(DECIMALS.get(currency, 2))
        if units != int(units):
            raise Rejected(f"{self.label} cannot take an amount with so many decimals.")
        body = {
            "mode": "payment",
            "client_reference_id": f"keepword-{checkout.code}",
            "success_url": return_url,
            "cancel_url": return_url,
            "expires_at": int(checkout.expires_at.timestamp()),
            "line_items[0][quantity]": 1,
            "line_items[0][price_data][currency]": currency.lower(),
            "line_items[0][price_data][unit_amount]": int(units),
            "line_items[0][price_data][product_data][name]": title,
        }
        opened = self.read(_Opened, "POST", SESSIONS, body=body)  # Its key makes it safe to repeat.
        return opened.id, opened.url

    def progress(self, checkout: Checkout) -> Progress:
        session = self.read(_Session, "GET", f"{SESSIONS}/{checkout.remote_id}")
        is_clearing = session.status == "complete" and not session.received
        return Progress(session.received, session.status == "open", is_clearing)

    def cancel(self, checkout: Checkout) -> None:
        self.write(_Session, "POST", f"{SESSIONS}/{checkout.remote_id}/expire")

    @property
    def _is_live(self) -> bool:
        return "_test_" not in self.credentials["key"]


CONNECTOR = Stripe
