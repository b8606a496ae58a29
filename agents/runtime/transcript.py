"""Loads turns with all that belongs to them, in a fixed number of queries."""

from django.db.models import Prefetch, QuerySet

from agents.models import Call, Step, Turn

CALLS = Prefetch(
    "calls",
    Call.objects.select_related("arguments", "intent", "outcome__response", "approval", "asks__content"),
)


def with_calls(steps: QuerySet[Step]) -> QuerySet[Step]:
    return steps.select_related("said", "intervention__receipt__response").prefetch_related(CALLS)


def in_full(turns: QuerySet[Turn]) -> QuerySet[Turn]:
    steps = Prefetch("steps", with_calls(Step.objects.all()))
    return turns.select_related("message", "reply__receipt__parameters", "delivery").prefetch_related(steps)
