"""Staff take a conversation over from its agent, write in it, and hand it back."""

from itertools import takewhile
from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.base.attachments import MAX_ATTACHMENTS
from agents.models import Conversation, Turn
from agents.runtime import inbox, receipts
from agents.runtime.approvals import drop_confirmations
from audit import actions
from console import live
from console.changes import Actor
from console.errors import Refusal
from console.models import Shop, User
from console.text import N_


def open_handoffs(shop: Shop) -> QuerySet[Conversation]:
    """Return the conversations that wait for a person, or are with one."""
    return Conversation.objects.filter(agent__shop=shop, handed_off_at__isnull=False)


def why_closed_to_staff(conversation: Conversation) -> str:
    """Say why staff cannot take a conversation over or write in it. Blank if they can."""
    if conversation.is_tool_calls_only:
        return N_("This holds only a program’s calls, so nobody would read a reply.")
    if conversation.is_erased:
        return N_("This customer is erased, so nothing can be added to their conversation.")
    return N_("Its agent is archived. Restore it first.") if conversation.agent.archived_at else ""


@transaction.atomic
def take_over(actor: Actor, conversation: Conversation) -> None:
    """Silence the agent, and assign the conversation to whoever answers in its place."""
    conversation = _locked_for_staff(conversation)
    if conversation.taken_by != actor.label:
        conversation.taken_by = actor.label
        conversation.handed_off_at = conversation.handed_off_at or timezone.now()
        conversation.assignee = User.objects.filter(pk=actor.user_id or 0).first() or conversation.assignee
        conversation.is_resolved = False
        drop_confirmations(conversation)
        _save(actor, conversation, actions.TAKEN_OVER, N_(f"{actor.label} took the conversation over"))


@transaction.atomic
def hand_back(actor: Actor, conversation: Conversation) -> None:
    """Return a conversation to its agent, which answers whatever was left unanswered."""
    conversation = conversation.lock()
    if conversation.handed_off_at:
        if conversation.assignee and conversation.assignee.email == conversation.taken_by:
            conversation.assignee = None
        conversation.taken_by, conversation.handed_off_at, conversation.waiting_since = "", None, None
        summary = N_(f"{actor.label} handed the conversation back to its agent")
        _save(actor, conversation, actions.HANDED_BACK, summary)
        if left := _left_unanswered(conversation):
            text = "\n".join(turn.text for turn in left if turn.text)[-inbox.MAX_TEXT :]
            attached = inbox.listed([each for turn in left for each in turn.attachments][-MAX_ATTACHMENTS:])
            inbox.add_turn(conversation, uuid4().urn, text, Turn.Kind.HANDBACK, **attached)


@transaction.atomic
def send_staff_reply(actor: Actor, conversation: Conversation, text: str) -> Turn:
    """Queue a person's reply as a turn, so that the customer gets everything in order.

    It takes the conversation over, unless a colleague has it.
    """
    conversation = _locked_for_staff(conversation)
    if not conversation.taken_by or (actor.user_id and conversation.assignee_id in (None, actor.user_id)):
        take_over(actor, conversation)
    note = "(A person at the shop wrote to the customer.)"
    return inbox.add_turn(
        conversation, uuid4().urn, note, Turn.Kind.STAFF, reply=text, by=actor.id, label=actor.label
    )


def _locked_for_staff(conversation: Conversation) -> Conversation:
    conversation = conversation.lock()
    if reason := why_closed_to_staff(conversation):
        raise Refusal(reason)
    return conversation


def _left_unanswered(conversation: Conversation) -> list[Turn]:
    """Return what the customer has written since a person or the agent last answered, oldest first."""
    kinds = (Turn.Kind.MESSAGE, Turn.Kind.HANDBACK, Turn.Kind.STAFF)
    turns = conversation.turns.filter(kind__in=kinds).exclude(kind=Turn.Kind.MESSAGE, answered_at=None)
    latest = turns.select_related("message", "reply").order_by("-pk")[: inbox.MAX_WAITING]
    left = takewhile(lambda turn: turn.answered_at and not turn.reply.receipt_id, latest)
    return [turn for turn in left if turn.kind == Turn.Kind.MESSAGE and not turn.message.is_erased][::-1]


def _save(actor: Actor, conversation: Conversation, action: str, summary: str) -> None:
    conversation.save(update_fields=["taken_by", "handed_off_at", "assignee", "waiting_since", "is_resolved"])
    receipts.record_handoff(conversation, actor, action, summary)
    live.publish(conversation.agent.shop_id, conversation.topic, "inbox", "overview", "conversations")
