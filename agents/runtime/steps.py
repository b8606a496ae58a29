"""Stores a model's answers as a turn's steps, and loads them again in a fixed number of queries."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict

from django.db.models import F, Prefetch, QuerySet
from pydantic import JsonValue

from agents.llm.base import Answer, ProviderState, ToolCall
from agents.models import Agent, Call, Step, Turn
from agents.models.turns import MAX_STEP_TEXT
from agents.tools import find_tool
from agents.tools.base import MAX_ARGUMENT_BYTES
from audit import content
from audit.protocol.canonical import canonical
from console.prepared import Among, Prepared, attach, insert

MAX_DEPTH = 32
MAX_CALLS = 64
NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def store_step(turn: Turn, number: int, answer: Answer) -> Step:
    """Store a model's answer and its calls. Nothing about an answer can be trusted, not even its size."""
    chain_id, text = turn.conversation.chain_id, _storable(answer.text).strip()
    step = Step(
        turn=turn,
        number=number,
        said=content.store(chain_id, {"text": text[:MAX_STEP_TEXT]}) if text else None,
        cut_off=answer.cut_off or len(text) > MAX_STEP_TEXT,
        model=answer.model,
        input_tokens=0,
        output_tokens=0,
    )
    step.add_usage(answer.usage.input_tokens, answer.usage.output_tokens, answer.usage.cost)
    if state := answer.state:
        step.provider_state = content.store(chain_id, asdict(state))
    insert(step)
    calls = [
        Call(
            step=step,
            model_call_id=call.id if NAME.fullmatch(call.id) else "",
            tool=_tool_name(call, turn.conversation.agent),
            arguments=content.store(chain_id, _storable_arguments(call)),
        )
        for call in answer.calls[:MAX_CALLS]
    ]
    attach(step, "calls", [*map(insert, calls)])
    step._state.fields_cache["intervention"] = None  # They are new, so nothing refers to them.
    for call in calls:
        call._state.fields_cache["approval"] = None
    return step


def state_of(step: Step) -> ProviderState | None:
    stored = step.provider_state
    return ProviderState(**stored.value) if stored and stored.is_readable else None


@Prepared
def calls_before(turn_id: int, call_id: int) -> QuerySet[Call]:
    return Call.objects.filter(step__turn=turn_id, pk__lt=call_id).only("pk")


def _tool_name(call: ToolCall, agent: Agent) -> str:
    """Return the name to store for a call. It goes into a receipt, so it has to look like a tool's."""
    if tool := find_tool(call.name, agent):
        return tool.name
    return call.name if NAME.fullmatch(call.name) else "invalid_name"


def _storable_arguments(call: ToolCall) -> JsonValue:
    """Return the arguments, or text that the gate will refuse if a receipt could not carry them exactly."""
    if isinstance(call.arguments, str):
        return _storable(call.arguments[:MAX_ARGUMENT_BYTES])
    if _is_too_deep(call.arguments, MAX_DEPTH):
        return "(nested too deeply)"
    with suppress(ValueError):
        if len(canonical(call.arguments)) <= MAX_ARGUMENT_BYTES:
            return call.arguments
    return json.dumps(call.arguments)[:MAX_ARGUMENT_BYTES]


def _is_too_deep(value: JsonValue, room: int) -> bool:
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return room < 0 or any(_is_too_deep(each, room - 1) for each in inside)


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "")


CALLS = Prefetch(
    "calls",
    Call.objects.select_related(
        "arguments", "intent", "outcome__response", "approval", "requested_approval__content"
    ),
)


def with_calls(steps: QuerySet[Step]) -> QuerySet[Step]:
    return steps.select_related("said", "intervention__receipt__response").prefetch_related(CALLS)


def with_details(turns: QuerySet[Turn]) -> QuerySet[Turn]:
    """Prefetch all that a page shows of some turns."""
    steps = Prefetch("steps", with_calls(Step.objects.all()))
    return turns.select_related("message", "reply__receipt__parameters", "delivery").prefetch_related(steps)


def load_steps(turns: Sequence[Turn]) -> None:
    """Attach to turns what a prompt and the guard read: each call, its arguments and its result."""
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
