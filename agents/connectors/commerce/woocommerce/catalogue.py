"""Reads a WooCommerce store's catalogue. Each product with variations takes a request of its own."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from django.core.cache import cache
from pydantic import BaseModel, Field

from agents.connectors.commerce.base import HEADINGS_SECONDS, Shortlist
from agents.connectors.commerce.woocommerce.client import Client
from agents.connectors.commerce.woocommerce.products import ProductSummary, StoreProduct, Variation
from agents.store.remote import Heading, Product

PUBLISHED = {"status": "publish", "orderby": "id", "order": "asc"}


class _Currency(BaseModel):
    code: str = Field(pattern="^[A-Z]{3}$")


class Catalogue(Client):
    has_categories = True

    def currency(self, *, is_fresh: bool = False) -> str:
        """Return the store's currency, which its prices come without."""
        key = f"currency:{self.identity}"
        if is_fresh or not (code := cache.get(key)):
            code = self.read(_Currency, "GET", "/data/currencies/current").code
            cache.set(key, code, HEADINGS_SECONDS)
        return str(code)

    def headings(self) -> Iterator[Heading]:
        return (
            each.heading for each in self.every(ProductSummary, "/products", **PUBLISHED) if each.is_on_sale
        )

    def shortlist(self, query: str) -> Shortlist:
        """Also ask the store for a single word as a SKU, since the list of products has no variation's."""
        named = super().shortlist(query)
        if not re.fullmatch(r"[^\s,]{1,100}", query):
            return named
        found = self.first_page(ProductSummary, "/products", sku=query, status="publish")
        ids = [each.parent_id or each.id for each in found if (each.sku or "").casefold() == query.casefold()]
        return Shortlist([*dict.fromkeys([*ids, *named.ids])], named.is_partial)

    def catalogue(self, most: int) -> list[Product]:
        return list(islice(self._on_sale(self.every(StoreProduct, "/products", **PUBLISHED)), most))

    def products(self, ids: Sequence[int]) -> list[Product]:
        if not ids:  # An empty filter would match everything.
            return []
        found = self.every(StoreProduct, "/products", include=",".join(map(str, ids)), **PUBLISHED)
        return list(self._on_sale(each for each in found if each.id in ids))

    def _on_sale(self, found: Iterable[StoreProduct]) -> Iterator[Product]:
        for each in found:
            if each.is_on_sale:
                path = f"/products/{each.id}/variations"
                variations = self.every(Variation, path, **PUBLISHED) if each.type == "variable" else ()
                if (product := each.product(variations, self.currency())).entry.variants:
                    yield product
