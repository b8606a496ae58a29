"""Builds the router's word patterns, and blanks words out of a message without moving the others."""

import re
import unicodedata
from re import Pattern

EDGES = ' \n,;:.!?-–—"“”'


def blank(text: str, start: int, end: int) -> str:
    return text[:start] + " " * (end - start) + text[end:]


def without(text: str, *patterns: Pattern[str]) -> str:
    for pattern in patterns:
        text = pattern.sub(lambda match: " " * len(match[0]), text)
    return text


def is_empty(text: str) -> bool:
    return not re.search(r"\w", text)


def tidy(text: str) -> str:
    return " ".join(text.split()).strip(EDGES)


def skip(text: str, pattern: Pattern[str], start: int = 0) -> int:
    """Return the position after any run of the pattern's words, and the punctuation around them."""
    while True:
        start = len(text) - len(text[start:].lstrip(EDGES))
        if not (match := pattern.match(text, start)):
            return start
        start = match.end()


def pattern(source: str) -> Pattern[str]:
    """Compile a pattern for whole words in any case. A line break in the source is a `|`.

    Accents and apostrophes may be left out, but not swapped for others. So "đặt" (to order) matches "dat" and
    never "đắt" (expensive).
    """
    choices = "|".join(line.strip() for line in source.strip().splitlines())
    loose = re.sub(r"[^\x00-\x7f]", _spellings, choices).replace("'", "['’]?")
    return re.compile(rf"(?<![\w'’])(?:{loose})(?![\w'’])", re.IGNORECASE)


def any_word(words: str) -> str:
    """Turn space-separated words into a source for `pattern`. An underscore joins the words of a phrase."""
    return "|".join(sorted(words.split(), key=len, reverse=True)).replace("_", " ")


def _spellings(letter: re.Match[str]) -> str:
    base, *marks = list(unicodedata.normalize("NFD", letter[0]))
    partly = (unicodedata.normalize("NFC", base + mark) for mark in marks)
    return f"[{letter[0]}{base.replace('đ', 'd')}{''.join(each for each in partly if len(each) == 1)}]"
