"""Connects to SePay, which reports the transfers that reach a Vietnamese bank account."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

import httpx2
from django import forms
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, Field

from agents.connectors.errors import Broken
from agents.connectors.fields import AddressField, SecretField
from agents.connectors.payments.base import (
    Identifier,
    PaymentConnector,
    Received,
    Units,
    require_match,
    require_signed,
)
from agents.store.terms import PaymentMethod, terms_of
from console.text import N_

VIETNAM = timezone(timedelta(hours=7))
OVERLAP = timedelta(hours=3)  # A bank may report a transfer long after it was made.
PAGE_SIZE, MAX_PAGES = 100, 100


class Form(forms.Form):
    account = forms.RegexField(
        r"\A[0-9A-Za-z]{4,19}\Z",
        label=_("Account number"),
        help_text=_("The one in the shop's terms of sale. Transfers to any other are ignored."),
    )
    secret = SecretField(
        label=_("Webhook secret"),
        min_length=16,
        help_text=_("The webhook's HMAC-SHA256 secret, or its API key."),
    )
    key = SecretField(label=_("API token"), help_text=_("Finds a transfer whose notice was lost."))
    url = AddressField(initial="https://userapi.sepay.vn")


class _Notice(BaseModel):
    id: int = Field(ge=0, lt=10**18)
    account: str | None = Field(alias="accountNumber")
    sub_account: str | None = Field(None, alias="subAccount")
    direction: str = Field(alias="transferType")
    amount: Units = Field(alias="transferAmount")
    content: str | None = None
    reference: Identifier | None = Field(None, alias="referenceCode")


class _Transaction(BaseModel):
    transaction_date: datetime
    account_number: str | None
    va: str | None = None
    amount_in: Units
    transaction_content: str | None = None
    reference_number: Identifier | None = None


class SePay(PaymentConnector):
    kind = "sepay"
    label = "SePay"
    about = N_("Marks an order as paid when its transfer reaches the shop's bank account.")
    instructions = N_("In SePay, add a webhook for money in, with this address and HMAC-SHA256.")
    method = PaymentMethod.TRANSFER
    form = Form
    pace = 0.35  # It allows three requests a second.

    def test(self) -> str:
        self._page(1, datetime.now(UTC))
        bank = terms_of(self.connection.shop).bank
        if bank and bank.number != self.settings["account"]:
            raise Broken("Customers are given another account, in the terms of sale. Make the two the same.")
        return N_("Transfers can be read.")

    def parse(self, response: httpx2.Response) -> Any:
        self.check_status(response)
        return self.json_of(response)

    def read_notice(self, body: bytes, headers: Mapping[str, str]) -> Sequence[Received]:
        secret = self.credentials["secret"]
        if signed := headers.get("X-SePay-Signature"):
            require_signed(secret, headers.get("X-SePay-Timestamp", ""), body, signed.removeprefix("sha256="))
        else:
            require_match(f"Apikey {secret}", headers.get("Authorization", ""))
        told = _Notice.model_validate_json(body)
        if told.direction != "in" or self.settings["account"] not in (told.account, told.sub_account):
            return []
        return [self._received(told.reference or f"#{told.id}", told.amount, told.content)]

    def missed(self) -> Iterator[Received]:
        """List transfers since shortly before the last look, and none from before it was connected.

        The list's ids are not the notices', so a transfer that has no bank reference is left to its notice.
        """
        now = datetime.now(UTC)
        connected = self.learned_time("since") or now
        since = max(connected, (self.learned_time("listed_at") or connected) - OVERLAP)
        for number in range(1, MAX_PAGES + 1):
            page = self._page(number, since)
            for each in page:
                at = each.transaction_date.replace(tzinfo=each.transaction_date.tzinfo or VIETNAM)
                is_ours = self.settings["account"] in (each.account_number, each.va)
                if is_ours and each.reference_number and at >= since.replace(microsecond=0):
                    yield self._received(each.reference_number, each.amount_in, each.transaction_content)
            if len(page) < PAGE_SIZE:
                break
        self.learn(listed_at=now.isoformat())

    def _page(self, number: int, since: datetime) -> list[_Transaction]:
        wanted = {"page": number, "per_page": PAGE_SIZE, "transfer_type": "in"}
        wanted["transaction_date_from"] = f"{since.astimezone(VIETNAM):%Y-%m-%d %H:%M:%S}"
        return self.read(list[_Transaction], "GET", "/v2/transactions", wanted, at="data")

    def _received(self, reference: str, amount: int, note: str | None) -> Received:
        return Received(
            f"{self.settings['account']} {reference} {amount}", Decimal(amount), "VND", note or ""
        )


CONNECTOR = SePay
