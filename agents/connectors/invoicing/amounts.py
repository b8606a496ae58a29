"""Calculates an invoice's amounts in whole đồng, and spells out its total."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

VAT_RATES = {"10%": 10, "8%": 8, "5%": 5, "0%": 0, "KCT": 0}  # KCT is "not subject to VAT".
MAX_TOTAL = 10**12 - 1
_DIGITS = ("không", "một", "hai", "ba", "bốn", "năm", "sáu", "bảy", "tám", "chín")
_SCALES = {10**9: "tỷ", 10**6: "triệu", 10**3: "nghìn", 1: ""}


@dataclass(frozen=True)
class SoldItem:
    name: str
    code: str
    quantity: int
    price: Decimal


@dataclass(frozen=True)
class Line:
    sold: SoldItem
    unit_price: Decimal
    """The price before VAT, with enough decimals to multiply back to `net`."""
    net: int
    vat: int


@dataclass(frozen=True)
class Bill:
    rate: str
    lines: tuple[Line, ...]

    @property
    def net(self) -> int:
        return sum(line.net for line in self.lines)

    @property
    def vat(self) -> int:
        return sum(line.vat for line in self.lines)

    @property
    def total(self) -> int:
        return self.net + self.vat


def bill_for(sold: Iterable[SoldItem], rate: str, *, prices_include_vat: bool) -> Bill:
    """Calculate the net amount and VAT of each item.

    Only lines are rounded, so the totals add up. If prices include VAT, it is split out and not added.
    """
    return Bill(rate, tuple(_line(each, Decimal(VAT_RATES[rate]) / 100, prices_include_vat) for each in sold))


def amount_in_words(total: int) -> str:
    """Spell out an amount of up to `MAX_TOTAL` in Vietnamese, as an invoice must."""
    words: list[str] = []
    for size, scale in _SCALES.items():
        if group := total // size % 1000:
            words += _group_in_words(group, is_first=not words) + scale.split()
    return f"{' '.join(words) or _DIGITS[0]} đồng.".capitalize()


def _line(sold: SoldItem, rate: Decimal, includes_vat: bool) -> Line:
    amount = _round_to_dong(sold.price * sold.quantity)
    net = _round_to_dong(amount / (1 + rate)) if includes_vat else amount
    exact = Decimal(net) / sold.quantity
    prices = (round(exact, places) for places in (2, 4, 6))
    # Exactly half a đồng off is too far, since the provider may round that either way.
    unit_price = next((price for price in prices if 2 * abs(price * sold.quantity - net) < 1), exact)
    return Line(sold, unit_price, net, amount - net if includes_vat else _round_to_dong(net * rate))


def _round_to_dong(amount: Decimal) -> int:
    return int(amount.to_integral_value(ROUND_HALF_UP))


def _group_in_words(group: int, *, is_first: bool) -> list[str]:
    hundreds, tens, ones = group // 100, group // 10 % 10, group % 10
    words = [_DIGITS[hundreds], "trăm"] if hundreds or not is_first else []
    if tens:
        words += ["mười"] if tens == 1 else [_DIGITS[tens], "mươi"]
    elif ones and words:
        words.append("linh")
    if ones:
        words.append("lăm" if ones == 5 and tens else "mốt" if ones == 1 and tens > 1 else _DIGITS[ones])
    return words
