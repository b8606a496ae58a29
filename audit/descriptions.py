"""Describes a stored receipt in plain words. Its content may be erased or altered, so it need not parse."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import orjson
from django.utils.translation import gettext as _

from audit import actions
from audit.indexing import Kind
from audit.models import Content, Receipt
from audit.protocol import spans
from console.text import N_
from console.translation import localize

INTENT = "allowed"
OUTCOMES = {
    "succeeded": ("good", N_("Succeeded")),
    "failed": ("bad", N_("Failed")),
    "denied": ("warn", N_("Denied")),
    "pending": ("open", N_("Pending")),
    "unknown": ("warn", N_("Outcome unknown")),
    INTENT: ("plain", N_("Allowed to run")),
}
ATTACHMENT = re.compile(rb'(?<="picture":{"base64":")[A-Za-z0-9+/=]+')
POLICY = re.compile(r"(shop|agent) ([0-9]{1,9})")
ACTOR_AND_CHANGE = re.compile(r"(API key \S+|The command line|\S+) (.*)", re.DOTALL)
MAX_DEPTH = 6


class CitedRecord(NamedTuple):
    """A knowledge record, as the call's result stored it."""

    title: str
    source: str
    lines: list[str]


class PolicyLayer(NamedTuple):
    label: str
    subject: str
    """The subject of the receipt that published it, or empty if nothing was published."""


@dataclass(frozen=True)
class Description:
    receipt: Receipt
    icon: str
    sentence: str
    quote: str = ""
    outcome: tuple[str, str] | None = None
    """A badge's tone and word."""

    @property
    def shown_sentence(self) -> str:
        """The sentence in the reader's language. That of a change is two messages: who, and what they did."""
        parts = ACTOR_AND_CHANGE.fullmatch(self.sentence)
        if parts and self.receipt.action == actions.CONFIGURATION_CHANGED and localize(parts[2]) != parts[2]:
            return f"{localize(parts[1])} {localize(parts[2])}"
        return localize(self.sentence)

    @property
    def shown_quote(self) -> str:
        """The quotation as it was written, or in the reader's language if it is the rule that asked."""
        return localize(self.quote) if self.receipt.action == actions.APPROVAL_DECIDED else self.quote

    @property
    def kind(self) -> Kind:
        return Kind.read(self.receipt.kind)

    @property
    def is_erased(self) -> bool:
        return any(each and each.is_erased for each in (self.receipt.parameters, self.receipt.response))

    @cached_property
    def runtime(self) -> dict[str, str]:
        """The receipt's `issuer.runtime`, which holds Keepword's own fields."""
        found = lookup(_parse_or_text(self.receipt.line), "issuer", "runtime")
        return {name: str(value) for name, value in found.items()} if isinstance(found, dict) else {}

    @property
    def arguments(self) -> list[str]:
        return _as_lines(_value(self.receipt.parameters)) if "call_status" in self.runtime else []

    @property
    def result(self) -> list[str]:
        """The tool's result as lines, or none if it is the records in `cited`."""
        return [] if self.cited else _as_lines(lookup(_value(self.receipt.response), "data"))

    @cached_property
    def cited(self) -> list[CitedRecord]:
        result = _value(self.receipt.response)
        citations, records = lookup(result, "citations"), lookup(result, "data", "results")
        if not isinstance(citations, list) or not isinstance(records, list):
            return []
        return [
            CitedRecord(str(lookup(each, "title")), str(lookup(each, "source")), _record_lines(record))
            for each, record in zip(citations, records, strict=False)
        ]

    @property
    def policy(self) -> list[PolicyLayer]:
        subjects = {"shop": "policy:shop", "agent": f"policy:agent:{self.kind.agent}"}
        published = {"shop": _("Shop rules version %(number)s"), "agent": _("Agent rules version %(number)s")}
        absent = {"shop": _("No shop rules"), "agent": _("No agent rules")}
        return [
            PolicyLayer(published[layer] % {"number": number}, f"{subjects[layer]}:{number}")
            if int(number)
            else PolicyLayer(absent[layer], "")
            for layer, number in POLICY.findall(self.runtime.get("policy", ""))
        ]

    @property
    def documents(self) -> dict[str, Any]:
        """The stored JSON of the parameters, the response and the receipt, by label."""
        contents = {N_("Parameters"): self.receipt.parameters, N_("Response"): self.receipt.response}
        stored = {label: bytes(each.data) for label, each in contents.items() if each and each.data}
        if "Response" in stored:
            stored["Response"] = ATTACHMENT.sub(b"(not shown)", stored["Response"])
        found = {label: _parse_or_text(data) for label, data in stored.items()}
        return found | {N_("Signed receipt"): _parse_or_text(self.receipt.line)}


