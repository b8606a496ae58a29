"""Takes words out of a message without moving the others, so that positions in it stay true."""

import re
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
