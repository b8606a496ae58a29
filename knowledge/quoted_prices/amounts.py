"""Finds the amounts in a line that may be a product's price, unlike fees, thresholds and former prices."""

import re
from dataclasses import dataclass
from decimal import Decimal

from console.text import unaccented
from knowledge.layouts.prices import PriceColumn

_NUMBER = r"\d{1,3}(?: \d{3}){1,3}(?![\d.,])|\d(?:[\d.,]{0,16}\d)?"
_CODE = "usd|eur|gbp|vn[dđ]|jpy|krw|cny|aud|cad|nzd|sgd|hkd|twd|thb|myr|idr|php|inr|chf"
_BEFORE = rf"(?:\b(?:us|au?|ca?|nz|s))?\$|[€£¥₫₩฿₹₱]|\b(?:{_CODE}|rp\.?|rm)"
_AFTER = rf"(?<=\d)[₫đ](?=\d)|[$€£₫฿](?!\d)|(?:{_CODE}|đ|d|đồng|dong|dollars?|euros?)\b"
_SCALE = r" ?(?:k|nghìn|ngàn|triệu|tr)\d{0,3}\b"
_AMOUNT = re.compile(
    rf"(?:{_BEFORE}) ?(?:{_NUMBER})(?: (?:{_CODE})\b)?"
    rf"|(?:(?<![\w.,])|(?<=\dđ))(?:{_NUMBER})(?:{_SCALE}(?: ?(?:{_AFTER}))?| ?(?:{_AFTER}))"
    rf"|(?P<label>\b(?:price|giá)(?: [^\d:;$]{{1,20}})?: )(?P<bare>{_NUMBER})(?=\.?(?:;|$))",
    re.I,
)
_NO_MONEY = re.compile(r"[48][kK]|(?:10|14|18|22|24)K|\d\d? ?[dD]")  # A screen, gold, or 3D.
_STRUCK = re.compile(r"~~[^~]{0,200}~~")
_FREE = re.compile(r"free (?:shipping|delivery)|mien phi (?:van chuyen|giao hang|ship)|free ?ship")
_NOT_A_PRICE = re.compile(
    r"\b(?:shipping|ship|delivery|postage|fees?|surcharge|deposit|wrapping|engraving|refund\w*|repair\w*|tax"
    r"|sav(?:e|ing|ings)|discount|voucher|coupon|credit|worth|orders|spend|total|subtotal|minimum|wholesale"
    r"|instal+ments?|payments|was|were|formerly|previously|used to|original|compare|rrp|msrp|list price"
    r"|unit price|phi|van chuyen|giao hang|dat coc|giam(?! (?:gia )?(?:chi )?con)"
    r"|tiet kiem|don (?:hang|tu)|tri gia|tra gop|toi thieu|gia (?:goc|cu|si|niem yet|thi truong))\b"
    r"|\b(?:over|above|under|below|up to|than|least|extra|add|plus|tren|duoi|them|(?:\d+|two|three) for)\W*$"
    r"|[+<>≥]\s*$|(?<!\S)[-−]$"
)
_NOT_A_PRICE_AFTER = re.compile(
    r"\+| ?(?:off|or more|and (?:up|over|above)|(?:for )?(?:shipping|delivery)|flat|fee|deposit|discount"
    r"|extra|voucher|coupon|credit|gift card|for (?:\d|two|three)|tro len|phi|tien ship)\b"
    r"| ?(?:/|per |a ) ?(?:\d|kg|g\b|lb|oz|mo|thang|year|dozen|cup|serving)"
)
_CLAUSE_END = re.compile(r"[;|]|[,.!?] ")


@dataclass(frozen=True)
class Amount:
    start: int
    end: int
    values: tuple[Decimal, ...]
    """What it can be read as. `1.299` may be either of two."""
    currency: str


def amounts_in(line: str) -> list[Amount]:
    """Return a line's amounts of money, except those that are struck out."""
    struck = [range(*each.span()) for each in _STRUCK.finditer(line)]
    found = []
    for match in _AMOUNT.finditer(line):
        start, end = match.span("bare" if match["bare"] else 0)
        price = PriceColumn.study((), match["label"] or "").read(line[start:end])
        values = (price.amount,) if price.amount else price.readings
        if values and not _NO_MONEY.fullmatch(match[0]) and not any(start in each for each in struck):
            found.append(Amount(start, end, values, price.currency))
    return found


def is_something_else(before: str, after: str) -> bool:
    """Whether the words around an amount make it a fee, threshold, saving, former price or rate."""
    clause = _FREE.sub("", unaccented(_CLAUSE_END.split(before)[-1]))
    return bool(_NOT_A_PRICE.search(clause) or _NOT_A_PRICE_AFTER.match(unaccented(after)))
