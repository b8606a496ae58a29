"""Accepts messages. Once one is committed here it is answered, whatever becomes of the broker."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from uuid import uuid4

from django.db import IntegrityError, OperationalError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError
from pydantic import JsonValue

from agents.base.attachments import (
    MAX_ATTACHMENTS,
    Attachment,
    AttachmentKind,
    AttachmentProblem,
    AttachmentRecord,
)
from agents.base.messages import STORED, Text
from agents.models import Agent, Channel, Conversation, Photo, Principal, Turn
from agents.models.conversations import is_chat
from agents.runtime.message_search import entry_words
from audit import content, ledger
from console import live, throwaway
from console.celery import app
from console.database import release_connection
from console.errors import Refusal
from console.prepared import Prepared, execute, insert
from console.text import N_, normalized

FRAGMENT_PAUSE = timedelta(seconds=1.5)
PAUSES_AFTER_SHORT = 3  # In a messaging app, a few words that ask nothing are often followed by more.
SHORT_TEXT = 60
MAX_FRAGMENT_WAIT = timedelta(seconds=12)


MAX_TEXT = 8000
MAX_NAME = 200
MAX_WAITING = 100

# One statement does all of a new turn's bookkeeping for the Inbox.
_RECORD_TURN = """
    WITH turn (conversation, content, at, words) AS (
        VALUES (%s::bigint, %s::bigint, %s::timestamptz, %s::text)
    ),
    indexed AS (
        INSERT INTO agents_searchentry (conversation_id, content_id, words)
        SELECT conversation, content, words::tsvector FROM turn WHERE words <> ''
    )
    UPDATE agents_conversation SET active_at = turn.at {effects} FROM turn WHERE id = turn.conversation
"""
_INCOMING = """, news_at = turn.at, is_resolved = false,
    waiting_since = coalesce(waiting_since, CASE WHEN handed_off_at IS NOT NULL THEN turn.at END)"""
_TURN_EFFECTS: dict[str, str] = {
    Turn.Kind.MESSAGE: _INCOMING,
    Turn.Kind.CALL: _INCOMING,
    Turn.Kind.STAFF: ", waiting_since = NULL",
}

log = logging.getLogger(__name__)


class TooManyWaiting(Refusal):
    pass


def principal_of(agent: Agent, handle: str, label: str, *, is_staff: bool) -> Principal:
    """Get or create the customer or member of staff whom a channel names by `handle`."""
    while not (found := _principal.first(agent.shop_id, is_staff, handle)):
        new = Principal(shop=agent.shop, is_staff=is_staff, handle=handle, label=label)
        Principal.objects.bulk_create([new], ignore_conflicts=True)
    return found


@transaction.atomic
def accept(
    agent: Agent,
    channel: str,
    principal: Principal,
    name: str,
    external_id: str,
    text: str,
    *,
    is_group: bool = False,
    attachments: Sequence[Attachment] = (),
    written_at: datetime | None = None,
) -> Turn:
    """Store a message as a turn, and wake a worker. A repeated `external_id` returns its earlier turn.

    In a chat, what someone types in quick fragments is joined into one message, which gets one answer.
    With attachments, the text may be blank. A turn takes the first `MAX_ATTACHMENTS`, and nothing is
    downloaded here. A message that arrives late agrees to nothing that was asked after `written_at`.
    """
    conversation = locked_conversation(agent, channel, principal, name, is_group=is_group)
    latest = conversation.turns.select_related("message").order_by("-id")
    earlier = _turn.first(conversation.pk, external_id)
    if is_chat(channel) and not earlier:
        earlier = latest.filter(pk__in=latest[:MAX_WAITING], fragment_ids__contains=[external_id]).first()
    if earlier:
        return earlier
    text = normalized("NFC", text)
    if is_chat(channel) and (joined := _join_fragment(latest.first(), external_id, text, attachments)):
        return joined
    if len(_waiting(conversation.pk)) >= MAX_WAITING:
        raise TooManyWaiting(
            N_(f"{MAX_WAITING} messages already wait in this conversation. Wait for a reply.")
        )
    turn = add_turn(conversation, external_id, text, Turn.Kind.MESSAGE, **listed(_records(attachments)))
    _add_photos(turn, attachments)
    if is_chat(channel):
        turn.written_at = written_at
        _wait_for_fragments(turn)
    return turn


def add_turn(
    conversation: Conversation,
    external_id: str,
    text: str,
    kind: Turn.Kind = Turn.Kind.MESSAGE,
    **more: JsonValue,
) -> Turn:
    """Add a turn of any kind, and wake a worker on commit. The caller holds the conversation's lock."""
    shop_id = conversation.principal.shop_id
    message = content.store(conversation.chain_id, {"text": text, **more})
    turn = insert(Turn(conversation=conversation, external_id=external_id, message=message, kind=kind))
    _record_turn(turn, str(more.get("reply", text)), turn.received_at)
    live.publish(shop_id, conversation.topic, "conversations", "overview")
    transaction.on_commit(lambda: wake(conversation.pk))
    return turn


def listed(attachments: Sequence[AttachmentRecord]) -> dict[str, JsonValue]:
    """Return the field in which a stored message lists its attachments, if it has any."""
    records: list[JsonValue] = [each.model_dump(mode="json", exclude_defaults=True) for each in attachments]
    return {"attachments": records} if records else {}


def add_notice(conversation: Conversation, note: str, news: Text) -> None:
    """Queue news for the customer, under the conversation's lock. `note` stands for it in the history."""
    if not (conversation.is_tool_calls_only or conversation.is_erased):
        add_turn(
            conversation, uuid4().urn, note, Turn.Kind.NOTICE, news=STORED.dump_python(news, mode="json")
        )


