"""A program's own call of a tool. It is a turn whose one step is written already, so it passes the gate."""

import json
from datetime import timedelta
from uuid import uuid4

from django.db import connection, transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from agents.llm.base import Answer, ToolCall
from agents.models import Agent, Approval, Channel, Conversation, Principal, Turn
from agents.runtime import inbox
from agents.runtime.steps import NAME, store_step
from audit.protocol.canonical import sha256
from console.errors import Refusal

MAX_PARALLEL = 8
ABANDONED_AFTER = timedelta(seconds=90)  # After this its caller has gone, and would not expect it to start.
DIRECT = "direct"  # Stands for the model in its step.
SHOWN = 300  # Characters of a call that stand as its message.


@transaction.atomic
def accept(agent: Agent, channel: Channel, principal: Principal, call: ToolCall, text: str) -> Turn:
    """A caller has a conversation a day, and further ones for calls that overlap, so none waits in line."""
    today = timezone.localdate(timezone=agent.shop.zone)
    for lane in range(1, MAX_PARALLEL + 1):
        conversation = inbox.locked_conversation(agent, channel, principal, f"{today} #{lane}")
        if not conversation.turns.filter(answered_at=None).exists():
            turn = inbox.add_turn(conversation, uuid4().hex, text, Turn.Kind.CALL)
            store_step(turn, 0, Answer(calls=(call,), model=DIRECT))
            return turn
    raise inbox.TooManyWaiting(
        f"{MAX_PARALLEL} of this key's calls to this agent are running. Wait for one to end."
    )


@transaction.atomic
def accept_once(agent: Agent, channel: Channel, principal: Principal, call: ToolCall, key: str) -> Turn:
    """For calls that may wait for approval. A repeated `key` returns the turn that it started before.

    A caller's calls run in order in one conversation, so that a repeat meets the request that already waits.
    """
    with connection.cursor() as cursor:  # Around midnight, two retries could choose different conversations.
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('caller'), hashtext(%s))", [str(principal.pk)])
    external_id = f"key:{key}"
    digest = sha256(json.dumps([call.name, call.arguments], sort_keys=True).encode())
    conversations = principal.conversations.filter(agent=agent, channel=channel)
    if earlier := Turn.objects.filter(conversation__in=conversations, external_id=external_id).first():
        if earlier.message.value.get("digest") != digest:
            raise Refusal("That key names another call. Send that call unchanged, or use a new key.")
        return earlier
    conversation = inbox.locked_conversation(agent, channel, principal, _current(agent, channel, principal))
    if conversation.turns.filter(answered_at=None).count() >= inbox.MAX_WAITING:
        raise inbox.TooManyWaiting(f"{inbox.MAX_WAITING} of your calls already wait. Wait for one to end.")
    turn = inbox.add_turn(conversation, external_id, _in_words(call), Turn.Kind.CALL, digest=digest)
    store_step(turn, 0, Answer(calls=(call,), model=DIRECT))
    return turn


def is_abandoned(turn: Turn) -> bool:
    return turn.kind == Turn.Kind.CALL and timezone.now() - turn.received_at > ABANDONED_AFTER


def _current(agent: Agent, channel: Channel, principal: Principal) -> str:
    """The name of today's conversation, or of an earlier one for as long as anything waits in it."""
    unanswered = Turn.objects.filter(conversation=OuterRef("pk"), answered_at=None)
    undecided = Approval.objects.filter(conversation=OuterRef("pk"), state=Approval.State.WAITING)
    theirs = Conversation.objects.filter(agent=agent, channel=channel, principal=principal)
    going_on = theirs.filter(Exists(unanswered) | Exists(undecided)).first()
    return going_on.name if going_on else str(timezone.localdate(timezone=agent.shop.zone))


def _in_words(call: ToolCall) -> str:
    name = call.name if NAME.fullmatch(call.name) else "(not a tool's name)"
    text = f"{name} {json.dumps(call.arguments, ensure_ascii=False)}".encode(errors="replace").decode()
    return text if len(text) <= SHOWN else f"{text[:SHOWN]}…"
