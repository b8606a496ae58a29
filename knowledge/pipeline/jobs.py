"""Queues jobs for the ingest workers, and keeps two workers off one job."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from django.db import connection, transaction

from console.celery import app


def enqueue(task: str, *arguments: int) -> None:
    """Queue a task of `knowledge.tasks` on commit. If the broker is down, the sweep does so later."""
    name = f"knowledge.tasks.{task}"
    transaction.on_commit(lambda: app.send_task(name, arguments, ignore_result=True), robust=True)


def own_connection() -> psycopg.Connection:
    """Connect outside the pool, and so outside this thread's transaction."""
    return psycopg.connect(**connection.get_connection_params(), autocommit=True)


@contextmanager
def lock(name: str, *, wait: bool = False) -> Iterator[bool]:
    """Take a named lock, and yield whether it is held. Its own connection frees it if the process dies."""
    function = "pg_advisory_lock" if wait else "pg_try_advisory_lock"
    with own_connection() as own:
        # So that the server notices, within a minute, a machine that vanished.
        own.execute("SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 5")
        answer = own.execute(f"SELECT {function}(hashtextextended(%s, 0))", [f"knowledge {name}"]).fetchone()
        yield answer != (False,)
        # Closing frees it too, but perhaps not before the next task asks for it.
        own.execute("SELECT pg_advisory_unlock_all()")
