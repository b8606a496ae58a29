"""A program's own call of a tool. It is a turn whose one step is written already, so it passes the gate."""

from datetime import timedelta
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from agents.llm.base import Answer, ToolCall
from agents.models import Agent, Channel, Principal, Turn
from agents.runtime import inbox
from agents.runtime.steps import store_step

LANES = 8
PATIENCE = timedelta(seconds=90)  # After this its caller has gone, and would not expect it to start.
DIRECT = "direct"  # Stands for the model in its step.


@transaction.atomic
def accept(agent: Agent, channel: Channel, principal: Principal, call: ToolCall, text: str) -> Turn:
    """A caller has a conversation a day, and further ones for calls that overlap, so none waits in line."""
    today = timezone.localdate(timezone=agent.shop.zone)
    for lane in range(1, LANES + 1):
        conversation = inbox.locked_conversation(agent, channel, principal, f"{today} #{lane}")
        if not conversation.turns.filter(answered_at=None).exists():
            turn = inbox.add_turn(conversation, uuid4().hex, text, Turn.Kind.CALL)
            store_step(turn, 0, DIRECT, Answer(calls=(call,)))
            return turn
    raise inbox.TooManyWaiting(f"{LANES} of this key's calls to this agent are running. Wait for one to end.")


def is_abandoned(turn: Turn) -> bool:
    return turn.kind == Turn.Kind.CALL and timezone.now() - turn.received_at > PATIENCE
