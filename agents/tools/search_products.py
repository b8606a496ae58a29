"""Searches the products alone: the built-in store's, or a connected store's as they are now."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from agents.base.results import Result
from agents.connectors.base import Connector, Family
from agents.connectors.commerce.base import MAX_SEARCHED, CommerceConnector
from agents.store.listing import ROOM, count_matches, describe_record, findings, is_browsing
from agents.store.reports import Found
from agents.store.search.built_in import categories_of, find_products, similar_to
from agents.store.search.matches import Match, Matches, Miss, filter_products, of_the_kind
from agents.store.search.query import ProductQuery, Sort
from agents.store.stock import Stock
from agents.tools.base import Context, Tool
from agents.tools.connected import Connected
from console.models import Shop
from console.text import N_
from knowledge.money import money

MAX_COMPARED = 50
"""How many of a connected store's products are fetched to compare. Some take a request for each."""

_MISSES = {
    Miss.WORDS: N_("No product is called that. These are only suggestions: say so."),
    Miss.CATEGORY: N_("No product in that category matches. These are only the nearest: say so."),
    Miss.PRICE: N_("No product matches at that price. These are only the nearest: say so."),
    Miss.STOCK: N_("No product that matches is in stock. These are only the nearest: say so."),
    Miss.CURRENCY: N_("No price is in that currency, so none was compared. These are only the nearest."),
}


class _SearchProductsBase(Tool[ProductQuery]):
    name = "search_products"
    label = "Search products"
    description = (
        "Find products by name, kind or SKU, with their descriptions, variants, current prices and stock. "
        'Put a budget in max_price and "cheapest" in sort, never in query. If variants are left out, search '
        "again with the size or colour wanted. It has no policies or FAQ."
    )
    arguments = ProductQuery
    changes = False
    for_customers = True


class SearchProducts(_SearchProductsBase):
    def with_connections(self, connectors: Sequence[Connector]) -> Tool[Any]:
        return SearchConnectedProducts().or_built_in(self, connectors)

    def run(self, context: Context, arguments: ProductQuery) -> Result:
        shop, wanted = context.shop, _without_browsing_words(arguments)
        matches = find_products(shop, wanted)
        results = _describe(shop, matches.first, wanted.query)
        is_sold_out = bool(wanted.query and results) and results[0].is_sold_out
        similar = similar_to(shop, matches.first[0].product, wanted) if is_sold_out else ()
        return _result(
            wanted,
            matches,
            results,
            similar=_describe(shop, similar, "", ROOM[2:]),
            categories=() if wanted.query or wanted.is_narrowed else categories_of(shop),
        )


class SearchConnectedProducts(_SearchProductsBase, Connected[CommerceConnector, ProductQuery]):
    family = Family.COMMERCE
    description = (
        "Find products in the online store by name or SKU. Its variants, prices and stock are current, "
        'so prefer it to search_knowledge for those. Put a budget in max_price and "cheapest" in sort, never '
        "in query. It has no policies or FAQ."
    )

    def act(self, context: Context, arguments: ProductQuery) -> Result:
        wanted = _without_browsing_words(arguments)
        words, is_filtered = wanted.query or wanted.category, wanted.compares_prices or wanted.in_stock
        shortlist = self.provider.shortlist(words)
        is_elsewhere = False
        if wanted.query and wanted.category and self.provider.has_categories:
            of_category = set(self.provider.shortlist(wanted.category).ids)
            within = [each for each in shortlist.ids if each in of_category]
            shortlist, is_elsewhere = replace(shortlist, ids=within or shortlist.ids), not within
        ids = shortlist.ids[: MAX_COMPARED if is_filtered else len(ROOM)]
        found = sorted(self.provider.products(ids), key=lambda product: ids.index(product.pk))
        alike = of_the_kind(found, words) if words and is_filtered else found
        matches = filter_products(context.shop, alike or found, wanted)
        if found and not alike:
            matches = replace(matches, total=0, miss=Miss.WORDS)
        unread = len(shortlist.ids) - len(ids)
        caveats = []
        if shortlist.is_partial:
            caveats.append(f"Only the first {MAX_SEARCHED:,} of the shop's products were searched.")
        if not is_filtered:
            matches = replace(matches, total=matches.total + unread)
        elif unread or len(ids) == MAX_COMPARED:  # A store's own search may stop there.
            caveats.append(f"Only {len(ids)} products were compared, so others may fit better: say so.")
        if found and is_elsewhere:
            matches = replace(matches, total=0, miss=Miss.CATEGORY)
        if wanted.category and not self.provider.has_categories:
            caveats.append("This store's categories cannot be read, so only names were searched.")
        return _result(wanted, matches, _describe(context.shop, matches.first, words), caveats)


def _without_browsing_words(wanted: ProductQuery) -> ProductQuery:
    return wanted.model_copy(update={"query": ""}) if is_browsing(wanted.query) else wanted


def _describe(
    shop: Shop, matches: Sequence[Match], query: str, rooms: Sequence[int] = ROOM
) -> tuple[Found, ...]:
    stock = Stock(each.product for each in matches[: len(rooms)])
    return tuple(
        describe_record(shop, each.product, stock, query, room, each.variant_keys)
        for each, room in zip(matches, rooms, strict=False)
    )


def _result(
    wanted: ProductQuery,
    matches: Matches,
    results: Sequence[Found],
    caveats: Sequence[str] = (),
    *,
    similar: tuple[Found, ...] = (),
    categories: tuple[str, ...] = (),
) -> Result:
    def written(limit: Decimal | None) -> str:
        return money(limit, matches.currency or wanted.currency) if limit else ""

    more = max(matches.total - len(results), 0)
    others = [] if matches.miss else [each.product for each in matches.first]
    report = findings(results, others, more).model_copy(
        update={
            "matches": matches.total,
            "is_nearest": bool(matches.miss and results),
            "min_price": written(wanted.min_price),
            "max_price": written(wanted.max_price),
            "categories": categories,
            "similar": similar,
        }
    )
    notes = [_summary(matches, len(results), more), *caveats]
    if matches.total > 1 and wanted.sort is not Sort.RELEVANCE:
        notes.append(f"The {wanted.sort} is first.")
    if matches.has_other_currencies:
        notes.append("Prices in other currencies were left out.")
    return Result.succeeded(" ".join(notes), data=report.data())


def _summary(matches: Matches, shown: int, more: int) -> str:
    if not shown:
        return N_("No product matches. Try fewer words, or say so.")
    if matches.miss:
        return _MISSES[matches.miss]
    taken = count_matches(shown, more, is_exact=matches.is_total_exact)
    return N_(f"Searched the products, and took {taken}.")


TOOL = SearchProducts()
