"""What has become of a call so far, followed through whatever staff have decided about it."""

import time

from pydantic import BaseModel, Field, JsonValue

from agents.base.results import CallStatus, Result
from agents.models import Approval, Call, Turn, UnknownOutcome
from agents.runtime import approvals, inbox
from audit.models import Receipt

NOT_ENDED = "This call has not ended yet, and may still take effect."
FOLLOW_UP = 'To learn the outcome, send the same call again with idempotency_key "{}". It will not run twice.'


class Answer(BaseModel, frozen=True):
    status: CallStatus = Field(description="Only `succeeded` means that it was done.")
    summary: str
    data: dict[str, JsonValue] = {}
    receipt_id: str | None = Field(None, description="The signed receipt of this status, once there is one.")
    chain_id: str | None = Field(None, description="The chain that holds the receipt.")
    idempotency_key: str | None = Field(None, description="Names this call when it is sent again.")


def answer_to(turn: Turn, key: str, seconds: float) -> Answer:
    """Waits for workers, but never for people."""
    deadline = time.monotonic() + seconds
    call, approval = _latest(turn)
    while (busy := _under_way(call, approval)) and (left := deadline - time.monotonic()) > 0:
        inbox.wait_for_reply(busy, left)
        call, approval = _latest(turn)
    result, receipt = _standing(call, approval)
    is_open = call.result is None or (approval and result.status is CallStatus.PENDING)
    return Answer(
        status=result.status,
        summary=f"{result.summary}\n{FOLLOW_UP.format(key)}" if is_open else result.summary,
        data=result.data,
        receipt_id=receipt.urn if receipt else None,
        chain_id=turn.conversation.chain.name,
        idempotency_key=key,
    )


def _latest(turn: Turn) -> tuple[Call, Approval | None]:
    """Agreement starts a call afresh, and that one may ask again, as when a price has changed."""
    call = Call.objects.get(step__turn=turn)
    while (result := call.result) and result.approval:
        approval = Approval.objects.select_related("used_by", "applied_in").get(pk=result.approval)
        if approval.used_by is None:
            return call, approval
        call = approval.used_by
    return call, None


def _under_way(call: Call, approval: Approval | None) -> Turn | None:
    if call.outcome_id is None:
        return call.step.turn
    hearing = approval.applied_in if approval and approval.state == Approval.State.APPROVED else None
    return hearing if hearing and not hearing.answered_at else None


def _standing(call: Call, approval: Approval | None) -> tuple[Result, Receipt | None]:
    if call.result is None or _under_way(call, approval):
        return Result(status=CallStatus.PENDING, summary=NOT_ENDED), call.intent
    if approval and approval.state != Approval.State.WAITING:
        return Result(status=CallStatus.DENIED, summary=approvals.why_not_done(approval)), _last_word(call)
    if doubt := UnknownOutcome.objects.filter(call=call, settled_at__isnull=False).first():
        return doubt.result, _last_word(call)
    return call.result, call.outcome


def _last_word(call: Call) -> Receipt | None:
    """What people decide about a call shares its correlation id."""
    return call.step.turn.conversation.chain.receipts.filter(correlation=str(call.uid)).last()
