"""Gathers the figures that a reply may use: those that the shop gave, and those that the customer wrote."""

import json
from collections import defaultdict
from collections.abc import Iterable, KeysView
from datetime import datetime, time, timedelta
from functools import cached_property
from itertools import chain

from pydantic import JsonValue

from agents.base.results import NO_EFFECT, CallStatus
from agents.grounding.cases import Case, ChatMessage, Extent, RecordedCall
from agents.grounding.facts.extraction import figures_in, plain_text
from agents.grounding.facts.figures import Figure, Kind, days_from, numbers_of
from agents.grounding.facts.records import Fact, facts_in
from agents.grounding.facts.statements import Statement, statements_in
from agents.grounding.parsing import json_or_text

MAX_RESULT = 200_000  # Characters.
MEMORY_TOOLS = ("remember", "search_memory")  # These hold the customer's own words.


class Sources:
    """The sources of one case, newest first. The assistant's own earlier words are none."""

    def __init__(self, case: Case) -> None:
        self.case = case
        entries = [*case.history, *case.calls][::-1]
        self.messages = [each for each in entries if isinstance(each, ChatMessage)]
        calls = [each for each in entries if isinstance(each, RecordedCall)]
        self.calls = [each for each in calls if each.name not in MEMORY_TOOLS]
        self._customer_texts = [
            case.user,
            *(each.text for each in self.messages if each.by_user),
            *(_unescaped(each.result) for each in calls if each.name in MEMORY_TOOLS),
            case.remembered,
            *(_as_json(each.arguments) for each in case.calls if each.status is CallStatus.FAILED),
        ]
        self.is_partial = case.extent is Extent.PARTIAL or any(
            len(each.result) > MAX_RESULT for each in calls
        )
        self.has_instructions = case.extent is Extent.COMPLETE

    def from_shop(self, kind: Kind) -> list[Fact]:
        """Return the facts of a kind in every result and in the prompt."""
        return self._from_shop[kind]

    def matching(self, kind: Kind, numbers: Iterable[float]) -> list[Fact]:
        """Return the shop's facts of a kind that may have one of these values."""
        return list(dict.fromkeys(fact for each in numbers for fact in self._by_value.get((kind, each), ())))

    def from_this_turn(self, kind: Kind) -> list[Fact]:
        return self._from_this_turn[kind]

    def from_changes(self, kind: Kind) -> list[Fact]:
        """Return the facts of a kind from this turn's calls that changed something, such as a booking."""
        return self._from_changes[kind]

    def from_customer(self, kind: Kind) -> list[Figure]:
        return [each for each in self._from_customer if each.kind is kind]

    @cached_property
    def from_instructions(self) -> KeysView[Fact]:
        return dict.fromkeys(facts_in(self.case.owner_prompt)).keys()  # An ordered set.

    @cached_property
    def now(self) -> datetime | None:
        """The shop's local time. A transcript may give it only in the instructions, as "Today is …"."""
        return self.case.now or next(
            filter(None, map(_clock_in, statements_in(self.case.owner_prompt))), None
        )

    @cached_property
    def shop_text(self) -> str:
        """The prompt, the results and the arguments of calls that worked, in lower case."""
        results = (_unescaped(each.result) for each in self.calls)
        arguments = (_as_json(each.arguments) for each in self.calls if each.status not in NO_EFFECT)
        return _searchable([self.case.owner_prompt, *self.case.briefing, *results, *arguments])

    @cached_property
    def customer_text(self) -> str:
        """The customer's words in lower case, with the arguments of failed calls, which prove as little."""
        attempted = (_as_json(each.arguments) for each in self.calls if each.status in NO_EFFECT)
        return _searchable([*self._customer_texts, *attempted])

    @property
    def all_calls_failed(self) -> bool:
        return bool(self.case.calls) and all(each.status is not CallStatus.SUCCEEDED for each in self.calls)

    @cached_property
    def _from_shop(self) -> dict[Kind, list[Fact]]:
        briefed = (fact for text in self.case.briefing for fact in facts_in(text))
        return _by_kind([*self._facts_of(self.calls), *self.from_instructions, *briefed])

    @cached_property
    def _by_value(self) -> dict[tuple[Kind, float], list[Fact]]:
        index = defaultdict(list)
        for fact in chain.from_iterable(self._from_shop.values()):
            for number in fact.figure.numbers:
                index[fact.figure.kind, number].append(fact)
        return index

    @cached_property
    def _from_this_turn(self) -> dict[Kind, list[Fact]]:
        return _by_kind(self._facts_of(each for each in self.case.calls if each.name not in MEMORY_TOOLS))

    @cached_property
    def _from_changes(self) -> dict[Kind, list[Fact]]:
        return _by_kind(self._facts_of(filter(self._made_a_change, self.case.calls)))

    @cached_property
    def _from_customer(self) -> list[Figure]:
        figures = (figure for text in self._customer_texts for figure in figures_in(plain_text(text)))
        readings = (reading for figure in figures for reading in figure.readings)
        return list({(each.kind, each.numbers, each.keys): each for each in readings}.values())

    def _made_a_change(self, call: RecordedCall) -> bool:
        changes = any(tool.name == call.name and tool.mutates for tool in self.case.tools)
        return changes and call.status not in NO_EFFECT and call.name not in MEMORY_TOOLS

    def _facts_of(self, calls: Iterable[RecordedCall]) -> list[Fact]:
        """Return the facts in the calls' results, and in those of their arguments that took effect."""
        facts: list[Fact] = []
        for call in calls:
            results = facts_in(call.result[:MAX_RESULT])
            arguments = () if call.status in NO_EFFECT else facts_in(_as_json(call.arguments))
            facts += (each for each in results if not _repeats_a_limit(each, call))
            if self._made_a_change(call):
                facts += _not_overridden(arguments, results)
            else:  # A search for "$5" sets no price, but a search for a day is about that day.
                facts += (each for each in arguments if each.figure.kind in (Kind.DATE, Kind.TIME))
        return facts


