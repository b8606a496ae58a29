"""Answers a conversation's messages, one turn at a time.

    message → (model → gate)* → guard → outcome → reply

Each step is stored before it is acted on, so an interrupted turn resumes from its stored steps and repeats
nothing. A turn ends in one `Outcome`, which the outbox turns into the reply, its receipt and its delivery.

An order takes two turns. In the first, the model calls `create_order`, the gate stores an approval instead
of running it, and the reply ends with Keepword's summary of the order. In the second, code reads the
customer's "yes" or applies their press of a button, the same call passes the whole gate again and runs, and
the model goes on from its result.
"""

from agents.base.notices import Notice
from agents.grounding.cases import FindingKind
from agents.llm.base import ROUTER, Answer, ModelError, OverBudget, PicturesRefused, ToolCall
from agents.models import Approval, Intervention, Step, Turn
from agents.models.voices import voice_of
from agents.policy.consent import read_consent
from agents.runtime import (
    amendments,
    approvals,
    attempts,
    direct_calls,
    gate,
    guard,
    inbox,
    monitoring,
    outbox,
    photos,
    receipts,
    reminders,
)
from agents.runtime.lease import Lease, acquire
from agents.runtime.model_session import ModelSession
from agents.runtime.outcomes import (
    AlreadySigned,
    Announcement,
    Apology,
    CallResults,
    LeftToStaff,
    ModelReply,
    NothingToRead,
    Outcome,
    StaffReply,
    SystemReply,
    WithheldDraft,
)
from agents.runtime.steps import store_step, with_calls
from agents.runtime.turn_input import TurnInput, input_for
from console import live
from console.changes import Actor
from console.text import N_

MAX_ATTEMPTS = 5
GIVEN_UP = N_(f"The turn was interrupted {MAX_ATTEMPTS} times. The worker's log has the cause.")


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
        return Announcement(inbox.news_in(turn))
    return None


def _run(lease: Lease, turn: Turn, is_given_up: bool) -> Outcome | None:
    """Apply the message to what waits, run the calls that were approved, and then ask the model.

    Returns None if the turn was a decision that has been moved behind later messages.
    """
    photos.fetch(lease, turn, is_given_up=is_given_up)
    with lease.fenced():
        if turn.is_decision and amendments.postpone_decision(turn):
            return None
        open_approvals = _apply_message(turn)
        decisions = approvals.resume_approved_calls(turn)
    is_new = turn.kind == Turn.Kind.MESSAGE and not (turn.started_before or decisions)
    steps = [] if is_new else list(with_calls(turn.steps.all()))
    for step in steps:
        _process_calls(lease, step, may_run=not is_given_up)
    if turn.kind == Turn.Kind.CALL or turn.conversation.is_tool_calls_only:
        return CallResults()
    if is_given_up:
        return Apology(Notice.TROUBLE, GIVEN_UP)
    if turn.conversation.taken_by and not (steps or decisions):
        return LeftToStaff()
    request = input_for(turn, decisions, open_approvals)
    if request is None:  # The customer said no, or too late, and Keepword's own line says so.
        return SystemReply()
    session = ModelSession(turn, request, steps)
    try:
        return _converse(lease, turn, session, steps)
    except OverBudget as refusal:
        return _at_ceiling(lease, turn, session, steps, refusal)


def _apply_message(turn: Turn) -> list[Approval]:
    """Read the message as a yes, a no or neither to the approvals that are open, and return those."""
    if turn.conversation.taken_by:
        approvals.drop_confirmations(turn.conversation)
    if turn.kind not in (Turn.Kind.MESSAGE, Turn.Kind.CALL):
        return []
    receipts.record_message(turn)
    open_approvals = approvals.open_in_turn(turn)
    if not turn.is_wordless:  # A sticker of a thumb is no answer.
        approvals.apply_customer_answer(turn, open_approvals, amendments.changes_their_mind)
        amendments.apply_withdrawal(turn, open_approvals)
    return open_approvals


