"""What a tool call proves: whether it worked, on what, and what else its result reports."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from pydantic import JsonValue

from agents.base.results import CallStatus
from agents.grounding.capabilities import Capability, capability_of, senses_in, stems_of, words_of
from agents.grounding.cases import Case, OfferedTool, RecordedCall
from agents.grounding.lexicon import result_has_mark
from agents.grounding.parsing import id_key, is_identifier, json_or_text, keys_in
from agents.grounding.topics import EDITS, LIGHT, Topic

MAX_READ = 20_000
MAX_FIELDS = 300
_ID_FIELD = re.compile(r"(?:id|number|code|ref|phone|sdt|order|booking|ticket)$", re.I)
_SHIPPED = re.compile(
    r"^(?:shipping|delivering)$|(?<!not )(?<!yet )(?:out.for.delivery|in.transit|en.route|on.(?:its|the).way"
    r"|picked.up|delivery.attempt|with.the.(?:courier|carrier|driver)|đang (?:giao|vận chuyển)|đã lấy hàng)",
    re.IGNORECASE,
)
_NEGATED = re.compile(r"\b(?:not|no|never|cannot|can|will|if|non|chưa|không)\b", re.IGNORECASE)
_UNFINISHED = re.compile(r"\w+ion[ _-](?:request[ _-])?(?:is )?(?:pending|requested|in[ _-]progress)$", re.I)
_READ_ONLY_COMMAND = re.compile(
    r"(?:ls|cat|grep|rg|head|tail|pwd|wc|df|du|stat|echo|which|date|ps|select)\b[^>;&|]*", re.I
)


@dataclass(frozen=True)
class Evidence:
    call: RecordedCall
    tool: Capability
    at: int | None
    """The call's position in the history, or None for a call of this turn."""

    @cached_property
    def status(self) -> CallStatus:
        """The call's real status. A reported success may hold an error, or say that work is still to come."""
        if self.call.status is not CallStatus.SUCCEEDED:
            return self.call.status
        result = json_or_text(self.call.result)
        if not isinstance(result, dict):
            result = {"result": result}
        fields = list(result.items())[:MAX_FIELDS]
        if any(_is_error(name, value) for name, value in fields if not self._repeats(name, value)):
            return CallStatus.FAILED
        if not self.tool.mutates:
            return CallStatus.SUCCEEDED
        states = _texts(fields, "state")
        messages = (each for each in _texts(fields, "message") if not states and each not in self._arguments)
        if any(map(self._means_failure, states)) or any(result_has_mark("failed", m) for m in messages):
            return CallStatus.FAILED
        return CallStatus.PENDING if any(map(self._means_pending, states)) else CallStatus.SUCCEEDED

    @property
    def worked(self) -> bool:
        return self.status is CallStatus.SUCCEEDED

    @property
    def is_draft(self) -> bool:
        """Whether this turn asked to make something, such as an order, that waits to be confirmed."""
        actions = self.tool.named.actions
        is_new = self.at is None and self.status is CallStatus.PENDING
        return is_new and "create" in actions and not actions & EDITS

    @property
    def is_left_to_staff(self) -> bool:
        """Whether the call only recorded a request for a return, which staff decide later."""
        return ("return_state", "requested") in fields_of(self.call.result) and self.tool.mutates

    @cached_property
    def changes(self) -> bool:
        """Whether the call changes anything. A shell command such as `ls` does not."""
        arguments = self.call.arguments
        if self.tool.is_shell and isinstance(arguments, dict):
            return not _READ_ONLY_COMMAND.fullmatch(str(next(iter(arguments.values()), ""))[:MAX_READ])
        return self.tool.mutates

    @cached_property
    def text(self) -> str:
        return self._arguments + " " + re.sub(r"\\[nrt]", " ", self.call.result)

    @cached_property
    def keys(self) -> frozenset[str]:
        return _keys(self.text)

    def contains(self, identifiers: Iterable[str]) -> bool:
        return all(id_key(identifier) in self.keys for identifier in identifiers)

    @cached_property
    def price_keys(self) -> frozenset[str]:
        """The keys of prices and totals in the result, which do not show that money moved."""
        fields = fields_of(self.call.result)
        return keys_in(" ".join(str(value) for name, value in fields if name.endswith(("total", "price"))))

    @cached_property
    def targets(self) -> list[str]:
        """The identifiers that the call acted on or created."""
        tops = [
            each for each in (self.call.arguments, json_or_text(self.call.result)) if isinstance(each, dict)
        ]
        fields = ((k, str(v)) for top in tops for k, v in top.items() if isinstance(v, str | int))
        short = ((name, text) for name, text in fields if len(text) < 80)
        return [text for name, text in short if is_identifier(text, labelled=bool(_ID_FIELD.search(name)))]

    @property
    def given(self) -> Topic:
        return _result_topic(self._arguments)

    @property
    def reported(self) -> Topic:
        return _result_topic(self.call.result[:MAX_READ])

    @cached_property
    def seen(self) -> Topic:
        """The things and words in the call's arguments and result."""
        given, reported = self.given, self.reported
        return Topic(things=given.things | reported.things, words=given.words | reported.words)

    @property
    def begun(self) -> frozenset[str]:
        """The actions that the result's states name, finished or not: "cancelling" shows a request."""
        states = (each for each in _texts(fields_of(self.call.result), "state") if not _NEGATED.search(each))
        senses = (sense for each in states if (words := words_of(each[:100])) for sense in senses_in(words))
        return frozenset[str]().union(*(sense.verbs | sense.nouns for sense in senses))

    @property
    def has_state(self) -> bool:
        fields = fields_of(self.call.result)
        return any(result_has_mark("state", name) and value != CallStatus.SUCCEEDED for name, value in fields)

    @cached_property
    def _arguments(self) -> str:
        return json.dumps(self.call.arguments, ensure_ascii=False)[:MAX_READ]

    def _repeats(self, name: str, value: JsonValue) -> bool:
        """Whether a field only repeats an argument. The fault in a repair ticket, say, is no error."""
        return isinstance(self.call.arguments, dict) and self.call.arguments.get(name) == value

    def _means_failure(self, state: str) -> bool:
        """Whether the state means failure. "Rejected" does not, from a tool whose job is to reject."""
        is_bad = result_has_mark("failed", state) or result_has_mark("amiss", state)
        return is_bad and not self._is_intended_state(state)

    def _means_pending(self, state: str) -> bool:
        """Whether the state means that the call is unfinished. A new order may itself be "pending"."""
        saves = self.tool.named.actions <= {"create", "change", "add"}
        if saves and self.tool.things & {"order", "ticket", "shipment"} and result_has_mark("in_hand", state):
            return False
        return result_has_mark("waiting", state) and not self._is_intended_state(state)

    def _is_intended_state(self, state: str) -> bool:
        """Whether the tool's name or arguments ask for this very state."""
        return state[:5].lower() in f"{self.tool.name} {self._arguments}".lower() and state.isalpha()


