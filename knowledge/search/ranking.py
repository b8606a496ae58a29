"""Ranks a shop's live records against a query, in one SQL statement.

Passages and the other records are two shelves. Each has its own word counts, average length, candidates and
limit, so a long document changes no product's score, and a large catalogue no passage's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import connection

from console.models import Shop
from knowledge.models import Record
from knowledge.search.language import Language
from knowledge.search.terms import Query, term_id
from knowledge.search.vectors import vector_literal

CANDIDATES = 40  # From keywords, and as many from vectors. Both scores are then known for every candidate.
SATURATION = 0.6  # BM25's k1.
LENGTH_PENALTY = 0.75  # BM25's b.
# Rarity is judged as if the shop had this many more records, none of them matching. Otherwise a word that
# five records of ten share would count for nothing.
UNSEEN_RECORDS = 50
MAX_CODE_HOLDERS = 3  # A code that more records share names a family or a standard, not one product.
MISSPELLED_CREDIT = 0.6
UNACCENTED_TRUST = 0.2  # Embedders make little of Vietnamese without its accents.
# A model that finds all texts alike also finds a near miss closer to its topic, so its likeness counts less.
TOPIC_DISCOUNT = 0.3

_COLUMNS = [field.attname for field in Record._meta.concrete_fields]
# Each step looks rows up by key, behind LATERAL and OFFSET 0, so the plan is the same with or without
# statistics.
_SHELF_SQL = f"""
WITH model AS MATERIALIZED (
    SELECT id, baseline FROM knowledge_embeddingmodel WHERE name = %(model)s AND dimensions = %(dimensions)s
), terms AS MATERIALIZED (
    SELECT q.expected, p.records, p.strengths,
        CASE WHEN unknown THEN {MISSPELLED_CREDIT} ELSE 1 END AS credit,
        q.weight * ln((shelf.size + {UNSEEN_RECORDS} + 1) / (p.holders + 0.5::float8)) AS worth,
        CASE WHEN p.holders <= {MAX_CODE_HOLDERS} THEN q.bonus ELSE 0 END AS bonus
    FROM unnest(
            %(terms)s::bigint[], %(fallbacks)s::bigint[], %(weights)s::float8[], %(expected)s::bool[],
            %(bonuses)s::float8[]
        ) q (term, fallback, weight, expected, bonus),
        LATERAL (
            SELECT q.fallback IS NOT NULL AND NOT EXISTS (
                SELECT FROM knowledge_posting
                WHERE shop_id = %(shop)s AND term = q.term AND shelf.live @> record_id OFFSET 0
            ) AS unknown OFFSET 0
        ) word,
        LATERAL (
            SELECT count(*) AS holders, array_agg(record_id) AS records, array_agg(
                count * ({SATURATION} + 1)::float8 / (count + ({SATURATION} * (1 - {LENGTH_PENALTY}))::float8
                    + ({SATURATION} * {LENGTH_PENALTY})::float8 * length / shelf.average_length)
            ) AS strengths
            FROM knowledge_posting
            WHERE shop_id = %(shop)s AND shelf.live @> record_id
                AND term = CASE WHEN unknown THEN q.fallback ELSE q.term END
        ) p
), by_keyword AS MATERIALIZED (
    SELECT id, sum(worth * strength) / (SELECT sum(worth) FROM terms WHERE expected) AS share,
        sum(bonus) AS code
    FROM (
        SELECT unnest(records) AS id, unnest(strengths) AS strength, worth * credit AS worth, bonus FROM terms
    ) postings
    GROUP BY id
), by_meaning AS (
    SELECT text_hash FROM knowledge_vector
    WHERE %(dimensions)s > 0 AND shop_id = %(shop)s AND model_id = (SELECT id FROM model) AND live
        AND is_passage = shelf.is_passage
    ORDER BY embedding <#> %(vector)s::halfvec LIMIT %(candidates)s
), candidates AS MATERIALIZED (
    (SELECT id FROM by_keyword ORDER BY share + code DESC, id LIMIT %(candidates)s)
    UNION
    SELECT r.id FROM by_meaning, LATERAL (
        SELECT id FROM knowledge_record
        WHERE text_hash = by_meaning.text_hash AND live AND shelf.live @> id LIMIT %(limit)s
    ) r
), evidence AS (
    SELECT id, tanh(max(share)) AS keyword, max(code) AS code FROM (
        SELECT id, 0 AS share, 0 AS code FROM candidates
        UNION ALL SELECT * FROM by_keyword WHERE (id IN (SELECT id FROM candidates)) IS TRUE
    ) both_halves GROUP BY id
)
SELECT {", ".join(f"r.{column}" for column in _COLUMNS)},
    code + 1 - (1 - keyword) * (1 - trusted_meaning) AS score,
    keyword, meaning, topic_meaning, code, shelf.size AS shop_size, coalesce((SELECT baseline FROM model), 0)
