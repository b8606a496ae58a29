"""Unicode normalisation for text that anybody may have written."""

import re
import unicodedata
from itertools import pairwise
from typing import Literal

# No mark is a word character, but two half-width letters decompose into one.
_MARK = r"(?:[^\w\s\x00-\x7f]|[\uff9e\uff9f])"
PILED_MARKS = re.compile(f"({_MARK}{{30}})(?={_MARK})")
_SHORT = 200


def normalized(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """Sorting one letter’s marks takes quadratic time, and stops every thread. So 30 go at a time."""
    if len(text) <= _SHORT or text.isascii():
        return unicodedata.normalize(form, text)
    cuts = [0, *(pile.end() for pile in PILED_MARKS.finditer(text)), len(text)]
    return "".join(unicodedata.normalize(form, text[start:end]) for start, end in pairwise(cuts))
