"""Runs a search, and explains each hit."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from console.database import release_connection
from console.errors import Refusal
from console.models import Shop
from knowledge import embedding
from knowledge.models import Record
from knowledge.search.confidence import convinces
from knowledge.search.ranking import rank
from knowledge.search.terms import Query, parse_query, sound
from knowledge.search.words import tidy, words

log = logging.getLogger(__name__)

MAX_QUERY_LENGTH = 2000

Embed = Callable[[str], Sequence[float] | None]


@dataclass(frozen=True)
class Hit:
    record: Record
    score: float
    """Up to 1, and more with a code."""
    keyword: float
    """From 0 to 1: how much of the query the record's words cover."""
    meaning: float | None
    """From 0, unrelated, to 1. None while the record or the query has no vector."""
    exact_code: bool
    good: bool
    """Whether an agent may answer from it."""
    query: Query

    @property
    def matched_words(self) -> tuple[str, ...]:
        found = {word.stem for word in words(f"{self.record.title}\n{self.record.body}")}
        sounds = set(filter(None, map(sound, words(self.record.title))))
        return tuple(word.typed for word in self.query.topic if word.stem in found or sound(word) in sounds)


@dataclass(frozen=True)
class Results:
    hits: tuple[Hit, ...]
    """Best first, however poor."""

    @property
    def good(self) -> tuple[Hit, ...]:
        """The hits to hand an agent."""
        return tuple(hit for hit in self.hits if hit.good)

    @property
    def confident(self) -> bool:
        return bool(self.good)


def search(shop: Shop, query: str, *, limit: int = 10, embed: Embed = embedding.embed_query) -> Results:
    """Where `embed` returns None or raises Refusal, keywords alone decide."""
    if len(query) > MAX_QUERY_LENGTH:
        raise Refusal(f"A search can be {MAX_QUERY_LENGTH:,} characters long at most. Use fewer words.")
    parsed = parse_query(query)
    if not parsed.terms:
        return Results(())
    ranked = rank(shop, parsed, embedding.current().model, _vector(tidy(query), embed), limit)
    last_good = next(
        (place for place in reversed(range(len(ranked))) if convinces(ranked[place], parsed)), -1
    )
    return Results(
        tuple(
            Hit(row.record, row.score, row.keyword, row.meaning, row.code >= 1, place <= last_good, parsed)
            for place, row in enumerate(ranked)
        )
    )


def _vector(query: str, embed: Embed) -> Sequence[float]:
    release_connection()
    try:
        return embed(query) or ()
    except Refusal as refusal:
        log.info("Searching by keyword alone: %s", refusal)
        return ()
