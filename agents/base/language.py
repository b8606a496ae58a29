"""The languages that Keepword replies in, and which of them a conversation is in."""

from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache

from agents.base.catalogues import ENGLISH
from console.language import detect_language

MAX_READ = 1000
GUESS_SCORE = 0.5


class Language(StrEnum):
    ENGLISH = "en"
    VIETNAMESE = "vi"


def language_of(messages: Iterable[str], default: str = ENGLISH) -> str:
    """Return the language of the newest message that shows one, given the messages newest first.

    A message such as "2" or a product's name shows none. If none does, even names are taken as evidence.
    """
    guess = default
    for message in messages:
        if code := _detect(message[:MAX_READ]):
            return code
        if _detect(message[:MAX_READ].lower(), min_score=GUESS_SCORE) == "vi":
            guess = "vi"
    return guess


_detect = lru_cache(maxsize=512)(detect_language)
