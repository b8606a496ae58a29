"""Reads a Shopify store's products, policies and pages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import islice

from django.core.cache import cache

from agents.connectors.commerce.base import HEADINGS_SECONDS, PublishingConnector, Shortlist, StorePage
from agents.connectors.commerce.shopify import queries
from agents.connectors.commerce.shopify.api import Page, Shape, ShopifyApi, at, gid, search
from agents.store.remote import Heading, Product, one_line, variant_of, web_address
from knowledge.layouts.entries import Sale, Variant

NO_VARIANT = "Default Title"
MAX_CODES = 5


class ShopFacts(Shape):
    name: str
    country: str | None = at("shopAddress", "countryCodeV2")
    url: str = at("primaryDomain", "url")


class _Option(Shape):
    name: str
    value: str


class _Variant(Shape):
    legacy_resource_id: int
    sku: str | None
    price: Decimal
    compare_at_price: Decimal | None
    available_for_sale: bool
    inventory_quantity: int | None
    inventory_policy: str
    is_tracked: bool = at("inventoryItem", "tracked")
    selected_options: list[_Option]

    def variant(self, currency: str, is_subscription: bool) -> Variant:
        options = [(each.name, each.value) for each in self.selected_options if each.value != NO_VARIANT]
        is_counted = self.is_tracked and self.inventory_policy == "DENY"
        stock = 0 if not self.available_for_sale else self.inventory_quantity if is_counted else None
        price = None if is_subscription else self.price  # A draft cannot hold a subscription.
        variant = variant_of(self.legacy_resource_id, options, self.sku, price, currency, stock)
        if price and self.compare_at_price and self.compare_at_price > price:
            return replace(
                variant, sale=Sale(price_text="", price=price, regular_text="", regular=self.compare_at_price)
            )
        return variant


class _Heading(Shape):
    legacy_resource_id: int
    title: str
    status: str
    product_type: str
    standard_type: str | None = at("category", "name", default=None)

    @property
    def category(self) -> str:
        return one_line(self.product_type or self.standard_type)


class _Product(_Heading):
    description_html: str
    online_store_url: str | None
    requires_selling_plan: bool
    picture: str | None = at("featuredMedia", "preview", "image", "url", default=None)
    variants: Page[_Variant]


class _Chosen(Shape):
    currency: str = at("shop", "currencyCode")
    nodes: list[_Product | None]


class _Catalogue(Shape):
    currency: str = at("shop", "currencyCode")
    products: Page[_Product]


class _MoreVariants(Shape):
    variants: Page[_Variant]


class _Sku(Shape):
    sku: str | None
    product: int = at("product", "legacyResourceId")


class _Skus(Shape):
    nodes: list[_Sku]


class _Policy(Shape):
    title: str
    body: str
    url: str


class _Policies(Shape):
    shop_policies: list[_Policy]


class _WebPage(Shape):
    title: str
    handle: str
    body: str
    is_published: bool


class ShopifyProducts(ShopifyApi, PublishingConnector):
    has_categories = True

    @property
    def facts(self) -> ShopFacts:
        key = f"shopify:{self.identity}"
        if (facts := cache.get(key)) is None:
            cache.set(key, facts := self.ask(ShopFacts, queries.SHOP, "shop"), HEADINGS_SECONDS)
        return facts  # type: ignore[no-any-return]

    def headings(self) -> Iterator[Heading]:
        for each in self.nodes(Page[_Heading], queries.HEADINGS, "products"):
            if each.status == "ACTIVE":
                yield Heading(each.legacy_resource_id, one_line(each.title), category=each.category)

    def shortlist(self, query: str) -> Shortlist:
        """Ask Shopify for SKUs, since listing every variant would take ten times as many requests."""
        named, words = super().shortlist(query), query.casefold().split()
        codes = [each for each in words if not each.isalpha() or len(words) == 1][:MAX_CODES]
        if not codes:
            return named
        codes.append(query.casefold())
        found = self.ask(_Skus, queries.SKUS, "productVariants", search=search("sku", *dict.fromkeys(codes)))
        exact = [each.product for each in found.nodes if (each.sku or "").casefold() in codes]
        return replace(named, ids=[*dict.fromkeys([*exact, *named.ids])])

    def products(self, ids: Sequence[int]) -> list[Product]:
        products: list[Product] = []
        for start in range(0, len(ids), queries.PRODUCTS_AT_ONCE):
            some = [gid("Product", each) for each in ids[start : start + queries.PRODUCTS_AT_ONCE]]
            found = self.ask(_Chosen, queries.PRODUCTS, ids=some)
            products += self._on_sale(
                [each for each in found.nodes if each and each.legacy_resource_id in ids], found.currency
            )
        return products

    def catalogue(self, most: int) -> list[Product]:
        return list(islice(self._all_products(), most))

    def public_pages(self) -> Iterator[StorePage]:
        for policy in self.ask(_Policies, queries.POLICIES, "shop").shop_policies:
            yield StorePage(policy.title, policy.body, web_address(policy.url))
        site = self.facts.url
        for page in self.nodes(Page[_WebPage], queries.PAGES, "pages"):
            if page.is_published:
                yield StorePage(page.title, page.body, web_address(f"{site}/pages/{page.handle}"))

    def _all_products(self) -> Iterator[Product]:
        after = None
        for _ in self.pages():
            found = self.ask(_Catalogue, queries.CATALOGUE, after=after)
            yield from self._on_sale(found.products.nodes, found.currency)
            if not found.products.has_next:
                return
            after = found.products.cursor

    def _on_sale(self, products: Sequence[_Product], currency: str) -> Iterator[Product]:
        for product in (each for each in products if each.status == "ACTIVE"):
            yield Product.of(
                product.legacy_resource_id,
                product.title,
                product.description_html,
                (each.variant(currency, product.requires_selling_plan) for each in self._variants(product)),
                category=product.category,
                picture=product.picture,
                link=product.online_store_url,
            )

    def _variants(self, product: _Product) -> Iterator[_Variant]:
        page, pk = product.variants, gid("Product", product.legacy_resource_id)
        for _ in self.pages():
            yield from page.nodes
            if not page.has_next:
                return
            page = self.ask(_MoreVariants, queries.VARIANTS, "product", id=pk, after=page.cursor).variants
