"""Applies a cell's style and number format, but unrounded, with no thousands marks and with ISO dates."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from operator import eq, ge, gt, le, lt, ne

from knowledge.tables.cells import clean
from knowledge.tables.table import Number, Unseen

# The formats that a workbook names by number only. Built-in currencies depend on the reader's country.
BUILT_IN = {
    **dict.fromkeys((1, 3, 5, 6, 37, 38, 41, 42), "0"),
    **dict.fromkeys((2, 4, 7, 8, 39, 40, 43, 44), "0.00"),
    **dict.fromkeys((*range(14, 18), 22, *range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys((*range(18, 22), *range(32, 36), 45, 47), "hh:mm"),
    9: "0%",
    10: "0.00%",
    46: "[h]:mm",
}
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*+)[^\]]*+\]|\[[^\]]*\]|[_*].|(general|.)', re.I | re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {"<": lt, "<=": le, "=": eq, "<>": ne, ">=": ge, ">": gt}
_AMOUNT = re.compile(r"(\D{0,20}?)(\d(?:[\d.,' \xa0\u202f]{0,40}\d)?)(\D{0,20})")
_TYPED_PLACES = 4
"""A number with more decimals than this was calculated."""
_PRECISE = Context(prec=400, rounding=ROUND_HALF_UP)


@dataclass(frozen=True)
class _Section:
    """One of a format's parts, which semicolons separate."""

    code: str
    """The placeholders alone, in lower case."""
    before: str
    after: str
    mask: str
    """Placeholders and text in their order."""
    condition: re.Match[str] | None

    def applies_to(self, value: float) -> bool:
        return not self.condition or _COMPARISONS[self.condition[1]](value, float(self.condition[2]))


def format_general(value: float) -> str:
    """Write a number with a spreadsheet's 15 digits, which hides noise as in 0.30000000000000004."""
    if not math.isfinite(value):
        return "#NUM!"
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else f"{Decimal(f'{value:.15g}'):f}"


def format_number(value: float, number_format: str, from_1904: bool = False, calculated: bool = False) -> str:
    """Write a number in its format, keeping every digit except a formula's fractions of a cent."""
    if number_format in ("", "General", "@") or not math.isfinite(value):
        return Number(format_general(value))
    form = _section_for(value, _parse_format(number_format[:255]))
    if re.search("[ymdhs]", form.code.replace("general", "")) or number_format.lower().startswith("[h"):
        return _format_date_or_time(value, form.code, number_format.lower().startswith("[h"), from_1904)
    if not form.code and "@" not in form.mask:
        return form.before.strip() or Unseen(format_general(value))
    if re.search(r"e[-+]|/|,(?:$|\.)", form.code) or not form.code:
        return Number(format_general(value))
    if value >= 0 and value.is_integer() and re.fullmatch(r"\(?0+(?:[-) ]+0+)+", form.mask):
        return _apply_mask(format_general(value), form.mask)
    amount = Decimal(format_general(abs(value))) * (100 if "%" in form.code else 1)
    code, after = form.code, form.after
    if "." not in code and re.search(r"[0#]\.00(?![0#])", form.mask) and not after.startswith(".0"):
        amount, code = amount / 100, "0.00"  # `0"."00` shows a number of cents.
    elif not value.is_integer() and (zeros := re.match("[.,]?000", after)):
        amount, after = amount * 1000, after[zeros.end() :]
    sign = "-" if value < 0 else ""
    text = sign + (form.before + _format_digits(amount, code, calculated) + after).strip()
    # A format such as `0".000đ"` adds digits of its own, whose point is no decimal point.
    return text if re.match(r"[.,]\d", after) else Number(text)


def restore_digits(value: float, text: str, calculated: bool) -> str:
    """Give formatted text back the digits that rounding took. Empty if `text` is not that number.

    The text is written for the author's country; the value says where its decimal mark is.
    """
    if value < 0 or not (shown := _AMOUNT.fullmatch(text)):
        return ""
    digits = re.sub(r"\D", "", shown[2])
    if digits == shown[2] and int(digits) == value:
        return Number(text)
    for places in range(7):
        if abs(int(digits) - value * 10**places) <= 0.500001:
            exact = format_number(value, "0." + "0" * places, calculated=calculated)
            return Number(shown[1] + exact + shown[3])
    return ""


def hides_text(number_format: str) -> bool:
    """Whether the format's section for text is empty, as in `;;;`."""
    sections = _parse_format(number_format[:255])
    return len(sections) > 3 and not sections[3].mask.strip()


