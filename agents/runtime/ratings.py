"""Asks customers to rate a chat at its natural end, and records their answer."""

import re
from collections.abc import Sequence
from datetime import timedelta
from functools import cache
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from agents.base.catalogues import UNSPACED, language_codes, word_list
from agents.base.notices import Notice
from agents.models import Approval, Call, Channel, Conversation, Rating, Turn
from agents.runtime import deliveries, inbox
from agents.runtime.outcomes import ModelReply, Outcome, SystemReply
from agents.tools import find_tool
from console import live
from console.text import unaccented

ASKS_EVERY = timedelta(days=7)
MAX_FAREWELL = 40  # A longer message that holds a thank-you goes on to something else.
NOTE = "(The customer was asked to rate the help of the shop's staff.)"


def asks_with_reply(turn: Turn, outcome: Outcome, calls: Sequence[Call], text: str) -> bool:
    """Decide whether a chat's reply gets the buttons, and record it if so. Most replies cost no query."""
    if turn.kind == Turn.Kind.NOTICE:
        return turn.text == NOTE
    if not isinstance(outcome, ModelReply | SystemReply) or Notice.OFFER_PERSON.is_in(text, at_end=True):
        return False
    conversation = turn.conversation
    is_end = any(map(_is_completed_action, calls)) or (
        _is_farewell(turn) and conversation.turns.filter(pk__lt=turn.pk, kind=Turn.Kind.MESSAGE).exists()
    )
    return is_end and _claim(conversation, turn)


def ask_about_staff(conversation: Conversation) -> None:
    """Ask about a locked conversation that staff have just resolved, if one of them wrote in it lately.

    It takes a message of its own, so it is sent only where that is free.
    """
    lately = conversation.turns.filter(received_at__gt=timezone.now() - ASKS_EVERY)
    is_free = conversation.channel == Channel.WEB or deliveries.can_send_for_free(conversation)
    if is_free and lately.filter(kind=Turn.Kind.STAFF).exists() and _claim(conversation):
        inbox.add_notice(conversation, NOTE, Notice.RATE_STAFF.message())


def is_asked_in(turn: Turn) -> bool:
    return bool(turn.reply.layout and turn.reply.layout.get("asks_rating"))


def rate(conversation: Conversation, asked: UUID, *, is_good: bool) -> bool:
    """Record the first answer of a conversation's own customer. Returns whether that reply asked for one."""
    turn = conversation.turns.filter(uid=asked, reply__isnull=False).select_related("reply").first()
    if not (turn and is_asked_in(turn)):
        return False
    is_of_staff = turn.kind == Turn.Kind.NOTICE
    rating = Rating(conversation=conversation, turn=turn, is_good=is_good, is_of_staff=is_of_staff)
    Rating.objects.bulk_create([rating], ignore_conflicts=True)
    live.publish(conversation.agent.shop_id, conversation.topic, "overview")
    return True


def _claim(conversation: Conversation, ending: Turn | None = None) -> bool:
    """Record that a customer is asked now, unless they were lately or anything in the chat still waits."""
    if conversation.principal.is_staff or not conversation.agent.shop.asks_ratings:
        return False
    now = timezone.now()
    is_due = Q(rating_asked_at=None) | Q(rating_asked_at__lt=now - ASKS_EVERY)
    unanswered = conversation.turns.filter(answered_at=None).exclude(kind=Turn.Kind.STAFF)
    at_rest = (
        Conversation.objects.filter(is_due, pk=conversation.pk, handed_off_at=None)
        .exclude(approvals__state=Approval.State.WAITING)
        .exclude(pk__in=unanswered.exclude(pk=ending.pk if ending else 0).values("conversation"))
    )
    return bool(at_rest.update(rating_asked_at=now))


def _is_completed_action(call: Call) -> bool:
    """Whether a call did something for the customer, and left them nothing to pay."""
    if not (call.took_effect and call.result):
        return False
    tool = find_tool(call.tool)
    return bool(tool and tool.is_business_action and not call.result.data.get("payment_link"))


def _is_farewell(turn: Turn) -> bool:
    text = turn.text if turn.kind == Turn.Kind.MESSAGE else ""
    is_brief = len(text) <= MAX_FAREWELL and not re.search("[?？]", text)
    return is_brief and bool(_farewells().search(unaccented(text.lower())))


@cache
def _farewells() -> re.Pattern[str]:
    """Match a thank-you or goodbye in any of the chat's languages."""
    phrases = (each for code in language_codes() for each in word_list("farewell", code))
    either = "|".join(re.escape(unaccented(each)).replace("_", r"\s+") for each in phrases)
    return re.compile(rf"(?<![^\W{UNSPACED}])(?:{either})(?![^\W{UNSPACED}])")
