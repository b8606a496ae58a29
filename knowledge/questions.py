"""Keeps the questions that a shop's knowledge could not answer."""

import hashlib

from django.db import connection

from console.models import Shop
from knowledge.models import Question
from knowledge.search.words import words
from knowledge.tables.cells import clean

MAX_LENGTH = 500
MAX_QUESTIONS = 500


def record_unanswered(shop: Shop, query: str, product: str = "", conversation_id: int | None = None) -> None:
    """Count a question with those on its product that differ only in case, accents and punctuation."""
    text = _clean_question(query)
    if not (folded := fingerprint(text)):
        return
    with connection.cursor() as cursor:
        cursor.execute(
            """INSERT INTO knowledge_question AS q
                (shop_id, text, folded, product, conversation_id, count, asked_at)
            VALUES (%s, %s, %s, %s, %s, 1, clock_timestamp())
            ON CONFLICT (shop_id, folded, product) DO UPDATE
            SET count = q.count + 1, asked_at = clock_timestamp(),
                conversation_id = coalesce(excluded.conversation_id, q.conversation_id)""",
            [shop.pk, text, folded, product[:MAX_LENGTH], conversation_id],
        )
    # The newest always stays, or a full list would never take in another.
    others = Question.objects.filter(shop=shop).exclude(folded=folded).order_by("-count", "-asked_at")
    Question.objects.filter(pk__in=others.values("pk")[MAX_QUESTIONS - 1 :]).delete()


def dismiss(shop: Shop, *texts: str, product: str | None = None) -> None:
    """Remove these questions about one product, or about any."""
    asked = shop.questions.filter(folded__in={fingerprint(_clean_question(text)) for text in texts})
    (asked if product is None else asked.filter(product=product)).delete()


def _clean_question(query: str) -> str:
    return " ".join(clean(query.encode(errors="replace").decode()).split())[:MAX_LENGTH]


def fingerprint(text: str) -> str:
    """Hash a text's words, without case, accents or punctuation. Empty for a text without words."""
    plain = " ".join(word.plain for word in words(text))
    return plain and hashlib.blake2b(plain.encode(), digest_size=16).hexdigest()
