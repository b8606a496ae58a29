"""Accepts messages. Once one is committed here it is answered, whatever becomes of the broker."""

import logging
import threading
import time
import unicodedata
from typing import Any

from django.db import transaction
from django.utils import timezone
from kombu.exceptions import OperationalError

from agents.models import Agent, Channel, Conversation, Principal, Turn
from agents.runtime import fragments
from audit import content, ledger
from console import live
from console.celery import app
from console.database import release_connection
from console.errors import Refusal

MAX_TEXT = 8000
MAX_NAME = 200
MAX_WAITING = 100

log = logging.getLogger(__name__)


class TooManyWaiting(Refusal):
    pass


def principal_of(agent: Agent, handle: str, label: str, *, is_staff: bool) -> Principal:
    return agent.shop.principals.get_or_create(is_staff=is_staff, handle=handle, defaults={"label": label})[0]


@transaction.atomic
def accept(
    agent: Agent,
    channel: Channel,
    principal: Principal,
    name: str,
    external_id: str,
    text: str,
    *,
    is_group: bool = False,
) -> Turn:
    """A repeated `external_id` returns the turn that it started, or joined, before."""
    conversation = locked_conversation(agent, channel, principal, name, is_group=is_group)
    latest = conversation.turns.order_by("-id")
    earlier = latest.filter(external_id=external_id).first()
    if channel.is_chat and not earlier:
        earlier = latest.filter(pk__in=latest[:MAX_WAITING], fragment_ids__contains=[external_id]).first()
    if earlier:
        return earlier
    text = unicodedata.normalize("NFC", text)
    if channel.is_chat and (joined := fragments.join(latest.first(), external_id, text, MAX_TEXT)):
        return joined
    if latest.filter(answered_at=None).count() >= MAX_WAITING:
        raise TooManyWaiting(f"{MAX_WAITING} messages already wait in this conversation. Wait for a reply.")
    turn = add_turn(conversation, external_id, text)
    if channel.is_chat:
        fragments.hold(turn)
    return turn


def add_turn(
    conversation: Conversation, external_id: str, text: str, kind: Turn.Kind = Turn.Kind.MESSAGE, **more: str
) -> Turn:
    """The caller holds the conversation's lock."""
    shop_id = conversation.principal.shop_id
    message = content.store(conversation.chain_id, {"text": text, **more})
    turn = conversation.turns.create(external_id=external_id, message=message, kind=kind)
    Conversation.objects.filter(pk=conversation.pk).update(active_at=turn.received_at)
    live.publish(shop_id, conversation.topic, "conversations", "overview")
    transaction.on_commit(lambda: wake(conversation.pk))
    return turn


def wake(conversation_id: int, after: float | None = None) -> None:
    try:
        app.send_task(
            "agents.tasks.answer", [conversation_id], countdown=after, retry=False, ignore_result=True
        )
    except OperationalError as error:
        log.warning("The broker is away, so the sweep will start this turn: %s", error)


def wait_for_reply(turn: Turn, seconds: float) -> bool:
    deadline, changed = time.monotonic() + seconds, threading.Event()
    conversation = turn.conversation
    with live.subscribe(conversation.principal.shop_id, [turn.topic], changed.set):
        while not Turn.objects.filter(pk=turn.pk, answered_at__isnull=False).exists():
            release_connection()
            if not changed.wait(deadline - time.monotonic()):
                return False
            changed.clear()
    return True


def locked_conversation(
    agent: Agent, channel: Channel, principal: Principal, name: str, *, is_group: bool = False
) -> Conversation:
    """The lock puts a conversation's messages in order, and orders them against the end of its lease."""
    first_time: dict[str, Any] = {
        "chain": lambda: ledger.open_chain(agent.shop, agent.full_name, f"Conversation with {agent.name}"),
        "active_at": timezone.now,
        "is_group": is_group,
    }
    locking = Conversation.objects.select_for_update(no_key=True)
    return locking.get_or_create(first_time, agent=agent, channel=channel, principal=principal, name=name)[0]
