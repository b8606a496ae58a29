"""The products of a connected store, and which of them some words name."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Self

from agents.base.names import has_word, normalize_code, occurrences, tokens
from agents.store.reports import OrderState
from knowledge.layouts.entries import Entry, Kind, Variant
from knowledge.tables.cells import clean

MAX_QUERY_WORDS = 40
MAX_DESCRIPTION = 10_000


@dataclass(frozen=True)
class Heading:
    """What a product is found by. Prices and stock are no part of it, so it keeps for a while."""

    pk: int
    title: str
    skus: tuple[str, ...] = ()


@dataclass(frozen=True)
class Product:
    """Shaped like a knowledge record, so that it is listed, chosen and priced by the same code."""

    pk: int
    """The provider's id."""
    entry: Entry = field(compare=False)

    @classmethod
    def of(cls, pk: int, title: str, description: str | None, variants: Iterable[Variant]) -> Self:
        entry = Entry(
            key=str(pk),
            kind=Kind.PRODUCT,
            title=one_line(title),
            fields={},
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
        return Heading(self.pk, self.title, tuple(each.sku for each in self.entry.variants))


def variant_of(
    pk: int,
    options: Iterable[tuple[str, str | None]],
    sku: str | None,
    price: Decimal | None,
    currency: str,
    stock: int | None,
) -> Variant:
    """A price of nothing means "ask us", and oversold stock is none left."""
    return Variant(
        key=str(pk),
        options={one_line(name): one_line(value) for name, value in options if value},
        sku=one_line(sku),
        price=price or None,
        currency=currency,
        stock=None if stock is None else max(stock, 0),
    )


def one_line(text: str | None) -> str:
    return " ".join(clean(text or "").split())


def rank_by_name(headings: Iterable[Heading], query: str) -> list[Heading]:
    """By SKU, then by a name given in full, then by names that have more than half of the words."""
    words, code = tokens(query)[:MAX_QUERY_WORDS], normalize_code(query)
    codes = {code, *(each for each in map(normalize_code, query.split()) if len(each) > 3)} - {""}
    ranks = {}
    for heading in headings:
        title = tokens(heading.title)
        has_sku = any(normalize_code(sku) in codes for sku in heading.skus)
        shared = sum(has_word(title, word) for word in words)
        in_full = len(next(occurrences(title, words), ()))
        if has_sku or in_full or shared * 2 > len(words):
            ranks[heading] = (has_sku, max(shared, in_full), in_full, -len(title))
    return sorted(ranks, key=ranks.__getitem__, reverse=True)


@dataclass(frozen=True)
class RemoteLine:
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
    lines: tuple[RemoteLine, ...]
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
        return self.state == OrderState.CANCELLED
