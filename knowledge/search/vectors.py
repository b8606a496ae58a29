"""Embeds live records a few at a time, and takes the phrasing out of a query's vector."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import orjson
from django.db import connection
from django.db.models import BooleanField, Count, Q, QuerySet
from django.db.models.expressions import RawSQL

from console.database import release_connection
from console.models import Shop
from console.prepared import Prepared
from knowledge import embedding
from knowledge.embedding.base import Embedder, Vectors, unit_vectors
from knowledge.layouts.entries import Kind
from knowledge.models import Backlog, EmbeddingModel, Record
from knowledge.search.words import normalize_text

BATCH = 16
MAX_CHARACTERS = 2000
TITLE_WEIGHT = 0.7
PASSAGE_PART = 401  # Characters. The local embedder reads about this much.

# Models differ in how alike they find texts that have nothing in common: some say 0.0 and some 0.7.
UNRELATED = (
    "How long does delivery take?",
    "Stainless steel frying pan with a glass lid",
    "The river floods the valley every spring.",
    "I forgot my password",
    "Trận đấu bị hoãn vì cầu thủ chấn thương.",
    "Áo len cổ lọ màu xanh",
    "Who composed this symphony?",
    "Vitamin tablets for older dogs",
)

# Where each shop's last batch ended, so that the next need not pass those records again. Only a hint.
_resume_after: dict[int, int] = {}


@dataclass(frozen=True)
class Coverage:
    embedded: int
    total: int


def search_model(shop: Shop) -> str:
    """Return the model that searches a shop: the old one, until a new one's vectors are complete."""
    return embedding.named("".join(backlog.searched_with for backlog in _backlog(shop.pk))).model


@Prepared
def _backlog(shop_id: int) -> QuerySet[Backlog]:
    return Backlog.objects.filter(shop=shop_id).only("searched_with")


def embed_missing(shop: Shop, limit: int, model_name: str = "") -> int:
    """Embed up to `limit` live texts and return how many: 0 when none is left. Raises Refusal."""
    embedder = embedding.named(model_name)
    done = 0
    while done < limit and (records := _next_missing(shop, embedder, min(BATCH, limit - done))):
        release_connection()
        vectors = _embed(embedder, records)
        model = register_model(embedder, vectors.shape[1])
        pairs = zip(records, vectors.tolist(), strict=True)
        with connection.cursor() as cursor:
            cursor.executemany(
                """INSERT INTO knowledge_vector (shop_id, model_id, live, is_passage, text_hash, embedding)
                VALUES (%s, %s, true, %s, %s, %s) ON CONFLICT DO NOTHING""",
                [
                    (shop.pk, model.pk, r.kind == Kind.PASSAGE, r.text_hash, vector_literal(v))
                    for r, v in pairs
                ],
            )
        done += len(records)
    return done


def vector_literal(vector: Sequence[float]) -> str:
    """Write a vector as pgvector reads it. Its own adapter writes every digit, which is far slower."""
    return orjson.dumps(np.round(np.array(vector), 5).tolist()).decode()


def coverage(shop: Shop) -> Coverage:
    """Count the live records, and those that have a vector from the current model."""
    records = _live_records(shop, embedding.current())
    return Coverage(**records.aggregate(embedded=Count("pk", filter=Q(has_vector=True)), total=Count("pk")))


def _live_records(shop: Shop, embedder: Embedder) -> QuerySet[Record]:
    has_vector = """EXISTS (
        SELECT FROM knowledge_vector v WHERE v.text_hash = knowledge_record.text_hash AND v.shop_id + 0 = %s
        AND v.model_id = (SELECT id FROM knowledge_embeddingmodel WHERE name = %s) OFFSET 0)"""
    return Record.objects.filter(shop=shop, live=True).alias(
        has_vector=RawSQL(has_vector, [shop.pk, embedder.model], BooleanField())
    )


