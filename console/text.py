"""Unicode normalisation and accent stripping, safe for text that anybody may have written."""

import re
import unicodedata
from itertools import pairwise
from typing import Literal

ACCENT = re.compile("[\u0300-\u036f]")
# No mark is a word character, but two half-width letters decompose into one.
_MARK = r"(?:[^\w\s\x00-\x7f]|[\uff9e\uff9f])"
PILED_MARKS = re.compile(f"({_MARK}{{30}})(?={_MARK})")
_SHORT_TEXT = 200


def normalized(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """Do as `unicodedata.normalize` does, in linear time.

    Sorting one letter's marks takes quadratic time and blocks every thread, so they go 30 at a time.
    """
    if len(text) <= _SHORT_TEXT or text.isascii():
        return unicodedata.normalize(form, text)
    cuts = [0, *(pile.end() for pile in PILED_MARKS.finditer(text)), len(text)]
    return "".join(unicodedata.normalize(form, text[start:end]) for start, end in pairwise(cuts))


def unaccented(text: str) -> str:
    """Return the text in lower case, without accents or full-width forms: "Đơn" becomes "don".

    Stored search terms are made with this, so a change here needs them all made again.
    """
    if text.isascii():
        return text.lower()
    return ACCENT.sub("", normalized("NFKD", text).lower()).replace("đ", "d")
