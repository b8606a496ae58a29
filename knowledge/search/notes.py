"""Searches a few short texts that are not a shop's knowledge, such as an agent's memories of someone.

They are never indexed. The ranking's own statement is handed them in place of its tables, so it ranks them as
it does records, and can reach nothing else.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean

import orjson

from console.database import release_connection
from console.errors import Refusal
from knowledge import embedding
from knowledge.layouts.entries import Kind
from knowledge.models import EmbeddingModel
from knowledge.search.confidence import has_enough_evidence
from knowledge.search.ranking import rank_among
from knowledge.search.terms import Query, parse_query, record_terms, term_id
from knowledge.search.vectors import BATCH, embeddable_text, register_model, vector_literal

log = logging.getLogger(__name__)

_NO_SHOP = 0
_TABLES = """
knowledge_corpus AS (
    SELECT %(shop)s AS shop_id, '{(,)}'::int8multirange AS live, %(size)s AS size,
        %(average_length)s::float8 AS average_length,
        '{}'::int8multirange AS passages, 0 AS passage_count, 1 AS passage_length
), knowledge_record AS (
    SELECT * FROM json_populate_recordset(NULL::knowledge_record, %(records)s::json)
), knowledge_posting AS (
    SELECT * FROM json_populate_recordset(NULL::knowledge_posting, %(postings)s::json)
), knowledge_vector AS (
    SELECT * FROM json_populate_recordset(NULL::knowledge_vector, %(vectors)s::json)
),"""


@dataclass(frozen=True)
class NoteVector:
    model_id: int
    vector: Sequence[float]


@dataclass(frozen=True)
class Note:
    id: int
    text: str
    meaning: NoteVector | None


def embed_notes(texts: Sequence[str]) -> list[NoteVector]:
    """Return each text's vector from the current model, or an empty list while it cannot answer."""
    embedder = embedding.current()
    found: list[NoteVector] = []
    try:
        for start in range(0, len(texts), BATCH):
            batch = [*map(embeddable_text, texts[start : start + BATCH])]
            release_connection()
            vectors = embedder.embed(batch, embedding.QUERY_SECONDS)
            model = register_model(embedder, vectors.shape[1])
            found += (NoteVector(model.pk, vector) for vector in vectors.tolist())
        return found
    except Refusal as refusal:
        log.info("Searching notes by keyword alone: %s", refusal)
        return []


def search_notes(notes: Sequence[Note], text: str, meaning: NoteVector | None, limit: int) -> list[int]:
    """Return the ids of matching notes, best first. Only vectors from the query's model are compared."""
    query = parse_query(text)
    if not (notes and query.terms):
        return []
    model = meaning and EmbeddingModel.objects.filter(pk=meaning.model_id).first()
    name, vector = (model.name, meaning.vector) if model and meaning else ("", ())
    ranked = rank_among(_TABLES, _table_parameters(notes, query), query, name, vector, limit)
    while ranked and not has_enough_evidence(ranked[-1], query):
        ranked.pop()
    return [row.record.pk for row in ranked]


def _table_parameters(notes: Sequence[Note], query: Query) -> dict[str, object]:
    """Return the SQL parameters that fill the stand-in tables with these notes."""
    wanted = set(chain.from_iterable((term.text, term.fallback) for term in query.terms))
    terms = {note.id: record_terms(note.text, "", ()) for note in notes}
    tables: dict[str, list[dict[str, object]]] = {
        "records": [
            {"id": n.id, "key": n.id, "text_hash": n.id, "kind": Kind.ROW, "title": n.text, "body": ""}
            for n in notes
        ],
        "postings": [
            {"term": term_id(term), "record_id": pk, "count": counts[term], "length": length}
            for pk, (counts, length) in terms.items()
            for term in wanted & counts.keys()
        ],
        "vectors": [
            {"text_hash": n.id, "model_id": n.meaning.model_id, "embedding": vector_literal(n.meaning.vector)}
            for n in notes
            if n.meaning
        ],
    }
    return {
        "shop": _NO_SHOP,
        "size": len(notes),
        "average_length": max(fmean(length for _, length in terms.values()), 1),
        **{
            name: orjson.dumps(
                [{"shop_id": _NO_SHOP, "live": True, "is_passage": False, **row} for row in rows]
            ).decode()
            for name, rows in tables.items()
        },
    }
