"""Stock counts and yes-or-no words, in English and Vietnamese."""

import re

from knowledge.tables import Number
from knowledge.tables.cells import fold, unaccented

_NO = "no|n|false|khong"
_SOLD_OUT = re.compile(
    r"out ?of ?stock|sold out|unavailable|not available|(?:tam |da )?het(?: hang)?|chay hang"
)
_IN_STOCK = re.compile(r"in ?stock|available|low stock|con(?: hang)?|san hang|co san|sap het(?: hang)?")
_WITHDRAWN = re.compile(
    r"draft|hidden|private|archived|unlisted|unpublished|inactive|disabled|discontinued|deleted|trash"
    r"|(?:ban )?nhap|(?:da |tam )?an|khong hien thi|(?:ngung|dung) (?:ban|kinh doanh)"
)
_LIVE = re.compile("active|published?|live|visible|enabled|dang ban|dang kinh doanh|hien(?: thi)?")
_COUNT = re.compile(
    r"(?:con )?(-?)(?:(\d{1,3}(?:[.,' ]\d{3}){1,2})|(\d{1,9})(?:[.,]\d{1,2}|[.,]\d{4,})?)(?: ?[a-z]+)?"
)


def stock_count(text: str) -> int | None:
    """None where the cell gives no count: blank, `plenty`, `Còn hàng`. Oversold stock is none left."""
    if not text or len(text) > 40:
        return None
    if text.isdecimal() and len(text) < 10:
        return int(text)
    if isinstance(text, Number):
        text = re.sub(r"\.\d+", "", text)
    if re.fullmatch(r"\d(?:\.\d+)?[eE]\+?0?\d", text):
        return int(float(text))
    if count := _COUNT.fullmatch(unaccented(text)):
        return 0 if count[1] else int(re.sub(r"\D", "", count[2] or count[3]))
    word = fold(text)
    return 0 if _SOLD_OUT.fullmatch(word) or re.fullmatch(_NO, word) or _WITHDRAWN.fullmatch(word) else None


def tells_stock(text: str) -> bool:
    return bool(_SOLD_OUT.fullmatch(fold(text)) or _IN_STOCK.fullmatch(fold(text)))


def tells_publication(text: str) -> bool:
    return bool(_WITHDRAWN.fullmatch(fold(text)) or _LIVE.fullmatch(fold(text)))


def is_no(text: str) -> bool:
    return bool(re.fullmatch(f"{_NO}|0|0 0", fold(text)))


def is_yes(text: str) -> bool:
    return fold(text) in ("yes", "y", "true", "1", "co", "x")


def is_unpublished(text: str) -> bool:
    """A blank cell is not: exports fill this column only in a product's first row."""
    return bool(text) and (is_no(text) or bool(_WITHDRAWN.fullmatch(fold(text))))
