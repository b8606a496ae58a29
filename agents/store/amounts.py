"""The price at which a variant can be ordered, as a number and as text."""

from collections.abc import Iterable
from decimal import Decimal

from knowledge.layouts.entries import Variant
from knowledge.money import money

MAX_PRICE = Decimal(10) ** 12  # With the limits on an order's size, any total fits its column.
SMALLEST = Decimal("0.0001")


def price_of(variant: Variant) -> Decimal | None:
    """None where it cannot be ordered."""
    price = variant.price
    return price if price is not None and 0 <= price < MAX_PRICE and price % SMALLEST == 0 else None


def price_text(variant: Variant) -> str:
    price = price_of(variant)
    return variant.price_text if price is None else money(price, variant.currency)


def price_range(variants: Iterable[Variant]) -> str:
    prices = sorted({(price, each.currency) for each in variants if (price := price_of(each)) is not None})
    return " – ".join(money(*end) for end in dict.fromkeys(prices[:1] + prices[-1:]))
