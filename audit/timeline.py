"""Tells a receipt as a plain sentence."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from audit import actions
from audit.models import Content, Receipt

MESSAGES = {
    actions.MESSAGE_RECEIVED: ("message-square", "A message arrived"),
    actions.REPLY_SENT: ("message-square-reply", "The agent replied"),
}
OUTCOMES = {
    "succeeded": ("good", "Succeeded"),
    "failed": ("bad", "Failed"),
    "denied": ("warn", "Denied"),
    "pending": ("open", "Pending"),
    "unknown": ("warn", "Outcome unknown"),
}
ATTACHMENT = re.compile(rb'(?<="picture":{"base64":")[A-Za-z0-9+/=]+')


@dataclass(frozen=True)
class Told:
    receipt: Receipt
    icon: str
    sentence: str
    quote: str = ""
    outcome: tuple[str, str] | None = None
    """A badge's tone and word."""

    @property
    def documents(self) -> dict[str, Any]:
        """The stored JSON, which may have been tampered with and so need not parse."""
        contents = {"Parameters": self.receipt.parameters, "Response": self.receipt.response}
        stored = {label: bytes(content.data) for label, content in contents.items() if content}
        if "Response" in stored:
            stored["Response"] = ATTACHMENT.sub(b"(not shown)", stored["Response"])
        found = {label: _parse(data) for label, data in stored.items()}
        return found | {"Signed receipt": _parse(self.receipt.line)}


def tell(receipt: Receipt) -> Told:
    """Conversations store {"text"} for messages and {"status", "summary", …} for a call's result."""
    if receipt.action in MESSAGES:
        return Told(receipt, *MESSAGES[receipt.action], quote=_field(receipt.parameters, "text"))
    if receipt.action == actions.CONFIGURATION_CHANGED:
        return Told(receipt, "settings", _field(receipt.parameters, "summary"))
    if receipt.action == actions.APPROVAL_DECIDED:
        return Told(
            receipt, "user", _field(receipt.response, "summary"), _field(receipt.parameters, "reason")
        )
    if receipt.action == actions.CHAINS_SEALED:
        count = len(receipt.subjects)
        return Told(receipt, "shield-check", f"The ledger sealed {count:,} chain{'s' * (count != 1)}")
    if receipt.action == actions.KEY_ROTATED:
        return Told(receipt, "key-round", "The signing key handed this chain over to its successor")
    if receipt.action == actions.CALL_REPEATED:
        return Told(receipt, "copy", f"The agent asked again for {receipt.target}, which was not run twice")
    if receipt.response is None:
        return Told(receipt, "wrench", f"The agent was allowed to run {receipt.target}")
    outcome = OUTCOMES.get(_field(receipt.response, "status"))
    return Told(receipt, "wrench", _field(receipt.response, "summary"), outcome=outcome)


def _field(content: Content | None, name: str) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return str(content.value[name]) if content else ""
    return ""


def _parse(data: bytes | memoryview) -> Any:
    with suppress(ValueError):
        return json.loads(bytes(data))
    return bytes(data).decode(errors="replace")
