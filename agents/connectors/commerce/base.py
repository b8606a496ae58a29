"""What an online store's connector does, and the orders that it hands over."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import ClassVar
from uuid import UUID

from django.core.cache import cache

from agents.connectors import ownership
from agents.connectors.base import Family
from agents.connectors.client import HttpConnector
from agents.connectors.errors import Rejected, UnknownOutcomeError
from agents.models import OrderLine
from agents.store.remote import Heading, Product, RemoteOrder, rank_by_name
from agents.store.reports import OrderState
from agents.store.requests import OrderRequest

MAX_SEARCHED = 2000
MAX_PAGES = 200
HEADINGS_SECONDS = 600
LATEST = 50


@dataclass(frozen=True)
class Shortlist:
    ids: Sequence[int]
    """Best first."""
    is_partial: bool = False
    """The catalogue goes on past what was searched."""


class CommerceConnector(HttpConnector):
    family = Family.COMMERCE
    icon = "store"
    proof: ClassVar[str] = "the phone number on the order"
    """The details that a customer may be asked for."""

    @abstractmethod
    def headings(self) -> Iterator[Heading]:
        """Of all that is on sale, a page at a time. A list that ends early raises."""

    @abstractmethod
    def products(self, ids: Sequence[int]) -> list[Product]:
        """As they are now, without those that are no longer on sale."""

    @abstractmethod
    def order(self, order_id: str) -> RemoteOrder | None: ...

    @abstractmethod
    def latest_orders(self, buyer: str = "") -> list[RemoteOrder]:
        """Up to `LATEST`. A provider that cannot narrow them to a buyer's id gives everybody's."""

    @abstractmethod
    def cancel(self, order: RemoteOrder) -> None:
        """Returns once the request is accepted, which does not make the order cancelled."""

    def order_numbered(self, number: str) -> RemoteOrder | None:
        return self.order(number)

    def catalogue(self, most: int) -> list[Product]:
        return self.products([each.pk for each in islice(self.headings(), most)])

    def shortlist(self, query: str) -> Shortlist:
        """Without a query, the first on sale. Each worker pages the names once in a while, and keeps them."""
        key = f"headings:{self.identity}"
        if (known := cache.get(key)) is None:
            known = list(islice(self.headings(), MAX_SEARCHED + 1))
            cache.set(key, known, HEADINGS_SECONDS)
        named = rank_by_name(known[:MAX_SEARCHED], query) if query else known
        return Shortlist([each.pk for each in named], len(known) > MAX_SEARCHED)

    def pages(self) -> Iterator[int]:
        """Their numbers, from 1. It ends a list that would go on for ever."""
        yield from range(1, MAX_PAGES + 1)
        raise Rejected(f"{self.label}'s list goes on past {MAX_PAGES} pages, which is more than is read.")

    def check_whole(self, received: int, total: int) -> None:
        if received < total:
            raise UnknownOutcomeError(
                f"{self.label}'s list ended after {received:,} of {total:,} products. Try again."
            )


class SellingConnector(CommerceConnector):
    """One that also takes orders."""

    @abstractmethod
    def place(self, call_id: UUID, request: OrderRequest, lines: Sequence[OrderLine]) -> RemoteOrder: ...

    @abstractmethod
    def placed_by(self, call_id: UUID, since: datetime) -> RemoteOrder | None: ...


def order_state(status: str, states: dict[str, OrderState]) -> str:
    return str(states.get(status) or status.lower().replace("_", " ")[:40])


def non_empty(*details: object) -> tuple[str, ...]:
    return tuple(str(each) for each in details if each)


def private_details(*details: str | None) -> tuple[str, ...]:
    return tuple(filter(ownership.is_private, non_empty(*details)))
