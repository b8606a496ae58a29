"""What an online store's connector does, and the orders that it hands over."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import islice
from typing import ClassVar
from uuid import UUID

from django.core.cache import cache

from agents.connectors import ownership
from agents.connectors.base import Family
from agents.connectors.calling import HttpConnector
from agents.connectors.errors import InDoubt, Rejected
from agents.models import OrderLine
from agents.store.connected_products import Heading, Product, best_named
from agents.store.reports import State
from agents.store.requests import OrderRequest

MAX_SEARCHED = 2000
MAX_PAGES = 200
HEADINGS_SECONDS = 600
LATEST = 50


@dataclass(frozen=True)
class Sold:
    product: str
    variant: str
    sku: str
    quantity: int
    unit_price: Decimal
    is_priced: bool = True
    """False where `unit_price` is not what was paid, as in a bundle."""


@dataclass(frozen=True)
class RemoteOrder:
    id: str
    """The provider's own."""
    number: str
    """What the customer knows it by: in capitals, and without a #."""
    state: str
    """A `State`, or the provider's word for one that has no like."""
    placed_at: datetime
    lines: tuple[Sold, ...]
    total: Decimal
    currency: str
    details: tuple[str, ...]
    """What proves it to be somebody's. `private` picks them."""
    accounts: tuple[str, ...]
    """The buyer's ids, which others can see or guess. Only the shop's own program names a customer by one."""
    name: str = ""
    phone: str = ""
    address: str = ""
    tracking: str = ""
    has_total: bool = True
    """False while the provider tells none. `total` is then only the sum of the lines."""
    is_with_carrier: bool = False
    """A delivery is booked, and cancelling the order would not stop it."""

    @property
    def reference(self) -> str:
        """As ties keep it: the customer's number leads straight to the provider's id."""
        return f"{self.number} {self.id}"

    @property
    def is_cancelled(self) -> bool:
        return self.state == State.CANCELLED


@dataclass(frozen=True)
class Shortlist:
    ids: Sequence[int]
    """Best first."""
    is_partial: bool = False
    """The catalogue goes on past what was searched."""


class Commerce(HttpConnector):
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
        named = best_named(known[:MAX_SEARCHED], query) if query else known
        return Shortlist([each.pk for each in named], len(known) > MAX_SEARCHED)

    def pages(self) -> Iterator[int]:
        """Their numbers, from 1. It ends a list that would go on for ever."""
        yield from range(1, MAX_PAGES + 1)
        raise Rejected(f"{self.label}'s list goes on past {MAX_PAGES} pages, which is more than is read.")

    def check_whole(self, received: int, total: int) -> None:
        if received < total:
            raise InDoubt(f"{self.label}'s list ended after {received:,} of {total:,} products. Try again.")


class Selling(Commerce):
    """One that also takes orders."""

    @abstractmethod
    def place(self, call_id: UUID, request: OrderRequest, lines: Sequence[OrderLine]) -> RemoteOrder: ...

    @abstractmethod
    def placed_by(self, call_id: UUID, since: datetime) -> RemoteOrder | None: ...


def state_of(status: str, states: dict[str, State]) -> str:
    return str(states.get(status) or status.lower().replace("_", " ")[:40])


def known(*details: object) -> tuple[str, ...]:
    return tuple(str(each) for each in details if each)


def private(*details: str | None) -> tuple[str, ...]:
    return tuple(filter(ownership.is_private, known(*details)))
