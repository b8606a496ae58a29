"""The terms that a record is indexed under, and those that a query looks up.

A term is a word's stem, two neighbouring stems run together (so "air pods" also meets "AirPods"), or a
code without its punctuation. Both sides must agree, so they are made here, side by side.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

from knowledge.search.language import Language, is_courtesy, is_filler, language_of
from knowledge.search.words import Word, normalize_text, words

WHOLE_CODE = "#"
PART_OF_CODE = "~"
SPELLING_KEY = "?"
MAX_CODE_PARTS = 8
MAX_CODE_LENGTH = 64
TITLE_COUNT = 2
PAIR_WEIGHT = 0.3
VIETNAMESE_PAIR_WEIGHT = 0.5  # Most of its words are two syllables, written apart.
FILLER_PAIR_WEIGHT = 0.1
PART_OF_CODE_BONUS = 0.5

_CHUNK = re.compile(r"[^\s,;|()\[\]]+")
_DIGIT = re.compile(r"\d")
_LETTERS_OR_DIGITS = re.compile(r"\d+|\D+")
_CAMEL_CASE = re.compile(r"\b([A-Z][a-z]{2,})([A-Z][a-z]{2,})\b")
_EASILY_MISSPELLED = re.compile(r"(?<=.)[aeiouy]|(.)(?=\1)")
_MEASURE = re.compile(r"\d{1,4}[a-z]{0,4}|\d+000[a-z]{0,3}|\d+x\d+[a-z]{0,2}")


@dataclass(frozen=True, slots=True)
class Term:
    text: str
    weight: float = 0
    """What a match is worth, before rarity."""
    expected: bool = False
    """Whether a record that lacks it is a worse match for that."""
    bonus: float = 0
    """What it is worth as a code, if few records have it."""
    fallback: str = ""
    """What to look up if no record has it."""


@dataclass(frozen=True)
class Query:
    language: Language
    words: tuple[Word, ...]
    topic: tuple[Word, ...]
    """Its words without the filler, each once."""
    terms: tuple[Term, ...]
    code_share: float
    """How much of the topic is made of codes."""
    courtesy: bool


def record_terms(title: str, body: str, skus: Iterable[str]) -> tuple[Counter[str], int]:
    """Return how often a record has each term, and its length in words."""
    counts: Counter[str] = Counter()
    length = 0
    for text, times in ((title, TITLE_COUNT), (body, 1)):
        found = words(text)
        length += len(found) * times
        counts.update([word.stem for word in found] * times)
        counts.update([first.stem + second.stem for first, second in pairwise(found)] * times)
        for chunk in _CHUNK.findall(normalize_text(text)):
            if _DIGIT.search(chunk):
                counts.update(_code_terms(words(chunk)))
    counts.update(filter(None, map(spelling_key, words(title))))
    counts.update(word.stem for halves in _CAMEL_CASE.findall(title) for word in words(" ".join(halves)))
    for sku in skus:
        parts = words(sku)
        counts.update(_code_terms(parts))
        if len(code := _joined(parts)) >= 3:
            counts[WHOLE_CODE + code] = 1
    return counts, length


def parse_query(text: str) -> Query:
    found = words(text)
    language = language_of(found)
    topic = dict.fromkeys([word for word in found if not is_filler(word, language)] or found)
    pair_weight = VIETNAMESE_PAIR_WEIGHT if language is Language.VIETNAMESE else PAIR_WEIGHT
    terms: dict[str, Term] = {}
    for first, second in pairwise(found):
        pair = first.stem + second.stem
        weight = pair_weight if first in topic or second in topic else FILLER_PAIR_WEIGHT
        terms[pair] = Term(pair, weight, expected=first in topic and second in topic)
    for word in topic:
        terms[word.stem] = Term(word.stem, 1, expected=True, fallback=spelling_key(word))
    for code in _joined_runs(found):
        terms[WHOLE_CODE + code] = Term(WHOLE_CODE + code, bonus=1)
        if _is_code(code):
            terms[PART_OF_CODE + code] = Term(PART_OF_CODE + code, bonus=PART_OF_CODE_BONUS)
    coded = {word for chunk in map(words, text.split()) if _is_code(_joined(chunk)) for word in chunk}
    code_share = sum(word in coded for word in topic) / max(len(topic), 1)
    return Query(language, tuple(found), tuple(topic), tuple(terms.values()), code_share, is_courtesy(found))


def spelling_key(word: Word) -> str:
    """Return what a long word shares with its usual misspellings, as "chambray" does with "chambrey"."""
    consonants = _EASILY_MISSPELLED.sub("", word.stem)
    is_long = len(word.plain) >= 6 and len(consonants) >= 4
    return SPELLING_KEY + consonants if is_long and consonants.isalpha() else ""


@lru_cache(maxsize=50_000)
def term_id(term: str) -> int:
    """Hash a term to the 64-bit number under which its postings are stored."""
    return int.from_bytes(hashlib.blake2b(term.encode(), digest_size=8).digest(), signed=True)


def _code_terms(parts: Sequence[Word]) -> set[str]:
    """Return a product code's terms: KX-TG9344T is kxtg9344t whole, with parts tg9344t and kxtg9344."""
    whole = _joined(parts)
    beginnings = accumulate(_LETTERS_OR_DIGITS.findall(whole[:MAX_CODE_LENGTH]))
    return {
        (WHOLE_CODE if code == whole else PART_OF_CODE) + code
        for code in (*_joined_runs(parts), *beginnings)
        if _is_code(code)
    }


def _joined_runs(parts: Sequence[Word]) -> Iterator[str]:
    """Yield each run of neighbouring words, joined, as a code typed with spaces would be."""
    for start in range(len(parts)):
        yield from accumulate(word.plain for word in parts[start : start + MAX_CODE_PARTS])


def _joined(parts: Sequence[Word]) -> str:
    return "".join(word.plain for word in parts)


def _is_code(text: str) -> bool:
    return len(text) >= 4 and bool(_DIGIT.search(text)) and not _MEASURE.fullmatch(text)
