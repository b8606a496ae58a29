"""Verifies a stored chain: its signatures, its links, and that nothing of it is missing."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import orjson
from nacl.signing import VerifyKey

from audit import erasure, indexing, ledger, seals
from audit.models import Chain, Content, Receipt
from audit.protocol.checkpoints import Head
from audit.protocol.spans import Spans
from audit.protocol.verify import Fault, verify

ALTERED = "stored content differs from what was signed"
BLANKED = "content was removed without a receipt of its erasure"
MISPLACED = "a receipt of another chain"
UNSEALED = "its seal in the ledger was altered"
OF_SIGNATURES = {
    Fault.SIGNATURE,
    Fault.UNREADABLE,
    Fault.DUPLICATE,
    Fault.UNSIGNED,
    Fault.ROTATION,
    ALTERED,
    BLANKED,
}
OF_COMPLETENESS = {Fault.CUT, Fault.REWRITTEN, UNSEALED}


@dataclass(frozen=True)
class Verification:
    length: int
    faults: dict[int, list[str]]
    """By zero-based position. Missing receipts are a fault of the position after the last."""
    sealed: int = 0
    """How many of its receipts the ledger vouches for."""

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
            "Signatures": not found & OF_SIGNATURES,
            "Links": not found - OF_SIGNATURES - OF_COMPLETENESS,
            "Completeness": not found & OF_COMPLETENESS,
        }


def verify_chain(chain: Chain) -> Verification:
    keys = ledger.public_keys()
    book = ledger.book_of(chain.shop)
    try:
        return verify_against(chain, keys, [*seals.sealed_heads(book, keys, [chain.name])] if book else [])
    except seals.BrokenLedger:
        unsealed = verify_against(chain, keys, [])
        return Verification(unsealed.length, {unsealed.length: [UNSEALED]} | unsealed.faults)


def verify_against(chain: Chain, keys: Sequence[VerifyKey], sealed: Sequence[Head]) -> Verification:
    """The chain's own record of its head is one more that has to be there."""
    heads: Iterable[Head] = [*sealed, chain.tip] if chain.length else sealed
    report = verify(ledger.lines(chain), keys, heads)
    faults: dict[int, list[str]] = {position: [*found] for position, found in report.faults.items()}
    stored = chain.receipts.select_related("parameters", "response").order_by("sequence")[: report.length]
    erased = cache(lambda: erasure.declared(chain))  # Read late, so an erasure under way is in it.
    for position, receipt in enumerate(stored.iterator(200)):
        if position not in faults and (fault := _differs(chain, receipt, erased)):
            faults[position] = [fault]
    return Verification(report.length, faults, max((head.sequence for head in sealed), default=0))


def _differs(chain: Chain, receipt: Receipt, erased: Callable[[], Spans]) -> str | None:
    """Only for a receipt whose signature holds, and which therefore has the format's shape."""
    document = orjson.loads(receipt.line)
    subject = document["credentialSubject"]
    if subject["chain"]["chain_id"] != chain.name:
        return MISPLACED
    intact = (
        indexing.is_true_to(receipt, document)
        and _is_intact(receipt.parameters, subject["action"].get("parameters_hash"))
        and _is_intact(receipt.response, subject["outcome"].get("response_hash"))
    )
    if not intact:
        return ALTERED
    is_blank = any(each and each.is_erased for each in (receipt.parameters, receipt.response))
    return BLANKED if is_blank and receipt.sequence not in erased() else None


def _is_intact(content: Content | None, signed: str | None) -> bool:
    if content and content.is_erased:
        return signed is not None
    return signed == (content.hash if content else None)
