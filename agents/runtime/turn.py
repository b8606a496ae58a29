"""A turn: message → (model → gate)* → guard → reply.

Each step is stored before it is acted on. A turn that is interrupted, wherever that happens, goes on
from its stored steps and repeats nothing.
"""

from agents.base.notices import Notice
from agents.grounding.cases import FindingKind
from agents.llm.base import ModelError
from agents.models import Intervention, Step, Turn
from agents.runtime import (
    amendments,
    approvals,
    attempts,
    direct_calls,
    gate,
    guard,
    model_session,
    outbox,
    prompts,
    receipts,
    reminders,
)
from agents.runtime.lease import Lease, acquire
from agents.runtime.model_session import MAX_STEPS, ModelSession
from agents.runtime.steps import store_step, with_calls
from console import live

Remedy = Intervention.Remedy

MAX_ATTEMPTS = 5


def answer_waiting(conversation_id: int) -> None:
    """Answers a conversation's messages in order. Calling it twice, or for nothing, is harmless."""
    with acquire(conversation_id) as lease:
        if lease:
            answer_under_lease(lease)


def answer_under_lease(lease: Lease) -> None:
    while turn := lease.next_turn():
        with attempts.track(lease, turn):
            _answer(lease, turn)


def _answer(lease: Lease, turn: Turn) -> None:
    # A message that keeps killing its worker must not block the conversation for ever.
    hopeless = attempts.counted_attempts(turn) > MAX_ATTEMPTS or direct_calls.is_abandoned(turn)
    if turn.kind == Turn.Kind.REMINDER:
        return reminders.deliver(lease, turn, is_hopeless=hopeless)
    if turn.kind == Turn.Kind.STAFF:
        return outbox.leave_to_staff(lease, turn)
    if turn.started_before and (signed := receipts.find_signed_reply(turn)):
        return outbox.stand_by(lease, turn, signed)
    if turn.kind == Turn.Kind.NOTICE:
        return outbox.send_notice(lease, turn)
    with lease.fenced():
        if turn.is_decision and amendments.postpone_decision(turn):
            return None
        if turn.conversation.taken_by:
            approvals.drop_confirmations(turn.conversation)
        if turn.kind in (Turn.Kind.MESSAGE, Turn.Kind.CALL):
            receipts.record_message(turn)
            approvals.apply_customer_answer(turn, open_approvals := approvals.open_in_turn(turn))
            amendments.apply_withdrawal(turn, open_approvals)
        decisions = approvals.resume_approved_calls(turn)
    is_fresh = turn.kind == Turn.Kind.MESSAGE and not (turn.started_before or decisions)
    steps = [] if is_fresh else list(with_calls(turn.steps.all()))
    for step in steps:
        _settle(lease, step, may_run=not hopeless)
    if turn.kind == Turn.Kind.CALL or turn.conversation.is_direct:
        return outbox.summarise(lease, turn)
    if hopeless:
        trouble = f"The turn was interrupted {MAX_ATTEMPTS} times. The worker's log has the cause."
        return outbox.apologise(lease, turn, Notice.TROUBLE, trouble)
    if turn.conversation.taken_by and not (steps or decisions):
        return outbox.leave_to_staff(lease, turn)
    request = approvals.request_to_continue(decisions) if decisions else turn.text
    if request is None:
        return outbox.report(lease, turn)
    try:
        return _converse(lease, turn, request, steps)
    except ModelError as error:
        return outbox.apologise(lease, turn, Notice.TROUBLE, str(error))


def _converse(lease: Lease, turn: Turn, request: str, steps: list[Step]) -> None:
    agent, earlier = turn.conversation.agent, prompts.turns_before(turn)
    session = ModelSession(turn, request, prompts.history_of(earlier, steps))
    first_number = len(steps)
    while True:
        if steps and steps[-1].is_final:
            if guard.replaces_all_drafts(steps):
                return outbox.own_up(lease, turn)
            caught = guard.review(lease, earlier, request, steps, may_retry=len(steps) + 1 < MAX_STEPS)
            if caught and caught.remedy == Remedy.REPLACED:
                return outbox.own_up(lease, turn, FindingKind(caught.kind))
            if not caught or caught.remedy == Remedy.NOTED:
                return outbox.deliver(lease, turn, steps)
        if steps and steps[-1].awaits_approval:  # Keepword does the asking, so the model cannot reword it.
            return outbox.report(lease, turn)
        if agent.paused:
            return outbox.apologise(lease, turn, Notice.PAUSED)
        if model_session.is_over_token_cap(agent):
            return outbox.apologise(lease, turn, Notice.HOLDING)
        answer = session.ask(steps)
        with lease.fenced():
            step = store_step(turn, len(steps), answer)
            if answer.warnings or step.number == first_number:
                outbox.report_model_warnings(turn, answer.warnings)
            live.publish(agent.shop_id, turn.conversation.topic)
        if answer.refusal:
            return outbox.apologise(
                lease, turn, Notice.REFUSED, f"The model would not answer. {answer.refusal}"
            )
        steps.append(step)
        _settle(lease, step)


def _settle(lease: Lease, step: Step, *, may_run: bool = True) -> None:
    """Parallel calls run one after another, in the order that the model gave them."""
    for call in step.calls.all():
        gate.process(lease, call, may_run=may_run)
