"""Ends a turn. Its reply, the reply's receipt and its delivery are written together."""

from django.utils import timezone

from agents.models import Reply, Turn
from agents.models.conversations import is_chat
from agents.models.voices import voice_of
from agents.runtime import approvals, cards, deliveries, monitoring, ratings, receipts, replies, unanswered
from agents.runtime.outcomes import (
    AlreadySigned,
    Apology,
    LeftToStaff,
    ModelReply,
    Outcome,
    StaffReply,
    SystemReply,
    WithheldDraft,
)
from agents.runtime.steps import with_calls
from audit.models import Receipt
from console import live
from console.prepared import insert, update


def send(turn: Turn, outcome: Outcome) -> None:
    """Store the reply for an outcome, and mark the turn as answered. Call it inside the lease's fence."""
    if isinstance(outcome, ModelReply | WithheldDraft):
        unanswered.record_if_unanswered(turn, outcome.steps)
    receipt = _sign_reply(turn, outcome)
    # An apology's cause is read from its receipt, which is all that an interrupted attempt leaves.
    content = receipt and receipt.parameters
    reply = Reply(turn=turn, receipt=receipt, trouble=content.value.get("trouble", "") if content else "")
    if is_chat(turn.conversation.channel):
        reply.layout = _layout(turn, outcome, reply.text).model_dump(mode="json")
    insert(reply)
    deliveries.queue(reply)
    turn.answered_at = timezone.now()
    update(turn, "answered_at")
    monitoring.turn_ended(reply)
    conversation = turn.conversation
    live.publish(conversation.agent.shop_id, turn.topic, conversation.topic, "conversations", "overview")


def _layout(turn: Turn, outcome: Outcome, text: str) -> cards.Layout:
    calls = [call for step in with_calls(turn.steps.all()) for call in step.calls.all()]
    waiting = [*approvals.confirmations_in(turn.conversation)]
    layout = cards.find_layout(text, voice_of(turn.conversation, turn), calls, waiting)
    asks_rating = not waiting and ratings.asks_with_reply(turn, outcome, calls, text)
    return layout.model_copy(update={"asks_rating": asks_rating})


def _sign_reply(turn: Turn, outcome: Outcome) -> Receipt | None:
    match outcome:
        case LeftToStaff():
            return None
        case AlreadySigned(receipt):
            return receipt
        case StaffReply(text, author):
            approvals.drop_confirmations(turn.conversation)  # Of a turn that was under way at the takeover.
            return receipts.record_reply(turn, text, author)
        case _:
            cause = outcome.cause if isinstance(outcome, Apology | SystemReply) else ""
            return receipts.record_reply(turn, replies.compose(turn, outcome), trouble=cause)
