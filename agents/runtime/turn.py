"""A turn: message → (model → gate)* → guard → reply.

Each step is stored before it is acted on. A turn that is interrupted, wherever that happens, goes on
from its stored steps and repeats nothing.
"""

import time
from dataclasses import dataclass

from agents.grounding.cases import Kind
from agents.llm.base import Answer, Message, Model, ModelError, Prompt, PromptTooLong, UserMessage
from agents.llm.choice import model_for, model_label, request_timeout
from agents.models import Intervention, Step, Turn
from agents.reminders import delivery
from agents.runtime import allowance, approvals, blame, direct, gate, guard, outbox, prompts, receipts
from agents.runtime.lease import Lease, hold
from agents.runtime.notices import Notice
from agents.runtime.steps import store_step
from agents.runtime.transcript import with_calls
from console import live
from console.database import release_connection

Remedy = Intervention.Remedy

MAX_STEPS = 8
MAX_ATTEMPTS = 5
TIMEOUTS_PER_TURN = 3  # A turn's time with the model, in multiples of what one request may take.


@dataclass
class _Patience:
    """Runs down only while the model is asked, so that a wait for the database or signer costs no answer."""

    seconds: float

    def ask(self, model: Model, prompt: Prompt) -> Answer:
        deadline = time.monotonic() + self.seconds
        try:
            return model.answer(prompt, deadline)
        finally:
            self.seconds = deadline - time.monotonic()


def answer_waiting(conversation_id: int) -> None:
    """Answers a conversation's messages in order. Calling it twice, or for nothing, is harmless."""
    with hold(conversation_id) as lease:
        if lease:
            answer_held(lease)


def answer_held(lease: Lease) -> None:
    while turn := lease.next_turn():
        with blame.attempt(lease, turn):
            _answer(lease, turn)


def _answer(lease: Lease, turn: Turn) -> None:
    # A message that keeps killing its worker must not block the conversation for ever.
    hopeless = blame.strikes(turn) > MAX_ATTEMPTS or direct.is_abandoned(turn)
    if turn.kind == Turn.Kind.REMINDER:
        return delivery.deliver(lease, turn, is_hopeless=hopeless)
    if turn.kind == Turn.Kind.STAFF:
        return outbox.leave_to_staff(lease, turn)
    if turn.started_before and (signed := receipts.earlier_reply(turn)):
        return outbox.stand_by(lease, turn, signed)
    with lease.fenced():
        if turn.conversation.taken_by:
            approvals.drop_questions(turn.conversation)
        if not turn.is_decision:
            receipts.message(turn)
            approvals.read_answer(turn)
        decisions = approvals.resume(turn)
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
    request = approvals.request_to_go_on_with(decisions) if decisions else turn.text
    if request is None:
        return outbox.report(lease, turn)
    try:
        return _converse(lease, turn, request, steps)
    except ModelError as error:
        return outbox.apologise(lease, turn, Notice.TROUBLE, str(error))


def _converse(lease: Lease, turn: Turn, request: str, steps: list[Step]) -> None:
    agent = turn.conversation.agent
    patience = _Patience(request_timeout() * TIMEOUTS_PER_TURN)
    earlier = prompts.turns_before(turn)
    history = prompts.history_of(earlier)
    while True:
        if steps and steps[-1].is_final:
            if guard.is_strict_about(steps):
                return outbox.own_up(lease, turn)
            caught = guard.review(lease, earlier, request, steps, may_retry=len(steps) + 1 < MAX_STEPS)
            if caught and caught.remedy == Remedy.REPLACED:
                return outbox.own_up(lease, turn, Kind(caught.kind))
            if not caught or caught.remedy == Remedy.NOTED:
                return outbox.deliver(lease, turn, steps)
        if steps and steps[-1].awaits_approval:  # Keepword does the asking, so the model cannot reword it.
            return outbox.report(lease, turn)
        if agent.paused:
            return outbox.apologise(lease, turn, Notice.PAUSED)
        if allowance.is_spent(agent):
            return outbox.apologise(lease, turn, Notice.HOLDING)
        if len(steps) == MAX_STEPS:
            raise ModelError(f"The model had not answered in words after {MAX_STEPS} steps.")
        answer = _ask(turn, history, request, steps, patience)
        with lease.fenced():
            step = store_step(turn, len(steps), model_label(agent), answer)
            live.publish(agent.shop_id, turn.conversation.topic)
        steps.append(step)
        _settle(lease, step)


def _ask(
    turn: Turn, history: list[list[Message]], request: str, steps: list[Step], patience: _Patience
) -> Answer:
    """Whenever the model finds the history too long, its older half is dropped for the rest of the turn."""
    current = [UserMessage(request), *prompts.step_messages(steps)]
    after = steps[-1].guarded if steps else None
    while True:
        messages = [*(message for past in history for message in past), *current]
        prompt = prompts.build(turn.conversation, messages, may_call=len(steps) + 1 < MAX_STEPS, after=after)
        release_connection()
        try:
            return patience.ask(model_for(turn.conversation.agent), prompt)
        except PromptTooLong:
            if not history:
                raise
            del history[: (len(history) + 1) // 2]


def _settle(lease: Lease, step: Step, *, may_run: bool = True) -> None:
    """Parallel calls run one after another, in the order that the model gave them."""
    for call in step.calls.all():
        gate.settle(lease, call, may_run=may_run)
