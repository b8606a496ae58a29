"""Parses prices as people type them, using the rest of a column to settle the ambiguous ones."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal

from console.text import unaccented
from knowledge.tables import Number

_CODES = "usd eur gbp vnd jpy krw cny aud cad nzd sgd hkd twd thb myr idr php inr chf sek nok dkk pln czk"
_CODES += " brl mxn zar aed"
_CURRENCIES = {
    **{code: code.upper() for code in _CODES.split()},
    **dict.fromkeys(("₫", "d", "dong"), "VND"),
    **dict.fromkeys(("€", "euro", "euros"), "EUR"),
    **{"£": "GBP", "₩": "KRW", "฿": "THB", "₹": "INR", "₱": "PHP", "rp": "IDR", "rm": "MYR", "r$": "BRL"},
    **{"us$": "USD", "a$": "AUD", "au$": "AUD", "c$": "CAD", "ca$": "CAD", "nz$": "NZD", "s$": "SGD"},
    # Several countries share each of these signs, so each stays a sign unless a code is stated too.
    **{"$": "$", "dollar": "$", "dollars": "$", "¥": "¥", "kr": "kr"},
}
SHARED_SIGNS = {
    "$": ("USD", "AUD", "CAD", "NZD", "SGD", "HKD", "TWD", "MXN"),
    "¥": ("JPY", "CNY"),
    "kr": ("SEK", "NOK", "DKK"),
}
_WHOLE_ONLY = ("VND", "JPY", "KRW", "IDR")
_COMMA_GROUPS = ("$", "¥", "USD", "GBP", "AUD", "NZD", "SGD", "HKD", "CNY", "INR", "THB", "MYR", "PHP")
_SCALES = {
    **dict.fromkeys(("k", "nghin", "ngan", "thousand", "thousands"), 10**3),
    **dict.fromkeys(("tr", "trieu", "m", "million", "millions"), 10**6),
    **dict.fromkeys(("ty", "ti"), 10**9),
}
_MAX_AMOUNT = 10**13


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_CURRENCY, _SCALE = _any_of(_CURRENCIES), _any_of(_SCALES)
_PRICE = re.compile(
    rf"(?:(?P<before>{_CURRENCY})(?:(?<=[a-z])\.)? ?\$?)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?(?:e[-+]?\d\d?)?)(?:[.,]-)? ?"
    rf"(?:(?P<scale>{_SCALE})(?: ?(?P<tail>\d{{1,3}}|ruoi) ?(?P<tail_scale>k|nghin|ngan)?)?)? ?"
    rf"(?P<after>{_CURRENCY})?\.?(?: ?(?:/ ?(?:1 ?)?|per )[a-z]+[23]?(?: [a-z]+)?| each| ea)?"
)
PER_SEVERAL = re.compile(r"\b(?:doz|dozen|hundred|chuc|ta)$")
"""Ends a price per dozen or the like. It is not sold: whoever ordered 12 would pay for twelve dozen."""
# Without accents, `đồng` and `đ` are also parts of other words and names: they count only as a unit.
_STATED = re.compile(rf"(?<![a-z])(?!d(?:ong)?\b(?![)\]:/]|$))(?:{_CURRENCY})(?![a-z])")
_STATED_SCALE = re.compile(
    r"(?:[(\[:] ?|\b(?:in|gia|ban|price|x) ?)[x']? ?"
    r"(?:(k|tr|nghin|ngan|trieu|thousands?|millions?)|1?[.,]?000s?)"
    rf" ?(?:of )?(?:{_CURRENCY})?(?=[)\]:/]|$)"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])(?:\d{3}\1)*\d{3}|[1-9]\d?(,)(?:\d\d,)+\d{3}")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True, slots=True)
class Price:
    amount: Decimal | None = None
    currency: str = ""
    readings: tuple[Decimal, ...] = ()
    """The two amounts that an ambiguous price could be."""

    @property
    def at_most(self) -> Decimal | None:
        """The amount, or the larger reading. For comparing columns, never for charging."""
        return self.amount or max(self.readings, default=None)


@dataclass(frozen=True, slots=True)
class _PriceParts:
    """A price's text split into digits, currency and scale, before its marks are interpreted."""

    digits: str
    sign: str
    scale: int
    extra: Decimal
    """What follows the scale: the 500,000 of `1tr5`."""
    exact: bool

    @property
    def is_ambiguous(self) -> bool:
        return not self.exact and bool(_AMBIGUOUS.fullmatch(self.digits))

    def split(self) -> tuple[Decimal, str, str] | None:
        if self.exact and re.fullmatch(r"\d+(?:\.\d+)?", self.digits):
            return Decimal(self.digits), "", ""
        return _parse_number(self.digits)


