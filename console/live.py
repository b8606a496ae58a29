"""Live updates: tells waiting requests and open pages that something changed, through PostgreSQL's NOTIFY.

A notification carries only a topic's name. Subscribers read the database again, with their own rights.
"""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

import psycopg
from django.db import connection

from console import throwaway
from console.prepared import execute

CHANNEL = "keepword"
RECONNECT_SECONDS = 1
IDLE_SECONDS = 2

log = logging.getLogger(__name__)


def publish(shop_id: int, *topics: str) -> None:
    """Notify the subscribers of a shop's topics. Inside a transaction, that happens when it commits."""
    if not throwaway.is_open():
        execute("SELECT pg_notify(%s, %s)", CHANNEL, " ".join(f"{shop_id}:{each}" for each in topics))


def publish_on(other: psycopg.Connection, shop_id: int, topic: str) -> None:
    """Notify through another connection, so that it does not wait for this thread's transaction."""
    other.execute("SELECT pg_notify(%s, %s)", [CHANNEL, f"{shop_id}:{topic}"])


class _Listener:
    """Listens for a whole process, on one connection outside the pool, while there are subscribers."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._subscriptions: dict[object, tuple[set[str], Callable[[], object]]] = {}
        self._running = False

    @contextmanager
    def subscribe(
        self, shop_id: int, topics: Collection[str], callback: Callable[[], object]
    ) -> Iterator[None]:
        """Call `callback` whenever one of the topics is published, until the block ends.

        It runs on the listener's thread and must not block. It is sometimes called when nothing changed.
        """
        key = object()
        with self._lock:
            self._subscriptions[key] = {f"{shop_id}:{topic}" for topic in topics}, callback
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, name="listener", daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                del self._subscriptions[key]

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
        with psycopg.connect(**connection.get_connection_params(), autocommit=True) as listener:
            listener.execute(f"LISTEN {CHANNEL}")
            self._notify(None)  # Anything published before now was missed.
            while self._subscriptions:
                for notice in listener.notifies(timeout=IDLE_SECONDS):
                    self._notify(notice.payload.split())

    def _notify(self, topics: list[str] | None) -> None:
        """Call back the subscribers of these topics, or all of them for None."""
        with self._lock:
            for wanted, callback in self._subscriptions.values():
                if topics is None or not wanted.isdisjoint(topics):
                    callback()


subscribe = _Listener().subscribe
