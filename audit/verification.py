"""Verifies a stored chain: its signatures, its links, and the content and columns beside them."""

import json
from dataclasses import dataclass

from audit import ledger
from audit.models import Chain, Receipt
from audit.protocol.receipts import timestamp
from audit.protocol.verify import Fault, verify
from audit.signer import signing_key

ALTERED = "stored content differs from what was signed"
MISPLACED = "a receipt of another chain"
CUT = "receipts are missing from the end"


@dataclass(frozen=True)
class Verification:
    length: int
    faults: dict[int, list[str]]
    """By zero-based position. Missing receipts are a fault of the position after the last."""

    @property
    def valid(self) -> bool:
        return self.length > 0 and not self.faults

    @property
    def broken_at(self) -> int | None:
        return min(self.faults, default=None)

    @property
    def reason(self) -> str:
        """What is wrong at the first break."""
        return ", ".join(self.faults[min(self.faults)])

    @property
    def verdicts(self) -> dict[str, bool]:
        found = {fault for faults in self.faults.values() for fault in faults}
        return {
            "Signatures": found.isdisjoint({Fault.SIGNATURE, Fault.UNREADABLE}),
            "Links": found.isdisjoint({Fault.LINK, Fault.SEQUENCE, Fault.STRANGER, MISPLACED, CUT}),
            "Content": ALTERED not in found,
        }


def verify_chain(chain: Chain) -> Verification:
    report = verify(ledger.lines(chain), signing_key().verify_key)
    faults: dict[int, list[str]] = {position: [*found] for position, found in report.faults.items()}
    stored = chain.receipts.select_related("parameters", "response").order_by("sequence")[: report.length]
    for position, receipt in enumerate(stored.iterator()):
        if position not in faults and (fault := _differs(chain, receipt)):
            faults[position] = [fault]
    if report.length < chain.length:
        faults[report.length] = [CUT]
    return Verification(report.length, faults)


def _differs(chain: Chain, receipt: Receipt) -> str | None:
    """Only for a receipt whose signature holds, and which therefore has the format's shape."""
    document = json.loads(bytes(receipt.line))
    subject = document["credentialSubject"]
    if subject["chain"]["chain_id"] != chain.name:
        return MISPLACED
    action, outcome = subject["action"], subject["outcome"]
    pairs = [
        (action.get("parameters_hash"), receipt.parameters and receipt.parameters.hash),
        (outcome.get("response_hash"), receipt.response and receipt.response.hash),
        (document["id"], receipt.urn),
        (subject["chain"]["sequence"], receipt.sequence),
        (action["type"], receipt.action),
        (action["target"]["system"], receipt.target),
        (action["target"].get("resource", ""), " ".join(receipt.subjects)),
        (outcome["status"], receipt.status),
        (action["timestamp"], timestamp(receipt.at)),
    ]
    return ALTERED if any(signed != stored for signed, stored in pairs) else None
