"""Describes a stored receipt in plain words. Its content may be erased or altered, so it need not parse."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import orjson

from audit import actions
from audit.indexing import Kind
from audit.models import Content, Receipt
from audit.protocol.spans import CONTENT_ERASED

MESSAGES = {
    actions.MESSAGE_RECEIVED: ("message-square", "A message arrived"),
    actions.REPLY_SENT: ("message-square-reply", "The agent replied"),
}
INTENT = "allowed"
OUTCOMES = {
    "succeeded": ("good", "Succeeded"),
    "failed": ("bad", "Failed"),
    "denied": ("warn", "Denied"),
    "pending": ("open", "Pending"),
    "unknown": ("warn", "Outcome unknown"),
    INTENT: ("plain", "Allowed to run"),
}
ATTACHMENT = re.compile(rb'(?<="picture":{"base64":")[A-Za-z0-9+/=]+')
POLICY = re.compile(r"(shop|agent) ([0-9]{1,9})")
MAX_DEPTH = 6


class CitedRecord(NamedTuple):
    """A knowledge record, as the call's result stored it."""

    title: str
    source: str
    lines: list[str]


class PolicyLayer(NamedTuple):
    """One layer of the policy that a call was checked against."""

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
    def kind(self) -> Kind:
        return Kind.read(self.receipt.kind)

    @property
    def is_erased(self) -> bool:
        return any(each and each.is_erased for each in (self.receipt.parameters, self.receipt.response))

    @cached_property
    def runtime(self) -> dict[str, str]:
        """The receipt's `issuer.runtime`, which holds Keepword's own fields."""
        found = _lookup(_parse_or_text(self.receipt.line), "issuer", "runtime")
        return {name: str(value) for name, value in found.items()} if isinstance(found, dict) else {}

    @property
    def arguments(self) -> list[str]:
        return _as_lines(_value(self.receipt.parameters)) if "call_status" in self.runtime else []

    @property
    def result(self) -> list[str]:
        """The tool's result as lines, or none if it is the records in `cited`."""
        return [] if self.cited else _as_lines(_lookup(_value(self.receipt.response), "data"))

    @cached_property
    def cited(self) -> list[CitedRecord]:
        result = _value(self.receipt.response)
        citations, records = _lookup(result, "citations"), _lookup(result, "data", "results")
        if not isinstance(citations, list) or not isinstance(records, list):
            return []
        return [
            CitedRecord(
                str(_lookup(citation, "title")), str(_lookup(citation, "source")), _record_lines(record)
            )
            for citation, record in zip(citations, records, strict=False)
        ]

    @property
    def policy(self) -> list[PolicyLayer]:
        subjects = {"shop": "policy:shop", "agent": f"policy:agent:{self.kind.agent}"}
        return [
            PolicyLayer(f"{layer.title()} rules version {number}", f"{subjects[layer]}:{number}")
            if int(number)
            else PolicyLayer(f"No {layer} rules", "")
            for layer, number in POLICY.findall(self.runtime.get("policy", ""))
        ]

    @property
    def documents(self) -> dict[str, Any]:
        """The stored JSON of the parameters, the response and the receipt, by label."""
        contents = {"Parameters": self.receipt.parameters, "Response": self.receipt.response}
        stored = {label: bytes(each.data) for label, each in contents.items() if each and each.data}
        if "Response" in stored:
            stored["Response"] = ATTACHMENT.sub(b"(not shown)", stored["Response"])
        found = {label: _parse_or_text(data) for label, data in stored.items()}
        return found | {"Signed receipt": _parse_or_text(self.receipt.line)}


def describe(receipt: Receipt) -> Description:
    """Choose a receipt's icon, sentence and quotation.

    Conversations store {"text"} for a message, and {"status", "summary", …} for a call's result.
    """
    target, outcome = receipt.target, Kind.read(receipt.kind).outcome
    if receipt.action == actions.REPLY_SENT and (author := _field(receipt.parameters, "by")):
        return Description(
            receipt, "user", f"{author} replied in the agent’s place", _field(receipt.parameters, "text")
        )
    if receipt.action in (actions.TAKEN_OVER, actions.HANDED_BACK):
        return Description(
            receipt, "user", _field(receipt.response, "summary") or "The conversation changed hands"
        )
    if receipt.action == actions.DRAFT_CAUGHT:
        sentence = _field(receipt.response, "summary") or "The guard caught a draft"
        return Description(receipt, "shield-check", sentence, _field(receipt.parameters, "text"))
    if receipt.action == actions.REMINDER_DUE:
        return Description(
            receipt, "alarm-clock", _field(receipt.response, "summary") or "A reminder came due"
        )
    if receipt.action in MESSAGES:
        return Description(receipt, *MESSAGES[receipt.action], quote=_field(receipt.parameters, "text"))
    if receipt.action == actions.APPROVAL_DECIDED:
        verdict = "approved" if outcome == "succeeded" else "not approved"
        sentence = _field(receipt.response, "summary") or f"{target} was {verdict}"
        return Description(receipt, "user", sentence, _field(receipt.parameters, "reason"))
    if receipt.action == actions.CHAINS_SEALED:
        count = len(receipt.subjects)
        return Description(receipt, "shield-check", f"The ledger sealed {count:,} chain{'s' * (count != 1)}")
    if receipt.action == actions.KEY_ROTATED:
        return Description(receipt, "key-round", "The signing key handed this chain over to its successor")
    if receipt.action == CONTENT_ERASED:
        return Description(
            receipt, "trash-2", "A customer was erased, and with them the content marked above"
        )
    if receipt.action == actions.CALL_REPEATED:
        return Description(receipt, "copy", f"The agent asked again for {target}, which was not run twice")
    if receipt.action == actions.CONFIGURATION_CHANGED and not receipt.correlation:
        return Description(
            receipt, "settings", _field(receipt.parameters, "summary") or f"A change: {target}"
        )
    if outcome == INTENT:
        return Description(receipt, "wrench", f"The agent was allowed to run {target}")
    about = f" for {', '.join(receipt.subjects).replace('order:', 'order ')}" if receipt.subjects else ""
    sentence = _field(receipt.response, "summary") or f"The agent called {target}{about}"
    return Description(receipt, "wrench", sentence, outcome=OUTCOMES.get(outcome))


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
        return "" if value is None else ("no", "yes")[value] if isinstance(value, bool) else str(value)
    if depth == MAX_DEPTH:
        return "…"
    if isinstance(value, list):
        return "; ".join(filter(None, (_as_text(each, depth + 1) for each in value)))
    texts = {name.replace("_", " "): _as_text(each, depth + 1) for name, each in value.items()}
    return ", ".join(f"{name}: {text}" for name, text in texts.items() if text)


def _field(content: Content | None, name: str) -> str:
    return str(_lookup(_value(content), name) or "")


def _value(content: Content | None) -> Any:
    return _lookup(_parse_or_text(content.data), "value") if content else None


def _lookup(document: Any, *names: str) -> Any:
    """Return the value at this path in a JSON document, or None."""
    for name in names:
        document = document.get(name) if isinstance(document, dict) else None
    return document


def _parse_or_text(data: bytes | memoryview) -> Any:
    with suppress(ValueError):
        return orjson.loads(data)
    return bytes(data).decode(errors="replace")
