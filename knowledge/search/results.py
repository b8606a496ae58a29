"""Runs a search, and explains each hit."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

from console.database import release_connection
from console.errors import Refusal
from console.models import Shop
from knowledge import embedding
from knowledge.layouts.entries import Kind
from knowledge.models import Record
from knowledge.search.accents import restore_accents
from knowledge.search.confidence import (
    fits_by_keywords,
    has_enough_evidence,
    is_about_another_thing,
    is_on_topic,
)
from knowledge.search.language import Language, asks_a_price
from knowledge.search.products import asks_the_same, named_products, product_of
from knowledge.search.ranking import RankedRecord, rank
from knowledge.search.terms import Query, parse_query, spelling_key
from knowledge.search.vectors import search_model, without_phrasing
from knowledge.search.words import normalize_text, words

log = logging.getLogger(__name__)

MAX_QUERY_LENGTH = 2000
NAME_CANDIDATES = 20
ACCENT_SOURCES = 10
OTHER_SHELF_PLACE = 2  # Counted from 0.

Embed = Callable[[str], Sequence[float] | None]


@dataclass(frozen=True)
class Hit:
    record: Record
    score: float
    """The rank's score: up to 1, and more if a product code matches."""
    keyword: float
    """From 0 to 1: how much of the query the record's words cover."""
    meaning: float | None
    """How alike the vectors are, from 0 to 1. None while the record or the query has no vector."""
    exact_code: bool
    good: bool
    """Whether an agent may answer from it."""
    needs_product: bool
    """Whether it answers the query for one product, while the query names none."""
    query: Query

    @property
    def matched_words(self) -> tuple[str, ...]:
        found = {word.stem for word in words(self.record.text)}
        sounds = set(filter(None, map(spelling_key, words(self.record.title))))
        return tuple(
            word.typed for word in self.query.topic if word.stem in found or spelling_key(word) in sounds
        )


@dataclass(frozen=True)
class Results:
    hits: tuple[Hit, ...]
    """Every hit, however poor, with the best first."""

    @property
    def good(self) -> tuple[Hit, ...]:
        """The hits that an agent may answer from."""
        return tuple(hit for hit in self.hits if hit.good)

    @property
    def confident(self) -> bool:
        return bool(self.good)


def search(
    shop: Shop,
    query: str,
    *,
    limit: int = 10,
    embed: Embed | None = None,
    model: str = "",
    passages: bool = True,
) -> Results:
    """Search a shop's live records. If `embed` returns None or raises Refusal, keywords alone decide.

    `embed` must give the vectors of `model`. By default both are the shop's `search_model`.
    """
    if len(query) > MAX_QUERY_LENGTH:
        raise Refusal(f"A search can be {MAX_QUERY_LENGTH:,} characters long at most. Use fewer words.")
    parsed = parse_query(query)
    if not parsed.terms:
        return Results(())
    model = model or search_model(shop)
    embed = embed or partial(embedding.embed_query, model=model)
    vector = _embed_or_empty(_text_to_embed(shop, query, parsed), embed)
    vector_of = partial(_embed_or_empty, embed=embed) if vector else lambda _: ()
    topic = without_phrasing(vector, model, vector_of)
    ranked = rank(shop, parsed, model, vector, topic, limit, passages=passages)
    return Results(tuple(_merge(ranked, parsed, vector_of)[:limit]))


def products_named(shop: Shop, text: str) -> tuple[str, ...]:
    """Return the names of the products that a text names best, by its words alone."""
    query = parse_query(text[:MAX_QUERY_LENGTH])
    if not query.terms:
        return ()
    return named_products(query, rank(shop, query, "", (), (), NAME_CANDIDATES, passages=False))


def _text_to_embed(shop: Shop, text: str, query: Query) -> str:
    """Return a query's text. If it lacks its accents, they are taken from the records that have its words."""
    if query.language is not Language.UNACCENTED_VIETNAMESE:
        return normalize_text(text)
    ranked = rank(shop, query, "", (), (), ACCENT_SOURCES, passages=True)
    return restore_accents(query.words, [row.record.text for row in ranked])


def _merge(
    ranked: Sequence[RankedRecord], query: Query, embed: Callable[[str], Sequence[float]]
) -> list[Hit]:
    """Judge passages and other records apart, and give the best good hit of each one of the first places."""
    records = [row for row in ranked if row.record.kind != Kind.PASSAGE]
    passages = [row for row in ranked if row.record.kind == Kind.PASSAGE]
    is_price = any(row.record.kind == Kind.PRODUCT for row in ranked[:1]) and asks_a_price(query.words)
    shelves = [list(_judge(rows, query, embed, is_price)) for rows in (records, passages)]
    hits = sorted(chain(*shelves), key=lambda hit: -hit.score)
    for shelf in shelves if all(shelves) else ():
        best = next((hit for hit in shelf if hit.good), None)
        if best and hits.index(best) > OTHER_SHELF_PLACE:
            hits.remove(best)
            hits.insert(OTHER_SHELF_PLACE, best)
    return hits


def _judge(
    ranked: Sequence[RankedRecord],
    query: Query,
    embed: Callable[[str], Sequence[float]],
    is_about_a_products_price: bool,
) -> Iterator[Hit]:
    """Turn ranked records into hits, deciding for each whether an agent may answer from it."""
    supported = (place for place in reversed(range(len(ranked))) if has_enough_evidence(ranked[place], query))
    last = next(supported, -1)
    is_below_near_miss = False
    for place, row in enumerate(ranked):
        good, needs_product = place <= last and is_on_topic(row, query), False
        if product := product_of(row.record):
            fits, named = asks_the_same(query, row), named_products(query, ranked)
            good, needs_product = fits and named == (product,), fits and not named
        elif good and is_about_another_thing(query, row, embed):
            good, is_below_near_miss = False, True
        elif is_below_near_miss or (
            is_about_a_products_price and row.record.kind in (Kind.FAQ, Kind.PASSAGE)
        ):
            good = good and fits_by_keywords(row, query)
        yield Hit(row.record, row.score, row.keyword, row.meaning, row.code >= 1, good, needs_product, query)


def _embed_or_empty(query: str, embed: Embed) -> Sequence[float]:
    release_connection()
    try:
        return embed(query) or ()
    except Refusal as refusal:
        log.info("Searching by keyword alone: %s", refusal)
        return ()
