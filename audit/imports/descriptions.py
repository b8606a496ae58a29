"""Describes an imported receipt in plain words. It may be forged or damaged, so no field can be relied on."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from audit.descriptions import lookup
from audit.verification import FAIL_TEXTS, PASS_TEXTS, Verdict, Verification

PASSED = (
    Verdict(
        "Signatures", "good", "Verified", "The given key, or a successor that it named, signed every receipt."
    ),
    Verdict("Links", "good", "Verified", PASS_TEXTS["Links"]),
    Verdict("Completeness", "plain", "End not checked", "An import has no checkpoint to show a cut end."),
)
OUTCOMES = {"success": ("good", "Succeeded"), "failure": ("bad", "Failed"), "pending": ("open", "Pending")}
MAX_FIELD = 300


@dataclass(frozen=True)
class ImportedDescription:
    sentence: str
    target: str
    risk: str
    outcome: tuple[str, str] | None
    at: datetime | None
    text: str
    """The receipt's JSON, as it was uploaded."""


def verdicts(verification: Verification) -> list[Verdict]:
    passed = verification.verdicts
    return [
        each if passed[each.name] else Verdict(each.name, "bad", "Broken", FAIL_TEXTS[each.name])
        for each in PASSED
    ]


def describe(line: bytes) -> ImportedDescription:
    receipt = None
    with suppress(ValueError, RecursionError):
        receipt = json.loads(line)
    action = lookup(receipt, "credentialSubject", "action")
    who = _text(receipt, "issuer.name") or _text(receipt, "issuer.id")
    what, whom = _text(action, "type"), _text(receipt, "credentialSubject.principal.id")
    target = _text(action, "target.system") or _text(action, "tool_name"), _text(action, "target.resource")
    return ImportedDescription(
        sentence=f"{who} recorded {what} for {whom}" if what else "This cannot be read as a receipt",
        target=": ".join(filter(None, target)),
        risk=_text(action, "risk_level"),
        outcome=OUTCOMES.get(_text(receipt, "credentialSubject.outcome.status")),
        at=_time(_text(action, "timestamp")),
        text=line.decode(errors="replace"),
    )


def _text(value: object, path: str) -> str:
    found = lookup(value, *path.split("."))
    return found[:MAX_FIELD].encode(errors="replace").decode() if isinstance(found, str) else ""


def _time(text: str) -> datetime | None:
    with suppress(ValueError):
        at = datetime.fromisoformat(text)
        if at.tzinfo and 1 < at.year < 9999:  # At the calendar's ends, another zone would overflow.
            return at.astimezone(UTC)
    return None
