"""Lets the router call tools as if it could wait for them.

A model answers with calls and is then asked again. So the router runs from the top at every step: a call
that this turn has already made returns its result, and a new one ends the step by raising `Needs`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from pydantic import JsonValue, ValidationError

from agents.base.results import CallStatus
from agents.llm.base import AssistantMessage, Message, Prompt, ToolCall, ToolMessage, UserMessage
from agents.llm.router.intents import Reading
from agents.llm.router.text import tidy, without
from agents.store.listing import is_browsing
from agents.store.reports import Findings, Found, Obstacle, Report
from knowledge.layouts.entries import Kind

MAX_CALLING_STEPS = 6
SEARCHES = ("search_knowledge", "search_products")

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


def has_connected_store(prompt: Prompt) -> bool:
    """Only its order tools take a detail."""
    about_orders = (tool for tool in prompt.tools if tool.name in ("get_order", "cancel_order"))
    arguments = (tool.parameters.get("properties") for tool in about_orders)
    return any(isinstance(each, dict) and "detail" in each for each in arguments)


class Tools:
    def __init__(self, prompt: Prompt, turn: Exchange, reading: Reading | None = None) -> None:
        self._reading = reading
        self._offered = {tool.name for tool in prompt.tools}
        self.confirmed = {tool.name for tool in prompt.tools if tool.is_confirmed}
        self.is_connected = has_connected_store(prompt)
        self._turn = turn
        self._may_call = prompt.may_call and turn.steps < MAX_CALLING_STEPS
        self._id = f"router{len(prompt.messages)}"

    @property
    def sells_elsewhere(self) -> bool:
        """As on a marketplace, where buyers order for themselves."""
        return self.is_connected and "create_order" not in self._offered

    def call(self, tool: str, **arguments: JsonValue) -> Outcome:
        return self.call_each(tool, [arguments])[0]

    def search(self, query: str) -> Outcome:
        return self.search_each([query])[0]

    def search_each(self, queries: Sequence[str]) -> list[Outcome]:
        """A connected store is asked too, in the same step, since its prices and stock are current."""
        whole: list[Arguments] = [{"query": query} for query in queries]
        if not (self.is_connected and "search_products" in self._offered):
            return self.call_each("search_knowledge", whole)
        bare: list[Arguments] = [{"query": self._keywords(query)} for query in queries]
        answers, calls = [], list[ToolCall]()
        for tool, each in zip(SEARCHES, (whole, bare), strict=True):
            try:
                answers.append(self.call_each(tool, each))
            except Needs as needs:
                calls += (replace(call, id=f"{call.id}_{tool}") for call in needs.calls)
        if calls:
            raise Needs(tuple(calls))
        return list(map(_merged, *answers))

    def about(self, number: int | str) -> Arguments:
        """The arguments that name an order."""
        proof = self._reading.proof if self._reading else ""
        return {"number": number, "detail": proof} if proof else {"number": number}

    def _keywords(self, query: str) -> str:
        if not self._reading or is_browsing(query):
            return query
        return tidy(without(query, self._reading.lexicon.filler)) or query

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


def _merged(knowledge: Outcome, store: Outcome) -> Outcome:
    """The store's products take the place of those in the knowledge."""
    if not (products := store.report(Findings)) or not products.results:
        return knowledge if knowledge.found else store
    others = tuple(each for each in knowledge.found if each.kind is not Kind.PRODUCT)
    both = Findings(results=products.results + others, more=products.more)
    return replace(store, result=store.result | both.data())
