"""Searches the products alone: the built-in store's, or a connected store's as they are now."""

from collections.abc import Sequence
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from agents.base.results import Result
from agents.connectors.base import Connector, Family
from agents.connectors.commerce.base import MAX_SEARCHED, CommerceConnector
from agents.store.listing import browse_products, describe_record, is_browsing
from agents.store.reports import Findings
from agents.store.requests import Text
from agents.store.stock import Goods, Stock
from agents.tools.base import Context, Tool
from agents.tools.connected import Connected
from knowledge.layouts.entries import Kind
from knowledge.search import MAX_QUERY_LENGTH, search

ROOM = (2400, 900, 300, 300, 300)  # In characters, for each product in turn.
CANDIDATES = 30


class ProductQuery(BaseModel, frozen=True):
    query: Text = Field(
        "",
        max_length=MAX_QUERY_LENGTH,
        description="Words of a product's name, or its SKU. Leave out to list some",
        validation_alias=AliasChoices("query", "product", "name", "keyword", "sku", "q"),
    )


class _SearchProductsBase(Tool[ProductQuery]):
    name = "search_products"
    label = "Search products"
    description = "Find products by name or SKU, with their variants, current prices and stock."
    arguments = ProductQuery
    changes = False
    for_customers = True


class SearchProducts(_SearchProductsBase):
    def with_connections(self, connectors: Sequence[Connector]) -> Tool[Any]:
        return SearchConnectedProducts().or_built_in(self, connectors)

    def run(self, context: Context, arguments: ProductQuery) -> Result:
        shop, query = context.shop, arguments.query
        found = browse_products(shop, query or "products", len(ROOM) + 1)
        if query and not found:
            hits = search(shop, query, limit=CANDIDATES).good
            found = [hit.record for hit in hits if hit.record.kind == Kind.PRODUCT]
        return _products_result(context, query, found[: len(ROOM)], more=len(found) > len(ROOM))


class SearchConnectedProducts(_SearchProductsBase, Connected[CommerceConnector, ProductQuery]):
    family = Family.COMMERCE
    description = (
        "Find products in the online store by name or SKU. Its variants, prices and stock are current, "
        "so prefer it to search_knowledge for those."
    )

    def act(self, context: Context, arguments: ProductQuery) -> Result:
        shortlist = self.provider.shortlist("" if is_browsing(arguments.query) else arguments.query)
        ids = shortlist.ids[: len(ROOM)]
        found = sorted(self.provider.products(ids), key=lambda product: ids.index(product.pk))
        caveat = (
            f" Only the first {MAX_SEARCHED:,} of the shop's products were searched." * shortlist.is_partial
        )
        return _products_result(context, arguments.query, found, len(shortlist.ids) > len(ids), caveat)


def _products_result(
    context: Context, query: str, found: Sequence[Goods], more: bool, caveat: str = ""
) -> Result:
    stock = Stock(found)
    results = tuple(
        describe_record(context.shop, each, stock, query, room)
        for each, room in zip(found, ROOM, strict=False)
    )
    count = f"{len(found)} {'match' if len(found) == 1 else 'matches'}"
    summary = f"Searched the products, and took {'the first ' * more}{count}."
    return Result.succeeded(
        (summary if found else "No product matches. Try fewer words, or say so.") + caveat,
        data=Findings(results=results, more=more).data(),
    )


TOOL = SearchProducts()
