"""Decoding, Unicode normalisation and accent stripping, safe for text that anybody may have written."""

import math
import re
import unicodedata
from itertools import pairwise
from typing import Literal, NamedTuple

from console.errors import Refusal

ACCENT = re.compile("[\u0300-\u036f]")
# No mark is a word character, but two half-width letters decompose into one.
_MARK = r"(?:[^\w\s\x00-\x7f]|[\uff9e\uff9f])"
PILED_MARKS = re.compile(f"({_MARK}{{30}})(?={_MARK})")
_SHORT_TEXT = 200


class DecodedText(NamedTuple):
    text: str
    encoding: str
    """Python's name for it, such as `utf_8` or `cp1258`."""


def N_(message: str) -> str:
    """Mark an English message, which may be an f-string, for the console to translate when it shows it."""
    return message


def decode_text(data: bytes, legacy_encoding: str = "cp1258") -> DecodedText:
    """Decode UTF-8, marked UTF-16 or UTF-32, or else `legacy_encoding`. Raises Refusal if none fits.

    Windows-1258 also reads English saved as Windows-1252. Given both, the detector often picks the wrong one
    for Vietnamese. Its sample is one character, since on a longer one it takes UTF-8 that is rich in symbols
    ("Notebook,€12") for the legacy encoding. With no threshold, no candidate is dropped for that character.
    """
    from charset_normalizer import from_bytes

    candidates = ["utf_8", "utf_16", "utf_32", legacy_encoding]
    matches = from_bytes(
        data, cp_isolation=candidates, steps=1, chunk_size=1, threshold=math.inf, preemptive_behaviour=False
    )
    if (match := matches.best()) is None:
        raise Refusal("The text is damaged, or in an encoding that Keepword cannot identify.")
    return DecodedText(str(match), match.encoding)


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


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, such as "1 chain" or "1,200 chains"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
