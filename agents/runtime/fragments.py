"""Joins what someone types in quick fragments into one message, which gets one answer."""

from datetime import timedelta

from django.utils import timezone

from agents.models import Turn
from audit import content
from console import live

PAUSE = timedelta(seconds=1.5)
MAX_WAIT = timedelta(seconds=8)


def hold(turn: Turn) -> None:
    turn.due_at = min(timezone.now() + PAUSE, turn.received_at + MAX_WAIT)
    turn.save(update_fields=["due_at", "message", "fragment_ids"])


def join(latest: Turn | None, external_id: str, text: str, longest: int) -> Turn | None:
    """Any message that no worker has begun can still grow. The caller holds the conversation's lock."""
    if latest is None or latest.attempts or latest.answered_at or latest.kind != Turn.Kind.MESSAGE:
        return None
    if len(whole := f"{latest.text}\n{text}") > longest:
        return None
    conversation = latest.conversation
    latest.message = content.store(conversation.chain_id, {"text": whole})
    latest.fragment_ids.append(external_id)
    hold(latest)
    live.publish(conversation.principal.shop_id, conversation.topic)
    return latest
