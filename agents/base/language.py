"""Which language a conversation is in, and whether a reply stays within some languages."""

import re
from collections.abc import Collection, Iterable, Sequence

from agents.base.catalogues import ENGLISH
from agents.base.detection import (
    VIETNAMESE,
    common_words,
    guess_language,
    is_english,
    language_of_sentence,
    scripts_in,
)
from console.language import is_vietnamese_syllable, score_words, split_words
from console.text import unaccented

MAX_READ = 1000
MAX_CODE = 6  # A word in capitals that is no longer is taken for a code, such as a booking's.
_SENTENCE_END = re.compile(r"[.!?;…]+(?=[\s*_\"”)]|$)|[\n¡¿—|]| [-–] ")
_NOT_A_WORD = re.compile(r"[\d_@/]|\w\.\w")  # Figures, codes, and email and web addresses.


def language_of(messages: Iterable[str], default: str = ENGLISH) -> str:
    """Return the language of the newest real sentence, given the messages newest first.

    Without one, the oldest message that hints at a language decides, such as "hola", or else `default`.
    """
    guess = default
    for message in messages:
        if code := language_of_sentence(message[:MAX_READ]):
            return code
        guess = guess_language(message[:MAX_READ], default) or guess
    return guess


def is_in(text: str, codes: Collection[str]) -> bool:
    """Whether all of a text is surely in these languages, apart from names, figures and addresses.

    Over two thirds of each sentence's words must be known, so a language that nobody listed is noticed too.
    Only English, by its dictionary, and Vietnamese, by the shape of its syllables, are known well enough.
    """
    if scripts_in(text):
        return False
    has_no_accents = all(word.isascii() for word in split_words(text))
    is_plain_vietnamese = has_no_accents and _shows_vietnamese(text)
    for sentence in _SENTENCE_END.split(text):
        words = split_words(" ".join(each for each in sentence.split() if not _NOT_A_WORD.search(each)))
        is_vietnamese = is_plain_vietnamese or _shows_vietnamese(sentence)
        known = unknown = 0
        for index, word in enumerate(words):
            if _is_known(word, codes, is_vietnamese):
                known += len(word) > 1 or not word.isascii()
            elif not _is_name(index, words):
                unknown += 1
        if unknown and known <= 2 * unknown:
            return False
    return True


def _shows_vietnamese(text: str) -> bool:
    """Whether syllables without accents may be taken as Vietnamese. Many languages have such short words."""
    words = split_words(text.lower())
    is_accented = any(not word.isascii() and is_vietnamese_syllable(unaccented(word)) for word in words)
    return is_accented or score_words(words, by_shape=False)[VIETNAMESE] > 1


def _is_known(word: str, codes: Collection[str], is_vietnamese: bool) -> bool:
    plain = unaccented(word)
    if VIETNAMESE in codes and (is_vietnamese or not word.isascii()) and is_vietnamese_syllable(plain):
        return True
    if ENGLISH in codes and is_english(word):
        return True
    return not is_vietnamese_syllable(plain) and any(each in codes for each in common_words().get(plain, ()))


def _is_name(index: int, words: Sequence[str]) -> bool:
    """Whether a word is a name or an abbreviation. One that opens a sentence may be any word."""
    word = words[index]
    if len(word) == 1 or (word.isupper() and len(word) <= (3 if " ".join(words).isupper() else MAX_CODE)):
        return True
    is_listed = len(word) > 5 and word.lower() in common_words()
    return index > 0 and not (word.islower() or word.isupper() or is_listed)
