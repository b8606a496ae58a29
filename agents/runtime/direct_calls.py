"""Accepts a program's own call of a tool, as a turn whose one step is prewritten, so it passes the gate."""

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
DIRECT = "direct"  # The `model` of a step that a program wrote.
MAX_DESCRIPTION = 300  # Characters of a call that stand as its message.


@transaction.atomic
def accept(agent: Agent, channel: Channel, principal: Principal, call: ToolCall, text: str) -> Turn:
    """Queue a call. A caller has one conversation a day, and more for calls that overlap, so none waits."""
    today = timezone.localdate(timezone=agent.shop.zone)
    for number in range(1, MAX_PARALLEL + 1):
        conversation = inbox.locked_conversation(agent, channel, principal, f"{today} #{number}")
        if not conversation.turns.filter(answered_at=None).exists():
            turn = inbox.add_turn(conversation, uuid4().hex, text, Turn.Kind.CALL)
            store_step(turn, 0, Answer(calls=(call,), model=DIRECT))
            return turn
    raise inbox.TooManyWaiting(
        f"{MAX_PARALLEL} of this key's calls to this agent are running. Wait for one to end."
    )


@transaction.atomic
def accept_once(agent: Agent, channel: Channel, principal: Principal, call: ToolCall, key: str) -> Turn:
    """Queue a call that may wait for approval. A repeated `key` returns the turn that it started before.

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
    conversation = inbox.locked_conversation(
        agent, channel, principal, _conversation_name(agent, channel, principal)
    )
    if conversation.turns.filter(answered_at=None).count() >= inbox.MAX_WAITING:
        raise inbox.TooManyWaiting(f"{inbox.MAX_WAITING} of your calls already wait. Wait for one to end.")
    turn = inbox.add_turn(conversation, external_id, _describe_call(call), Turn.Kind.CALL, digest=digest)
    store_step(turn, 0, Answer(calls=(call,), model=DIRECT))
    return turn


def is_abandoned(turn: Turn) -> bool:
    return turn.kind == Turn.Kind.CALL and timezone.now() - turn.received_at > ABANDONED_AFTER


def _conversation_name(agent: Agent, channel: Channel, principal: Principal) -> str:
    """Return the name of today's conversation, or of an earlier one while anything waits in it."""
    unanswered = Turn.objects.filter(conversation=OuterRef("pk"), answered_at=None)
    undecided = Approval.objects.filter(conversation=OuterRef("pk"), state=Approval.State.WAITING)
    theirs = Conversation.objects.filter(agent=agent, channel=channel, principal=principal)
    unfinished = theirs.filter(Exists(unanswered) | Exists(undecided)).first()
    return unfinished.name if unfinished else str(timezone.localdate(timezone=agent.shop.zone))


def _describe_call(call: ToolCall) -> str:
    name = call.name if NAME.fullmatch(call.name) else "(not a tool's name)"
    text = f"{name} {json.dumps(call.arguments, ensure_ascii=False)}".encode(errors="replace").decode()
    return text if len(text) <= MAX_DESCRIPTION else f"{text[:MAX_DESCRIPTION]}…"
