"""Gives a conversation to one worker at a time. A worker that has lost its lease cannot commit."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from uuid import UUID, uuid4

from django.db import DatabaseError, connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from agents.models import Conversation, Turn
from agents.runtime.inbox import wake
from console.prepared import Prepared, execute, update

# Short, so that a dead worker's turns resume soon. A living worker renews its leases in the background.
LIFE = timedelta(seconds=12)
RENEW_SECONDS = 3
FREE = Q(lease=None) | Q(lease_until__lt=Now())
_TAKE = """UPDATE agents_conversation SET lease = %s, lease_until = statement_timestamp() + %s
    WHERE id = %s AND (lease IS NULL OR lease_until < statement_timestamp())"""
_RENEW = """UPDATE agents_conversation SET lease_until = statement_timestamp() + %s
    WHERE id = %s AND lease = %s"""
_RELEASE = "UPDATE agents_conversation SET lease = NULL, lease_until = NULL WHERE id = %s AND lease = %s"

log = logging.getLogger(__name__)
_held: set[UUID] = set()


class LeaseLost(Exception):
    pass


@dataclass(frozen=True)
class Lease:
    conversation_id: int
    token: UUID

    @contextmanager
    def fenced(self) -> Iterator[None]:
        """Open a transaction that commits only while this lease holds. Raises `LeaseLost` otherwise."""
        with transaction.atomic():
            if not execute(_RENEW, LIFE, self.conversation_id, self.token):
                raise LeaseLost
            yield

    def next_turn(self) -> Turn | None:
        """Return the oldest unanswered turn, with one more attempt counted. If none is due, end the lease."""
        with self.fenced():
            turn = _oldest_waiting.first(self.conversation_id)
            if turn is None:
                self.release()
                return None
            if turn.due_at and (early := (turn.due_at - timezone.now()).total_seconds()) > 0:
                self.release()
                transaction.on_commit(lambda: wake(self.conversation_id, early))
                return None
            turn.attempts += 1
            update(turn, "attempts")
            return turn

    def release(self) -> None:
        execute(_RELEASE, self.conversation_id, self.token)


@contextmanager
def acquire(conversation_id: int) -> Iterator[Lease | None]:
    """Take a conversation's lease. Yields None if another worker has it, which answers all that waits."""
    token = uuid4()
    if not execute(_TAKE, token, LIFE, conversation_id):
        yield None
        return
    _start_renewing()
    _held.add(token)
    try:
        yield Lease(conversation_id, token)
    finally:
        _held.discard(token)


def unattended_conversations() -> list[int]:
    """List the conversations that have a waiting message and no worker."""
    waiting = Turn.objects.filter(answered_at=None).values("conversation")
    return list(Conversation.objects.filter(FREE, pk__in=waiting).values_list("pk", flat=True))


@Prepared
def _oldest_waiting(conversation_id: int) -> QuerySet[Turn]:
    waiting = Turn.objects.filter(conversation=conversation_id, answered_at=None).order_by("id")
    of_agent = (f"conversation__agent__{name}" for name in ("shop", "fallback", "reader"))
    related = (*of_agent, "conversation__principal")
    return waiting.select_related("message", *related)[:1]


@cache
def _start_renewing() -> None:
    threading.Thread(target=_renew, name="leases", daemon=True).start()


def _renew() -> None:
    while True:
        time.sleep(RENEW_SECONDS)
        if tokens := _held.copy():
            try:
                # A locked row is inside `fenced`, which renews it.
                ours = Conversation.objects.filter(lease__in=tokens)
                with transaction.atomic():
                    unlocked = ours.select_for_update(skip_locked=True, no_key=True)
                    Conversation.objects.filter(pk__in=unlocked).update(lease_until=Now() + LIFE)
            except DatabaseError as error:
                log.warning("Leases could not be renewed: %s", error)
            finally:
                connection.close()
