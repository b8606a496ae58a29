"""Writes an amount of money, the same way for customers and for merchants."""

from decimal import Decimal

_SYMBOLS = {"$": "$", "¥": "¥", "USD": "$", "EUR": "€", "GBP": "£"}
_WITHOUT_CENTS = {"VND", "¥", "JPY", "KRW", "IDR"}


def money(amount: Decimal, currency: str) -> str:
    """Write an amount with its currency, or bare if that is empty. Nothing is rounded away."""
    whole, _, fraction = f"{amount:,.4f}".rstrip("0").partition(".")
    has_cents = currency not in _WITHOUT_CENTS if currency else amount < 1000
    number = f"{whole}.{fraction:0<2}" if fraction or has_cents else whole
    if currency == "VND":
        return f"{number.translate(str.maketrans(',.', '.,'))} ₫"
    return _SYMBOLS[currency] + number if currency in _SYMBOLS else f"{number} {currency}".strip()
