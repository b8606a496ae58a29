"""Tells waiting requests and open pages that something changed, through PostgreSQL's NOTIFY.

A notice carries only a topic's name. Whoever hears it reads the database again, under their own rights.
"""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psycopg
from django.db import connection

from console.prepared import execute

CHANNEL = "keepword"
RECONNECT_SECONDS = 1
IDLE_SECONDS = 2

log = logging.getLogger(__name__)


def publish(shop_id: int, *topics: str) -> None:
    """Inside a transaction, the notice goes out when it commits."""
    execute("SELECT pg_notify(%s, %s)", CHANNEL, " ".join(f"{shop_id}:{each}" for each in topics))


@dataclass(frozen=True, eq=False)
class _Subscription:
    topics: frozenset[str]
    hear: Callable[[], object]


class _Listener:
    """One connection a process, outside the pool, started by the first subscriber."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._subscriptions: set[_Subscription] = set()
        self._running = False

    @contextmanager
    def subscribe(self, shop_id: int, topics: Collection[str], hear: Callable[[], object]) -> Iterator[None]:
        """`hear` is called on the listener's thread, now and then without cause, and must not block."""
        subscription = _Subscription(frozenset(f"{shop_id}:{topic}" for topic in topics), hear)
        with self._lock:
            self._subscriptions.add(subscription)
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, name="listener", daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                self._subscriptions.remove(subscription)

    def _run(self) -> None:
        while self._still_needed():
            try:
                self._listen()
            except psycopg.OperationalError as error:
                log.warning("Live updates lost the database: %s", error)
                time.sleep(RECONNECT_SECONDS)

    def _still_needed(self) -> bool:
        with self._lock:
            self._running = bool(self._subscriptions)
            return self._running

    def _listen(self) -> None:
        with psycopg.connect(**connection.get_connection_params(), autocommit=True) as listening:
            listening.execute(f"LISTEN {CHANNEL}")
            self._tell(None)  # Notices sent before now were missed.
            while self._subscriptions:
                for notice in listening.notifies(timeout=IDLE_SECONDS):
                    self._tell(notice.payload.split())

    def _tell(self, topics: list[str] | None) -> None:
        with self._lock:
            for subscription in self._subscriptions:
                if topics is None or not subscription.topics.isdisjoint(topics):
                    subscription.hear()


subscribe = _Listener().subscribe