def _converse(lease: Lease, turn: Turn, session: ModelSession, steps: list[Step]) -> Outcome:
    """Ask the model and run its calls, until it has a reply that the guard accepts or a call has to wait."""
    agent, request = turn.conversation.agent, session.request
    first_number = len(steps)

    def without_model(notice: Notice, cause: str = "") -> Outcome:
        return (
            SystemReply(steps, cause) if _system_reply_is_enough(request, steps) else Apology(notice, cause)
        )

    while True:
        if steps and (outcome := _check_step(lease, session, steps)):
            return outcome
        if agent.paused:
            return without_model(Notice.PAUSED)
        if turn.is_wordless and not (steps or session.photos.has_own):
            return NothingToRead()
        try:
            answer = session.ask(steps)
        except PicturesRefused:
            with lease.fenced():
                photos.mark_refused(turn.conversation, session.photos.by_hash)
            session.hide_photos(steps)
            continue
        except ModelError as error:
            return without_model(Notice.TROUBLE, str(error))
        if answer.model == ROUTER and _system_reply_is_enough(
            request, steps
        ):  # It has nothing to add to them.
            return SystemReply(steps)
        with lease.fenced():
            step = store_step(turn, len(steps), answer)
            if answer.warnings or step.number == first_number:
                monitoring.report_model_warnings(turn, answer.warnings)
            live.publish(agent.shop_id, turn.conversation.topic)
        if answer.refusal:
            return without_model(Notice.REFUSED, N_(f"The model would not answer. {answer.refusal}"))
        steps.append(step)
        _process_calls(lease, step)


def _at_ceiling(
    lease: Lease, turn: Turn, session: ModelSession, steps: list[Step], refusal: OverBudget
) -> Outcome:
    """End a turn that no budget has room for: offer a person, or hand off if the message accepts one."""
    conversation = turn.conversation
    if _system_reply_is_enough(session.request, steps):
        return SystemReply()  # Without the model's words, which the guard may not have read.
    is_offered = session.earlier and Notice.OFFER_PERSON.is_in(session.earlier[-1].reply.text, at_end=True)
    if is_offered and not steps and read_consent(turn.text, "", voice_of(conversation, turn).language):
        with lease.fenced():
            step = store_step(turn, 0, Answer(calls=(ToolCall("handoff", "transfer_to_human", {}),)))
        _process_calls(lease, step)
        if conversation.handed_off_at or step.awaits_approval:
            return SystemReply()
    notice = Notice.TROUBLE if refusal.is_passing else Notice.OVER_BUDGET
    return Apology(notice, str(refusal), offers_person=not conversation.handed_off_at)


def _check_step(lease: Lease, session: ModelSession, steps: list[Step]) -> Outcome | None:
    """Decide whether the last step ends the turn. Returns None if the model is to be asked again.

    Words that would be sent pass the guard first: a final answer, or words beside a call that has to wait.
    """
    step, is_enough = steps[-1], _system_reply_is_enough(session.request, steps)
    if step.is_empty and (is_enough or approvals.confirmations_in(step.turn.conversation).exists()):
        return SystemReply(steps)
    if not (step.is_final or step.awaits_approval):
        return None
    if guard.replaces_all_drafts(steps):
        return SystemReply() if is_enough else WithheldDraft(steps)
    intervention = guard.review(lease, session, steps)
    if intervention and intervention.remedy == Intervention.Remedy.REPLACED:
        return SystemReply(steps) if is_enough else WithheldDraft(steps, FindingKind(intervention.kind))
    if intervention and intervention.withholds:
        return None
    if step.is_final:
        return ModelReply(steps)
    return None if step.has_lookups else SystemReply(steps)  # It may have searched for an answer meanwhile.


def _system_reply_is_enough(request: TurnInput, steps: list[Step]) -> bool:
    """Whether Keepword's own lines are a whole reply: the result of a decision, or a request to confirm."""
    return request.is_answered or any(step.awaits_approval for step in steps)


def _process_calls(lease: Lease, step: Step, *, may_run: bool = True) -> None:
    """Pass a step's calls through the gate, one after another, in the order that the model gave them."""
    for call in step.calls.all():
        gate.process(lease, call, may_run=may_run)
