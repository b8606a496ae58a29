"""Finds a yes-or-no FAQ that asks the customer's question about another thing.

"Do you ship to Canada?" has most of the words and the meaning of "Do you ship to Mexico?", so no score tells
them apart. Where they differ does: another verb rewords a question, but another object changes it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, product

import numpy as np

from knowledge.layouts.entries import Kind
from knowledge.models import Record
from knowledge.search.confidence import READ_CHARACTERS
from knowledge.search.language import Language, asks_yes_or_no, comes_before_verb, is_grammar, language_of
from knowledge.search.terms import Query, spelling_key
from knowledge.search.words import Word, normalize_text, words

SYNONYM = 0.6  # The cosine of "veterans" and "military" is just above, of "factory" and "store" just below.


@dataclass(frozen=True)
class Phrase:
    """Neighbouring words that only one of two questions has."""

    text: str
    before: Sequence[Word]
    after: Sequence[Word]
    is_last: bool
    """Whether only grammar comes after it."""


def is_about_another_thing(query: Query, record: Record, embed: Callable[[str], Sequence[float]]) -> bool:
    """Whether each question has words that the other lacks, in the same place, and they are not synonyms."""
    written = normalize_text(record.title[:READ_CHARACTERS])
    title = words(written)
    if record.kind != Kind.FAQ or not asks_yes_or_no(title):
        return False
    language = language_of(title)
    is_english = language is Language.OTHER
    if is_english != (query.language is Language.OTHER):
        return False
    asked = _distinct_phrases(query.words, title + words(record.body[:READ_CHARACTERS]), query.language)
    for stored, phrase in product(_distinct_phrases(title, query.words, language), asked):
        is_name = _is_name(stored, written)
        if is_name and stored.is_last and phrase.is_last:
            return True
        if _are_in_one_place(stored, phrase, query):
            # The model finds two countries as alike as two synonyms, and so any short Vietnamese phrases.
            return is_name or not is_english or not _are_synonyms(embed(phrase.text), embed(stored.text))
    return False


def _distinct_phrases(question: Sequence[Word], other: Sequence[Word], language: Language) -> list[Phrase]:
    """Return the phrases that one question has and the other lacks, leaving out its verb."""
    known = {word.stem for word in other} | set(filter(None, map(spelling_key, other)))

    def is_distinct(place: int) -> bool:
        word = question[place]
        is_verb = place > 0 and comes_before_verb(question[place - 1])
        return not (
            is_verb or is_grammar(word, language) or word.stem in known or spelling_key(word) in known
        )

    phrases = []
    for run in (list(places) for own, places in groupby(range(len(question)), is_distinct) if own):
        text, after = " ".join(question[place].typed for place in run), question[run[-1] + 1 :]
        phrases.append(Phrase(text, question[: run[0]], after, all(is_grammar(w, language) for w in after)))
    return phrases


def _is_name(phrase: Phrase, title: str) -> bool:
    """Whether each of its words has a capital, in a title that does not give one to every word."""
    lower_case = {word.typed for part in title.split() if part.islower() for word in words(part)}
    return bool(lower_case) and lower_case.isdisjoint(phrase.text.split())


def _are_in_one_place(stored: Phrase, asked: Phrase, query: Query) -> bool:
    """Whether both have the same neighbour, on a side where the questions share a word of the topic."""
    topic = {word.stem for word in query.topic}
    return any(
        ours and theirs and ours[0].stem == theirs[0].stem and any(word.stem in topic for word in ours)
        for ours, theirs in ((stored.before[::-1], asked.before[::-1]), (stored.after, asked.after))
    )


def _are_synonyms(first: Sequence[float], second: Sequence[float]) -> bool:
    return len(first) == len(second) and float(np.dot(first, second)) >= SYNONYM
