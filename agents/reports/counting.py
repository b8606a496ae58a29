"""Keeps the summary rows in step with the conversations, away from any turn.

A conversation has a version, made of what changes whenever its figures can. Each one whose version is not the
one last counted is counted again from its start, in one transaction with the note of that version. The
version is read first, so a change meanwhile only causes another count. No clock or position is trusted, so a
crash, a late cancellation and the history from before an upgrade need no code of their own.
"""

import time
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, Func, Max, OuterRef, QuerySet, Subquery, TextField, Value
from django.utils import timezone

from agents.models import Conversation, CountedConversation, Incident, OrderEvent, Rating, Turn, Visit
from agents.models.turns import turns_with_reply
from agents.reports import history, sales, visits
from console.models import Shop
from console.prepared import execute

BATCH = 250
RECENT = timedelta(minutes=10)


def count_changed(*, only_recent: bool = False, seconds: float = 20) -> int:
    """Count the conversations that have changed, newest first, for about `seconds`. Returns how many."""
    candidates = Conversation.objects.all()
    if only_recent:
        candidates = candidates.filter(active_at__gte=timezone.now() - RECENT)
    changed = _with_version(candidates).filter(
        ~Exists(CountedConversation.objects.filter(pk=OuterRef("pk"), version=OuterRef("version")))
    )
    versions, done = [*changed.order_by("-pk").values_list("pk", "version")], 0
    deadline = time.monotonic() + seconds
    while batch := dict(versions[done : done + BATCH]):
        _count(batch)
        done += len(batch)
        if time.monotonic() > deadline:
            break
    return done


def is_catching_up(shop: Shop) -> bool:
    """Whether earlier history is still being counted, as after an upgrade. The oldest comes last."""
    old = Conversation.objects.filter(agent__shop=shop, active_at__lt=timezone.now() - RECENT)
    oldest = old.order_by("pk").values("pk")[:1]
    return Conversation.objects.filter(pk__in=oldest, counted=None).exists()


def _with_version(conversations: QuerySet[Conversation]) -> QuerySet[Any]:
    parts = (
        F("chain__length"),
        Func("active_at", template="extract(epoch FROM %(expressions)s)"),
        # The signer daemon commits a receipt before the worker commits what it is for.
        _how_many(Turn.objects.filter(conversation=OuterRef("pk"), answered_at=None)),
        _how_many(OrderEvent.objects.filter(order__conversation=OuterRef("pk"))),
        _how_many(Rating.objects.filter(conversation=OuterRef("pk"))),
    )
    return conversations.annotate(
        version=Func(Value(" "), *parts, function="concat_ws", output_field=TextField())
    )


def _how_many(rows: QuerySet[Any]) -> Subquery:
    return Subquery(rows.order_by().values(count=Func("pk", function="count")))


@transaction.atomic
def _count(versions: Mapping[int, str]) -> None:
    execute("SELECT pg_advisory_xact_lock(hashtext('reports'))")
    ids = [*versions]
    threads = history.read(ids)
    for model in (Visit, Incident):
        model.objects.filter(conversation__in=ids).delete()
    Visit.objects.bulk_create(visit for each in threads for visit in visits.visits_in(each))
    Incident.objects.bulk_create(incident for each in threads for incident in visits.incidents_in(each))
    _mark_reopened({each.principal_id for each in threads})
    sales.count(threads, ids)

    replies = turns_with_reply(Turn.objects.filter(conversation__in=ids))
    replied = dict(replies.values_list("conversation").annotate(Max("answered_at")))
    counted = [
        CountedConversation(pk=pk, agent_id=agent, version=versions[pk], replied_at=replied.get(pk))
        for pk, agent in Conversation.objects.filter(pk__in=ids).values_list("pk", "agent")
    ]
    CountedConversation.objects.bulk_create(
        counted, update_conflicts=True, unique_fields=["pk"], update_fields=["version", "replied_at"]
    )


def _mark_reopened(principals: set[int]) -> None:
    """Mark the visits after which the customer came back in time, to any of the shop's agents."""
    again = Visit.objects.filter(
        principal=OuterRef("principal"),
        at__gt=OuterRef("last_at"),
        at__lte=OuterRef("last_at") + visits.REOPENS_WITHIN,
    )
    Visit.objects.filter(Exists(again), principal__in=principals, is_reopened=False).update(is_reopened=True)
