"""Arranges a chain's receipts as a timeline: calls with intents and approvers, and what to distrust."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db.models import Exists, OuterRef, QuerySet

from audit import actions, people
from audit.descriptions import INTENT, Description, describe
from audit.models import Chain, Receipt
from audit.verification import Verification

APPROVERS = {"ask_customer": "Confirmed", "ask_staff": "Approved"}
APPROVAL_REACH = 200  # In receipts. A call runs in the turn that its last approval starts.


@dataclass(frozen=True)
class Entry:
    told: Description
    who: str
    faults: Sequence[str] = ()
    is_untrusted: bool = False
    is_break: bool = False
    """The first that is untrusted."""
    intent: Description | None = None
    """The receipt just before, which allowed this call."""
    answer: int | None = None
    """For a pending receipt, the sequence number of the one that answers it."""
    approvals: Sequence[tuple[str, int]] = ()
    """Who agreed to this call, and the sequence number of that decision."""

    @property
    def is_unanswered(self) -> bool:
        return self.told.receipt.status == "pending" and self.answer is None

    @property
    def receipts(self) -> list[Description]:
        return [self.intent, self.told] if self.intent else [self.told]


def entries(chain: Chain, receipts: Sequence[Receipt], verification: Verification | None) -> list[Entry]:
    """What `audit/timeline.html` draws. `receipts` are in order, with their contents."""
    if not receipts:
        return []
    decisions, answers = _decisions(chain, receipts), _answers(chain, receipts)
    labels = people.labels(chain.shop, (each.principal for each in (*receipts, *decisions.values())))
    faults = _faults_by_sequence(chain, verification)
    broken_at = min(faults, default=None)
    found: list[Entry] = []
    for receipt in receipts:
        told = describe(receipt)
        given = (each for uid, each in decisions.items() if uid in told.runtime.get("approvals", "").split())
        entry = Entry(
            told,
            labels[receipt.principal],
            faults.get(receipt.sequence, ()),
            is_untrusted=broken_at is not None and receipt.sequence >= broken_at,
            is_break=receipt.sequence == broken_at,
            answer=answers.get(receipt.pk),
            approvals=[(f"{_verb(each)} by {labels[each.principal]}", each.sequence) for each in given],
        )
        if found and _is_intent_of(found[-1], entry):
            entry = replace(entry, intent=found.pop().told)
        found.append(entry)
    return found


def unanswered(chain: Chain) -> QuerySet[Receipt]:
    """Pending receipts that no later one of the same call follows."""
    return chain.receipts.filter(~_is_followed(), status="pending").order_by("sequence")


def answered(receipts: Sequence[Receipt]) -> set[int]:
    """Return the ids of those pending receipts that a later one of the same call follows."""
    pending = Receipt.objects.filter(pk__in=[each.pk for each in receipts if each.status == "pending"])
    return {*pending.filter(_is_followed()).values_list("pk", flat=True)}


def _is_followed() -> Exists:
    same_call = Receipt.objects.filter(chain=OuterRef("chain"), correlation=OuterRef("correlation"))
    return Exists(same_call.exclude(correlation="").filter(sequence__gt=OuterRef("sequence")))


def _of_calls(chain: Chain) -> QuerySet[Receipt]:
    return chain.receipts.exclude(correlation="")


def _answers(chain: Chain, receipts: Sequence[Receipt]) -> dict[int, int | None]:
    pending = [each for each in receipts if each.status == "pending"]
    related = _of_calls(chain).filter(correlation__in={each.correlation for each in pending})
    sequences: dict[str, list[int]] = {}
    for correlation, sequence in related.values_list("correlation", "sequence"):
        sequences.setdefault(correlation, []).append(sequence)
    return {
        each.pk: min((n for n in sequences.get(each.correlation, ()) if n > each.sequence), default=None)
        for each in pending
    }


def _decisions(chain: Chain, receipts: Sequence[Receipt]) -> dict[str, Receipt]:
    """Those that agreed, by their approval's id."""
    near = (receipts[0].sequence - APPROVAL_REACH, receipts[-1].sequence)
    agreed = chain.receipts.filter(sequence__range=near, action=actions.APPROVAL_DECIDED, status="success")
    return {_runtime(each).get("approval", ""): each for each in agreed.order_by("sequence")}


def _runtime(receipt: Receipt) -> dict[str, str]:
    return Description(receipt, "", "").runtime


def _verb(decision: Receipt) -> str:
    return APPROVERS.get(_runtime(decision).get("approver", ""), "Approved")


def _faults_by_sequence(chain: Chain, verification: Verification | None) -> dict[int, list[str]]:
    """A position and a sequence number part ways where receipts were removed."""
    if not verification or not verification.faults:
        return {}
    sequences = enumerate(chain.receipts.order_by("sequence").values_list("sequence", flat=True))
    return {sequence: verification.faults[at] for at, sequence in sequences if at in verification.faults}


def _is_intent_of(earlier: Entry, entry: Entry) -> bool:
    """Past a break, each receipt stands alone."""
    is_answer = earlier.answer == entry.told.receipt.sequence
    return is_answer and earlier.told.kind.outcome == INTENT and not entry.is_untrusted
