"""Recognises the words for stock, publication, yes and no, in English and Vietnamese."""

import re

from knowledge.tables.cells import fold

_NO = "no|n|false|khong"
_SOLD_OUT = re.compile(
    r"out ?of ?stock|sold(?: out)?|reserved|unavailable|not available"
    r"|(?:tam |da )?het(?: hang)?|chay hang|da ban"
)
_IN_STOCK = re.compile(r"in ?stock|available|low stock|con(?: hang)?|san hang|co san|sap het(?: hang)?")
_WITHDRAWN = re.compile(
    r"draft|hidden|private|archived|unlisted|unpublished|inactive|disabled|discontinued|deleted|trash"
    r"|(?:ban )?nhap|(?:da |tam )?an|khong hien thi|(?:ngung|dung) (?:ban|kinh doanh)"
)
_LIVE = re.compile("active|published?|live|visible|enabled|dang ban|dang kinh doanh|hien(?: thi)?")
_UNLIMITED = re.compile(r"plenty|lots|many|unlimited|made to order|(?:con )?nhieu|khong gioi han|vo han")


def is_in_stock(text: str) -> bool:
    words, known = fold(text), (_IN_STOCK, _UNLIMITED, _LIVE)
    return text in ("∞", "✓", "✔") or is_yes(text) or any(each.fullmatch(words) for each in known)


def is_sold_out(text: str) -> bool:
    """Whether a cell says that none is left, whatever else it says: `Hết hàng, sắp về`."""
    words = fold(text)
    said = re.search(rf"\b(?:{_SOLD_OUT.pattern})\b", words)
    return bool(said) or words in ("none", "nil", "oos") or is_unpublished(text)


def is_stock_word(text: str) -> bool:
    return bool(_SOLD_OUT.fullmatch(fold(text)) or _IN_STOCK.fullmatch(fold(text)))


def is_publication_word(text: str) -> bool:
    return bool(_WITHDRAWN.fullmatch(fold(text)) or _LIVE.fullmatch(fold(text)))


def is_no(text: str) -> bool:
    return bool(re.fullmatch(f"{_NO}|0|0 0", fold(text)))


def is_yes(text: str) -> bool:
    return fold(text) in ("yes", "y", "true", "1", "co", "x")


def is_unpublished(text: str) -> bool:
    """Whether a cell withdraws its row. A blank does not: exports fill only a product's first row."""
    return bool(text) and (is_no(text) or bool(_WITHDRAWN.fullmatch(fold(text))))
