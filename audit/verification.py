"""Verifies a stored chain: its signatures, its links, and that nothing of it is missing."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import orjson
from django.db.models import QuerySet
from nacl.signing import VerifyKey

from audit import broken_chains, erasure, indexing, ledger, seals
from audit.models import Chain, Content, Receipt
from audit.protocol.checkpoints import Head
from audit.protocol.checks import Fault
from audit.protocol.spans import Spans
from audit.protocol.verify import is_signed, verify
from console.errors import Refusal
from console.models import Shop
from console.text import N_
from console.translation import localize

VERIFIED_ON_OPENING = 300  # Receipts. Of a longer chain, only those that a page shows are checked.
ALTERED = N_("stored content differs from what was signed")
BLANKED = N_("content was removed without a receipt of its erasure")
MISPLACED = N_("a receipt of another chain")
UNSEALED = N_("its seal in the ledger was altered")
SIGNATURE_FAULTS = {
    Fault.SIGNATURE,
    Fault.UNREADABLE,
    Fault.DUPLICATE,
    Fault.UNSIGNED,
    Fault.ROTATION,
    ALTERED,
    BLANKED,
}
COMPLETENESS_FAULTS = {Fault.CUT, Fault.REWRITTEN, UNSEALED}
PASS_TEXTS = {
    "Signatures": N_("This installation's key signed every receipt, and the text shown is what was signed."),
    "Links": N_(
        "Each receipt holds the hash of the one before, so none was moved, added or removed between."
    ),
}
FAIL_TEXTS = {
    "Signatures": N_("A receipt, or what is stored with it, is not what was signed."),
    "Links": N_("A receipt does not follow from the one before it."),
    "Completeness": N_("The chain no longer holds all that it was recorded to hold."),
}


@dataclass(frozen=True)
class Verification:
    length: int
    faults: dict[int, list[str]]
    """The faults, by zero-based position. Missing receipts are a fault of the position after the last."""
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
    def shown_reason(self) -> str:
        """The reason in the reader's language."""
        return ", ".join(map(localize, self.faults[min(self.faults)]))

    @property
    def summary(self) -> str:
        """A sentence on the first break, or an empty string if there is none."""
        return N_(f"Broken at receipt {min(self.faults) + 1:,}: {self.reason}.") if self.faults else ""

    @property
    def verdicts(self) -> dict[str, bool]:
        """Whether each of the three checks passed, by its name."""
        found = {fault for faults in self.faults.values() for fault in faults}
        return {
            N_("Signatures"): not found & SIGNATURE_FAULTS,
            N_("Links"): not found - SIGNATURE_FAULTS - COMPLETENESS_FAULTS,
            N_("Completeness"): not found & COMPLETENESS_FAULTS,
        }


def verify_chain(chain: Chain) -> Verification:
    """Verify a chain, and mark it as broken or intact for every page that shows it."""
    shop, keys = chain.shop, ledger.public_keys()
    found = verify_with_seals(chain, keys, broken_chains.kept_heads(shop))
    if found.faults and ledger.public_keys() != keys:  # The key was rotated during the check.
        return verify_chain(chain)
    if found.summary != broken_chains.reasons(shop).get(chain.name, ""):
        broken_chains.update(shop, {chain.name: found.summary} if found.faults else {}, intact=[chain.name])
    return found


def verify_on_opening(chain: Chain, shown: QuerySet[Receipt]) -> Verification | None:
    """Verify a chain for a page. Returns None for a long one with no sign of damage in what is `shown`."""
    stored = chain.receipts.count()
    if (
        stored > VERIFIED_ON_OPENING
        and stored >= chain.length
        and chain.name not in broken_chains.reasons(chain.shop)
    ):
        keys, receipts = ledger.public_keys(), shown.select_related("parameters", "response").iterator(200)
        if all(_is_receipt_intact(each, keys) for each in receipts):
            return None
    return verify_chain(chain)


def verify_listed(shop: Shop, receipts: Sequence[Receipt]) -> dict[str, str]:
    """Verify the chain of each damaged receipt among these. Returns `broken_chains.reasons`."""
    marked = broken_chains.reasons(shop)
    with suppress(Refusal):  # Without the signer's public keys, what was found before stands.
        keys, unmarked = ledger.public_keys(), (each for each in receipts if each.chain.name not in marked)
        for chain in {each.chain for each in unmarked if not _is_receipt_intact(each, keys)}:
            verify_chain(chain)
    return broken_chains.reasons(shop)