def news_in(notice: Turn) -> Text:
    """Return what `add_notice` queued. Version 1 stored the finished words under each language's code."""
    stored = notice.message.value
    return STORED.validate_python(stored.get("news") or {"by_language": stored})


def wake(conversation_id: int, after: float | None = None) -> None:
    """Ask a worker to answer a conversation. If the broker is down, the sweep does so later."""
    if throwaway.is_open():  # A rehearsal answers its own turns.
        return
    try:
        app.send_task(
            "agents.tasks.answer", [conversation_id], countdown=after, retry=False, ignore_result=True
        )
    except BrokerError as error:
        log.warning("The broker is away, so the sweep will start this turn: %s", error)


def wait_for_reply(turn: Turn, seconds: float) -> bool:
    """Block until a turn is answered, and return whether it was in time."""
    deadline, changed = time.monotonic() + seconds, threading.Event()
    conversation = turn.conversation
    with live.subscribe(conversation.principal.shop_id, [turn.topic], changed.set):
        while turn in _waiting(conversation.pk):
            release_connection()
            if not changed.wait(deadline - time.monotonic()):
                return False
            changed.clear()
    return True


def locked_conversation(
    agent: Agent, channel: str, principal: Principal, name: str, *, is_group: bool = False
) -> Conversation:
    """Get or create a conversation, and lock it, which orders its messages and the end of its lease."""
    if not (found := _locked.first(agent.pk, channel, principal.pk, name)):
        with suppress(IntegrityError), transaction.atomic():  # Another request may be making it too.
            chain = ledger.open_chain(agent.shop, agent.full_name, N_(f"Conversation with {agent.name}"))
            named = {"channel": channel, "principal": principal, "name": name, "is_group": is_group}
            return insert(Conversation(agent=agent, chain=chain, active_at=timezone.now(), **named))
        if transaction.get_rollback():  # Django keeps quiet when it cannot go back to a savepoint.
            raise OperationalError("The connection to the database was lost.")
        found = _locked.get(agent.pk, channel, principal.pk, name)
    found.agent, found.principal = agent, principal
    return found


def _record_turn(turn: Turn, text: str, at: datetime) -> None:
    """Move a turn's conversation to the top of the Inbox, and index what a person wrote in it."""
    words = entry_words(turn.conversation, text) if turn.kind in _TURN_EFFECTS else ""
    sql = _RECORD_TURN.format(effects=_TURN_EFFECTS.get(turn.kind, ""))
    execute(sql, turn.conversation_id, turn.message_id, at, words)


def _wait_for_fragments(turn: Turn) -> None:
    last = turn.text.rpartition("\n")[2]
    is_unfinished = turn.conversation.channel != Channel.WEB and len(last) < SHORT_TEXT and "?" not in last
    pause = FRAGMENT_PAUSE * (PAUSES_AFTER_SHORT if is_unfinished else 1)
    turn.due_at = min(timezone.now() + pause, turn.received_at + MAX_FRAGMENT_WAIT)
    turn.save(update_fields=["due_at", "written_at", "message", "fragment_ids"])


def _join_fragment(
    latest: Turn | None, external_id: str, text: str, attachments: Sequence[Attachment]
) -> Turn | None:
    """Append a fragment to the latest message if no worker has begun it, under the conversation's lock."""
    if latest is None or latest.attempts or latest.answered_at or latest.kind != Turn.Kind.MESSAGE:
        return None
    whole, earlier = "\n".join(filter(None, (latest.text, text))), latest.attachments
    if len(whole) > MAX_TEXT or (attachments and len(earlier) + len(attachments) > MAX_ATTACHMENTS):
        return None
    conversation = latest.conversation
    records = [*earlier, *_records(attachments)]
    latest.message = content.store(conversation.chain_id, {"text": whole, **listed(records)})
    _add_photos(latest, attachments, len(earlier))
    _record_turn(latest, whole, timezone.now())
    latest.fragment_ids.append(external_id)
    _wait_for_fragments(latest)
    live.publish(conversation.principal.shop_id, conversation.topic, "conversations")
    return latest


def _records(attachments: Sequence[Attachment]) -> list[AttachmentRecord]:
    records = [AttachmentRecord(kind=each.kind) for each in attachments[:MAX_ATTACHMENTS]]
    if len(attachments) > MAX_ATTACHMENTS:
        records.append(AttachmentRecord(kind=AttachmentKind.FILE, problem=AttachmentProblem.TOO_MANY))
    return records


def _add_photos(turn: Turn, attachments: Sequence[Attachment], first_number: int = 0) -> None:
    for number, each in enumerate(attachments[:MAX_ATTACHMENTS], first_number):
        if each.kind is AttachmentKind.PHOTO:
            insert(Photo(turn=turn, number=number, reference=each.reference, data=each.data))


@Prepared
def _principal(shop_id: int, is_staff: bool, handle: str) -> QuerySet[Principal]:
    return Principal.objects.filter(shop=shop_id, is_staff=is_staff, handle=handle)


@Prepared
def _locked(agent_id: int, channel: str, principal_id: int, name: str) -> QuerySet[Conversation]:
    locking = Conversation.objects.select_for_update(no_key=True)
    return locking.filter(agent=agent_id, channel=channel, principal=principal_id, name=name)


@Prepared
def _turn(conversation_id: int, external_id: str) -> QuerySet[Turn]:
    return Turn.objects.filter(conversation=conversation_id, external_id=external_id)


@Prepared
def _waiting(conversation_id: int) -> QuerySet[Turn]:
    return Turn.objects.filter(conversation=conversation_id, answered_at=None).only("pk")
