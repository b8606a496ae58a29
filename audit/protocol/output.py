"""What the verifier prints: one JSON object, or the same as sentences.

Sentences number receipts from 1, as the console does. JSON also has the format's zero-based positions.
"""

from typing import TYPE_CHECKING, Any

from audit.protocol.checks import Fault
from audit.protocol.verify import Report
from console.text import counted

if TYPE_CHECKING:  # Importing it would load zipfile, which verifying a plain chain does not need.
    from audit.protocol.bundle import BundleReport

MAX_LINES = 20
EMPTY = "there are no receipts"
OWN_CHECKPOINT = (
    "What was cut before the bundle was made was not checked: the ends match only its own checkpoint. "
    "Add --checkpoint with one that you kept earlier."
)

Verdict = dict[str, Any]


def of_chain(report: Report) -> Verdict:
    faults = report.faults if report.length else {0: [EMPTY]}
    return {
        "valid": report.valid,
        "length": report.length,
        "broken_at": report.broken_at,
        "broken_receipt": None if report.valid else report.broken_at + 1,
        "end_checked": report.end_checked,
        "checkpointed": report.checkpointed,
        "chain_id": report.first.chain_id if report.first else None,
        "status": report.ending or "unknown",
        "faults": [_position_fields(position) | {"reasons": reasons} for position, reasons in faults.items()],
        "unlisted_faults": report.unlisted,
        "pending": report.pending,
        "warnings": [
            _position_fields(warning.position) | {"count": warning.count, "reason": reason}
            for reason, warning in report.warnings.items()
        ],
        "error": None,
    }


def of_bundle(found: "BundleReport", *, own_checkpoint_only: bool) -> Verdict:
    """Return the JSON verdict on a bundle. `broken_at` is the first broken chain's, or 0 for other faults."""
    broken = [each.broken_at for each in found.chains.values() if not each.valid]
    return {
        "valid": found.valid,
        "length": sum(each.length for each in found.chains.values()),
        "broken_at": -1 if found.valid else next(iter(broken), 0),
        "end_checked": bool(found.chains) and all(each.end_checked for each in found.chains.values()),
        "own_checkpoint_only": own_checkpoint_only,
        "faults": [{"position": None, "receipt": None, "reasons": [fault]} for fault in found.faults],
        "chains": [of_chain(each) | {"chain_id": name} for name, each in found.chains.items()],
        "contents": {"verified": found.contents, "withheld": found.withheld, "erased": found.erased},
        "error": None,
    }


def of_refusal(reason: str) -> Verdict:
    """Return the JSON verdict on a file that could not be read."""
    return of_chain(Report()) | {"faults": [_position_fields(0) | {"reasons": [reason]}], "error": reason}


def as_text(verdict: Verdict) -> str:
    return "\n".join(map(printable, _bundle_lines(verdict) if "chains" in verdict else _lines(verdict)))


def _position_fields(position: int) -> Verdict:
    return {"position": position, "receipt": position + 1}


def _bundle_lines(verdict: Verdict) -> list[str]:
    contents = ", ".join(f"{count:,} {state}" for state, count in verdict["contents"].items())
    valid = f"The bundle is valid{'' if verdict['end_checked'] else ' as far as it goes'}"
    return [
        f"{valid}. Contents: {contents}." if verdict["valid"] else "The bundle is BROKEN.",
        *([OWN_CHECKPOINT] if verdict["valid"] and verdict["own_checkpoint_only"] else []),
        *(each["reasons"][0] for each in verdict["faults"][:MAX_LINES]),
        *(line for chain in verdict["chains"] for line in _lines(chain)),
    ]


def _lines(verdict: Verdict) -> list[str]:
    lines = [_headline(verdict)]
    for each in verdict["faults"][:MAX_LINES]:
        lines.append(f"Receipt {each['receipt']:,}: {', '.join(each['reasons'])}")
    if more := len(verdict["faults"][MAX_LINES:]) + verdict["unlisted_faults"]:
        lines.append(f"And {counted(more, 'receipt')} more.")
    unsigned = sum(Fault.SIGNATURE in each["reasons"] for each in verdict["faults"])
    if unsigned and unsigned + verdict["unlisted_faults"] >= verdict["length"]:
        lines.append("No signature matches. Check that this is the key that the chain began under.")
    if pending := verdict["pending"]:
        listed = ", ".join(f"receipt {position + 1}" for position in pending[:MAX_LINES])
        listed += " and more" if pending[MAX_LINES:] else ""
        lines.append(f"Unanswered: {counted(len(pending), 'receipt')} still pending, at {listed}.")
    for each in verdict["warnings"]:
        others = f" and {each['count'] - 1:,} more" if each["count"] > 1 else ""
        lines.append(f"Warning at receipt {each['receipt']:,}{others}: {each['reason']}")
    return lines


def printable(text: str) -> str:
    """Escape control characters, so that a receipt's text cannot move the cursor or fake a verdict."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _headline(verdict: Verdict) -> str:
    name = f'Chain "{verdict["chain_id"][:200]}"' if verdict["chain_id"] else "Chain"
    if not verdict["valid"]:
        return f"{name}: BROKEN at receipt {verdict['broken_receipt']:,}"
    verified = f"{counted(verdict['length'], 'receipt')}, all signatures and hash links verified."
    if verdict["end_checked"]:
        return f"{name} is valid: {verified}"
    reach = verdict["checkpointed"]
    cause = f"the checkpoint stops at receipt {reach:,}" if reach else "no checkpoint of this chain was given"
    return (
        f"{name} is valid as far as it goes: {verified} The end was not checked: {cause}, "
        "so later receipts may have been cut off. Give a recent one with --checkpoint."
    )