def _section_for(value: float, sections: tuple[_Section, ...]) -> _Section:
    """Pick the section for a value. Zero and negatives use the first, unless that is only words."""
    if sections[0].condition:
        section = next((each for each in sections if each.applies_to(value)), sections[0])
        return section if section.code or value > 0 else _parse_format("General")[0]
    own = 0 if value > 0 or sections[0].code else 1 if value < 0 else 2
    return sections[own if own < len(sections) else 0]


@lru_cache(maxsize=1024)
def _parse_format(number_format: str) -> tuple[_Section, ...]:
    parts: list[list[re.Match[str]]] = [[]]
    for token in _TOKEN.finditer(number_format):
        if token[4] == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    return tuple(map(_parse_section, parts))


def _parse_section(tokens: list[re.Match[str]]) -> _Section:
    code = before = after = mask = ""
    condition = None
    for token in tokens:
        condition = condition or _CONDITION.fullmatch(token[0])
        symbol = (token[4] or "").lower()
        placeholder = symbol == "general" or (symbol and symbol in "0#?.,%/eymdhs")
        placeholder = placeholder or (symbol in ("+", "-") and code.endswith("e"))
        literal = "" if placeholder else token[1] or token[2] or token[3] or token[4] or ""
        mask += symbol if placeholder else literal
        if placeholder:
            code += symbol
            after = after.strip(".,")  # A mark between digits, as in `#\.##0`.
        elif code:
            after += literal
        else:
            before += literal
    after = "%" * ("%" in code) + _clean_literal(after)
    return _Section(code, _clean_literal(before), after, mask, condition)


def _clean_literal(literal: str) -> str:
    return clean(f"|{literal.replace('@', '')}|")[1:-1]


def _format_digits(amount: Decimal, code: str, calculated: bool) -> str:
    if "general" in code:
        return f"{amount:f}"
    whole, _, fraction = code.partition(".")
    places, least = len(re.findall("[0#?]", fraction)), fraction.count("0")
    stored = len(f"{amount:f}".partition(".")[2].rstrip("0"))
    if stored > places:
        if stored <= (2 if calculated else _TYPED_PLACES):
            places = max(stored, 2)
        elif amount < 10_000:  # Larger ones are in a currency such as the đồng, which has no cents.
            places = max(places, 2)
        least = least if "%" in code else max(least, min(places, 2))
    digits, _, decimals = f"{amount.quantize(Decimal(10) ** -places, context=_PRECISE):f}".partition(".")
    decimals = decimals.rstrip("0").ljust(least, "0")
    return digits.zfill(whole.count("0")) + (f".{decimals}" if decimals else "")


def _apply_mask(digits: str, mask: str) -> str:
    """Write a phone number or a code under a format such as `0000-000-000`."""
    if len(digits) > mask.count("0"):
        return digits
    rest = iter(digits.zfill(mask.count("0")))
    return "".join(next(rest) if mark == "0" else mark for mark in mask)


def _format_date_or_time(days: float, code: str, elapsed: bool, from_1904: bool) -> str:
    """Write a count of days as an ISO date, a time or both."""
    if not 0 <= days < 2_900_000:
        return Number(format_general(days))
    seconds = round(days * 86400)
    hours = seconds // 3600 if elapsed else seconds // 3600 % 24
    clock = f"{hours:02}:{seconds // 60 % 60:02}" + (f":{seconds % 60:02}" if seconds % 60 else "")
    if elapsed or (re.search("[hs]", code) and not re.search("[yd]", code)):
        return clock
    # The 1900 system counts a 29 February that never was.
    epoch = "1904-01-01" if from_1904 else "1899-12-31" if days < 60 else "1899-12-30"
    day = (datetime.fromisoformat(epoch) + timedelta(seconds=seconds)).date().isoformat()
    return f"{day} {clock}" if seconds % 86400 else day


Run = tuple[str, bool | None]
"""A stretch of a cell's text, and whether it is struck out. None where it follows the cell."""


@dataclass(frozen=True, slots=True)
class Style:
    """A cell's number format, and whether it is struck out."""

    number_format: str = ""
    struck: bool = False

    def number(self, value: float, from_1904: bool, calculated: bool = False) -> str:
        shown = format_number(value, self.number_format, from_1904, calculated)
        return Unseen(shown) if self.struck else shown

    def text(self, runs: str | Sequence[Run]) -> str:
        """Return the text that is not struck out or hidden, or all of it as `Unseen` if none is left."""
        if isinstance(runs, str):
            whole, kept = runs, "" if self.struck else runs
        else:
            whole = "".join(text for text, _ in runs)
            kept = "".join(text for text, struck in runs if not (self.struck if struck is None else struck))
        return kept if kept.strip() and not hides_text(self.number_format) else Unseen(whole)