FROM evidence,
    LATERAL (SELECT * FROM knowledge_record WHERE id = evidence.id OFFSET 0) r
    LEFT JOIN LATERAL (
        SELECT least(greatest((-(embedding <#> %(vector)s::halfvec) - baseline) / (1 - baseline), 0), 1),
            -(embedding <#> %(topic)s::halfvec) / (1 - baseline) * (1 - {TOPIC_DISCOUNT} * baseline)
        FROM model, knowledge_vector
        WHERE text_hash = r.text_hash AND shop_id + 0 = %(shop)s AND model_id = model.id LIMIT 1
    ) v (meaning, topic_meaning) ON true,
    coalesce(%(trust)s * meaning + (1 - %(trust)s) * keyword, keyword) trusted_meaning
WHERE r.live AND r.shop_id = %(shop)s
ORDER BY score DESC, keyword DESC, r.key LIMIT %(limit)s
"""
# Computing the ranges here unpacks them once rather than for each posting.
_SQL = f"""
shelves (is_passage, live, size, average_length) AS MATERIALIZED (
    SELECT false, live - passages, size, average_length FROM knowledge_corpus WHERE shop_id = %(shop)s
    UNION ALL
    SELECT true, live * passages, passage_count, passage_length FROM knowledge_corpus
    WHERE shop_id = %(shop)s AND %(passages)s AND passage_count > 0
)
SELECT ranked.* FROM shelves shelf, LATERAL ({_SHELF_SQL}) ranked ORDER BY score DESC, keyword DESC, key
"""


@dataclass(frozen=True)
class RankedRecord:
    record: Record
    score: float
    keyword: float
    meaning: float | None
    topic_meaning: float | None
    """Like `meaning`, but without what the record shares with the mere phrasing of the query."""
    code: float
    shop_size: int
    """How many records its shelf has."""
    baseline: float
    """The cosine that the model gives unrelated texts."""


def trust_in_meaning(query: Query) -> float:
    """Return the weight of the embedding in a score. Keywords have the rest, or all without one."""
    return UNACCENTED_TRUST if query.language is Language.UNACCENTED_VIETNAMESE else 1


def rank(
    shop: Shop,
    query: Query,
    model: str,
    vector: Sequence[float],
    topic: Sequence[float],
    limit: int,
    *,
    passages: bool,
) -> list[RankedRecord]:
    """Return the best `limit` records of each shelf, best first.

    `vector` is trusted fully, so it must be of the query with its accents.
    `topic`, the query's vector without phrasing, is scored but ranks nothing.
    """
    rows = {
        "shop": shop.pk,
        "topic": vector_literal(topic) if topic else None,
        "passages": passages,
        "trust": 1,
    }
    return rank_among("", rows, query, model, vector, limit)


def rank_among(
    tables: str, rows: dict[str, Any], query: Query, model: str, vector: Sequence[float], limit: int
) -> list[RankedRecord]:
    """Rank with `tables`, common table expressions that replace real ones, and their parameters, `rows`."""
    parameters: dict[str, Any] = {
        "topic": None,
        "passages": False,
        "trust": trust_in_meaning(query),
        **rows,
        "terms": [term_id(term.text) for term in query.terms],
        "fallbacks": [term_id(term.fallback) if term.fallback else None for term in query.terms],
        "weights": [float(term.weight) for term in query.terms],
        "expected": [term.expected for term in query.terms],
        "bonuses": [float(term.bonus) for term in query.terms],
        "model": model,
        "dimensions": len(vector),
        "vector": vector_literal(vector) if vector else None,
        "limit": limit,
        "candidates": max(CANDIDATES, limit),
    }
    with connection.cursor() as cursor:
        # Compiling would take longer than the search. Statements sent together share a transaction.
        cursor.execute(f"SET LOCAL jit = off; WITH {tables} {_SQL}", parameters)
        cursor.nextset()
        width = len(_COLUMNS)
        return [
            RankedRecord(Record.from_db(connection.alias, _COLUMNS, row[:width]), *row[width:])
            for row in cursor.fetchall()
        ]
