"""An entry as the agent sees it."""

from datetime import UTC, date, datetime

from knowledge.layouts.entries import Entry, Variant


def shown(entry: Entry, today: date | None = None) -> dict[str, object]:
    """Its visible cells and, for a product, a list under `variants`. Ready for JSON."""
    if not entry.variants:
        return dict(entry.fields)
    today = today or datetime.now(UTC).date()
    fields = {
        "variants (column)" if name == "variants" else name: cell for name, cell in entry.fields.items()
    }
    return {**fields, "variants": [_variant(variant.on(today)) for variant in entry.variants]}


def _variant(variant: Variant) -> dict[str, object]:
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
