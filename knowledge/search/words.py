"""Turns text into the words that keyword search compares."""

import re
import threading
from functools import lru_cache
from typing import NamedTuple

import Stemmer

from console.text import normalized, unaccented

MAX_WORD = 40

_INVISIBLE = re.compile(r"[\x00\u00ad\u200b-\u200d\u2060\ud800-\udfff\ufeff™®©]")
_APOSTROPHE = re.compile(r"(?<=\w)['’]s\b|(?<=[^\W\d])['’](?=[^\W\d])")
_WORD = re.compile(r"[^\W_]+")
_stemmer = Stemmer.Stemmer("english")
_stemming = threading.Lock()


class Word(NamedTuple):
    typed: str
    """The word in lower case, with its accents."""
    plain: str
    stem: str


def words(text: str) -> list[Word]:
    lowered = _APOSTROPHE.sub("", normalize_text(text).lower())
    return [_word(typed[:MAX_WORD]) for typed in _WORD.findall(lowered)]


def normalize_text(text: str) -> str:
    """Return text in one Unicode form, without the marks that nobody types into a search."""
    return normalized("NFKC", _INVISIBLE.sub("", text))


@lru_cache(maxsize=50_000)
def _word(typed: str) -> Word:
    plain = unaccented(typed).replace("ð", "d")
    with _stemming:
        return Word(typed, plain, _stemmer.stemWord(plain))