def _next_missing(shop: Shop, embedder: Embedder, count: int) -> list[Record]:
    missing = _live_records(shop, embedder).filter(Q(has_vector=False)).defer("data").order_by("pk")
    records = list(missing.filter(pk__gt=_resume_after.get(shop.pk, 0))[:count] or missing[:count])
    _resume_after[shop.pk] = records[-1].pk if records else 0
    return sorted({record.text_hash: record for record in records}.values(), key=lambda r: r.text_hash)


def _embed(embedder: Embedder, records: Sequence[Record]) -> Vectors:
    parts = [weighted_texts(record) for record in records]
    texts = list(dict.fromkeys(text for part in parts for text, _ in part))
    vectors = dict(zip(texts, embedder.embed(texts), strict=True))
    return unit_vectors(np.stack([sum(weight * vectors[text] for text, weight in part) for part in parts]))


def weighted_texts(record: Record) -> list[tuple[str, float]]:
    """Return the texts whose vectors add up to a record's.

    A passage is read in even parts, so that its end counts too. Any other record's title is added once
    more, so that a long description cannot drown it.
    """
    if record.kind != Kind.PASSAGE:
        title = record.title.strip() or record.body
        return [(embeddable_text(record.text), 1), (embeddable_text(title), TITLE_WEIGHT)]
    parts = np.array_split(record.body.split(" "), len(record.body) // PASSAGE_PART + 1)
    return [(embeddable_text(f"{record.title}\n{' '.join(part)}"), 1) for part in parts]


def embeddable_text(text: str) -> str:
    return normalize_text(text).strip()[:MAX_CHARACTERS] or "-"  # Endpoints refuse an empty text.


def register_model(embedder: Embedder, dimensions: int) -> EmbeddingModel:
    """Return the row of an embedder's model, creating it and measuring its baseline on first use."""
    if model := EmbeddingModel.objects.filter(name=embedder.model, dimensions=dimensions).first():
        return model
    # Another size under the same name is another model: an endpoint's was replaced.
    EmbeddingModel.objects.filter(name=embedder.model).exclude(dimensions=dimensions).delete()
    release_connection()
    vectors = embedder.embed(UNRELATED)
    baseline = float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())
    defaults = {"dimensions": dimensions, "baseline": min(max(baseline, 0), 0.99)}
    return EmbeddingModel.objects.get_or_create(name=embedder.model, defaults=defaults)[0]


# An embedder finds "Do you gift wrap?" close to "Do you ship abroad?", since both ask a shop whether it does
# something. That likeness lies along one direction, which these questions without any topic reveal.
WITHOUT_TOPIC = (
    "Do you sell it?",
    "How much is it?",
    "Do you have any?",
    "Can I buy this from your shop?",
    "What is the price?",
    "Is it in stock?",
    "Do you offer that?",
    "Is there one?",
    "Can I get it?",
    "Shop có bán không?",
    "Giá bao nhiêu?",
    "Shop có không?",
    "Cửa hàng có dịch vụ này không?",
    "Còn hàng không shop?",
    "Có được không ạ?",
    "Mình muốn mua",
)

_directions: dict[tuple[str, int], Vectors] = {}


def without_phrasing(
    vector: Sequence[float], model: str, embed: Callable[[str], Sequence[float]]
) -> Sequence[float]:
    """Return a query's vector without its phrasing, or unchanged if `embed` fails.

    A process embeds the sample phrasings once for each model.
    """
    if not vector:
        return vector
    if (key := (model, len(vector))) not in _directions:
        phrasings = []
        for text in WITHOUT_TOPIC:
            phrasings.append(embed(text))
            if len(phrasings[-1]) != len(vector):
                return vector
        _directions[key] = unit_vectors(np.mean(phrasings, axis=0))
    direction = _directions[key]
    topic: list[float] = (np.array(vector) - (direction @ vector) * direction).tolist()
    return topic