@dataclass(frozen=True)
class PriceColumn:
    """What a column's header, its other cells and the merchant say about how to read a price."""

    sign: str = ""
    scale: int = 1
    merchant_currency: str = ""
    merchant_mark: str = ""
    decimal_marks: frozenset[str] = frozenset()
    group_marks: frozenset[str] = frozenset()
    signs: frozenset[str] = frozenset()
    lowest: Decimal | None = None
    round_marks: frozenset[str] = frozenset()
    """The marks of prices such as `45.000` in a Vietnamese sheet, where nobody means 45."""

    @classmethod
    def study(
        cls,
        cells: Iterable[str],
        header: str = "",
        mark: str = "",
        currency: str = "",
        vietnamese: bool = False,
    ) -> "PriceColumn":
        """Learn how a column writes prices from its cells, its header and the merchant's choices."""
        decimals, groups, signs, lowest = set(), set(), set(), None
        rounds = set()
        for typed in filter(None, map(_parse_parts, cells)):
            signs.add(typed.sign)
            if vietnamese and typed.is_ambiguous and typed.digits.endswith("000"):
                rounds.add(typed.digits[-4])
            if typed.is_ambiguous or not (split := typed.split()):
                continue
            amount, decimal_mark, group_mark = split
            if typed.scale == 1:
                decimals.add(decimal_mark)
                groups.add(group_mark)
            if amount and (lowest is None or amount * typed.scale < lowest):
                lowest = amount * typed.scale
        return cls(
            sign=stated_currency(header),
            scale=_stated_scale(header),
            merchant_currency=currency,
            merchant_mark=mark,
            decimal_marks=frozenset(decimals - {""}),
            group_marks=frozenset(groups - {""}),
            signs=frozenset(signs - {""}),
            lowest=lowest,
            round_marks=frozenset(rounds),
        )

    def read(self, text: str, row_currency: str = "") -> Price:
        """Parse one price. Its amount is None if the text is no price, or is ambiguous."""
        if not (typed := _parse_parts(text)) or PER_SEVERAL.search(unaccented(text)):
            return Price()
        if typed.scale == 1 and self.scale > 1 and not typed.sign:
            typed = replace(typed, scale=self.scale)
        stated = [sign for sign in (typed.sign, row_currency, self.sign, self.merchant_currency) if sign]
        sign = stated[0] if stated else ""
        currency = next((each for each in stated if each in SHARED_SIGNS.get(sign, ())), sign)
        amounts = [amount * typed.scale + typed.extra for amount in self._amounts(typed, currency)]
        if len(amounts) == 2:
            return Price(None, currency, tuple(map(_normalize_decimals, amounts)))
        amount = _normalize_decimals(amounts[0]) if amounts and amounts[0] < _MAX_AMOUNT else None
        return Price(amount or None, currency)

    def _amounts(self, typed: _PriceParts, sign: str) -> list[Decimal]:
        if not typed.is_ambiguous:
            return [split[0]] if (split := typed.split()) else []
        mark = typed.digits[-4]
        small, large = Decimal(typed.digits.replace(mark, ".")), Decimal(typed.digits.replace(mark, ""))
        groups = self._groups_thousands(mark, sign, typed.scale, large)
        return [small, large] if groups is None else [large if groups else small]

    def _groups_thousands(self, mark: str, sign: str, scale: int, large: Decimal) -> bool | None:
        """Whether the mark of `1.299` separates thousands. None where nothing settles it."""
        # Whole-unit currencies have no decimals, unless counted in millions.
        if sign in _WHOLE_ONLY and scale <= 1000:
            return True
        if self.merchant_mark:
            return mark != self.merchant_mark
        if scale > 1:
            return True if scale == 1000 else None
        as_group = mark in self.group_marks or bool(self.decimal_marks - {mark})
        as_decimal = mark in self.decimal_marks
        signs = {sign} if sign else self.signs
        if signs and all(s in _WHOLE_ONLY or (mark == "," and s in _COMMA_GROUPS) for s in signs):
            as_group = True
        if as_group or as_decimal:
            return None if as_group and as_decimal else as_group
        if mark in self.round_marks and not signs:
            return True
        # 199.000 among prices such as 85000 and 250k, where 199 would be absurd.
        fits_column = self.lowest and self.lowest >= 1000 and large / 100 < self.lowest <= large * 10
        return True if fits_column else None


