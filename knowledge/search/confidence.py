"""Judges whether a ranked record is good enough to answer from.

This is stricter than the score: a stray shared word helps to order records, but proves little.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, product

import numpy as np

from console.language import is_vietnamese_syllable
from knowledge.layouts.entries import Kind
from knowledge.search.language import (
    Language,
    asks_a_price,
    asks_yes_or_no,
    comes_before_verb,
    is_filler,
    is_grammar,
    language_of,
    speaks_of_money,
)
from knowledge.search.ranking import RankedRecord, trust_in_meaning
from knowledge.search.terms import Query, spelling_key
from knowledge.search.words import Word, normalize_text, words

# The more records, the closer the nearest comes by chance, so more evidence is needed. Across languages, or
# without accents, the bar rises less: even a true match then has only its meaning or only its words.
SMALL_SHOP, LARGE_SHOP = 10, 1000
BAR_IN_SMALL_SHOP = 0.34
BAR_IN_LARGE_SHOP = 0.50
BAR_ACROSS_LANGUAGES = 0.44
TOPIC_BAR = 0.39
PHRASING_KEPT = 0.3  # A product asks nothing, so less of its likeness to a question is mere phrasing.
FAQ_BAR = 0.37
FAQ_BAR_FOR_PRICE = 0.42  # Any question about a price is much like an FAQ about a fee.
FAQ_KEYWORD_WORTH = 0.9
STRAY_KEYWORD = 0.4  # What one shared word scores: "job openings" against "opening hours".
SOME_KEYWORD = 0.1  # More than shared filler scores.
NAME_WORDS = 10  # A longer title is a sentence, not a name.
READ_CHARACTERS = 4000
LANGUAGE_SAMPLE = 40  # Words.
SYNONYM = 0.6  # The cosine of "veterans" and "military" is just above, of "factory" and "store" just below.


def has_enough_evidence(row: RankedRecord, query: Query) -> bool:
    """Whether a record's words and meaning match the query well enough for the shop's size."""
    if query.courtesy:
        return False
    if row.code:
        return True
    title = words(row.record.title[:READ_CHARACTERS])
    named = _share_named(query, title)
    vietnamese = query.language is not Language.OTHER
    # Most records fail even on the most generous estimate, which saves reading their text.
    at_best = math.sqrt(row.keyword) if vietnamese else row.keyword
    if _evidence(row, query, max(at_best, named)) < _threshold(row, BAR_ACROSS_LANGUAGES):
        return False
    text = title + words(row.record.body[:READ_CHARACTERS])
    name = title if len(title) <= NAME_WORDS else ()
    if len(query.topic) == 1 and row.record.kind == Kind.PRODUCT:  # Such as "loa", which may be its category.
        name = text
    keyword = math.sqrt(row.keyword * _share_in_whole_words(query, name, text)) if vietnamese else row.keyword
    same_language = query.language is language_of(text[:LANGUAGE_SAMPLE])
    bar = _threshold(row, BAR_IN_LARGE_SHOP if same_language else BAR_ACROSS_LANGUAGES)
    return _evidence(row, query, max(keyword, named)) >= bar


def is_on_topic(row: RankedRecord, query: Query) -> bool:
    """Whether a record speaks of what is asked, and does not just ask a shop something in the same way."""
    if row.code:
        return True
    keyword = max(row.keyword, _share_named(query, words(row.record.title[:READ_CHARACTERS])))
    if row.record.kind == Kind.FAQ:
        return _is_faq_on_topic(row, query, keyword)
    if row.meaning is None or row.topic_meaning is None or query.language is Language.UNACCENTED_VIETNAMESE:
        return True
    meaning = row.topic_meaning + PHRASING_KEPT * (row.meaning - row.topic_meaning)
    return meaning + keyword**2 / 2 >= TOPIC_BAR or _has_phrase(row, query)


def fits_by_keywords(row: RankedRecord, query: Query) -> bool:
    """Whether a record fits by its words alone: some of the topic, or for a product all of it."""
    if row.record.kind == Kind.PRODUCT and not row.code:
        stems = {word.stem for word in words(row.record.text[:READ_CHARACTERS])}
        return all(word.stem in stems for word in query.topic)
    if asks_a_price(words(row.record.title[:READ_CHARACTERS])) and not asks_a_price(query.words):
        return False
    return row.keyword >= SOME_KEYWORD and has_enough_evidence(row, query)


def _has_phrase(row: RankedRecord, query: Query) -> bool:
    """Whether the query's whole topic is two words or more that the record has side by side."""
    text = " ".join(word.stem for word in words(row.record.body[:READ_CHARACTERS]))
    return len(query.topic) > 1 and f" {' '.join(word.stem for word in query.topic)} " in f" {text} "