def _repeats_a_limit(fact: Fact, call: RecordedCall) -> bool:
    """Whether a result only repeats the price limit that it was asked for, which is no product's price."""
    name = fact.key.replace(" ", "_")
    if name not in ("min_price", "max_price"):
        return False
    return call.name == "search_products" or f'"{name}"' in _as_json(call.arguments)


def _not_overridden(arguments: Iterable[Fact], results: tuple[Fact, ...]) -> list[Fact]:
    """Leave out the arguments for which the result has a value of its own, such as the time really booked."""
    keys = {each.key for each in results}
    if any(each.figure.kind is Kind.TIME for each in results):
        arguments = (each for each in arguments if each.figure.kind is not Kind.TIME)
    return [each for each in arguments if each.key not in keys]


def _by_kind(facts: Iterable[Fact]) -> dict[Kind, list[Fact]]:
    groups = defaultdict(list)
    for fact in facts:
        groups[fact.figure.kind].append(fact)
    return groups


def _as_json(value: JsonValue) -> str:
    return json.dumps(value, ensure_ascii=False)[:MAX_RESULT]


def _unescaped(result: str) -> str:
    return _as_json(json_or_text(result)) if "\\u" in result else result[:MAX_RESULT]


def _searchable(texts: list[str]) -> str:
    return plain_text("\n".join(texts).replace("\\n", "\n")).lower()


def _clock_in(statement: Statement) -> datetime | None:
    """Read a date that is called today's, with the time beside it. Of two readings, the weekday decides."""
    weekdays, times = (numbers_of(statement.figures_beside(kind)) for kind in (Kind.WEEKDAY, Kind.TIME))
    if statement.figure.kind is not Kind.DATE or not (
        statement.sentence_has("today", "now") or (weekdays and times)
    ):
        return None
    days = [day for day in days_from(statement.figure.keys) if not weekdays or day.weekday() in weekdays]
    if len(days) != 1:
        return None
    return datetime.combine(days[0], time.min) + timedelta(minutes=times[0] if times else 0)