def stated_currency(text: str) -> str:
    """Return the currency code, or the shared sign, in a header such as `Giá (VNĐ)`."""
    plain = unaccented(text).replace("_", " ")
    plain = re.sub(r"\b(?:column|size|loai) d\b|(?:hop|mua|ha) dong", "", plain)
    found = [_CURRENCIES[word] for word in _STATED.findall(plain)]
    return min(found, key=lambda sign: sign in SHARED_SIGNS, default="")


def looks_like_money(text: str) -> bool:
    typed = _parse_parts(text)
    return bool(typed and (typed.sign or (typed.scale > 1 and not text.lower().endswith("m"))))


def _stated_scale(header: str) -> int:
    """Return the multiplier that a header states: 1,000 for `Giá (nghìn đồng)` or `Price (x1000)`."""
    found = _STATED_SCALE.search(unaccented(header.replace("ngắn", "")))
    return _SCALES.get(found[1], 1000) if found else 1


def _parse_parts(text: str) -> _PriceParts | None:
    if not text or len(text) > 60:
        return None
    if not (match := _PRICE.fullmatch(" ".join(unaccented(text).replace("’", "'").split()))):
        return None
    signs = {_CURRENCIES[sign] for sign in (match["before"], match["after"]) if sign}
    if len(signs - SHARED_SIGNS.keys()) > 1:
        return None
    scale, tail, extra = _SCALES.get(match["scale"], 1), match["tail"], Decimal(0)
    if tail:
        if not match["digits"].isdigit():
            return None
        tail = "5" if tail == "ruoi" else tail
        extra = Decimal(tail) * 1000 if match["tail_scale"] else Decimal(f"0.{tail}") * scale
    sign = min(signs, key=lambda sign: sign in SHARED_SIGNS, default="")
    return _PriceParts(match["digits"], sign, scale, extra, isinstance(text, Number))


def _parse_number(digits: str) -> tuple[Decimal, str, str] | None:
    """Return an unambiguous number's value, its decimal mark and its thousands mark."""
    if digits.isdigit():
        return None if re.match(r"0\d{8}", digits) else (Decimal(digits), "", "")  # A number to call.
    if re.fullmatch(r"\d(?:[.,]\d+)?e[-+]?\d+", digits):
        return Decimal(digits.replace(",", ".")), "", ""
    if grouped := _GROUPED.fullmatch(digits):
        return Decimal(re.sub(r"\D", "", digits)), "", grouped[1] or grouped[2]
    if not (parts := re.fullmatch(r"(.*)([.,])(\d+)", digits)):
        return None
    whole, mark, fraction = parts.groups()
    grouped = _GROUPED.fullmatch(whole)
    if mark in whole or not (grouped or whole.isdigit() or not whole):
        return None
    if len(fraction) == 3 and (grouped or len(whole) > 3) and not fraction.strip("0"):
        return None  # 1,590.000 and 1590.000 are more often a slip than three decimals.
    amount = Decimal(re.sub(r"\D", "", whole) + "." + fraction)
    return amount, mark, (grouped[1] or grouped[2]) if grouped else ""


def _normalize_decimals(amount: Decimal) -> Decimal:
    """Give a whole amount no decimals and any other at least two, however it was typed."""
    amount = round(amount, 4)
    return next(short for places in (0, 2, 3, 4) if (short := round(amount, places)) == amount)
