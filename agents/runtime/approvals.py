"""Approvals: calls that wait until the customer confirms them, or staff approve them.

The gate asks through `request_if_needed`, which ends the call as pending, and its turn with it. The answer is
the customer's next message (`apply_customer_answer`), a click (`decide`) or the clock (`expire_overdue`). The
turn that applies a yes makes the same call afresh (`resume_approved_calls`), and it passes the whole gate
again.

An approval is good for one run of one fingerprint: the tool, its arguments and the facts that were shown.
Approvals change only while their conversation is locked.
"""

from collections.abc import Callable, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import JsonValue

from agents.base.attachments import AttachmentKind
from agents.base.proposals import Proposal
from agents.base.results import CallStatus, Result
from agents.base.voice import IN_ENGLISH
from agents.models import Approval, Call, Channel, Conversation, Grant, Turn
from agents.models.approvals import approvals_of, approvers_in_chat
from agents.models.events import record_approval
from agents.models.voices import voice_of
from agents.policy.consent import read_consent
from agents.policy.decisions import Ruling
from agents.policy.rules import Mode
from agents.runtime import deliveries, fingerprints, inbox, permissions, receipts
from audit import content
from console import live
from console.changes import SYSTEM, Actor, announce
from console.errors import Refusal
from console.prepared import Prepared
from console.text import N_

Approver, State = Approval.Approver, Approval.State

LIFETIMES = {Approver.CUSTOMER: timedelta(minutes=30), Approver.STAFF: timedelta(hours=24)}
WAITING_FOR = {
    Approver.CUSTOMER: N_("Not done yet; waiting for the customer to confirm."),
    Approver.STAFF: N_("Not done yet; waiting for staff to approve."),
}
MAX_WAITING = 10  # In one conversation, so that nobody can bury the Inbox.
MAX_SIDE_MESSAGES = 4  # After these, a confirmation is not shown again.
UNPROMPTED_TURNS = (Turn.Kind.REMINDER, Turn.Kind.NOTICE)  # They repeat a question, and ask no new one.
RESUMED = "approval"  # The `model` of a step that holds approved calls, which no model wrote.
NO_CUSTOMER_OVER_MCP = (
    "The call came over MCP, where no customer can be asked. Approve it only if you know they want it."
)


def request_if_needed(call: Call, proposal: Proposal, asks: list[Ruling]) -> Result | None:
    """Ask the next approver, and return the pending result. Returns None once all have agreed to this."""
    conversation = call.step.turn.conversation
    if conversation.channel == Channel.MCP:
        proposal, asks = _ask_staff_instead(proposal, asks)
    fingerprints.upgrade_version_1(call, proposal)
    fingerprint = fingerprints.fingerprint_of(call, proposal)
    # A program's repeat may cross with the decision on its first call, which is then next in line.
    about_to_run = conversation.approvals.filter(state=State.APPROVED, used_by=None, fingerprint=fingerprint)
    if conversation.is_tool_calls_only and (approved := about_to_run.first()):
        return _pending_result(approved, proposal)
    agreed = _approvers_who_agreed(call, fingerprint, proposal)
    ask = next((ask for ask in asks if ask.mode not in agreed), None)
    if ask is None:
        return None
    if conversation.channel == Channel.STATUS:
        summary = f"{call.tool} was refused, since the Status API cannot ask anyone. {ask.reason}"
        return Result.denied(summary)
    if call.step.turn.decisions.filter(state=State.DECLINED, call__tool=call.tool).exists():
        return Result.denied("Staff have just declined this, so they are not asked again. Tell the user.")
    waiting = list(conversation.approvals.filter(state=State.WAITING))
    approval = next((each for each in waiting if each.fingerprint == fingerprint), None)
    if approval is None and len(waiting) >= MAX_WAITING:
        summary = f"{call.tool} was refused: {MAX_WAITING} requests already wait in this conversation."
        return Result.denied(summary)
    return _pending_result(approval or _create_approval(call, proposal, fingerprint, ask), proposal)


