"""Tells a message that keeps killing its worker, and is given up, from one that only had bad luck."""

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
AWAY = ("08", "53", "57P")  # The SQL states for a lost connection, a lack of resources and a shutdown.
_RESTARTED = "SELECT WHERE pg_postmaster_start_time() > statement_timestamp() - %s"

log = logging.getLogger(__name__)
_suspect = threading.Lock()


def counted_attempts(turn: Turn) -> int:
    """Its attempts, this one included, less those that an outage ended."""
    return turn.attempts - turn.outages


@contextmanager
def track(lease: Lease, turn: Turn) -> Iterator[None]:
    """If an outage ends it, it does not count. The message waits, and the sweep tries again."""
    began = time.monotonic()
    try:
        with _apart_from_other_suspects(turn):
            yield
    except Exception as error:
        if isinstance(error, Outage) or _is_away(error) or _lapsed_in_restart(error, began):
            _excuse(lease, turn)
        raise


@contextmanager
def _apart_from_other_suspects(turn: Turn) -> Iterator[None]:
    """A dying worker takes all its turns with it. Retried together, they would all be given up together."""
    if counted_attempts(turn) <= SUSPECT_AFTER:
        yield
        return
    if not _suspect.acquire(blocking=False):
        raise Outage("This worker is trying another turn that was interrupted often.")
    try:
        yield
    finally:
        _suspect.release()


def _is_away(error: Exception) -> bool:
    """Not for what a message could cause every time, such as a value that is too large."""
    state = getattr(error.__cause__, "sqlstate", None)
    return state.startswith(AWAY) if state else isinstance(error, OperationalError | InterfaceError)


def _lapsed_in_restart(error: Exception, began: float) -> bool:
    lasted = timedelta(seconds=time.monotonic() - began)
    return isinstance(error, LeaseLost) and bool(execute(_RESTARTED, lasted))


def _excuse(lease: Lease, turn: Turn) -> None:
    """Waits for the database, without which this thread has nothing else to do."""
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
