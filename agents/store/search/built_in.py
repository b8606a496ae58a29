"""Finds the built-in store's products by words, category, price and stock, over its whole catalogue."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agents.store.catalogue import on_sale, price_of
from agents.store.listing import MAX_MORE_TITLES, ROOM
from agents.store.search.matches import Match, Matches, Miss
from agents.store.search.query import ProductQuery, Sort
from agents.store.search.sql import Closeness, Selection, Words
from agents.store.stock import Goods, listings_with_changed_stock
from console.models import Shop
from knowledge.layouts.entries import Kind
from knowledge.money import resolve_currency
from knowledge.search import search
from knowledge.search.kinds import categories_in, head_nouns

CANDIDATES = 30
MAX_CATEGORIES = 20
MAX_SIMILAR = 3


def find_products(shop: Shop, wanted: ProductQuery) -> Matches:
    """Return the products that match, or else the nearest.

    What the words mean is settled before price and stock are looked at. So when every backpack is too dear,
    the answer is the nearest backpack, and not a rain cover.
    """
    changed = listings_with_changed_stock(shop) if wanted.in_stock else []
    nearest = Matches()
    for selection, miss in _readings(shop, wanted):
        found = _filtered(selection, wanted, changed)
        if not miss:
            return replace(found, is_total_exact="among" not in selection.values)
        if not found.miss:
            return replace(found, total=0, miss=miss)
        nearest = nearest if nearest.first else found
    return nearest


def similar_to(shop: Shop, product: Goods, wanted: ProductQuery) -> Sequence[Match]:
    """Return products in stock of the same kind, or else category, with the closest in price first."""
    others = Selection(shop).where("record_id <> %(sold_out)s", sold_out=product.pk)
    others = others.in_stock(listings_with_changed_stock(shop))
    if priced := next((each for each in on_sale(shop, product) if price_of(each)), None):
        same = [
            each for each in others.currencies() if resolve_currency(each, shop.currency) == priced.currency
        ]
        around = ProductQuery(min_price=priced.price, max_price=priced.price)
        others = others.priced_in(same).nearest_to(around).within(wanted)
    alike = [others.of_kind(head_nouns(product.title))]
    alike += map(others.in_category, categories_in(product.entry.fields))
    return next(filter(None, (_load(each, MAX_SIMILAR, is_narrowed=True) for each in alike)), [])


def categories_of(shop: Shop) -> tuple[str, ...]:
    return tuple(Selection(shop).categories(MAX_CATEGORIES))


def _readings(shop: Shop, wanted: ProductQuery) -> Iterator[tuple[Selection, Miss | None]]:
    """Yield what a search may mean, best first, each with the reason why it would be only the nearest."""
    everything = scope = Selection(shop)
    query, miss = wanted.query, None
    if wanted.category:
        if (category := everything.in_category(wanted.category)).exists():
            scope = category
        else:  # A kind of product is often given as a category.
            query, miss = query or wanted.category, Miss.CATEGORY if query else None
    if not query:
        yield scope, None
        return
    words = Words.of(query)
    closest = scope.closest_to(words)
    if closest and closest[1] <= (Closeness.NAMED if wanted.is_narrowed else Closeness.ACCESSORY):
        yield closest[0], miss
        return
    if (
        scope is not everything
        and (outside := everything.closest_to(words))
        and outside[1] <= Closeness.NAMED
    ):
        yield outside[0], Miss.CATEGORY
        return
    if closest and wanted.is_narrowed:
        yield closest[0], Miss.WORDS
    if hits := [
        hit.record.pk
        for hit in search(shop, query, limit=CANDIDATES, passages=False).good
        if hit.record.kind == Kind.PRODUCT
    ]:
        yield scope.among(hits), Miss.WORDS if wanted.is_narrowed else None
    if wanted.has_limits or scope is not everything:  # Such as "a gift for dad", which names no product.
        available = scope.in_stock(listings_with_changed_stock(shop))
        yield available.sorted_by(Sort.DEAREST if wanted.max_price else Sort.CHEAPEST), Miss.WORDS


def _filtered(selection: Selection, wanted: ProductQuery, changed: Sequence[int]) -> Matches:
    """Apply the price, stock and order wanted. If nothing is left, return the nearest."""
    found, own = Matches(), selection.shop.currency
    if wanted.compares_prices:
        stated = selection.currencies()
        if (currency := wanted.currency_among(stated, own)) is None:
            return Matches(_load(selection, len(ROOM)), miss=Miss.CURRENCY if stated else Miss.PRICE)
        same = [each for each in stated if resolve_currency(each, own) == currency]
        selection = selection.priced_in(same)
        found = Matches(currency=currency, has_other_currencies=len(same) < len(stated))
    selection = selection.sorted_by(wanted.sort)
    available = selection.in_stock(changed) if wanted.in_stock else selection
    fitting, most = available.within(wanted), len(ROOM) + MAX_MORE_TITLES
    if first := _load(fitting, most, is_narrowed=wanted.compares_prices or wanted.in_stock):
        return replace(found, first=first, total=len(first) if len(first) < most else fitting.count())
    if wanted.has_limits and (first := _load(available.nearest_to(wanted), len(ROOM), is_narrowed=True)):
        return replace(found, first=first, miss=Miss.PRICE)
    return replace(found, first=_load(selection, len(ROOM), is_narrowed=True), miss=Miss.STOCK)


def _load(selection: Selection, most: int, *, is_narrowed: bool = False) -> list[Match]:
    """Load the first products. If the search is narrowed, each shows only its selected variants."""
    ids = selection.first(most)
    keys = selection.variant_keys(ids[: len(ROOM)]) if ids and is_narrowed else {}
    records = selection.shop.records.in_bulk(ids)
    return [Match(records[pk], keys.get(pk, ())) for pk in ids]