def verify_with_seals(chain: Chain, keys: Sequence[VerifyKey], heads_kept: Sequence[Head], /) -> Verification:
    """Verify a chain against its seals in the ledger, and against its own among `heads_kept`."""
    ledger_chain = ledger.ledger_chain(chain.shop)
    heads = [head for head in heads_kept if head.chain_id == chain.name]
    try:
        sealed = [*seals.sealed_heads(ledger_chain, keys, [chain.name])] if ledger_chain else []
    except seals.BrokenLedger:
        unsealed = verify_against(chain, keys, heads)
        return Verification(unsealed.length, {unsealed.length: [UNSEALED]} | unsealed.faults)
    return verify_against(chain, keys, [*heads, *sealed])


def verify_against(chain: Chain, keys: Sequence[VerifyKey], sealed: Sequence[Head], /) -> Verification:
    """Verify a chain and its stored contents. It has to hold the `sealed` heads and its recorded head."""
    heads: Iterable[Head] = [*sealed, chain.tip] if chain.length else sealed
    report = verify(ledger.lines(chain), keys, heads)
    faults: dict[int, list[str]] = {position: [*found] for position, found in report.faults.items()}
    stored = chain.receipts.select_related("parameters", "response").order_by("sequence")[: report.length]
    erased = cache(lambda: erasure.erased_sequences(chain))  # Read late, so an erasure under way is in it.
    for position, receipt in enumerate(stored.iterator(200)):
        if position not in faults and (fault := _storage_fault(chain, receipt, erased)):
            faults[position] = [fault]
    return Verification(report.length, faults, max((head.sequence for head in sealed), default=0))


def _is_receipt_intact(receipt: Receipt, keys: Sequence[VerifyKey]) -> bool:
    """Whether a receipt and its contents are as they were signed. This checks no link."""
    erased = partial(erasure.erased_sequences, receipt.chain)
    return is_signed(bytes(receipt.line), keys) and not _storage_fault(receipt.chain, receipt, erased)


def _storage_fault(chain: Chain, receipt: Receipt, erased: Callable[[], Spans]) -> str | None:
    """Return how a receipt's row or contents differ from what was signed, or None.

    Call it only for a receipt whose signature holds, and which therefore has the format's shape.
    """
    document = orjson.loads(receipt.line)
    subject = document["credentialSubject"]
    if subject["chain"]["chain_id"] != chain.name:
        return MISPLACED
    intact = (
        all(getattr(receipt, name) == value for name, value in indexing.columns(document).items())
        and _content_matches(receipt.parameters, subject["action"].get("parameters_hash"))
        and _content_matches(receipt.response, subject["outcome"].get("response_hash"))
    )
    if not intact:
        return ALTERED
    is_blank = any(each and each.is_erased for each in (receipt.parameters, receipt.response))
    return BLANKED if is_blank and receipt.sequence not in erased() else None


def _content_matches(content: Content | None, signed: str | None) -> bool:
    if content and content.is_erased:
        return signed is not None
    return signed == (content.hash if content else None)


class Verdict(NamedTuple):
    """One check as a page shows it: its name, a badge, and a sentence on what it covers."""

    name: str
    tone: str
    word: str
    covers: str


def verdicts(chain: Chain, verification: Verification) -> list[Verdict]:
    found = []
    for name, passed in verification.verdicts.items():
        if not passed:
            found.append(Verdict(name, "bad", N_("Broken"), FAIL_TEXTS[name]))
        elif not verification.length:
            found.append(Verdict(name, "plain", N_("Nothing to check"), N_("There is no receipt.")))
        elif name in PASS_TEXTS:
            found.append(Verdict(name, "good", N_("Verified"), PASS_TEXTS[name]))
        else:
            found.append(Verdict(name, *_completeness(chain, verification.sealed, verification.length)))
    return found


def _completeness(chain: Chain, sealed: int, length: int) -> tuple[str, str, str]:
    if chain.is_ledger:
        covers = N_("Only a checkpoint kept elsewhere shows that the ledger is whole.")
        return "plain", N_("Needs a checkpoint"), covers
    if sealed >= length:
        return (
            "good",
            N_("Verified"),
            N_(f"The ledger has sealed it up to its last receipt, number {length:,}."),
        )
    if sealed:
        covers = N_(
            f"The ledger has sealed {sealed:,} of {length:,} receipts. Until the next seal, the rest "
            "could be removed unnoticed."
        )
        return "open", N_("Partly sealed"), covers
    return (
        "open",
        N_("Not sealed yet"),
        N_("The ledger seals each minute. Until then, a cut end could go unnoticed."),
    )