def _is_faq_on_topic(row: RankedRecord, query: Query, keyword: float) -> bool:
    text = row.record.text[:READ_CHARACTERS]
    is_about_price = asks_a_price(query.words)
    if is_about_price and not speaks_of_money(text):
        return False
    if query.language is Language.UNACCENTED_VIETNAMESE:
        return _share_in_whole_words(query, (), words(text)) > 0
    if row.topic_meaning is None:
        return True
    evidence = row.topic_meaning + FAQ_KEYWORD_WORTH * max(keyword - STRAY_KEYWORD, 0)
    return evidence >= (FAQ_BAR_FOR_PRICE if is_about_price else FAQ_BAR)


def _evidence(row: RankedRecord, query: Query, keyword: float) -> float:
    trust = 0 if row.meaning is None else trust_in_meaning(query)
    # To an embedder, all codes look alike.
    meaning = trust * (row.meaning or 0) * (1 - query.code_share) + (1 - trust) * keyword
    return 1 - (1 - keyword**2) * (1 - meaning)


def _threshold(row: RankedRecord, highest: float) -> float:
    """Return the evidence that is needed, which rises towards `highest` with the shop's size."""
    largeness = math.log(max(row.shop_size / SMALL_SHOP, 1), LARGE_SHOP / SMALL_SHOP)
    return BAR_IN_SMALL_SHOP + (highest - BAR_IN_SMALL_SHOP) * min(largeness, 1)


def _share_named(query: Query, title: Sequence[Word]) -> float:
    """Return the share of a title's words that the query has, or 0 if it has only one, by chance.

    A long message that names a product is about it, whatever else it says.
    """
    name = {word.stem for word in title if not is_filler(word, query.language)}
    named = len(name & {word.stem for word in query.topic})
    return named / len(name) if named > 1 else 0


def _share_in_whole_words(query: Query, name: Sequence[Word], text: Sequence[Word]) -> float:
    """Return the share of the topic that a record has as whole words.

    A lone Vietnamese syllable turns up anywhere, so it counts only in a name, or beside its neighbour.
    """

    def fits(asked: Word, written: Word) -> bool:
        unmarked = query.language is Language.UNACCENTED_VIETNAMESE or written.typed == written.plain
        return asked.typed == written.typed or (unmarked and asked.plain == written.plain)

    credit: dict[Word, float] = {}
    for asked in query.topic:
        searched = name if is_vietnamese_syllable(asked.plain) else text
        credit[asked] = float(any(fits(asked, written) for written in searched))
    neighbours = {(first.plain, second.plain) for first, second in pairwise(text)}
    for pair in pairwise(query.words):
        if (pair[0].plain, pair[1].plain) in neighbours:
            in_topic = [word for word in pair if word in credit]
            for word in in_topic:
                credit[word] = max(credit[word], len(in_topic) / 2)
    return sum(credit.values()) / len(credit)


@dataclass(frozen=True)
class Phrase:
    """Neighbouring words that only one of two questions has."""

    text: str
    before: Sequence[Word]
    after: Sequence[Word]
    is_last: bool
    """Whether only grammar comes after it."""


def is_about_another_thing(query: Query, row: RankedRecord, embed: Callable[[str], Sequence[float]]) -> bool:
    """Whether each question has words that the other lacks, in the same place, and they are not synonyms.

    "Do you ship to Canada?" has most of the words and the meaning of "Do you ship to Mexico?", so no score
    tells them apart. Where they differ does: another verb rewords a question, but another object changes it.
    """
    record = row.record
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
            return is_name or not is_english or not _are_synonyms(embed(phrase.text), embed(stored.text), row)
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


def _are_synonyms(first: Sequence[float], second: Sequence[float], row: RankedRecord) -> bool:
    bar = max(SYNONYM, (1 + row.baseline) / 2)  # Some models give any two texts more than SYNONYM.
    return len(first) == len(second) and float(np.dot(first, second)) >= bar
