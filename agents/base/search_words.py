"""Splits a message, or what staff search for, into the words under which it is indexed."""

import re

from console.text import unaccented

MAX_WORD = 40
_UNSPACED = "\u0e01-\u0e4e\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese.
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")


def search_words(text: str) -> list[str]:
    """Return a text's distinct words, without case or accents. A script without spaces gives pairs of signs.

    Stored entries are made with this, so a change here needs them all made again.
    """
    words: list[str] = []
    for unspaced, word in _RUNS.findall(unaccented(text)):
        words += [word[:MAX_WORD]] if word else (unspaced[at : at + 2] for at in range(len(unspaced)))
    return [*dict.fromkeys(words)]
