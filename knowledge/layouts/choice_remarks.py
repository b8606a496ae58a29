"""Reads what is written after a choice: `XL +20k`, `S (sold out)`, `M:2`."""

import re
from dataclasses import dataclass

from knowledge.layouts import values

MAX_LENGTH = 80
_SURCHARGE = re.compile(
    r"(.*?\w\)?)(?:[ :=(\[]+\+|\+(?=[$£€]|[\d.,]+[kđ]\b))"
    r" ?([$£€]?\d[\d.,]* ?(?:k|đ|₫|€|\$|vn[dđ]|usd)?)[)\]]?",
    re.I,
)
_COUNT = re.compile(r"(.+?) ?[:=] ?(\d{1,9})")
_MONEY = re.compile(
    r"[$£€₫¥] ?\d|\d ?(?:[$£€₫%]\)?$|(?:đ|tr|vn[dđ]|usd|eur)\b)|\d[.,]000\b(?! ?[a-z])|\(\+ ?\d"
    r"|\b(?!(?:9|10|14|18|22|24)k)\d+k\b|(?:\+|[:=]|thêm|phụ thu|extra|add) ?\d+k\b"  # `18k` is gold.
)


@dataclass(frozen=True, slots=True)
class Choice:
    name: str
    surcharge: str = ""
    count: int | None = None
    sold_out: bool = False
    priced: bool = False
    """It mentions money that is not plainly a surcharge."""


def read_choice(text: str, in_list: bool = False) -> Choice:
    """A choice that is alone in its cell has its row's price and count, whatever figures it mentions."""
    if len(text) > MAX_LENGTH:
        return Choice(text)
    for gap in re.finditer(r"(?<=\S)[ :=–(\[-]+", text):
        name, remark = text[: gap.start()], text[gap.end() :].rstrip(")]")
        if values.is_in_stock(remark):
            break
        if values.is_sold_out(remark) and ("(" in gap[0] or values.tells_stock(remark)):
            return Choice(name, sold_out=True)
    if extra := _SURCHARGE.fullmatch(text):
        if re.fullmatch(r"\d{1,3}(?:[.,]\d\d?)?", extra[2]) and not text.endswith(")"):
            return Choice(text, priced=in_list)  # `Blue +1.50` may be a lens.
        return Choice(extra[1], surcharge=extra[2])
    if in_list and (counted := _COUNT.fullmatch(text)):
        return Choice(counted[1], count=int(counted[2]))
    return Choice(text, priced=in_list and bool(_MONEY.search(text)))
