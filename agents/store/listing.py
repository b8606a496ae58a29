"""Describes records for search results, with today's prices and stock, and answers "what do you sell?"."""

import re
from collections.abc import Sequence
from itertools import islice

from agents.base.names import normalize_code, occurrences, tokens
from agents.store.catalogue import on_sale, price_of, price_range, price_text
from agents.store.compact import is_noise, variant_line
from agents.store.links import link_of, picture_of
from agents.store.reports import (
    MAX_NAME,
    Findings,
    Found,
    FoundVariant,
    take_within,
    truncate,
    truncate_cells,
)
from agents.store.stock import Goods, Stock
from agents.store.variants import fit
from console.models import Shop
from console.text import N_
from knowledge.layouts.entries import Entry, Kind, Variant
from knowledge.layouts.mapping import Role
from knowledge.layouts.names import named_role
from knowledge.models import Record
from knowledge.money import money
from knowledge.quoted_prices.amounts import amounts_in
from knowledge.quoted_prices.catalogue import Catalogue
from knowledge.tables.cells import fold

MAX_CELL = 300
MAX_QUERY_WORDS = 40
ROOM = (2400, 900, 300, 300, 300)  # In characters, for each hit. An answer seldom rests on more than two.
MIN_VARIANT_ROOM = 900
MAX_VARIANTS = 40
MAX_MORE_TITLES = 15


def findings(results: Sequence[Found], others: Sequence[Goods], more: int) -> Findings:
    """Put a search's results together with the titles of the `others` that match."""
    shown = {each.title for each in results}
    # A passage's heading may hold a price that the catalogue contradicts.
    safe = (each for each in others if not (amounts_in(each.title) and each.entry.kind == Kind.PASSAGE))
    titles = [title for title in dict.fromkeys(each.title for each in safe) if title not in shown]
    more_titles = tuple(truncate(title, 80) for title in titles[:MAX_MORE_TITLES])
    return Findings(results=tuple(results), more=more > 0, more_titles=more_titles)


def count_matches(taken: int, more: int, *, is_exact: bool) -> str:
    """Say how many matches a search took, and how many it left."""
    count = N_("1 match" if taken == 1 else f"{taken} matches")
    if not more:
        return count
    if is_exact:
        return N_(f"the first {count}, leaving {more:,} more")
    return N_(f"the first {count}, leaving at least {more:,} more")


