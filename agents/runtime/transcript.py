"""Loads turns with all that belongs to them, in a fixed number of queries."""

from collections.abc import Sequence

from django.db.models import F, Prefetch, QuerySet

from agents.models import Call, Step, Turn
from console.prepared import Among, Prepared, attach

CALLS = Prefetch(
    "calls",
    Call.objects.select_related("arguments", "intent", "outcome__response", "approval", "asks__content"),
)


def with_calls(steps: QuerySet[Step]) -> QuerySet[Step]:
    return steps.select_related("said", "intervention__receipt__response").prefetch_related(CALLS)


def in_full(turns: QuerySet[Turn]) -> QuerySet[Turn]:
    steps = Prefetch("steps", with_calls(Step.objects.all()))
    return turns.select_related("message", "reply__receipt__parameters", "delivery").prefetch_related(steps)


def load_steps(turns: Sequence[Turn]) -> None:
    """Only what a prompt and the guard read of them: each call, its arguments and its result."""
    steps = _steps([turn.pk for turn in turns]) if turns else []
    calls = _calls([step.pk for step in steps]) if steps else []
    for step in steps:
        attach(step, "calls", [call for call in calls if call.step_id == step.pk])
    for turn in turns:
        attach(turn, "steps", [step for step in steps if step.turn_id == turn.pk])


@Prepared
def _steps(turn_ids: list[int]) -> QuerySet[Step]:
    return Step.objects.filter(Among(F("turn"), turn_ids)).select_related("provider_state")


@Prepared
def _calls(step_ids: list[int]) -> QuerySet[Call]:
    return Call.objects.filter(Among(F("step"), step_ids)).select_related("arguments", "outcome__response")
