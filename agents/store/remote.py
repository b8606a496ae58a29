"""The products and orders of a connected store, in shapes that the built-in store's code can use."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Self

from agents.base.names import has_word, normalize_code, occurrences, tokens
from agents.store.reports import OrderState, PaymentState
from knowledge.layouts.entries import Entry, Kind, Variant
from knowledge.tables.cells import clean

MAX_QUERY_WORDS = 40
MAX_DESCRIPTION = 10_000
NATIONAL_DIGITS = 9
MAX_COUNT = 2**53 - 1  # A receipt cannot hold a larger integer.
CATEGORY, PICTURE, LINK = "Type", "Image Src", "Product URL"  # Also their columns in a synced catalogue.


@dataclass(frozen=True)
class Heading:
    """The name and SKUs that a product is searched by. It has no price or stock, so it can be cached."""

    pk: int
    title: str
    skus: tuple[str, ...] = ()
    category: str = ""


@dataclass(frozen=True)
class Product:
    """A connected store's product.

    It has a knowledge record's shape, so the same code lists and prices it.
    """

    pk: int
    """The product's id at the provider."""
    entry: Entry = field(compare=False)

    @classmethod
    def of(
        cls,
        pk: int,
        title: str,
        description: str | None,
        variants: Iterable[Variant],
        *,
        category: str | None = None,
        picture: str | None = None,
        link: str | None = None,
    ) -> Self:
        cells = {CATEGORY: one_line(category), PICTURE: web_address(picture), LINK: web_address(link)}
        entry = Entry(
            key=str(pk),
            kind=Kind.PRODUCT,
            title=one_line(title),
            fields={name: cell for name, cell in cells.items() if cell},
            body="",
            answer=clean(description or "")[:MAX_DESCRIPTION],
            variants=tuple(variants),
        )
        return cls(pk, entry)

    @property
    def key(self) -> str:
        return self.entry.key

    @property
    def title(self) -> str:
        return self.entry.title

    @property
    def heading(self) -> Heading:
        skus = tuple(each.sku for each in self.entry.variants)
        return Heading(self.pk, self.title, skus, self.entry.fields.get(CATEGORY, ""))


def variant_of(
    pk: int,
    options: Iterable[tuple[str, str | None]],
    sku: str | None,
    price: Decimal | None,
    currency: str,
    stock: int | None,
) -> Variant:
    """Build a variant from a provider's data. A zero price means "ask us", and negative stock means none."""
    return Variant(
        key=str(pk),
        options={one_line(name): one_line(value) for name, value in options if value},
        sku=one_line(sku),
        price=price or None,
        currency=currency,
        stock=None if stock is None else min(max(stock, 0), MAX_COUNT),
    )


def one_line(text: str | None) -> str:
    return " ".join(clean(text or "").split())


def web_address(text: str | None) -> str:
    """Return a provider's address of a page or picture, or "" if it is anything else."""
    return text if text and re.fullmatch(r"https?://[\w.:-]{1,260}([/?][^\s<>\"\\]{0,700})?", text) else ""


def rank_by_name(headings: Iterable[Heading], query: str) -> list[Heading]:
    """Return the headings that match a query, best first.

    A SKU ranks highest, then a name given in full, then a name that has more than half of the words.
    A product whose category has them comes last.
    """
    words, code = tokens(query)[:MAX_QUERY_WORDS], normalize_code(query)
    codes = {code, *(each for each in map(normalize_code, query.split()) if len(each) > 3)} - {""}
    ranks = {}
    for heading in headings:
        title = tokens(heading.title)
        has_sku = any(normalize_code(sku) in codes for sku in heading.skus)
        shared = sum(has_word(title, word) for word in words)
        in_full = len(next(occurrences(title, words), ()))
        category = tokens(heading.category)
        with_category = sum(has_word(title, word) or has_word(category, word) for word in words)
        if has_sku or in_full or with_category * 2 > len(words):
            ranks[heading] = (has_sku, max(shared, in_full), in_full, -len(title))
    return sorted(ranks, key=ranks.__getitem__, reverse=True)


@dataclass(frozen=True)
class RemoteLine:
    """One line of an order in a connected store."""

    product: str
    variant: str
    sku: str
    quantity: int
    unit_price: Decimal
    is_priced: bool = True
    """False if `unit_price` is not what was paid, as in a bundle."""
    key: str = ""
    """The provider's id of the line, where a return needs one."""


@dataclass(frozen=True)
class RemoteReturn:
    """A request to return goods, in a connected store."""

    state: str
    """A `Return.Status`, or the provider's own word for a state that has no equivalent."""
    requested_at: datetime
    lines: tuple[RemoteLine, ...]
    note: str = ""


@dataclass(frozen=True)
class RemoteOrder:
    """An order in a connected store."""

    id: str
    """The order's id at the provider."""
    number: str
    """The number that the customer knows, in upper case and without a #."""
    state: str
    """An `OrderState`, or the provider's own word for a state that has no equivalent."""
    placed_at: datetime
    lines: tuple[RemoteLine, ...]
    total: Decimal
    currency: str
    details: tuple[str, ...]
    """The phone numbers and email addresses with which a customer can prove that the order is theirs."""
    accounts: tuple[str, ...]
    """The buyer's public ids.

    Others can see or guess them, so they count only when an API caller gives one.
    """
    name: str = ""
    phone: str = ""
    address: str = ""
    areas: tuple[str, ...] = ()
    """The ward, district and province, where the store keeps them apart from `address`."""
    tracking: str = ""
    """The carrier and number of each parcel."""
    has_total: bool = True
    """False while the provider gives no total. `total` is then only the sum of the lines."""
    is_with_carrier: bool = False
    """Whether a delivery is booked, which cancelling the order would not stop."""
    is_locked: bool = False
    """Whether only staff may change or cancel it, as when its state is one of the shop's own."""
    tracking_link: str = ""
    delivered_at: datetime | None = None
    payment_state: PaymentState | None = None
    paid: Decimal = Decimal(0)
    refunded: Decimal = Decimal(0)
    payment_link: str = ""
    """Where the customer can pay the total now. A draft always has one."""
    was_draft: str = ""
    """The number of the draft that it came from, if it was fetched by that draft's id."""
    returns: tuple[RemoteReturn, ...] = ()
    incomplete: tuple[str, ...] = ()
    """Those of "items", "tracking" and "returns" of which the store has more than was read."""

    @property
    def reference(self) -> str:
        """The order's number and id, as ownership records store them, so that the number leads to the id."""
        return f"{self.number} {self.id}"

    def has_details(self, details: Mapping[str, str]) -> bool:
        """Whether its name, phone and address are these, however the store spaces or prefixes them."""

        def plain(name: str, text: str) -> str:
            return normalize_code(text)[-NATIONAL_DIGITS:] if name == "phone" else normalize_code(text)

        return all(plain(name, getattr(self, name)) == plain(name, text) for name, text in details.items())

    @property
    def is_cancelled(self) -> bool:
        return self.state == OrderState.CANCELLED
