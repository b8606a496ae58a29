"""Connects to payOS, on whose page a customer pays by bank transfer."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import httpx2
from django import forms
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, Field, JsonValue

from agents.connectors.client import ApiRequest
from agents.connectors.errors import NotFound, Rejected
from agents.connectors.fields import ONE_WORD, AddressField, SecretField
from agents.connectors.payments.base import (
    CheckoutConnector,
    Identifier,
    Page,
    Progress,
    Received,
    Units,
    require_match,
    signature,
)
from agents.models import Checkout
from agents.store.terms import PaymentMethod
from console.text import N_

REQUESTS = "/v2/payment-requests"
SUCCESS, NO_SUCH_REQUEST = "00", "101"
MAX_DESCRIPTION = 9


class Form(forms.Form):
    client_id = forms.CharField(label=_("Client ID"), max_length=200, validators=[ONE_WORD])
    key = SecretField(label=_("API key"))
    secret = SecretField(label=_("Checksum key"), min_length=16)
    url = AddressField(initial="https://api-merchant.payos.vn")


class _Answer(BaseModel):
    code: str
    desc: str = ""
    data: dict[str, JsonValue] | None = None
    signature: str | None = None


class _Transaction(BaseModel):
    reference: Identifier
    amount: Units
    currency: str = Field("VND", pattern=r"^[A-Z]{3}$")

    def received(self, code: int) -> Received:
        return Received(f"{code} {self.reference}", Decimal(self.amount), self.currency, checkout=code)


class _Notice(_Transaction):
    code: str
    order_code: int = Field(alias="orderCode")


class _Opened(BaseModel):
    id: Identifier = Field(alias="paymentLinkId")
    url: Page = Field(alias="checkoutUrl")


class _Request(BaseModel):
    status: str
    transactions: list[_Transaction] = []


class PayOS(CheckoutConnector):
    kind = "payos"
    label = "payOS"
    about = N_("Customers pay by transfer on a payOS page, which marks their order as paid.")
    instructions = N_("In payOS, enter this address as the payment channel's webhook.")
    method = PaymentMethod.TRANSFER
    form = Form

    def test(self) -> str:
        with suppress(NotFound):
            self.read(_Request, "GET", f"{REQUESTS}/1")
        return N_("Payment requests can be read.")

    def build(self, request: ApiRequest, token: str) -> httpx2.Request:
        headers = {"x-client-id": self.settings["client_id"], "x-api-key": token}
        return httpx2.Request(request.method, self.address + request.path, headers=headers, json=request.body)

    def parse(self, response: httpx2.Response) -> Any:
        self.check_status(response)
        answer = self.validate(_Answer, self.json_of(response))
        if answer.code != SUCCESS:
            error = NotFound if answer.code == NO_SUCH_REQUEST else Rejected
            raise error(N_(f"{self.label} answered {answer.code} ({answer.desc})."))
        return answer.data

    def read_notice(self, body: bytes, headers: Mapping[str, str]) -> Sequence[Received]:
        notice = _Answer.model_validate_json(body)  # Only its data is signed, so nothing else is believed.
        require_match(self._sign(notice.data or {}), notice.signature or "")
        told = _Notice.model_validate(notice.data)
        return [told.received(told.order_code)] if told.code == SUCCESS else []

    def open(self, checkout: Checkout, title: str, return_url: str) -> tuple[str, str]:
        signed: dict[str, JsonValue] = {
            "orderCode": checkout.code,
            "amount": round(checkout.amount),
            "description": f"DH{checkout.order.number}"[:MAX_DESCRIPTION],
            "cancelUrl": return_url,
            "returnUrl": return_url,
        }
        body = signed | {"signature": self._sign(signed), "expiredAt": int(checkout.expires_at.timestamp())}
        opened = self.write(_Opened, "POST", REQUESTS, body=body)
        return opened.id, opened.url

    def progress(self, checkout: Checkout) -> Progress:
        request = self.read(_Request, "GET", f"{REQUESTS}/{checkout.code}")
        received = [each.received(checkout.code) for each in request.transactions]
        return Progress(received, request.status in ("PENDING", "UNDERPAID"), request.status == "PROCESSING")

    def cancel(self, checkout: Checkout) -> None:
        self.write(_Request, "POST", f"{REQUESTS}/{checkout.code}/cancel", body={})

    def _sign(self, data: Mapping[str, JsonValue]) -> str:
        text = "&".join(f"{name}={_written(data[name])}" for name in sorted(data))
        return signature(self.credentials["secret"], text.encode())


def _written(value: JsonValue) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, sort_keys=True)


CONNECTOR = PayOS
