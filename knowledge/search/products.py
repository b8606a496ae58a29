"""Finds which product a text is about, and whether an answer written for one product fits a question."""

from collections.abc import Sequence
from itertools import pairwise

from knowledge.layouts.entries import Kind
from knowledge.models import Record
from knowledge.search.language import Language, is_filler, language_of
from knowledge.search.ranking import RankedRecord
from knowledge.search.terms import Query
from knowledge.search.words import words

PRODUCT_FIELD = "Product"
WRITTEN_KEY = "answer-"
TRANSLATION = 0.7  # How alike a question and its translation are, at least.


def product_of(record: Record) -> str:
    """Return the name of the only product that a written answer is for. Empty for any other record."""
    is_written = record.kind == Kind.FAQ and record.key.startswith(WRITTEN_KEY)
    return record.entry.fields.get(PRODUCT_FIELD, "") if is_written else ""


def named_products(query: Query, ranked: Sequence[RankedRecord]) -> tuple[str, ...]:
    """Return the products that the query names best: by a code, two words of a name, or its noun."""
    asked = {word.stem for word in query.topic}
    closeness: dict[str, tuple[bool, int, bool]] = {}
    for row in ranked:
        name = row.record.title if row.record.kind == Kind.PRODUCT else product_of(row.record)
        language = language_of(title := words(name))
        stems = [word.stem for word in title if not is_filler(word, language)]
        noun = stems[-1:] if language is Language.OTHER else stems[:1]
        shared = asked.intersection(stems)
        by_code = row.code >= 1 and row.record.kind == Kind.PRODUCT
        by_noun = shared.intersection(noun) and not _is_another_kind(query, noun[0], row.record)
        if by_code or len(shared) > 1 or by_noun:
            found = by_code, len(shared), shared.issuperset(stems)
            closeness[name] = max(found, closeness.get(name, found))
    best = max(closeness.values(), default=None)
    return tuple(name for name, each in closeness.items() if each == best)


def _is_another_kind(query: Query, noun: str, record: Record) -> bool:
    """Whether the noun comes after an English word that the record lacks: "glass mug", for a stone one."""
    before = {
        first.stem for first, second in pairwise(query.words) if second.stem == noun and first in query.topic
    }
    known = (word.stem for word in words(record.text)) if before else ()
    return query.language is Language.OTHER and bool(before.difference(known))


def asks_the_same(query: Query, row: RankedRecord) -> bool:
    """Whether a product's answer has most of what is asked besides the product's name.

    Words count by their length, so that "microwave safe" does not pass for "dishwasher safe".
    """
    name = {word.stem for word in words(product_of(row.record))}
    rest = [word for word in query.topic if word.stem not in name and word.plain.isalpha()]
    text = words(row.record.text)
    stems = {word.stem for word in text}
    if sum(len(word.plain) if word.stem in stems else -len(word.plain) for word in rest) > 0:
        return True
    is_translated = (query.language is Language.OTHER) != (language_of(text) is Language.OTHER)
    return bool(rest) and is_translated and (row.meaning or 0) >= TRANSLATION
