"""Takes words out of a message without moving the others, so that positions in it stay true."""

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
    """The position after any run of such words, and the punctuation around them."""
    while True:
        start = len(text) - len(text[start:].lstrip(EDGES))
        if not (match := pattern.match(text, start)):
            return start
        start = match.end()


def pattern(source: str) -> Pattern[str]:
    """Whole words, in any case. Accents and apostrophes may be left out, but not swapped for others.

    So "đặt" (to order) matches "dat" and never "đắt" (expensive). A line break in the source is a `|`.
    """
    choices = "|".join(line.strip() for line in source.strip().splitlines())
    loose = re.sub(r"[^\x00-\x7f]", _spellings, choices).replace("'", "['’]?")
    return re.compile(rf"(?<![\w'’])(?:{loose})(?![\w'’])", re.IGNORECASE)


def any_word(words: str) -> str:
    """For `pattern`: words apart by spaces, with `_` inside a phrase."""
    return "|".join(sorted(words.split(), key=len, reverse=True)).replace("_", " ")


def _spellings(letter: re.Match[str]) -> str:
    base, *marks = list(unicodedata.normalize("NFD", letter[0]))
    partly = (unicodedata.normalize("NFC", base + mark) for mark in marks)
    return f"[{letter[0]}{base.replace('đ', 'd')}{''.join(each for each in partly if len(each) == 1)}]"
