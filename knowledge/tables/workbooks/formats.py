"""Shows a workbook's number as its format does, but with no thousands marks and with ISO dates."""

import math
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from knowledge.tables.cells import clean
from knowledge.tables.table import Number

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
_PRECISE = Context(prec=400, rounding=ROUND_HALF_UP)


@dataclass(frozen=True)
class _Format:
    code: str
    """The placeholders alone, in lower case."""
    before: str
    after: str
    mask: str
    """Placeholders and text in their order."""


def general(value: float) -> str:
    """Spreadsheets keep 15 digits, which hides binary noise such as 0.30000000000000004."""
    if not math.isfinite(value):
        return "#NUM!"
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else f"{Decimal(f'{value:.15g}'):f}"


def display(value: float, number_format: str, from_1904: bool = False) -> str:
    if number_format in ("", "General", "@") or not math.isfinite(value):
        return Number(general(value))
    form = _parse(number_format[:255])
    if re.search("[ymdhs]", form.code.replace("general", "")) or number_format.lower().startswith("[h"):
        return _moment(value, form.code, number_format.lower().startswith("[h"), from_1904)
    if re.search(r"e[-+]|/|,$", form.code) or not form.code:
        return Number(general(value))
    if value >= 0 and value.is_integer() and re.fullmatch(r"\(?0+(?:[-) ]+0+)+", form.mask):
        return _masked(general(value), form.mask)
    amount = Decimal(general(abs(value))) * (100 if "%" in form.code else 1)
    text = ("-" if value < 0 else "") + (form.before + _digits(amount, form.code) + form.after).strip()
    # A format such as `0".000đ"` adds digits of its own, whose point is no decimal point.
    return text if re.match(r"[.,]\d", form.after) else Number(text)


@lru_cache(maxsize=1024)
def _parse(number_format: str) -> _Format:
    code = before = after = mask = ""
    for token in _TOKEN.finditer(number_format):
        symbol = (token[4] or "").lower()
        if symbol == ";":
            break
        placeholder = symbol == "general" or (symbol and symbol in "0#?.,%/eymdhs")
        placeholder = placeholder or (symbol in ("+", "-") and code.endswith("e"))
        literal = "" if placeholder else token[1] or token[2] or token[3] or token[4] or ""
        mask += symbol if placeholder else literal
        if placeholder:
            code += symbol
        elif code:
            after += literal
        else:
            before += literal
    return _Format(code, _plain(before), "%" * ("%" in code) + _plain(after), mask)


def _plain(literal: str) -> str:
    return clean(f"|{literal.replace('@', '')}|")[1:-1]


def _digits(amount: Decimal, code: str) -> str:
    if "general" in code:
        return f"{amount:f}"
    whole, _, fraction = code.partition(".")
    places = len(re.findall("[0#?]", fraction))
    digits, _, decimals = f"{amount.quantize(Decimal(10) ** -places, context=_PRECISE):f}".partition(".")
    decimals = decimals.rstrip("0").ljust(fraction.count("0"), "0")
    return digits.zfill(whole.count("0")) + (f".{decimals}" if decimals else "")


def _masked(digits: str, mask: str) -> str:
    """A phone number or a code, under a format such as `0000-000-000`."""
    if len(digits) > mask.count("0"):
        return digits
    rest = iter(digits.zfill(mask.count("0")))
    return "".join(next(rest) if mark == "0" else mark for mark in mask)


def _moment(days: float, code: str, elapsed: bool, from_1904: bool) -> str:
    if not 0 <= days < 2_900_000:
        return Number(general(days))
    seconds = round(days * 86400)
    hours = seconds // 3600 if elapsed else seconds // 3600 % 24
    clock = f"{hours:02}:{seconds // 60 % 60:02}" + (f":{seconds % 60:02}" if seconds % 60 else "")
    if elapsed or (re.search("[hs]", code) and not re.search("[yd]", code)):
        return clock
    # The 1900 system counts a 29 February that never was.
    epoch = "1904-01-01" if from_1904 else "1899-12-31" if days < 60 else "1899-12-30"
    day = (datetime.fromisoformat(epoch) + timedelta(seconds=seconds)).date().isoformat()
    return f"{day} {clock}" if seconds % 86400 else day
