"""The interface of an online store's connector, and helpers for reading a provider's orders."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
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
from agents.store.quotes import Quote
from agents.store.remote import Heading, Product, RemoteLine, RemoteOrder, one_line, rank_by_name
from agents.store.reports import OrderState
from agents.store.requests import OrderRequest
from agents.store.terms import PaymentMethod, Terms

MAX_SEARCHED = 2000
MAX_PAGES = 200
HEADINGS_SECONDS = 600
LATEST = 50


@dataclass(frozen=True)
class Shortlist:
    ids: Sequence[int]
    """The ids of the products that a search found, best match first."""
    is_partial: bool = False
    """Whether the catalogue is larger than the part that was searched."""


@dataclass(frozen=True)
class StorePage:
    """A policy or another page that a store shows to everybody."""

    title: str
    html: str
    url: str = ""


class CommerceConnector(HttpConnector):
    """A store whose products can be searched, and whose orders can be looked up and cancelled."""

    family = Family.COMMERCE
    icon = "store"
    proof: ClassVar[str] = "the phone number on the order"
    """What a customer is asked for, to prove that an order is theirs."""
    has_categories: ClassVar[bool] = False
    """Whether its headings carry categories."""

    @abstractmethod
    def headings(self) -> Iterator[Heading]:
        """Yield every product on sale, a page at a time. Raises if the list ends early."""

    @abstractmethod
    def products(self, ids: Sequence[int]) -> list[Product]:
        """Fetch products with their current prices and stock, leaving out those no longer on sale."""

    @abstractmethod
    def order(self, order_id: str) -> RemoteOrder | None:
        """Fetch an order by the provider's id."""

    @abstractmethod
    def latest_orders(self, buyer: str = "") -> list[RemoteOrder]:
        """Return up to `LATEST` recent orders: everybody's, if the provider cannot filter by `buyer`."""

    @abstractmethod
    def cancel(self, order: RemoteOrder) -> None:
        """Ask the store to cancel an order. Returning means that the request was accepted, and no more."""

    def order_numbered(self, number: str) -> RemoteOrder | None:
        """Fetch an order by the number that the customer knows."""
        return self.order(number)

    def is_draft(self, order_id: str) -> bool:
        """Whether an id is a draft's. Given one, `order` returns the order that it has become, if any."""
        return False

    def catalogue(self, most: int) -> list[Product]:
        return self.products([each.pk for each in islice(self.headings(), most)])

    def shortlist(self, query: str) -> Shortlist:
        """Find the products that a query names, or all of them if it is empty.

        Each worker caches the store's product names for `HEADINGS_SECONDS`.
        """
        key = f"headings:{self.identity}"
        if (headings := cache.get(key)) is None:
            headings = list(islice(self.headings(), MAX_SEARCHED + 1))
            cache.set(key, headings, HEADINGS_SECONDS)
        named = rank_by_name(headings[:MAX_SEARCHED], query) if query else headings
        return Shortlist([each.pk for each in named], len(headings) > MAX_SEARCHED)

    def pages(self) -> Iterator[int]:
        """Yield page numbers from 1, and raise after `MAX_PAGES` so that no list can hang a worker."""
        yield from range(1, MAX_PAGES + 1)
        raise Rejected(f"{self.label}'s list goes on past {MAX_PAGES} pages, which is more than is read.")

    def check_whole(self, received: int, total: int) -> None:
        """Raise if a product list ended before the total that the provider stated."""
        if received < total:
            raise UnknownOutcomeError(
                f"{self.label}'s list ended after {received:,} of {total:,} products. Try again."
            )


class SellingConnector(CommerceConnector):
    """A store that also accepts new orders."""

    @abstractmethod
    def place(self, call_id: UUID, request: OrderRequest, quote: Quote) -> RemoteOrder:
        """Place an order, marked with `call_id` so that `placed_by` can find it.

        One that is still to be paid has a `payment_link`. If it is no order until then, its state is `DRAFT`.
        """

    @abstractmethod
    def placed_by(self, call_id: UUID, since: datetime) -> RemoteOrder | None:
        """Find the order that a call placed, when the answer to `place` was lost."""


class PricingConnector(SellingConnector):
    """A store that prices an order itself, so that the customer confirms its discount, shipping and tax."""

    @abstractmethod
    def ways_to_pay(self) -> tuple[PaymentMethod, ...]:
        """Return at least one way, the usual one first. `CARD` stands for the store's own payment page."""

    @abstractmethod
    def price(self, request: OrderRequest, quote: Quote, terms: Terms) -> Quote:
        """Return `quote`, which has lines and a way to pay, with its `shipping` and `by_store` set.

        It saves nothing, and the request may lack an address. Raises `Declined`, as from `unusable_code`.
        """


class ReturningConnector(CommerceConnector):
    """A store that takes requests for returns, which its staff decide there."""

    shows_returns: ClassVar[bool] = True
    """Whether the store brings a request to its staff's notice. If not, the chat goes to the Inbox."""

    @abstractmethod
    def returnable(self, order: RemoteOrder) -> list[RemoteLine]:
        """Return the lines that can still go back, each with its `key` and the quantity that is left."""

    @abstractmethod
    def request_return(self, order: RemoteOrder, lines: Sequence[RemoteLine], note: str) -> None:
        """Ask for a return. It must then be among the order's `returns`, with `note` (300 characters)."""


class PublishingConnector(CommerceConnector):
    """A store whose policies and pages can be a source of knowledge."""

    @abstractmethod
    def public_pages(self) -> Iterator[StorePage]:
        """Yield every published policy and page. Raises if the list ends early."""


class EditingConnector(CommerceConnector):
    """A store in which an order's recipient, phone number and address can be changed."""

    @abstractmethod
    def change_delivery(self, order: RemoteOrder, details: Mapping[str, str]) -> None:
        """Set any of "name", "phone" and "address". Returning means that the request was accepted.

        The caller has seen that the order is not sent, and that a new address lies in the order's `areas`.
        """

    def has_delivery(self, order: RemoteOrder, details: Mapping[str, str]) -> bool:
        """Whether an order shows the change. Override it where the store keeps an address in parts."""
        return order.has_details(details)


def tracking_of(carrier: str | None, number: str | None) -> str:
    return one_line(f"{carrier or ''} {number or ''}")


def order_state(status: str, states: dict[str, OrderState]) -> str:
    """Translate a provider's status into an `OrderState`, or into plain words if it has no equivalent."""
    return str(states.get(status) or status.lower().replace("_", " ")[:40])


def non_empty(*details: object) -> tuple[str, ...]:
    return tuple(str(each) for each in details if each)


def private_details(*details: str | None) -> tuple[str, ...]:
    """Return those details that can prove ownership: whole phone numbers and email addresses."""
    return tuple(filter(ownership.is_private, non_empty(*details)))
