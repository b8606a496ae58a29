"""A log line for each finished turn and call, once it is committed. It has ids, and nobody's words."""

import logging
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from agents.base.results import Result
from agents.models import Call, Turn

log = logging.getLogger(__name__)


def turn_ended(turn: Turn, *, replied: bool, troubled: bool) -> None:
    if log.isEnabledFor(logging.INFO):
        outcome = "trouble" if troubled else "replied" if replied else "left_to_staff"
        facts = {"channel": turn.conversation.channel, "kind": turn.kind, "attempts": turn.attempts}
        _note("Turn ended", turn, **facts, outcome=outcome, seconds=_since(turn.received_at))


def call_ended(call: Call, result: Result) -> None:
    if log.isEnabledFor(logging.INFO):
        seconds = _since(call.admitted_at) if call.admitted_at else 0
        _note(
            "Call ended", call.step.turn, call=call.uid, tool=call.tool, status=result.status, seconds=seconds
        )


def _note(message: str, turn: Turn, **more: object) -> None:
    agent = turn.conversation.agent
    ids = {
        "shop": agent.shop.slug,
        "agent": agent.slug,
        "conversation": turn.conversation_id,
        "turn": turn.uid,
    }
    transaction.on_commit(lambda: log.info(message, extra={"facts": ids | more}))


def _since(moment: datetime) -> float:
    return round((timezone.now() - moment).total_seconds(), 3)
