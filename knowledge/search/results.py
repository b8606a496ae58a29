"""Runs a search, explains each hit, and judges which are good enough to answer from."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from console.database import release_connection
from console.errors import Refusal
from console.models import Shop
from knowledge import embedding
from knowledge.models import Record
from knowledge.search.language import is_filler
from knowledge.search.ranking import Ranked, rank
from knowledge.search.terms import Query, parse_query, sound
from knowledge.search.words import tidy, words

log = logging.getLogger(__name__)

MAX_QUERY_LENGTH = 2000
# The more records, the closer the nearest one comes by chance, so a large shop needs more evidence.
LARGE_SHOP = 1000
EVIDENCE_IN_LARGE_SHOP = 0.44
EVIDENCE_PER_TENFOLD = 0.05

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
    last_good = max((place for place, row in enumerate(ranked) if _convinces(row, parsed)), default=-1)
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


def _convinces(row: Ranked, query: Query) -> bool:
    """Stricter than the score: a stray shared word helps to order records, but proves little.

    Nor does meaning, for the part of a query that is a code: to an embedder all codes look alike.
    """
    keyword = max(row.keyword, _share_named(row.record.title, query))
    meaning = row.trusted_meaning * (1 - query.code_share)
    evidence = row.code + 1 - (1 - keyword**2) * (1 - meaning)
    smallness = math.log10(LARGE_SHOP / min(max(row.shop_size, 10), LARGE_SHOP))
    return not query.courtesy and evidence >= EVIDENCE_IN_LARGE_SHOP - EVIDENCE_PER_TENFOLD * smallness


def _share_named(title: str, query: Query) -> float:
    """A long message that names a product is about it, whatever else it says. One word of many is chance."""
    name = {word.stem for word in words(title) if not is_filler(word, query.language)}
    named = len(name & {word.stem for word in query.topic})
    return named / len(name) if named > 1 else 0