def describe_refusal(approval: Approval) -> str:
    """Tell a program that its request was not approved, without saying who decided."""
    return f"Not done: the request for approval ended as {approval.state}. {approval.wording}"


def open_in_turn(turn: Turn) -> list[Approval]:
    """Return the conversation's approvals that wait or are about to run, and any that this turn made."""
    found = _open_in_turn(turn.conversation_id, turn.pk)
    for approval in found:
        approval.conversation = turn.conversation
    return found


def apply_customer_answer(
    turn: Turn, open_approvals: Sequence[Approval], is_change: Callable[[str, str], bool]
) -> None:
    """Read a message as a yes or no to the confirmations that wait, or as neither.

    A confirmation outlives a few side questions, and every reply ends with it meanwhile. A message that
    crossed with the last reply cannot be its answer, so it may only refuse. The same goes for one with a
    photo or a voice note, of which "this one" or "ok" may speak.
    """
    conversation = turn.conversation
    questions = questions_before(turn, open_approvals)
    if conversation.is_tool_calls_only or not questions:  # A call's arguments are nobody's answer.
        return
    last = conversation.turns.filter(pk__lt=turn.pk).exclude(kind__in=UNPROMPTED_TURNS).latest("pk")
    written_at = min(turn.written_at or turn.received_at, turn.received_at)
    may_agree = deliveries.was_delivered_before(last, written_at) and not conversation.agent.paused
    may_agree &= all(each.kind is AttachmentKind.STICKER for each in turn.attachments)
    voice = voice_of(conversation, last)
    for approval in questions:
        about = " ".join(each.say(approval.proposal.title) for each in (IN_ENGLISH, voice))
        consent, customer = read_consent(turn.text, about, voice.language), conversation.principal.actor
        if consent is False:
            record_decision(approval, State.WITHDRAWN, customer, turn)
        elif consent and may_agree:
            in_time = turn.received_at <= approval.expires_at
            record_decision(approval, State.APPROVED if in_time else State.EXPIRED, customer, turn)
        elif consent is None and (
            is_change(turn.text, voice.language) or (may_agree and _is_left_behind(approval, turn))
        ):
            record_decision(approval, State.PASSED_OVER, customer)


def questions_before(turn: Turn, open_approvals: Sequence[Approval]) -> list[Approval]:
    """Return the confirmations that earlier turns asked for, and that still wait."""
    in_chat = (each for each in open_approvals if each.approver in approvers_in_chat(turn.conversation))
    return [each for each in in_chat if each.is_waiting and each.call.step.turn_id != turn.pk]


def confirmations_in(conversation: Conversation) -> QuerySet[Approval]:
    return conversation.approvals.filter(state=State.WAITING, approver__in=approvers_in_chat(conversation))


def drop_confirmations(conversation: Conversation) -> None:
    """Drop the confirmations that wait. After a takeover, the customer's yes may be meant for staff."""
    for question in confirmations_in(conversation):
        record_decision(question, State.PASSED_OVER, conversation.principal.actor)


def drop_superseded(call: Call) -> None:
    """Drop an earlier turn's confirmation of the same tool, as this call is what the customer now wants."""
    turn = call.step.turn
    earlier = confirmations_in(turn.conversation).exclude(call__step__turn=turn)
    for question in () if approvals_of(call) else earlier.filter(call__tool=call.tool):
        record_decision(question, State.PASSED_OVER, turn.conversation.principal.actor)


def record_decision(
    approval: Approval, state: Approval.State, decider: Actor, applied_in: Turn | None = None
) -> None:
    """Store a decision with its receipt. `applied_in` is the turn that is to act on it."""
    approval.state, approval.applied_in = state, applied_in
    approval.decider, approval.decided_at = decider.label, timezone.now()
    approval.save()
    receipts.record_decision(approval, decider)
    conversation = approval.conversation
    live.publish(conversation.principal.shop_id, conversation.topic, "inbox", "overview")


