"""Searches the products alone: the built-in store's, or a connected store's as they are now."""

from collections.abc import Sequence
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from agents.base.results import Result
from agents.connectors.base import Connector, Family
from agents.connectors.commerce.base import MAX_SEARCHED, CommerceConnector
from agents.store.listing import ROOM, browse_products, count_matches, describe_record, findings, is_browsing
from agents.store.requests import Text
from agents.store.stock import Goods, Stock
from agents.tools.base import Context, Tool
from agents.tools.connected import Connected
from console.text import N_
from knowledge.layouts.entries import Kind
from knowledge.search import MAX_QUERY_LENGTH, search

CANDIDATES = 30


class ProductQuery(BaseModel, frozen=True):
    query: Text = Field(
        "",
        max_length=MAX_QUERY_LENGTH,
        description="A product's name, kind or SKU, with any size or colour wanted. Leave out to list some",
        validation_alias=AliasChoices("query", "product", "name", "keyword", "sku", "q"),
    )


class _SearchProductsBase(Tool[ProductQuery]):
    name = "search_products"
    label = "Search products"
    description = (
        "Find products by name, kind or SKU, with their descriptions, variants, current prices and stock. If "
        "variants are left out, search again with the size or colour wanted. It has no policies or FAQ."
    )
    arguments = ProductQuery
    changes = False
    for_customers = True


class SearchProducts(_SearchProductsBase):
    def with_connections(self, connectors: Sequence[Connector]) -> Tool[Any]:
        return SearchConnectedProducts().or_built_in(self, connectors)

    def run(self, context: Context, arguments: ProductQuery) -> Result:
        shop, query = context.shop, arguments.query
        found, total = browse_products(shop, query or "products")
        is_exact = True
        if query and not found:
            hits = search(shop, query, limit=CANDIDATES).good
            found = [hit.record for hit in hits if hit.record.kind == Kind.PRODUCT]
            total, is_exact = len(found), len(hits) < CANDIDATES
        return _products_result(context, query, found, total, is_exact=is_exact)


class SearchConnectedProducts(_SearchProductsBase, Connected[CommerceConnector, ProductQuery]):
    family = Family.COMMERCE
    description = (
        "Find products in the online store by name or SKU. Its variants, prices and stock are current, "
        "so prefer it to search_knowledge for those. It has no policies or FAQ."
    )

    def act(self, context: Context, arguments: ProductQuery) -> Result:
        shortlist = self.provider.shortlist("" if is_browsing(arguments.query) else arguments.query)
        ids = shortlist.ids[: len(ROOM)]
        found = sorted(self.provider.products(ids), key=lambda product: ids.index(product.pk))
        caveat = (
            f" Only the first {MAX_SEARCHED:,} of the shop's products were searched." * shortlist.is_partial
        )
        return _products_result(
            context, arguments.query, found, len(found) + len(shortlist.ids[len(ids) :]), caveat
        )


def _products_result(
    context: Context,
    query: str,
    found: Sequence[Goods],
    total: int,
    caveat: str = "",
    *,
    is_exact: bool = True,
) -> Result:
    stock = Stock(found[: len(ROOM)])
    results = tuple(
        describe_record(context.shop, each, stock, query, room)
        for each, room in zip(found, ROOM, strict=False)
    )
    more = total - len(results)
    summary = N_(f"Searched the products, and took {count_matches(len(results), more, is_exact=is_exact)}.")
    return Result.succeeded(
        (summary if found else N_("No product matches. Try fewer words, or say so.")) + caveat,
        data=findings(results, found, more).data(),
    )


TOOL = SearchProducts()
