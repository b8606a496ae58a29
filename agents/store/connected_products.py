"""The products of a connected store, and which of them some words name."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Self

from agents.base.names import has_word, normalize_code, occurrences, tokens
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


def best_named(headings: Iterable[Heading], query: str) -> list[Heading]:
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