def resume_approved_calls(turn: Turn) -> list[Approval]:
    """Return the decisions that this turn applies. The approved calls become its first step, once."""
    decisions = _decisions(turn.pk)
    if unused := [each for each in decisions if each.state == State.APPROVED and not each.used_by_id]:
        step = turn.steps.create(number=0, model=RESUMED, cut_off=False, input_tokens=0, output_tokens=0)
        for approval in unused:
            approval.used_by = step.calls.create(
                tool=approval.call.tool, arguments_id=approval.call.arguments_id
            )
            approval.save(update_fields=["used_by"])
    return decisions


def calls_before_approval(turn: Turn) -> list[Call]:
    """Return the changing calls that ran for this turn's request before it waited for approval."""
    asked_in = Turn.objects.filter(steps__calls__requested_approval__used_by__step__turn=turn).distinct()
    return [
        call for each in asked_in for call in (*calls_before_approval(each), *each.calls) if call.intent_id
    ]


@transaction.atomic
def decide(actor: Actor, approval: Approval, *, agree: bool, always: bool = False) -> None:
    """Record a click on Approve or Decline, and queue the turn that acts on it.

    The caller has checked that the actor is the one who was asked. Of two clicks, the second is refused.
    """
    approval = _locked(approval)
    if not approval.is_waiting:
        raise Refusal(f"Nothing was changed: this is already settled ({approval.outcome}).")
    if approval.expires_at <= timezone.now():
        raise Refusal("This has expired, so nothing was done. It has to be asked for again.")
    if agree and approval.conversation.agent.paused:
        raise Refusal("This agent is paused, so it could not act on that. It has to be resumed first.")
    if agree and (obstacle := why_blocked(approval)):
        raise Refusal(f"Nothing was approved, as this can no longer run. {obstacle}")
    if always and approval.proposal.needs_staff:
        raise Refusal("This is asked for every time, so it cannot always be allowed. Approve it once.")
    refused = State.DECLINED if approval.approver == Approval.Approver.STAFF else State.WITHDRAWN
    _decide_in_new_turn(approval, State.APPROVED if agree else refused, actor)
    if always:
        _create_grant(actor, approval)


@transaction.atomic
def why_blocked(approval: Approval) -> str | None:
    """Say why a request that waits for staff could not run if they approved it."""
    waits = approval.is_waiting and approval.approver == Approval.Approver.STAFF
    return permissions.why_request_denied(approval) if waits else None


def expire_overdue() -> None:
    """Expire the approvals that nobody decided in time, and tell their customers."""
    for overdue in Approval.objects.filter(state=State.WAITING, expires_at__lte=timezone.now()):
        with transaction.atomic():
            approval = _locked(overdue)
            # A "yes" that came in time may still be waiting for its worker.
            queued = approval.conversation.turns.filter(
                answered_at=None, received_at__lte=approval.expires_at
            )
            if approval.is_waiting and not queued.exists():
                _decide_in_new_turn(approval, State.EXPIRED, SYSTEM)


@transaction.atomic
def revoke_grant(actor: Actor, grant: Grant) -> None:
    shop, subject = grant.agent.shop, f"approval:{grant.approval.uid}"
    grant.delete()
    announce(shop, actor, "grant.revoke", subject, f"revoked a standing permission of {grant.agent.slug}")
    live.publish(shop.pk, "inbox")


def _is_left_behind(approval: Approval, turn: Turn) -> bool:
    """Whether the talk has moved on from a confirmation."""
    since = turn.conversation.turns.filter(pk__range=(approval.call.step.turn_id + 1, turn.pk))
    messages = since.filter(kind=Turn.Kind.MESSAGE).select_related("message")
    return sum(not each.is_wordless for each in messages) > MAX_SIDE_MESSAGES


