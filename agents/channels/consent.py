"""The buttons under a reply, to confirm or to rate. A press answers exactly what that reply asked."""

import re
from typing import Literal
from uuid import UUID

from django.db import transaction

from agents.channels.words import Words
from agents.models import Approval, Conversation, Delivery, Turn
from agents.models.approvals import approvers_in_chat
from agents.runtime import approvals, deliveries, inbox, ratings
from agents.runtime.cards import Layout
from console.errors import Refusal

PAYLOAD = re.compile(r"keepword:(yes|no|good|bad):([0-9a-f]{32})")
STALE_NOTE = "(The customer pressed a button that no longer applies.)"


def payload(turn: Turn, answer: Literal["yes", "no", "good", "bad"]) -> str:
    return f"keepword:{answer}:{turn.uid.hex}"


def asked_in(turn: Turn) -> list[Approval]:
    """Return what a turn's reply asked its reader to confirm."""
    shown = Layout.model_validate(turn.reply.layout).approvals if turn.reply.layout else []
    conversation = turn.conversation
    return [*conversation.approvals.filter(pk__in=shown, approver__in=approvers_in_chat(conversation))]


def press(conversation: Conversation, pressed: str) -> None:
    """Apply a press by a locked conversation's own person. A stale one changes nothing, and they are told."""
    if not (match := PAYLOAD.fullmatch(pressed)):
        return
    if match[1] in ("good", "bad"):  # It gets no reply, which a service might charge for.
        ratings.rate(conversation, UUID(match[2]), is_good=match[1] == "good")
        return
    turn = conversation.turns.filter(uid=UUID(match[2]), reply__isnull=False).first()
    if turn is None:
        return
    if match[1] == "yes" and _is_partly_unsent(turn):
        _say_too_late(conversation)
        return
    try:
        with transaction.atomic():
            for approval in asked_in(turn):
                approvals.decide(conversation.principal.actor, approval, agree=match[1] == "yes")
    except Refusal:  # It is worded for staff, and may name one of them.
        _say_too_late(conversation)


def _is_partly_unsent(turn: Turn) -> bool:
    """Whether a message before the one with the buttons is missing, as WhatsApp may report afterwards."""
    delivery = Delivery.objects.filter(turn=turn).exclude(state=Delivery.State.SENT).first()
    unsent = deliveries.parts_of(delivery)[delivery.parts_sent :] if delivery else []
    return any(part.text and not part.buttons for part in unsent)


def _say_too_late(conversation: Conversation) -> None:
    if not conversation.turns.filter(answered_at=None).exists():  # A double tap needs no second answer.
        inbox.add_notice(conversation, STALE_NOTE, Words.STALE_BUTTON.message())
