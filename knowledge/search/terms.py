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

from knowledge.search.language import Language, is_filler, language_of
from knowledge.search.words import Word, tidy, words

WHOLE_CODE = "#"
PART_OF_CODE = "~"
MAX_CODE_PARTS = 8
MAX_CODE_LENGTH = 64
PAIR_WEIGHT = 0.3
PART_OF_CODE_BONUS = 0.5

_CHUNK = re.compile(r"[^\s,;|()\[\]]+")
_DIGIT = re.compile(r"\d")
_LETTERS_OR_DIGITS = re.compile(r"\d+|\D+")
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


@dataclass(frozen=True)
class Query:
    language: Language
    topic: tuple[Word, ...]
    terms: tuple[Term, ...]


def record_terms(title: str, body: str, skus: Iterable[str]) -> tuple[Counter[str], int]:
    """How often a record has each term, and its length in words."""
    counts: Counter[str] = Counter()
    length = 0
    for text in (title, body):
        found = words(text)
        length += len(found)
        counts.update(word.stem for word in found)
        counts.update(first.stem + second.stem for first, second in pairwise(found))
        for chunk in _CHUNK.findall(tidy(text)):
            if _DIGIT.search(chunk):
                counts.update(_codes([word.plain for word in words(chunk)]))
    for sku in skus:
        parts = [word.plain for word in words(sku)]
        counts.update(_codes(parts))
        if len(code := "".join(parts)) >= 3:
            counts[WHOLE_CODE + code] = 1
    return counts, length


def parse_query(text: str) -> Query:
    found = words(text)
    language = language_of(found)
    topic = [word for word in found if not is_filler(word, language)] or found
    terms: dict[str, Term] = {}
    for first, second in pairwise(found):
        pair = first.stem + second.stem
        terms[pair] = Term(pair, PAIR_WEIGHT, expected=first in topic and second in topic)
    for word in topic:
        terms[word.stem] = Term(word.stem, 1, expected=True)
    for code in _runs([word.plain for word in found]):
        terms[WHOLE_CODE + code] = Term(WHOLE_CODE + code, bonus=1)
        if _is_code(code):
            terms[PART_OF_CODE + code] = Term(PART_OF_CODE + code, bonus=PART_OF_CODE_BONUS)
    return Query(language, tuple(dict.fromkeys(topic)), tuple(terms.values()))


@lru_cache(maxsize=50_000)
def term_id(term: str) -> int:
    return int.from_bytes(hashlib.blake2b(term.encode(), digest_size=8).digest(), signed=True)


def _codes(parts: Sequence[str]) -> set[str]:
    """KX-TG9344T is kxtg9344t as a whole; tg9344t and kxtg9344 are parts of it."""
    whole = "".join(parts)
    beginnings = accumulate(_LETTERS_OR_DIGITS.findall(whole[:MAX_CODE_LENGTH]))
    return {
        (WHOLE_CODE if code == whole else PART_OF_CODE) + code
        for code in (*_runs(parts), *beginnings)
        if _is_code(code)
    }


def _runs(parts: Sequence[str]) -> Iterator[str]:
    for start in range(len(parts)):
        yield from accumulate(parts[start : start + MAX_CODE_PARTS])


def _is_code(text: str) -> bool:
    return len(text) >= 4 and bool(_DIGIT.search(text)) and not _MEASURE.fullmatch(text)
