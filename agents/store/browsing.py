"""Answers "what do you sell?", which names nothing that a search could find."""

import re

from console.models import Shop
from knowledge.layouts.entries import Kind
from knowledge.models import Record
from knowledge.tables.cells import fold

_GOODS = "(?:products?|items|things|goods|catalog(?:ue)?|menu|range)"
_HANG = "(?:san pham|mat hang|hang|mon|do|loai)"
_BROWSING = re.compile(
    r"(?:(?:hi|hello|hey|please|chao|xin chao|cho hoi) )*(?:"
    rf"what(?: else| (?:(?:kinds?|sorts?|types?) of )?{_GOODS})? (?:do you (?:sell|have|offer|carry)"
    r"|can i (?:buy|order)|(?:is|are|s) (?:available|for sale|on the menu))"
    rf"|(?:(?:show|list|see)(?: me)?(?: of)? )?(?:all )?(?:your |the )?{_GOODS}(?: list)?"
    rf"|(?:(?:shop|cua hang|quan|ben|ban|minh|oi) )*(?:(?:co|dang) ban|ban|co) (?:nhung |cac )?(?:{_HANG} )?"
    r"(?:gi|nao)|(?:xem )?(?:danh sach san pham|thuc don)"
    r")(?: (?:here|today|please|in stock|vay|the|a|shop|khong))*"
)


def is_browsing(query: str) -> bool:
    return bool(_BROWSING.fullmatch(fold(query)))


def some_products(shop: Shop, query: str, most: int) -> list[Record]:
    """The first in the shop's own order, if the query asks for no product in particular."""
    if not is_browsing(query):
        return []
    return list(shop.records.filter(live=True, kind=Kind.PRODUCT).order_by("pk")[:most])