def describe(receipt: Receipt) -> Description:
    """Choose a receipt's icon, sentence and quotation.

    Conversations store {"text"} for a message, and {"status", "summary", …} for a call's result.
    """
    target, outcome = receipt.target, Kind.read(receipt.kind).outcome
    described = partial(Description, receipt)
    parameter, response = partial(_field, receipt.parameters), partial(_field, receipt.response)
    match receipt.action:
        case actions.MESSAGE_RECEIVED:
            return described("message-square", N_("A message arrived"), parameter("text"))
        case actions.REPLY_SENT if author := parameter("by"):
            return described("user", N_(f"{author} replied in the agent’s place"), parameter("text"))
        case actions.REPLY_SENT:
            return described("message-square-reply", N_("The agent replied"), parameter("text"))
        case actions.TAKEN_OVER | actions.HANDED_BACK:
            return described("user", response("summary") or N_("The conversation changed hands"))
        case actions.DRAFT_CAUGHT:
            sentence = response("summary") or N_("The guard caught a draft")
            return described("shield-check", sentence, parameter("text"))
        case actions.REMINDER_DUE:
            return described("alarm-clock", response("summary") or N_("A reminder came due"))
        case actions.APPROVAL_DECIDED:
            verdict = N_(f"{target} was approved" if outcome == "succeeded" else f"{target} was not approved")
            return described("user", response("summary") or verdict, parameter("reason"))
        case actions.CHAINS_SEALED:
            count = len(receipt.subjects)
            return described("shield-check", N_(f"The ledger sealed {count:,} chain{'s' * (count != 1)}"))
        case actions.KEY_ROTATED:
            return described("key-round", N_("The signing key handed this chain over to its successor"))
        case spans.CONTENT_ERASED:
            return described("trash-2", N_("A customer was erased, and with them the content marked above"))
        case actions.CALL_REPEATED:
            return described("copy", N_(f"The agent asked again for {target}, which was not run twice"))
        case actions.CONFIGURATION_CHANGED if not receipt.correlation:
            return described("settings", parameter("summary") or N_(f"A change: {target}"))
    if outcome == INTENT:
        return described("wrench", N_(f"The agent was allowed to run {target}"))
    about = ", ".join(
        N_(f"order {each.removeprefix('order:')}") if each.startswith("order:") else each
        for each in receipt.subjects
    )
    sentence = response("summary") or N_(
        f"The agent called {target} for {about}" if about else f"The agent called {target}"
    )
    return described("wrench", sentence, outcome=OUTCOMES.get(outcome))


def _record_lines(record: Any) -> list[str]:
    if not isinstance(record, dict):
        return []
    parts = [" ".join(str(record.get("text", "")).split()), record.get("fields"), record.get("variants")]
    return [line for part in parts for line in _as_lines(part)]


def _as_lines(value: Any) -> list[str]:
    """Return a line for each member or item of a JSON value that is not empty."""
    if isinstance(value, dict):
        value = [{name: each} for name, each in value.items()]
    return [*filter(None, map(_as_text, value if isinstance(value, list) else [value]))]


def _as_text(value: Any, depth: int = 0) -> str:
    if not isinstance(value, dict | list):
        return "" if value is None else (_("no"), _("yes"))[value] if isinstance(value, bool) else str(value)
    if depth == MAX_DEPTH:
        return "…"
    if isinstance(value, list):
        return "; ".join(filter(None, (_as_text(each, depth + 1) for each in value)))
    texts = {name.replace("_", " "): _as_text(each, depth + 1) for name, each in value.items()}
    return ", ".join(f"{name}: {text}" for name, text in texts.items() if text)


def _field(content: Content | None, name: str) -> str:
    return str(lookup(_value(content), name) or "")


def _value(content: Content | None) -> Any:
    return lookup(_parse_or_text(content.data), "value") if content else None


def lookup(document: Any, *names: str) -> Any:
    """Return the value at this path in a JSON document, or None."""
    for name in names:
        document = document.get(name) if isinstance(document, dict) else None
    return document


def _parse_or_text(data: bytes | memoryview) -> Any:
    with suppress(ValueError):
        return orjson.loads(data)
    return bytes(data).decode(errors="replace")
