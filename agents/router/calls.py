"""Lets the router call tools as if it could wait for them.

A model answers with calls and is then asked again. So the router runs from the top at every step: a call
that this turn has already made returns its result, and a new one ends the step by raising `Needs`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import JsonValue, ValidationError

from agents.commerce.reports import Findings, Found, Obstacle, Report
from agents.llm.base import AssistantMessage, Message, Prompt, ToolCall, ToolMessage, UserMessage
from agents.results import CallStatus

MAX_CALLING_STEPS = 6

Arguments = dict[str, JsonValue]
Data = TypeVar("Data", bound=Report)


@dataclass(frozen=True)
class Outcome:
    tool: str
    arguments: Arguments
    result: dict[str, JsonValue]

    @property
    def status(self) -> str:
        return str(self.result.get("status"))

    @property
    def items(self) -> tuple[Arguments, ...]:
        """Those of a `create_order` call, which a model may have made earlier in the conversation."""
        items = self.arguments.get("items")
        return (
            tuple(each if isinstance(each, dict) else {} for each in items) if isinstance(items, list) else ()
        )

    def report(self, shape: type[Data]) -> Data | None:
        """What a successful call reported."""
        return self._read(shape) if self.status == CallStatus.SUCCEEDED else None

    @property
    def obstacle(self) -> Obstacle | None:
        return self._read(Obstacle) if self.status == CallStatus.FAILED else None

    @property
    def found(self) -> tuple[Found, ...]:
        findings = self.report(Findings)
        return findings.results if findings else ()

    def _read(self, shape: type[Data]) -> Data | None:
        try:
            return shape.model_validate(self.result)
        except ValidationError:
            return None


@dataclass
class Exchange:
    """One turn of the conversation."""

    text: str
    outcomes: list[Outcome] = field(default_factory=list)
    steps: int = 0
    reply: str = ""


def exchanges(messages: Sequence[Message]) -> list[Exchange]:
    turns: list[Exchange] = []
    for message in messages:
        if isinstance(message, UserMessage):
            turns.append(Exchange(message.text))
        elif turns and isinstance(message, AssistantMessage):
            turns[-1].steps += bool(message.calls)
            turns[-1].reply = message.text
        elif turns and isinstance(message, ToolMessage) and isinstance(message.call.arguments, dict):
            turns[-1].outcomes.append(Outcome(message.call.name, message.call.arguments, message.result))
    return turns


class Needs(Exception):
    def __init__(self, calls: tuple[ToolCall, ...]) -> None:
        self.calls = calls


class Tools:
    def __init__(self, prompt: Prompt, turn: Exchange) -> None:
        self._offered = {tool.name for tool in prompt.tools}
        self.confirmed = {tool.name for tool in prompt.tools if tool.is_confirmed}
        self._turn = turn
        self._may_call = prompt.may_call and turn.steps < MAX_CALLING_STEPS
        self._id = f"router{len(prompt.messages)}"

    def call(self, tool: str, **arguments: JsonValue) -> Outcome:
        return self.call_each(tool, [arguments])[0]

    def search(self, query: str) -> Outcome:
        return self.call("search_knowledge", query=query)

    def call_each(self, tool: str, each: Sequence[Arguments]) -> list[Outcome]:
        """In one step. A call that cannot be made comes back as denied or failed."""
        made = [outcome for outcome in self._turn.outcomes if outcome.tool == tool]
        known = [outcome.arguments for outcome in made]
        new = [given for index, given in enumerate(each) if given not in (*known, *each[:index])]
        if new and tool in self._offered and self._may_call:
            raise Needs(tuple(ToolCall(f"{self._id}_{n}", tool, given) for n, given in enumerate(new)))
        status = CallStatus.FAILED if tool in self._offered else CallStatus.DENIED
        return [
            made[known.index(given)] if given in known else Outcome(tool, given, {"status": status.value})
            for given in each
        ]