def _ask_staff_instead(proposal: Proposal, asks: list[Ruling]) -> tuple[Proposal, list[Ruling]]:
    """Give the customer's confirmation to staff, each time, since an MCP caller is not the customer."""
    if all(ask.mode is Mode.ASK_STAFF for ask in asks):
        return proposal, asks
    reason = " ".join([*(ask.reason for ask in asks), NO_CUSTOMER_OVER_MCP])
    return proposal.model_copy(update={"needs_staff": NO_CUSTOMER_OVER_MCP}), [Ruling(Mode.ASK_STAFF, reason)]


def _pending_result(approval: Approval, proposal: Proposal) -> Result:
    return Result(
        status=CallStatus.PENDING,
        summary=f"{WAITING_FOR[Approver(approval.approver)]} {approval.wording}",
        subjects=proposal.subjects,
        approval=approval.pk,
    )


def _approvers_who_agreed(call: Call, fingerprint: str, proposal: Proposal) -> set[str]:
    """Return who has agreed to exactly this. A customer who was not shown its warning has not."""
    conversation = call.step.turn.conversation
    agreed = {each.approver for each in approvals_of(call) if each.fingerprint == fingerprint}
    if proposal.needs_customer and not any(each.content.value.get("warned") for each in approvals_of(call)):
        agreed.clear()
    customer = None if conversation.principal.is_staff else conversation.principal
    if Grant.objects.filter(agent=conversation.agent, customer=customer, fingerprint=fingerprint).exists():
        agreed.add(Approver.STAFF)
    return agreed


def _create_approval(call: Call, proposal: Proposal, fingerprint: str, ruling: Ruling) -> Approval:
    conversation, approver = call.step.turn.conversation, Approver(ruling.mode)
    shop_id = conversation.agent.shop_id
    # An amended order replaces the one before, so one yes is one order.
    if approver in approvers_in_chat(conversation):
        earlier = conversation.approvals.filter(state=State.WAITING, approver=approver)
        for replaced in earlier.exclude(call__step__turn=call.step.turn):
            record_decision(replaced, State.PASSED_OVER, conversation.principal.actor)
    asked: JsonValue = {
        "proposal": proposal.as_shown().model_dump(mode="json"),
        "reason": ruling.reason,
        "warned": bool(proposal.needs_customer),
    }
    live.publish(shop_id, "inbox", "overview")
    approval = conversation.approvals.create(
        call=call,
        approver=approver,
        fingerprint=fingerprint,
        content=content.store(conversation.chain_id, asked),
        expires_at=timezone.now() + LIFETIMES[approver],
    )
    record_approval(approval)
    return approval


def _locked(approval: Approval) -> Approval:
    """Read an approval again under its conversation's lock, which a turn also holds to commit."""
    return approval.conversation.lock().approvals.get(pk=approval.pk)


def _decide_in_new_turn(approval: Approval, state: Approval.State, actor: Actor) -> None:
    text = f"({state.label}: {approval.wording.title})"
    turn = inbox.add_turn(approval.conversation, approval.uid.urn, text, Turn.Kind.DECISION)
    record_decision(approval, state, actor, turn)


def _create_grant(actor: Actor, approval: Approval) -> None:
    agent, principal = approval.conversation.agent, approval.conversation.principal
    agent.grants.get_or_create(
        customer=None if principal.is_staff else principal,
        fingerprint=approval.fingerprint,
        defaults={"approval": approval},
    )
    summary = N_(f"gave {agent.slug} a standing permission for one exact call of {approval.call.tool}")
    announce(agent.shop, actor, "grant.create", f"approval:{approval.uid}", summary)


@Prepared
def _open_in_turn(conversation_id: int, turn_id: int) -> QuerySet[Approval]:
    here = Approval.objects.filter(conversation=conversation_id).select_related("call__step", "content")
    about_to_run = Q(state=State.APPROVED, used_by=None)
    return here.filter(Q(state=State.WAITING) | about_to_run | Q(call__step__turn=turn_id))


@Prepared
def _decisions(turn_id: int) -> QuerySet[Approval]:
    return Approval.objects.filter(applied_in=turn_id).select_related("call", "content")
