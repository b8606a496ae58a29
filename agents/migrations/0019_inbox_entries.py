"""Makes earlier messages searchable, and puts open hand-offs and take-overs in the Inbox's filters."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import orjson
from django.db import migrations
from django.db.models import F, OuterRef, Subquery

from agents.base.search_words import search_words

BATCH = 1000


def fill_filters(apps: Any, _editor: Any) -> None:
    conversations, users = apps.get_model("agents", "Conversation"), apps.get_model("console", "User")
    taker = users.objects.filter(email=OuterRef("taken_by")).values("pk")
    conversations.objects.exclude(handed_off_at=None).update(
        waiting_since=F("handed_off_at"), assignee=Subquery(taker)
    )
    conversations.objects.update(news_at=F("active_at"))


def index_messages(apps: Any, _editor: Any) -> None:
    entry = apps.get_model("agents", "SearchEntry")
    turns = apps.get_model("agents", "Turn").objects.filter(kind__in=["message", "call", "staff"])
    rows = turns.values_list("conversation", "conversation__principal__label", "message", "message__data")

    def entries() -> Iterator[Any]:
        for conversation, label, content, data in rows.iterator(BATCH):
            with suppress(ValueError, KeyError, TypeError, AttributeError):  # It is erased, or damaged.
                value = orjson.loads(data)["value"]
                words = " ".join(search_words(f"{label} {value.get('reply', value['text'])}"))
                yield entry(conversation_id=conversation, content_id=content, words=words)

    remaining = entries()
    while batch := [*islice(remaining, BATCH)]:
        entry.objects.bulk_create(batch, ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [("agents", "0018_inbox")]

    operations = [
        migrations.RunPython(fill_filters, migrations.RunPython.noop),
        migrations.RunPython(index_messages, migrations.RunPython.noop),
    ]
