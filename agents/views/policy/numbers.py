"""The numbers in limits, as operators type them."""

import re
from decimal import Decimal

from console.errors import Refusal
from knowledge.layouts.prices import PriceColumn

MAX_COUNT = 1_000_000
_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")


def read_number(typed: str) -> str:
    """2,000,000, 2.000.000 and 2tr all give "2000000"."""
    if _PLAIN.fullmatch(typed) and not _THOUSANDS_OR_DECIMALS.fullmatch(typed):
        return _plain(Decimal(typed))
    price = PriceColumn().read(typed)
    if price.amount:
        return _plain(price.amount)
    if not price.readings:
        raise Refusal(f"“{typed}” is not a number. Type one such as 500, 2,000,000 or 2tr.")
    small, large = map(_plain, price.readings)
    if re.search(r"[.,]000\b", typed):  # Nobody writes five hundred as 500.000.
        return large
    raise Refusal(f"“{typed}” could be {large} or {small}. Type {large} or {write_number(small)}.")


def read_count(typed: str) -> int:
    number = read_number(typed)
    if not number.isdigit() or int(number) > MAX_COUNT:
        raise Refusal(f"“{typed}” is not a number of calls. Type a whole number up to {MAX_COUNT:,}.")
    return int(number)


def write_number(number: str) -> str:
    """A spelling that `read_number` takes for the same number, with no question."""
    if _THOUSANDS_OR_DECIMALS.fullmatch(number):
        return f"{number}0"
    return f"{int(number):,}" if re.fullmatch(r"[1-9][0-9]{6,11}", number) else number


def _plain(number: Decimal) -> str:
    text = f"{number:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text
