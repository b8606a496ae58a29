"""Describes a record to an agent within a size limit, with today's prices and what is left in stock."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from agents.commerce.names import places, squash, tokens
from agents.commerce.reports import Found, FoundVariant
from agents.commerce.variants import fit
from agents.store.amounts import money, price_of, price_range, price_text
from agents.store.catalogue import MAX_NAME, on_sale
from agents.store.stock import Stock
from console.models import Shop
from knowledge.layouts.entries import Entry, Variant
from knowledge.models import Record

CUT = "… (the rest is left out)"
MAX_CELL = 300
MAX_VARIANT_CELLS = 6

Part = TypeVar("Part")


def listing(shop: Shop, record: Record, stock: Stock, query: str, room: int) -> Found:
    """`room` is in characters, for each of the text, the other cells and the variants."""
    entry, variants = record.entry, on_sale(shop, record)
    cells = [(_cut(name, 80), _cut(cell, MAX_CELL)) for name, cell in _other_cells(entry).items()]
    fields = dict(_within(room, cells))
    described = (_variant(each, stock.left(record, each)) for each in _asked_first(entry, variants, query))
    shown = _within(room, (each.data() for each in described))
    return Found(
        title=entry.title[:MAX_NAME],
        kind=entry.kind,
        text=_cut(entry.answer, room // 2 if variants else room),
        fields=fields,
        fields_left_out=len(cells) - len(fields),
        variants=tuple(map(FoundVariant.model_validate, shown)),
        variants_left_out=len(variants) - len(shown),
        price_range=price_range(variants) if len(variants) > 1 else "",
    )


def _other_cells(entry: Entry) -> dict[str, str]:
    """Without those that are reported in their own right, such as the name and the description."""
    told = {entry.title, *(text for each in entry.variants for text in (each.sku, each.price_text))}
    return {
        name: cell
        for name, cell in entry.fields.items()
        if cell not in told and not (cell in entry.answer and (len(cell) > 40 or cell == entry.answer))
    }


def _asked_first(entry: Entry, variants: list[Variant], query: str) -> list[Variant]:
    """So that the variant in question is never among those left out."""
    words, code = tokens(query), squash(query)
    title = next(places(tokens(entry.title), words), range(0))
    rest = [word for index, word in enumerate(words) if index not in title][:30]

    def closeness(variant: Variant) -> tuple[bool, tuple[int, int]]:
        sku = squash(variant.sku)
        return len(sku) > 3 and sku in code, fit(variant.options, rest).closeness

    return sorted(variants, key=closeness, reverse=True)


def _variant(variant: Variant, left: int | None) -> FoundVariant:
    regular = variant.sale.regular if variant.sale else None
    return FoundVariant(
        options=_few(variant.options),
        sku=_cut(variant.sku, 80),
        price=_cut(price_text(variant), 80),
        regular_price=money(regular, variant.currency) if regular and regular != variant.price else "",
        orderable=price_of(variant) is not None,
        stock=left,
        details=_few(variant.details),
    )


def _few(cells: Mapping[str, str]) -> dict[str, str]:
    return {_cut(name, 40): _cut(cell, 100) for name, cell in list(cells.items())[:MAX_VARIANT_CELLS]}


def _within(room: int, parts: Iterable[Part]) -> list[Part]:
    """The first, and as many more as fit."""
    kept: list[Part] = []
    for part in parts:
        room -= len(str(part))
        if kept and room < 0:
            break
        kept.append(part)
    return kept


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + CUT
