"""WooCommerce's products and variations, and which of them can be sold."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import islice, product
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from agents.store.remote import Heading, Product, one_line, variant_of
from knowledge.layouts.entries import Variant

MAX_CHOICES = 100  # Of one variation that is set to "Any" size or colour.
CHOSEN = "Options"  # The key under which an order's line carries such a choice.

Amount = Annotated[Decimal | None, BeforeValidator(lambda given: given or None)]


class _Category(BaseModel):
    name: str


class _Image(BaseModel):
    src: str | None = None


class ProductSummary(BaseModel):
    id: int
    name: str
    sku: str | None = None
    type: str
    status: str
    catalog_visibility: str = "visible"
    post_password: str | None = None
    parent_id: int = 0
    categories: list[_Category] = []

    @property
    def is_on_sale(self) -> bool:
        """Whether anybody can buy it with a plain order line, unlike a group or a subscription."""
        is_public = (
            self.status == "publish" and self.catalog_visibility != "hidden" and not self.post_password
        )
        return is_public and self.type in ("simple", "variable")

    @property
    def category(self) -> str:
        return one_line(", ".join(each.name for each in self.categories))

    @property
    def heading(self) -> Heading:
        return Heading(self.id, one_line(self.name), (one_line(self.sku),), self.category)


class _Goods(BaseModel):
    id: int
    sku: str | None = None
    price: Amount = None
    purchasable: bool
    manage_stock: bool | Literal["parent"] = False
    stock_quantity: Decimal | None = None
    stock_status: str
    backorders: str = "no"

    @property
    def stock(self) -> int | None:
        """How many can be ordered, or None if there is no limit."""
        if self.stock_status == "outofstock":
            return 0
        if not self.manage_stock or self.backorders != "no":
            return None
        return int(self.stock_quantity or 0)

    def variant(self, options: Iterable[tuple[str, str]], currency: str, stock: int | None) -> Variant:
        return variant_of(
            self.id, options, self.sku, self.price if self.purchasable else None, currency, stock
        )


class _Choice(BaseModel):
    name: str
    option: str


class Variation(_Goods):
    status: str
    menu_order: int = 0
    attributes: list[_Choice] = []


class _Attribute(BaseModel):
    name: str
    variation: bool = False
    options: list[str] = []


class StoreProduct(ProductSummary, _Goods):
    description: str | None = None
    short_description: str | None = None
    permalink: str | None = None
    images: list[_Image] = []
    attributes: list[_Attribute] = []

    def product(self, variations: Iterable[Variation], currency: str) -> Product:
        """Build the product. Of two variations that cover a choice the first counts, as at the checkout."""
        variants: dict[str, Variant] = {}
        if self.type == "simple":
            variants[""] = self.variant((), currency, self.stock)
        for variation in sorted(variations, key=lambda each: (each.menu_order, each.id)):
            if variation.status == "publish":
                for variant in self._variants_of(variation, currency):
                    variants.setdefault(variant.label, variant)
        description = "\n".join(filter(None, (self.short_description, self.description)))
        picture = next((each.src for each in self.images), None)
        return Product.of(
            self.id,
            self.name,
            description,
            variants.values(),
            category=self.category,
            picture=picture,
            link=self.permalink,
        )

    def _variants_of(self, variation: Variation, currency: str) -> Iterator[Variant]:
        """Yield a variation once for each value of the options that it leaves open."""
        fixed = {each.name: [each.option] for each in variation.attributes if each.option}
        values = {each.name: each.options for each in self.attributes if each.variation and each.options}
        is_open, is_shared = bool(values.keys() - fixed.keys()), variation.manage_stock == "parent"
        values |= fixed
        stock = self.stock if is_shared and variation.stock_status != "outofstock" else variation.stock
        pool = str(self.id) if is_shared else str(variation.id) if is_open else ""
        for number, chosen in enumerate(islice(product(*values.values()), MAX_CHOICES)):
            key = f"{self.id}-{variation.id}" + (f"-{number}" if is_open else "")
            variant = variation.variant(zip(values, chosen, strict=True), currency, stock)
            yield replace(variant, key=key, stock_pool=pool)


def line_item(variant_key: str, options: str, quantity: int) -> dict[str, object]:
    """Return a line of a new order. A key is the ids of a product and its variation, and any open choice."""
    product_id, variation_id, choice = [*variant_key.split("-"), "", ""][:3]
    line: dict[str, object] = {"product_id": int(product_id), "quantity": quantity}
    if variation_id:
        line["variation_id"] = int(variation_id)
    if choice:
        line["meta_data"] = [{"key": CHOSEN, "value": options}]
    return line
