"""Lets the router call tools as if it could wait for them.

A model answers with calls and is then asked again. So the router runs from the top at every step: a call
that this turn has already made returns its result, and a new one raises `CallsNeeded`, to end the step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from pydantic import JsonValue, ValidationError

from agents.base.notices import Notice
from agents.base.results import CallStatus
from agents.llm.base import AssistantMessage, Message, Prompt, ToolCall, ToolMessage, UserMessage
from agents.llm.router.intents import ParsedMessage
from agents.llm.router.text import tidy, without
from agents.store.listing import is_browsing
from agents.store.reports import Findings, Found, Obstacle, Report
from knowledge.layouts.entries import Kind

MAX_CALLING_STEPS = 6
SEARCHES = ("search_knowledge", "search_products")
ORDER_TOOLS = ("get_order", "cancel_order")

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
        """The items of a `create_order` call. A model may have made it earlier, so any shape is accepted."""
        if not isinstance(items := self.arguments.get("items"), list):
            return ()
        return tuple(each if isinstance(each, dict) else {} for each in items)

    def report(self, shape: type[Data], status: CallStatus = CallStatus.SUCCEEDED) -> Data | None:
        """Return the result in the given shape, or None if it has another shape or status."""
        try:
            return shape.model_validate(self.result) if self.status == status else None
        except ValidationError:
            return None

    @property
    def obstacle(self) -> Obstacle | None:
        return self.report(Obstacle, CallStatus.FAILED)

    @property
    def found(self) -> tuple[Found, ...]:
        findings = self.report(Findings)
        return findings.results + findings.similar if findings else ()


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


class CallsNeeded(Exception):
    """Raised to end the step, so that the runtime makes these calls."""

    def __init__(self, calls: tuple[ToolCall, ...]) -> None:
        self.calls = calls


class ToolCaller:
    """Calls tools for the router: returns a result that this turn already has, or raises `CallsNeeded`."""

    def __init__(self, prompt: Prompt, turn: Exchange, parsed: ParsedMessage) -> None:
        self._parsed = parsed
        self._offered = {tool.name for tool in prompt.tools}
        self.confirmed = {tool.name for tool in prompt.tools if tool.is_confirmed}
        self.is_confirming = prompt.is_confirming
        self.is_connected = any(tool.is_connected for tool in prompt.tools if tool.name in ORDER_TOOLS)
        self._turn = turn
        self._may_call = prompt.may_call and turn.steps < MAX_CALLING_STEPS
        self._id = f"router{len(prompt.messages)}"

    @property
    def sells_elsewhere(self) -> bool:
        """Whether buyers order for themselves in the connected store, as on a marketplace."""
        return self.is_connected and "create_order" not in self._offered

    @property
    def may_offer_a_person(self) -> bool:
        """Beside a request to confirm, a yes to the offer would be taken for the other."""
        return "transfer_to_human" in self._offered and not self.is_confirming

    @property
    def way_to_a_person(self) -> Notice:
        return Notice.OFFER_PERSON if self.may_offer_a_person else Notice.ASK_THE_SHOP

    def offers(self, tool: str) -> bool:
        return tool in self._offered

    def call(self, tool: str, **arguments: JsonValue) -> Outcome:
        return self.call_each(tool, [arguments])[0]

    def search(self, query: str) -> Outcome:
        return self.search_each([query])[0]

    def search_each(self, queries: Sequence[str]) -> list[Outcome]:
        """Search for each query. A connected store is searched too, as its prices and stock are current."""
        whole: list[Arguments] = [{"query": query} for query in queries]
        if not (self.is_connected and "search_products" in self._offered):
            return self.call_each("search_knowledge", whole)
        bare: list[Arguments] = [{"query": self._keywords(query)} for query in queries]
        answers, calls = [], list[ToolCall]()
        for tool, each in zip(SEARCHES, (whole, bare), strict=True):
            try:
                answers.append(self.call_each(tool, each))
            except CallsNeeded as needed:
                calls += (replace(call, id=f"{call.id}_{tool}") for call in needed.calls)
        if calls:
            raise CallsNeeded(tuple(calls))
        return list(map(_merged, *answers))

    def order_arguments(self, number: int | str) -> Arguments:
        """Return the arguments that name an order, with the customer's proof if they gave one."""
        proof = self._parsed.proof
        return {"number": number, "detail": proof} if proof else {"number": number}

    def _keywords(self, query: str) -> str:
        if is_browsing(query):
            return query
        return tidy(without(query, self._parsed.lexicon.filler)) or query

    def call_each(self, tool: str, each: Sequence[Arguments]) -> list[Outcome]:
        """Call a tool with each set of arguments in one step. One that cannot be made is denied or fails."""
        made = [outcome for outcome in self._turn.outcomes if outcome.tool == tool]
        known = [outcome.arguments for outcome in made]
        new = [given for index, given in enumerate(each) if given not in (*known, *each[:index])]
        if new and tool in self._offered and self._may_call:
            raise CallsNeeded(tuple(ToolCall(f"{self._id}_{n}", tool, given) for n, given in enumerate(new)))
        status = CallStatus.FAILED if tool in self._offered else CallStatus.DENIED
        return [
            made[known.index(given)] if given in known else Outcome(tool, given, {"status": status.value})
            for given in each
        ]


def _merged(knowledge: Outcome, store: Outcome) -> Outcome:
    """Merge two searches. The store's products replace those in the knowledge."""
    if not (products := store.report(Findings)) or not products.results:
        return knowledge if knowledge.found else store
    others = tuple(each for each in knowledge.found if each.kind is not Kind.PRODUCT)
    both = Findings(results=products.results + others, more=products.more)
    return replace(store, result=store.result | both.data())
