"""The interface of a payment provider's connector, and the payments that it reports."""

import hmac
import time
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Annotated, ClassVar

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from pydantic import Field

from agents.connectors.base import Family
from agents.connectors.client import HttpConnector
from agents.connectors.tokens import Tokens
from agents.models import Checkout
from agents.store.dues import CHECKOUT
from agents.store.terms import PaymentMethod
from console.errors import Refusal

TOLERANCE_SECONDS = 300
METHOD = "method"

Units = Annotated[int, Field(ge=0, lt=10**14)]
Identifier = Annotated[str, Field(pattern=r"^[ -~]{0,150}$")]
Page = Annotated[str, Field(pattern=r"^https?://[!-~]+$", max_length=4000)]


class NotGenuine(Exception):
    """A notice lacks the provider's signature, or is too old to be trusted."""


@dataclass(frozen=True)
class Received:
    """Money that a provider says has reached the shop."""

    reference: str
    """The same whether a notice or a list tells of it."""
    amount: Decimal
    currency: str
    note: str = ""
    checkout: int | None = None
    """The code of the checkout that it paid. Without one, its note may name an order."""


@dataclass(frozen=True)
class Progress:
    """A checkout as its provider has it now."""

    received: Sequence[Received]
    is_open: bool
    is_clearing: bool = False
    """Whether it takes no more, but money may be on its way."""


class PaymentConnector(HttpConnector):
    family = Family.PAYMENTS
    icon = "receipt-text"
    address_field = "url"
    extras = "agents/connections/payments.html"
    method: ClassVar[PaymentMethod]
    instructions: ClassVar[str]
    """Where in the provider's own site the address for notices goes."""

    @abstractmethod
    def read_notice(self, body: bytes, headers: Mapping[str, str]) -> Sequence[Received]:
        """Return the money that a notice says came in. Raises `NotGenuine`, or `ValueError` if garbled."""

    def missed(self) -> Iterable[Received]:
        """List recent payments that belong to no checkout, in case their notices were lost."""
        return ()

    def renew(self) -> Tokens:
        return Tokens(self.credentials["key"])

    def on_save(self, former: Mapping[str, str]) -> None:
        """Refuse a second provider of one way to pay, since both could report the same money."""
        connection = self.connection
        others = connection.shop.connections.exclude(pk=connection.pk)
        if other := others.filter(**{f"learned__{METHOD}": self.method}).first():
            raise Refusal(f"“{other.name}” already reports these payments. Remove it first.")
        self.learn(**{"since": timezone.now().isoformat(), **connection.learned, METHOD: self.method})

    def learn(self, **facts: str) -> None:
        self.update(learned=self.connection.learned | facts)

    def learned_time(self, name: str) -> datetime | None:
        return datetime.fromisoformat(at) if (at := self.connection.learned.get(name)) else None

    def extras_context(self) -> dict[str, object]:
        return {
            "notice_address": settings.PUBLIC_URL + reverse("payment-notice", args=[self.connection.uid]),
            "accepted_at": self.learned_time("accepted_at"),
            "refused_at": self.learned_time("refused_at"),
        }


class CheckoutConnector(PaymentConnector):
    """A provider with a page of its own, on which a customer pays one amount."""

    @abstractmethod
    def open(self, checkout: Checkout, title: str, return_url: str) -> tuple[str, str]:
        """Ask for a checkout's page, and return the provider's id for it and its address."""

    @abstractmethod
    def progress(self, checkout: Checkout) -> Progress: ...

    @abstractmethod
    def cancel(self, checkout: Checkout) -> None: ...

    def on_save(self, former: Mapping[str, str]) -> None:
        super().on_save(former)
        self.learn(**{CHECKOUT: self.method})


def signature(secret: str, message: bytes) -> str:
    return hmac.new(secret.encode(), message, "sha256").hexdigest()


def require_match(expected: str, *given: str) -> None:
    if not any(hmac.compare_digest(expected.encode(), each.encode(errors="replace")) for each in given):
        raise NotGenuine


def require_signed(secret: str, stamp: str, body: bytes, *given: str) -> None:
    """Check a signature over a time in seconds, a dot and the body's bytes, and that the time is recent."""
    is_time = stamp.isascii() and stamp.isdigit() and len(stamp) <= 12
    if not is_time or abs(time.time() - int(stamp)) > TOLERANCE_SECONDS:
        raise NotGenuine
    require_match(signature(secret, f"{stamp}.".encode() + body), *given)