def describe_record(
    shop: Shop, record: Goods, stock: Stock, query: str, room: int, only: Sequence[str] = ()
) -> Found:
    """Describe a record for a search result, with the variants that the query asks about first.

    The text, the other cells and the variants each get up to `room` characters; the variants at least
    MIN_VARIANT_ROOM, counted as a model reads them. With `only`, just the variants with those keys are
    shown, in that order.
    """
    entry, variants = Catalogue(shop).correct(record.entry), on_sale(shop, record)
    by_key = {each.key: each for each in variants}
    variants = [by_key[key] for key in only] or _sort_by_match(entry, variants, query)
    is_counted = any(stock.left(record, each) is not None for each in entry.variants)
    cells = [
        (truncate(name, 80), truncate(cell, MAX_CELL))
        for name, cell in _other_cells(entry, is_counted).items()
    ]
    fields = dict(take_within(room, cells, lambda cell: "" if variants and is_noise(*cell) else str(cell)))
    described = (_describe_variant(each, stock.left(record, each)) for each in variants)
    shown = take_within(max(room, MIN_VARIANT_ROOM), islice(described, MAX_VARIANTS), variant_line)
    return Found(
        title=entry.title[:MAX_NAME],
        kind=entry.kind,
        # A passage is short, and its last sentence may be the exception.
        text=entry.answer if entry.place else truncate(entry.answer, room // 2 if variants else room),
        place=entry.place,
        fields=fields,
        fields_left_out=len(cells) - len(fields),
        variants=tuple(shown),
        variants_left_out=len(variants) - len(shown),
        all_options=_all_options([by_key[key] for key in only or by_key], room)
        if len(shown) < len(variants)
        else {},
        price_range=(price_range(variants) or _shared_price_text(variants)) if len(variants) > 1 else "",
        picture=picture_of(entry, variants),
        link=link_of(entry, variants),
    )


def _shared_price_text(variants: Sequence[Variant]) -> str:
    """Return what the file gives in place of a usable price, if that is the same for every variant."""
    texts = {each.price_text for each in variants}
    return truncate(texts.pop(), 80) if len(texts) == 1 else ""


def _other_cells(entry: Entry, is_counted: bool) -> dict[str, str]:
    """Return the cells that are not reported in a field of their own.

    The sheet's stock cell is left out too if stock is counted, since it would contradict what is left.
    """
    reported = {entry.title, entry.answer}
    reported.update(text for each in entry.variants for text in (each.sku, each.price_text))

    def is_reported(name: str, cell: str) -> bool:
        role, _ = named_role(name) or (None, 0)
        is_quoted = (role is Role.DESCRIPTION or len(cell) > 40) and cell in entry.answer
        return cell in reported or is_quoted or (is_counted and role is Role.STOCK)

    return {name: cell for name, cell in entry.fields.items() if not is_reported(name, cell)}


def _sort_by_match(entry: Entry, variants: list[Variant], query: str) -> list[Variant]:
    """Sort variants by how well they match the query, so the one asked about is never cut off."""
    words, code = tokens(query), normalize_code(query)
    title = next(occurrences(tokens(entry.title), words), range(0))
    rest = [word for index, word in enumerate(words) if index not in title][:MAX_QUERY_WORDS]

    def closeness(variant: Variant) -> tuple[int, tuple[int, int]]:
        sku = normalize_code(variant.sku)
        return len(sku) if len(sku) > 3 and sku in code else 0, fit(variant.options.items(), rest).closeness

    return sorted(variants, key=closeness, reverse=True)


def _all_options(variants: list[Variant], room: int) -> dict[str, list[str]]:
    options: dict[str, list[str]] = {}
    pairs = dict.fromkeys(pair for variant in variants for pair in truncate_cells(variant.options).items())
    for name, value in take_within(room, pairs):
        options.setdefault(name, []).append(value)
    return options


def _describe_variant(variant: Variant, left: int | None) -> FoundVariant:
    regular = variant.sale.regular if variant.sale else None
    return FoundVariant(
        options=truncate_cells(variant.options),
        sku=truncate(variant.sku, 80),
        price=truncate(price_text(variant), 80),
        regular_price=money(regular, variant.currency) if regular and regular != variant.price else "",
        orderable=price_of(variant) is not None,
        stock=left,
        details=truncate_cells(variant.details),
    )


_GOODS = "(?:products?|items|things|goods|catalog(?:ue)?|menu|range)"
_HANG = "(?:san pham|mat hang|hang|mon|do|loai)"  # The same in Vietnamese, without accents.
_BROWSING = re.compile(
    r"(?:(?:hi|hello|hey|please|chao|xin chao|cho hoi) )*(?:"
    rf"what(?: else| (?:(?:kinds?|sorts?|types?) of )?{_GOODS})? (?:do you (?:sell|have|offer|carry)"
    r"|can i (?:buy|order)|(?:is|are|s) (?:available|for sale|on the menu))"
    rf"|(?:(?:show|list|see)(?: me)?(?: of)? )?(?:all )?(?:your |the )?{_GOODS}(?: list)?"
    rf"|(?:(?:shop|cua hang|quan|ben|ban|minh|oi) )*(?:(?:co|dang) ban|ban|co) (?:nhung |cac )?(?:{_HANG} )?"
    r"(?:gi|nao)|(?:xem )?(?:danh sach san pham|thuc don)"
    r")(?: (?:here|today|please|in stock|vay|the|a|shop|khong))*"
)


def is_browsing(query: str) -> bool:
    """Whether a query asks what the shop sells, and so names nothing that a search could find."""
    return bool(_BROWSING.fullmatch(fold(query)))


def browse_products(shop: Shop, query: str) -> tuple[list[Record], int]:
    """Return the shop's first products and the number of all, if the query is browsing. Otherwise none."""
    if not is_browsing(query):
        return [], 0
    products = shop.records.filter(live=True, kind=Kind.PRODUCT).order_by("pk")
    return list(products[: len(ROOM) + MAX_MORE_TITLES]), products.count()
