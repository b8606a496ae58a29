"""Writes an amount of money as merchants, models and programs read it, and reads that form back."""

import re
from decimal import Decimal
from functools import cache

from babel.numbers import get_currency_name, get_currency_precision, get_currency_symbol

SYMBOLS = {"$": "$", "¥": "¥", "€": "€", "£": "£", "USD": "$", "EUR": "€", "GBP": "£"}
MAX_PRICE = Decimal(10) ** 12  # With the limits on an order's size, any total fits its column.
SMALLEST = Decimal("0.0001")
_SWAP_SEPARATORS = str.maketrans(",.", ".,")
_WRITTEN = re.compile(r"([$¥€£]?)([0-9][0-9,]*(?:\.[0-9]+)?)(?: (\S+))?")


def money(amount: Decimal, currency: str) -> str:
    """Write an amount with its currency, or bare if that is empty. Nothing is rounded away."""
    number = f"{amount:,.{decimal_places(amount, currency)}f}"
    if currency == "VND":
        return f"{number.translate(_SWAP_SEPARATORS)} ₫"
    return SYMBOLS[currency] + number if currency in SYMBOLS else f"{number} {currency}".strip()


def usable_price(price: Decimal | None) -> Decimal | None:
    """Return a price if an order can be placed at it."""
    return price if price is not None and 0 <= price < MAX_PRICE and price % SMALLEST == 0 else None


def resolve_currency(stated: str, shops_own: str) -> str:
    """Return a price's currency: the shop's own, unless the price has another's code or sign."""
    is_its_sign = shops_own and not stated.isalpha() and stated in _signs_of(shops_own)
    return shops_own if is_its_sign else stated


def decimal_places(amount: Decimal, currency: str) -> int:
    fraction = f"{amount:.4f}".rstrip("0").partition(".")[2]
    shows_cents = has_cents(currency) if currency else amount < 1000
    return max(len(fraction), 2) if fraction or shows_cents else 0


@cache
def has_cents(currency: str) -> bool:
    """Whether a currency's prices have decimals. The rupiah has them only on paper."""
    return currency not in ("¥", "IDR") and get_currency_precision(currency) > 0


def read_money(written: str) -> tuple[Decimal, str] | None:
    """Return the amount and the currency or its symbol, from what `money` wrote. None for any other text."""
    if written.endswith(" ₫"):
        written = written.translate(_SWAP_SEPARATORS).replace("₫", "VND")
    found = _WRITTEN.fullmatch(written)
    return (Decimal(found[2].replace(",", "")), found[1] or found[3] or "") if found else None


@cache
def _signs_of(currency: str) -> str:
    """Return the signs that may stand for a currency, as "$" does for the Singapore dollar."""
    return get_currency_symbol(currency, "en") + "$" * get_currency_name(currency, locale="en").endswith(
        ("Dollar", "Peso")
    )
