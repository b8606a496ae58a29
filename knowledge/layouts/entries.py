"""The entries that a layout makes of a table, and how an agent sees one."""

import hashlib
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import StrEnum

from pydantic import BaseModel, Field

MAX_KEY_LENGTH = 200


class Kind(StrEnum):
    PRODUCT = "product"
    FAQ = "faq"
    ROW = "row"
    PASSAGE = "passage"


class Place(BaseModel, frozen=True):
    """Where a passage stands in its document."""

    document: str
    section: str = ""
    page: int | None = None
    url: str = ""
    """The address of a web page, with the section's anchor if it has one."""


class Sale(BaseModel, frozen=True):
    """A lower price, and the one that holds outside its dates. Both dates are days of the sale."""

    price_text: str
    price: Decimal | None
    regular_text: str
    regular: Decimal | None
    starts: date | None = None
    ends: date | None = None


# A file may hold 200,000, and a pydantic model takes ten times the memory.
@dataclass(frozen=True, slots=True)
class Variant:
    """One thing that can be ordered. A product without options has exactly one."""

    key: str
    """An id that is unique within its product, and the same after rows are re-sorted."""
    options: dict[str, str] = field(default_factory=dict)
    sku: str = ""
    price_text: str = ""
    """The price as it was typed."""
    price: Decimal | None = None
    """The amount. None where the text is no number, or could be either of two: then it cannot be ordered."""
    currency: str = ""
    """An ISO 4217 code or a sign such as "$", only where the cell, its header or the merchant states one."""
    stock: int | None = None
    """How many there are. None where the shop does not count it."""
    stock_pool: str = ""
    """Variants with the same pool draw on one count. Empty where the count is this variant's own."""
    details: dict[str, str] = field(default_factory=dict)
    """Visible cells that differ between a product's variants."""
    sale: Sale | None = None

    @property
    def label(self) -> str:
        return " / ".join(self.options.values())

    def on(self, day: date) -> "Variant":
        """Return the variant with that day's price, since a sale may have begun or ended after the import."""
        if not (sale := self.sale):
            return self
        if (sale.starts or day) <= day <= (sale.ends or day):
            return replace(self, price_text=sale.price_text, price=sale.price)
        return replace(self, price_text=sale.regular_text, price=sale.regular)


class Entry(BaseModel, frozen=True):
    key: str
    """An id that is unique within its source, and the same after rows are re-sorted."""
    kind: Kind
    title: str
    """A product's name, an FAQ's question, or a passage's "Document › Heading › Subheading"."""
    fields: dict[str, str]
    """Visible, non-empty cells by column name, in the sheet's order."""
    body: str
    """What is searched besides the title. Free of keys, prices and stock, so those change cheaply."""
    answer: str = ""
    """An FAQ's answer, a product's description or a passage's text, to quote."""
    variants: tuple[Variant, ...] = ()
    place: Place | None = Field(default=None, exclude_if=lambda place: place is None)


def short_key(text: str) -> str:
    return text if len(text) <= MAX_KEY_LENGTH else f"{text[: MAX_KEY_LENGTH - 20]}~{key_suffix(text)}"


def key_suffix(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:10]


def agent_view(entry: Entry, today: date | None = None) -> dict[str, object]:
    """Return an entry's visible cells and, for a product, a list under `variants`, ready for JSON."""
    if entry.place:
        return {**entry.place.model_dump(exclude_defaults=True), "text": entry.answer}
    if not entry.variants:
        return dict(entry.fields)
    today = today or datetime.now(UTC).date()
    fields = {
        "variants (column)" if name == "variants" else name: cell for name, cell in entry.fields.items()
    }
    return {**fields, "variants": [_variant_view(variant.on(today)) for variant in entry.variants]}


def _variant_view(variant: Variant) -> dict[str, object]:
    sale = variant.sale
    facts: dict[str, object] = {
        "options": variant.options,
        "sku": variant.sku,
        "price": variant.price_text,
        "amount": None if variant.price is None else f"{variant.price:f}",
        "currency": variant.currency,
        "regular_price": sale.regular_text if sale and sale.regular_text != variant.price_text else None,
        "stock": variant.stock,
        "stock_shared_with": variant.stock_pool if variant.stock_pool != variant.key else None,
        "details": variant.details,
        "orderable": variant.price is not None and variant.stock != 0,
    }
    return {name: fact for name, fact in facts.items() if fact not in (None, "", {})}
