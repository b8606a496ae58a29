"""Answers a conversation's messages, one turn at a time.

    message → (model → gate)* → guard → outcome → reply

Each step is stored before it is acted on, so an interrupted turn resumes from its stored steps and repeats
nothing. A turn ends in one `Outcome`, which the outbox turns into the reply, its receipt and its delivery.

An order takes two turns. In the first, the model calls `create_order`, the gate stores an approval instead
of running it, and the reply is Keepword's summary of the order. In the second, code reads the customer's
"yes", the same call passes the whole gate again and runs, and the reply says what its result shows.
"""

from agents.base.notices import Notice
from agents.grounding.cases import FindingKind
from agents.llm.base import ModelError
from agents.models import Approval, Intervention, Step, Turn
from agents.runtime import (
    amendments,
    approvals,
    attempts,
    direct_calls,
    gate,
    guard,
    monitoring,
    outbox,
    prompts,
    receipts,
    reminders,
)
from agents.runtime.lease import Lease, acquire
from agents.runtime.model_session import MAX_STEPS, ModelSession, is_over_token_cap
from agents.runtime.outcomes import (
    AlreadySigned,
    Announcement,
    Apology,
    CallResults,
    FactsOnly,
    LeftToStaff,
    ModelReply,
    Outcome,
    StaffReply,
    WithheldDraft,
)
from agents.runtime.steps import store_step, with_calls
from console import live
from console.changes import Actor

MAX_ATTEMPTS = 5
GIVEN_UP = f"The turn was interrupted {MAX_ATTEMPTS} times. The worker's log has the cause."


def answer_waiting(conversation_id: int) -> None:
    """Answer a conversation's waiting messages in order. Calling it twice, or for nothing, is harmless."""
    with acquire(conversation_id) as lease:
        if lease:
            answer_under_lease(lease)


def answer_under_lease(lease: Lease) -> None:
    while turn := lease.next_turn():
        with attempts.track(lease, turn):
            _answer(lease, turn)


def _answer(lease: Lease, turn: Turn) -> None:
    # A message that keeps killing its worker must not block the conversation for ever.
    is_given_up = attempts.counted_attempts(turn) > MAX_ATTEMPTS or direct_calls.is_abandoned(turn)
    if turn.kind == Turn.Kind.REMINDER:
        reminders.deliver(lease, turn, is_given_up=is_given_up)
    elif outcome := _prewritten_outcome(turn) or _run(lease, turn, is_given_up):
        with lease.fenced():  # A transaction that commits only while this worker holds the conversation.
            outbox.send(turn, outcome)


def _prewritten_outcome(turn: Turn) -> Outcome | None:
    """Return the outcome of a turn whose reply is already written, so that it needs no model or tool."""
    if turn.kind == Turn.Kind.STAFF:
        message = turn.message.value
        if "reply" not in message:  # It was erased while it waited.
            return LeftToStaff()
        return StaffReply(message["reply"], Actor(message["by"], message["label"]))
    if turn.started_before and (signed := receipts.find_signed_reply(turn)):
        return AlreadySigned(signed)
    if turn.kind == Turn.Kind.NOTICE:
        return Announcement(lambda language: turn.message.value[language.value])
    return None


def _run(lease: Lease, turn: Turn, is_given_up: bool) -> Outcome | None:
    """Apply the message to what waits, run the calls that were approved, and then ask the model.

    Returns None if the turn was a decision that has been moved behind later messages.
    """
    with lease.fenced():
        if turn.is_decision and amendments.postpone_decision(turn):
            return None
        decisions = _apply_decisions(turn)
    is_new = turn.kind == Turn.Kind.MESSAGE and not (turn.started_before or decisions)
    steps = [] if is_new else list(with_calls(turn.steps.all()))
    for step in steps:
        _process_calls(lease, step, may_run=not is_given_up)
    if turn.kind == Turn.Kind.CALL or turn.conversation.is_direct:
        return CallResults()
    if is_given_up:
        return Apology(Notice.TROUBLE, GIVEN_UP)
    if turn.conversation.taken_by and not (steps or decisions):
        return LeftToStaff()
    request = approvals.request_to_continue(decisions) if decisions else turn.text
    if request is None:  # An order was placed or declined, and Keepword's own line says so.
        return FactsOnly()
    try:
        return _converse(lease, turn, request, steps)
    except ModelError as error:
        return Apology(Notice.TROUBLE, str(error))


def _apply_decisions(turn: Turn) -> list[Approval]:
    """Read the message as a yes or no to waiting approvals, and make the approved calls the first step."""
    if turn.conversation.taken_by:
        approvals.drop_confirmations(turn.conversation)
    if turn.kind in (Turn.Kind.MESSAGE, Turn.Kind.CALL):
        receipts.record_message(turn)
        open_approvals = approvals.open_in_turn(turn)
        approvals.apply_customer_answer(turn, open_approvals)
        amendments.apply_withdrawal(turn, open_approvals)
    return approvals.resume_approved_calls(turn)


def _converse(lease: Lease, turn: Turn, request: str, steps: list[Step]) -> Outcome:
    """Ask the model and run its calls, until it has a reply that the guard accepts or a call has to wait."""
    agent, earlier_turns = turn.conversation.agent, prompts.turns_before(turn)
    session = ModelSession(turn, request, prompts.history_of(earlier_turns, steps))
    first_number = len(steps)
    while True:
        if steps and steps[-1].is_final and (outcome := _check_draft(lease, earlier_turns, request, steps)):
            return outcome
        if steps and steps[-1].awaits_approval:  # Keepword does the asking, so the model cannot reword it.
            return FactsOnly()
        if agent.paused:
            return Apology(Notice.PAUSED)
        if is_over_token_cap(agent):
            return Apology(Notice.TOKEN_CAP)
        answer = session.ask(steps)
        with lease.fenced():
            step = store_step(turn, len(steps), answer)
            if answer.warnings or step.number == first_number:
                monitoring.report_model_warnings(turn, answer.warnings)
            live.publish(agent.shop_id, turn.conversation.topic)
        if answer.refusal:
            return Apology(Notice.REFUSED, f"The model would not answer. {answer.refusal}")
        steps.append(step)
        _process_calls(lease, step)


def _check_draft(lease: Lease, earlier_turns: list[Turn], request: str, steps: list[Step]) -> Outcome | None:
    """Have the guard check the model's words against the calls. Returns None if the model is to try again."""
    if guard.replaces_all_drafts(steps):
        return WithheldDraft(steps)
    intervention = guard.review(lease, earlier_turns, request, steps, may_retry=len(steps) + 1 < MAX_STEPS)
    if intervention is None or intervention.remedy == Intervention.Remedy.NOTED:
        return ModelReply(steps)
    if intervention.remedy == Intervention.Remedy.REPLACED:
        return WithheldDraft(steps, FindingKind(intervention.kind))
    return None


def _process_calls(lease: Lease, step: Step, *, may_run: bool = True) -> None:
    """Pass a step's calls through the gate, one after another, in the order that the model gave them."""
    for call in step.calls.all():
        gate.process(lease, call, may_run=may_run)
