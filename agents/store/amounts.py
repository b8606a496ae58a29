"""Writes amounts of money."""

from collections.abc import Iterable
from decimal import Decimal

from knowledge.layouts.entries import Variant

MAX_PRICE = Decimal(10) ** 12  # With the limits on an order's size, any total fits its column.
SMALLEST = Decimal("0.0001")

_SYMBOLS = {"$": "$", "¥": "¥", "USD": "$", "EUR": "€", "GBP": "£"}
_WITHOUT_CENTS = {"VND", "¥", "JPY", "KRW", "IDR"}


def money(amount: Decimal, currency: str) -> str:
    """Without a currency, the bare amount. Nothing is rounded away."""
    whole, _, fraction = f"{amount:,.4f}".rstrip("0").partition(".")
    has_cents = currency not in _WITHOUT_CENTS if currency else amount < 1000
    number = f"{whole}.{fraction:0<2}" if fraction or has_cents else whole
    if currency == "VND":
        return f"{number.translate(str.maketrans(',.', '.,'))} ₫"
    return _SYMBOLS[currency] + number if currency in _SYMBOLS else f"{number} {currency}".strip()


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
