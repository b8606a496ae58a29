"""The languages that Keepword replies in, and which of them a conversation is in."""

from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache

from console.language import detect_language

MAX_READ = 1000
GUESS_SCORE = 0.5


class Language(StrEnum):
    ENGLISH = "en"
    VIETNAMESE = "vi"


def language_of(messages: Iterable[str]) -> Language:
    """Return the language of the newest message that shows one, given the messages newest first.

    A message such as "2" or a product's name shows none. If none does, even names are taken as evidence.
    """
    guess = Language.ENGLISH
    for message in messages:
        if code := _detect(message[:MAX_READ]):
            return Language(code)
        if _detect(message[:MAX_READ].lower(), min_score=GUESS_SCORE) == Language.VIETNAMESE:
            guess = Language.VIETNAMESE
    return guess


_detect = lru_cache(maxsize=512)(detect_language)
