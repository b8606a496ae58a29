"""Puts a chain's verification into three verdicts, each with what it covers."""

from typing import NamedTuple

from audit.models import Chain
from audit.verification import Verification

HOLDS = {
    "Signatures": "This installation's key signed every receipt, and the text shown is what was signed.",
    "Links": "Each receipt holds the hash of the one before, so none was moved, added or removed between.",
}
FAILS = {
    "Signatures": "A receipt, or what is stored with it, is not what was signed.",
    "Links": "A receipt does not follow from the one before it.",
    "Completeness": "The chain no longer holds all that it was recorded to hold.",
}


class Verdict(NamedTuple):
    name: str
    tone: str
    word: str
    covers: str


def verdicts(chain: Chain, verification: Verification) -> list[Verdict]:
    found = []
    for name, passed in verification.verdicts.items():
        if not passed:
            found.append(Verdict(name, "bad", "Broken", FAILS[name]))
        elif not verification.length:
            found.append(Verdict(name, "plain", "Nothing to check", "There is no receipt."))
        elif name in HOLDS:
            found.append(Verdict(name, "good", "Verified", HOLDS[name]))
        else:
            found.append(Verdict(name, *_completeness(chain, verification.sealed, verification.length)))
    return found


def _completeness(chain: Chain, sealed: int, length: int) -> tuple[str, str, str]:
    if chain.is_ledger:
        return (
            "plain",
            "Needs a checkpoint",
            "Only a checkpoint kept elsewhere shows that the ledger is whole.",
        )
    if sealed >= length:
        return "good", "Verified", f"The ledger has sealed it up to its last receipt, number {length:,}."
    if sealed:
        covers = f"The ledger has sealed {sealed:,} of {length:,} receipts. Until the next seal, the rest"
        return "open", "Partly sealed", f"{covers} could be removed unnoticed."
    return "open", "Not sealed yet", "The ledger seals each minute. Until then, a cut end could go unnoticed."
