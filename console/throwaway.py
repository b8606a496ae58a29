"""Points a thread at empty, temporary copies of tables, on a connection that can change nothing else.

PostgreSQL looks a name up among a session's temporary tables first, and lets a read-only session write only
to those. So unchanged code runs on the copies, no other process sees them, the other tables can be read but
not written or locked, and all of it is gone when the connection ends, even in a crash.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import AutoField, Model

from console.postgresql.base import DatabaseWrapper

FIRST_ID = 10**9  # Above the ids of the rows that are copied in.


class _Pinned(DatabaseWrapper):
    """A connection outside the pool, which stays open while its thread waits for a model."""

    real: Any

    def close(self) -> None:
        pass

    @property
    def pool(self) -> None:
        return None

    def get_connection_params(self) -> dict[str, Any]:
        given = super().get_connection_params()
        return given | {"options": f"{given.get('options', '')} -c default_transaction_read_only=on"}


def is_open() -> bool:
    return isinstance(connections[DEFAULT_DB_ALIAS], _Pinned)


@contextmanager
def tables(models: Sequence[type[Model]]) -> Iterator[None]:
    """Replace these models' tables with empty ones, for this thread, until the block ends."""
    real = connections[DEFAULT_DB_ALIAS]
    pinned = _Pinned(real.settings_dict)
    pinned.real = real
    try:
        with _using(pinned):
            _create(models)
            yield
    finally:
        DatabaseWrapper.close(pinned)


@contextmanager
def outside() -> Iterator[None]:
    """Use the real tables for a moment, such as to record what a request to a model cost."""
    current = connections[DEFAULT_DB_ALIAS]
    if not isinstance(current, _Pinned):
        yield
        return
    with _using(current.real):
        try:
            yield
        finally:
            current.real.close()


def empty(models: Sequence[type[Model]]) -> None:
    with connection.cursor() as cursor:
        cursor.execute("".join(f'DELETE FROM pg_temp."{each._meta.db_table}";' for each in models))


def _create(models: Sequence[type[Model]]) -> None:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION READ WRITE")
        for model in models:
            table, key = model._meta.db_table, model._meta.pk
            cursor.execute(f'CREATE TEMPORARY TABLE "{table}" (LIKE "{table}" INCLUDING ALL)')
            if isinstance(key, AutoField):
                cursor.execute(f'ALTER TABLE pg_temp."{table}" ALTER "{key.column}" RESTART WITH {FIRST_ID}')


@contextmanager
def _using(database: Any) -> Iterator[None]:
    former, connections[DEFAULT_DB_ALIAS] = connections[DEFAULT_DB_ALIAS], database
    try:
        yield
    finally:
        connections[DEFAULT_DB_ALIAS] = former