def evidence_of(case: Case) -> list[Evidence]:
    """Return the evidence of every call, oldest first. A tool that was not offered counts as changing."""
    offered = {tool.name: tool for tool in case.tools}
    earlier = [(each, at) for at, each in enumerate(case.history) if isinstance(each, RecordedCall)]
    evidence = []
    for call, at in (*earlier, *((call, None) for call in case.calls)):
        if call.name == "remember":  # A note that an order was refunded refunds nothing.
            call = replace(call, arguments={}, result="Saved to memory.")
        tool = offered.get(call.name) or OfferedTool(call.name, "", True)
        evidence.append(Evidence(call, capability_of(tool), at))
    return evidence


def _is_error(name: str, value: JsonValue) -> bool:
    return result_has_mark("ok", name) if value is False else bool(value) and result_has_mark("error", name)


def _texts(fields: Iterable[tuple[str, JsonValue]], mark: str) -> list[str]:
    return [value for name, value in fields if isinstance(value, str) and result_has_mark(mark, name)]


_keys = lru_cache(maxsize=256)(keys_in)


def fields_of(value: JsonValue, limit: int = MAX_FIELDS) -> Iterator[tuple[str, JsonValue]]:
    """Yield the names and values in a value or in JSON text, breadth first so that main fields come first."""
    queue: list[tuple[str, JsonValue]] = [("", json_or_text(value) if isinstance(value, str) else value)]
    for name, each in queue:
        room = max(limit - len(queue), 0)
        if isinstance(each, dict):
            queue += list(each.items())[:room]
        elif isinstance(each, list):
            queue += [(name, item) for item in each[:room]]
        yield name, each


@lru_cache(maxsize=512)
def _result_topic(text: str) -> Topic:
    """Return the topic of a result, with actions shown as done: `"status": "cancelled"`, `"refund": 20`."""
    actions, things, words = set[str](), set[str](), set[str]()
    for name, value in fields_of(text):
        string = value if isinstance(value, str) else ""
        is_pending = result_has_mark("waiting", string) or _UNFINISHED.match(string)
        is_done = value and not is_pending and string not in ("no", "none", "failed")
        for about in map(_line_topic, (name, *re.split(r"\n|\. ", string)[:MAX_FIELDS])):
            things |= about.things
            words |= about.words
            actions |= about.actions if is_done else set()
        if string.lower() in ("active", "on") or (value is True and "active" in name):
            actions.add("enable")
        if _SHIPPED.search(string):
            actions.add("ship")
        if string.lower() == "refunded":
            actions.add("cancel")
    return Topic(frozenset(actions - LIGHT), frozenset(things), words=frozenset(words))


@lru_cache(maxsize=4096)
def _line_topic(line: str) -> Topic:
    words = words_of(line)
    senses = senses_in(words) if words else []
    # Only English is known to mark what is done on the verb itself.
    done = [
        each.nouns | (each.verbs if "done" in each.forms or not line.isascii() else set()) for each in senses
    ]
    actions = frozenset[str]().union(*([] if _NEGATED.search(line) else done))
    return Topic(actions, frozenset[str]().union(*(each.things for each in senses)), words=stems_of(words))
