"""Writes the receipts of a conversation."""

from uuid import uuid4

from agents.base.results import CallStatus, Result
from agents.models import Approval, Call, Conversation, Intervention, Turn, UnknownOutcome
from agents.models.approvals import approvals_of
from agents.tools import find_tool
from audit import actions, ledger
from audit.models import Receipt
from audit.protocol.receipts import Risk, Statement, Status
from console.changes import Actor
from console.text import N_

# The format has three outcomes. A call whose outcome nobody knows stays unanswered, as it truly is.
STATUSES = {
    CallStatus.SUCCEEDED: Status.SUCCESS,
    CallStatus.FAILED: Status.FAILURE,
    CallStatus.DENIED: Status.FAILURE,
    CallStatus.PENDING: Status.PENDING,
    CallStatus.UNKNOWN: Status.PENDING,
}


def record_message(turn: Turn) -> Receipt:
    return _record_text(turn, actions.MESSAGE_RECEIVED, turn.message)


def record_reply(turn: Turn, text: str, author: Actor | None = None, trouble: str = "") -> Receipt:
    """Sign a reply. `author` is a person who wrote it for the agent; `trouble` is the cause of an apology."""
    content = {"text": text} | ({"by": author.label} if author else {})
    return _record_text(
        turn, actions.REPLY_SENT, {**content, **({"trouble": trouble} if trouble else {})}, author
    )


def find_signed_reply(turn: Turn) -> Receipt | None:
    """Find a reply that the signer daemon committed for an attempt that was then interrupted."""
    request_id = f"{turn.uid} {actions.REPLY_SENT}"
    return Receipt.objects.filter(chain=turn.conversation.chain_id, request_id=request_id).first()


def record_intervention(intervention: Intervention, reason: str) -> Receipt:
    step, turn = intervention.step, intervention.step.turn
    statement = Statement(
        principal=actions.principal_id(turn.conversation.principal.actor),
        action=actions.DRAFT_CAUGHT,
        risk=Risk.LOW,
        status=Status.SUCCESS,
        target="guard",
        model=step.model,
        runtime={
            "turn": str(turn.uid),
            "finding": str(intervention.kind),
            "remedy": str(intervention.remedy),
        },
    )
    content: ledger.ContentOrValue = {
        "summary": " ".join([N_("The guard caught a draft."), reason, intervention.recovery]),
        "reason": reason,
    }
    return ledger.append(
        turn.conversation.chain_id, f"{turn.uid} draft {step.number}", statement, step.said, content
    )


def record_handoff(conversation: Conversation, actor: Actor, action: str, summary: str) -> Receipt:
    statement = Statement(
        principal=actions.principal_id(actor),
        action=action,
        risk=Risk.LOW,
        status=Status.SUCCESS,
        target=conversation.channel,
    )
    return ledger.append(conversation.chain_id, uuid4().hex, statement, None, {"summary": summary})


def record_intent(call: Call) -> Receipt:
    return _record_call(call, None)


def record_outcome(call: Call, result: Result, *, repeats: Call | None = None) -> Receipt:
    return _record_call(call, result, repeats)


def recover_call(call: Call) -> None:
    """Attach a call's receipts that the signer daemon committed before the worker could store them."""
    written = Receipt.objects.filter(chain=call.step.turn.conversation.chain_id)
    call.intent = written.filter(request_id=f"{call.uid} intent").first()
    call.outcome = written.filter(request_id=f"{call.uid} outcome").first()


def record_decision(approval: Approval, decider: Actor) -> Receipt:
    """Sign the decision on an approval, linked to the pending receipt of the call that asked."""
    conversation, agreed = approval.conversation, approval.state == Approval.State.APPROVED
    statement = Statement(
        principal=actions.principal_id(decider),
        action=actions.APPROVAL_DECIDED,
        risk=Risk.MEDIUM,
        status=Status.SUCCESS if agreed else Status.FAILURE,
        target=approval.call.tool,
        subjects=approval.proposal.subjects,
        error=None if agreed else str(approval.state),
        correlation_id=str(approval.call.uid),
        runtime={"approval": str(approval.uid), "approver": str(approval.approver)},
    )
    content: ledger.ContentOrValue = {"summary": f"{approval.outcome}. {approval.wording}"}
    request_id = f"{approval.uid} {approval.state} {decider.id}"
    return ledger.append(conversation.chain_id, request_id, statement, approval.content, content)


def record_reconciliation(unknown: UnknownOutcome, actor: Actor, read_back: Result | None) -> Receipt:
    """Sign how a pending or unknown call ended. Without `read_back`, it rests on the actor's word."""
    call = unknown.call
    summary = N_(
        f"{actor.label} found that {call.tool} took effect."
        if unknown.took_effect
        else f"{actor.label} found that {call.tool} did not take effect."
    )
    found: ledger.ContentOrValue = read_back.model_dump(mode="json") if read_back else {"summary": summary}
    statement = Statement(
        principal=actions.principal_id(actor),
        action=actions.DOUBT_SETTLED,
        risk=Risk.MEDIUM,
        status=Status.SUCCESS if unknown.took_effect else Status.FAILURE,
        target=call.tool,
        subjects=read_back.subjects if read_back else (),
        error=None if unknown.took_effect else "failed",
        correlation_id=str(call.uid),
        runtime={"evidence": "staff" if read_back is None else "read back"},
    )
    request_id = f"{call.uid} settled {unknown.took_effect} {actor.id}"
    return ledger.append(call.step.turn.conversation.chain_id, request_id, statement, None, found)


def _record_text(
    turn: Turn, action: str, content: ledger.ContentOrValue, author: Actor | None = None
) -> Receipt:
    conversation = turn.conversation
    statement = Statement(
        principal=actions.principal_id(author or conversation.principal.actor),
        action=action,
        risk=Risk.LOW,
        status=Status.SUCCESS,
        target=conversation.channel,
        runtime={"turn": str(turn.uid)},
    )
    return ledger.append(conversation.chain_id, f"{turn.uid} {action}", statement, content)


def _record_call(call: Call, result: Result | None, repeats: Call | None = None) -> Receipt:
    turn = call.step.turn
    conversation = turn.conversation
    tool = find_tool(call.tool, conversation.agent)
    action, risk = (tool.action, tool.risk) if tool else ("unknown", Risk.MEDIUM)
    runtime = {"turn": str(turn.uid), "call_status": result.status.value if result else "allowed"}
    runtime["policy"] = call.policy
    if call.system:
        runtime["connection"] = call.system
    if approvals_of(call):
        runtime["approvals"] = " ".join(str(each.uid) for each in approvals_of(call))
    if repeats:
        action, risk = actions.CALL_REPEATED, Risk.LOW
        runtime["repeats"] = str(repeats.uid)
    status = STATUSES[result.status] if result else Status.PENDING
    statement = Statement(
        principal=actions.principal_id(conversation.principal.actor),
        action=action,
        risk=risk,
        status=status,
        target=call.tool,
        subjects=result.subjects if result else (),
        error=runtime["call_status"] if status is Status.FAILURE else None,
        correlation_id=str(call.uid),
        model=None if approvals_of(call) or turn.kind == Turn.Kind.CALL else call.step.model,
        runtime=runtime,
    )
    response = result.model_dump(mode="json") if result else None
    request_id = f"{call.uid} {'outcome' if result else 'intent'}"
    return ledger.append(conversation.chain_id, request_id, statement, call.arguments, response)
