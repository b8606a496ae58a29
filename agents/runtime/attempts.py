"""Counts a turn's attempts, so that a message that keeps killing its worker is given up in the end."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F

from agents.models import Turn
from agents.runtime.lease import Lease, LeaseLost
from console.errors import Outage
from console.prepared import execute

SUSPECT_AFTER = 3
RETRY_SECONDS = 1
OUTAGE_STATES = ("08", "53", "57P")  # SQL states: a lost connection, a lack of resources, a shutdown.
_RESTARTED = "SELECT WHERE pg_postmaster_start_time() > statement_timestamp() - %s"

log = logging.getLogger(__name__)
_suspect = threading.Lock()


def counted_attempts(turn: Turn) -> int:
    """Count a turn's attempts, this one included, less those that an outage ended."""
    return turn.attempts - turn.outages


@contextmanager
def track(lease: Lease, turn: Turn) -> Iterator[None]:
    """Wrap one attempt at a turn. If an outage ends it, it does not count, and the sweep tries again."""
    began = time.monotonic()
    try:
        with _one_suspect_at_a_time(turn):
            yield
    except Exception as error:
        if isinstance(error, Outage) or _is_database_outage(error) or _lost_lease_in_restart(error, began):
            _count_outage(lease, turn)
        raise


@contextmanager
def _one_suspect_at_a_time(turn: Turn) -> Iterator[None]:
    """Let a worker try only one often-interrupted turn at a time.

    A dying worker takes all its turns with it. Retried together, they would all be given up together.
    """
    if counted_attempts(turn) <= SUSPECT_AFTER:
        yield
        return
    if not _suspect.acquire(blocking=False):
        raise Outage("This worker is trying another turn that was interrupted often.")
    try:
        yield
    finally:
        _suspect.release()


def _is_database_outage(error: Exception) -> bool:
    """Whether the database was unreachable, unlike an error that a message could cause every time."""
    state = getattr(error.__cause__, "sqlstate", None)
    return state.startswith(OUTAGE_STATES) if state else isinstance(error, OperationalError | InterfaceError)


def _lost_lease_in_restart(error: Exception, began: float) -> bool:
    lasted = timedelta(seconds=time.monotonic() - began)
    return isinstance(error, LeaseLost) and bool(execute(_RESTARTED, lasted))


def _count_outage(lease: Lease, turn: Turn) -> None:
    """Record that an outage ended the attempt, waiting for the database for as long as it takes."""
    while True:
        try:
            with transaction.atomic():
                lease.release()
                Turn.objects.filter(pk=turn.pk).update(outages=F("outages") + 1)
        except (OperationalError, InterfaceError) as error:
            if connection.in_atomic_block:  # That transaction can never go on.
                raise
            log.info("Conversation %s waits for the database: %s", lease.conversation_id, error)
            connection.close()
            time.sleep(RETRY_SECONDS)
        else:
            return
