"""Arranges a chain's receipts as a timeline: calls with their intents and approvals, and any break."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db.models import Exists, Min, OuterRef, QuerySet, Subquery
from django.utils.translation import gettext as _

from audit import actions, people
from audit.descriptions import INTENT, Description, describe
from audit.models import Chain, Receipt
from audit.verification import Verification

APPROVAL_REACH = 200  # In receipts. A call runs in the turn that its last approval starts.


@dataclass(frozen=True)
class Entry:
    """One item of a timeline: a receipt, or a call's intent and outcome together."""

    description: Description
    who: str
    faults: Sequence[str] = ()
    is_untrusted: bool = False
    is_break: bool = False
    """Whether this is the first untrusted entry."""
    intent: Description | None = None
    """The receipt just before, which allowed this call."""
    answer: int | None = None
    """For a pending receipt, the sequence number of the one that answers it."""
    approvals: Sequence[tuple[str, int]] = ()
    """Who agreed to this call, and the sequence number of that decision."""

    @property
    def is_unanswered(self) -> bool:
        return self.description.receipt.status == "pending" and self.answer is None

    @property
    def numbers(self) -> str:
        """Its receipts' sequence numbers, in words."""
        number = self.description.receipt.sequence
        if not self.intent:
            return _("Receipt %(number)s") % {"number": number}
        return _("Receipts %(first)s and %(second)s") % {
            "first": self.intent.receipt.sequence,
            "second": number,
        }

    @property
    def receipts(self) -> list[Description]:
        return [self.intent, self.description] if self.intent else [self.description]


def entries(chain: Chain, receipts: Sequence[Receipt], verification: Verification | None) -> list[Entry]:
    """Return what `audit/timeline.html` shows. `receipts` must be in order, with their contents loaded."""
    if not receipts:
        return []
    decisions, answers = _granted_approvals(chain, receipts), answer_sequences(receipts)
    labels = people.labels(chain.shop, (each.principal for each in (*receipts, *decisions.values())))
    faults = _faults_by_sequence(chain, verification)
    broken_at = min(faults, default=None)
    found: list[Entry] = []
    for receipt in receipts:
        description = describe(receipt)
        approval_ids = description.runtime.get("approvals", "").split()
        approvals = [each for uid, each in decisions.items() if uid in approval_ids]
        entry = Entry(
            description,
            labels[receipt.principal],
            faults.get(receipt.sequence, ()),
            is_untrusted=broken_at is not None and receipt.sequence >= broken_at,
            is_break=receipt.sequence == broken_at,
            answer=answers.get(receipt.pk),
            approvals=[(_describe_approval(each, labels), each.sequence) for each in approvals],
        )
        if found and _is_intent_of(found[-1], entry):
            entry = replace(entry, intent=found.pop().description)
        found.append(entry)
    return found


def unanswered(chain: Chain) -> QuerySet[Receipt]:
    """Return the pending receipts that no later one of the same call follows."""
    return chain.receipts.filter(~Exists(_later_receipts()), status="pending").order_by("sequence")


def answer_sequences(receipts: Sequence[Receipt]) -> dict[int, int]:
    """Map the id of each answered pending receipt to the sequence number of its call's next receipt."""
    pending = Receipt.objects.filter(pk__in=[each.pk for each in receipts if each.status == "pending"])
    following = _later_receipts().values("correlation").annotate(next=Min("sequence")).values("next")
    return {pk: sequence for pk, sequence in pending.values_list("pk", Subquery(following)) if sequence}


def _later_receipts() -> QuerySet[Receipt]:
    same_call = Receipt.objects.filter(chain=OuterRef("chain"), correlation=OuterRef("correlation"))
    return same_call.exclude(correlation="").filter(sequence__gt=OuterRef("sequence"))


def _granted_approvals(chain: Chain, receipts: Sequence[Receipt]) -> dict[str, Receipt]:
    """Return the decisions that approved something near these receipts, by the approval's id."""
    near = (receipts[0].sequence - APPROVAL_REACH, receipts[-1].sequence)
    granted = chain.receipts.filter(sequence__range=near, action=actions.APPROVAL_DECIDED, status="success")
    return {_runtime(each).get("approval", ""): each for each in granted.order_by("sequence")}


def _runtime(receipt: Receipt) -> dict[str, str]:
    return Description(receipt, "", "").runtime


def _describe_approval(decision: Receipt, labels: dict[str, str]) -> str:
    by_customer = _runtime(decision).get("approver") == "ask_customer"
    words = _("Confirmed by %(who)s") if by_customer else _("Approved by %(who)s")
    return words % {"who": labels[decision.principal]}


def _faults_by_sequence(chain: Chain, verification: Verification | None) -> dict[int, list[str]]:
    """Key the faults by sequence number, which differs from position where receipts were removed."""
    if not verification or not verification.faults:
        return {}
    sequences = enumerate(chain.receipts.order_by("sequence").values_list("sequence", flat=True))
    return {sequence: verification.faults[at] for at, sequence in sequences if at in verification.faults}


def _is_intent_of(earlier: Entry, entry: Entry) -> bool:
    """Whether two entries are one call's intent and outcome. After a break, none are joined."""
    is_answer = earlier.answer == entry.description.receipt.sequence
    return is_answer and earlier.description.kind.outcome == INTENT and not entry.is_untrusted
