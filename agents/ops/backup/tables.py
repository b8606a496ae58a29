"""Copies the tables' rows out and in.

A backup holds rows and no SQL, and our own migrations make the tables again. So it needs no pg_dump, moves
between versions of PostgreSQL, and cannot run anything.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from psycopg.sql import SQL, Identifier

from agents.ops.backup.archive import Layout, Reader, Writer, damaged, newer
from console.errors import Refusal

CHUNK_BYTES = 2**20
# A server's own settings must neither cut a long copy short, nor change how values are written.
SETTINGS = """
    SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
    SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3
"""
COLUMNS = """
    SELECT relname::text, array_agg(attname::text ORDER BY attnum)
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND relname ^@ ANY(%s)
        AND relname != 'django_migrations' AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    GROUP BY 1 ORDER BY 1
"""
SEQUENCES = """
    SELECT sequencename::text, last_value FROM pg_sequences
    WHERE schemaname = current_schema() AND sequencename ^@ ANY(%s) AND last_value IS NOT NULL
        AND sequencename != 'django_migrations_id_seq'
"""


@contextmanager
def snapshot() -> Iterator[None]:
    """All that is read inside is of one moment, and no writer waits for it."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; {SETTINGS}")
        yield


def save(archive: Writer) -> Layout:
    columns = _columns()
    if not columns:
        raise Refusal(
            "The database holds no Keepword. Give this command the variables that Keepword runs with."
        )
    with connection.cursor() as cursor:
        for table, names in columns.items():
            with cursor.copy(_copy(table, names, "TO STDOUT")) as rows:
                archive.add("database", table, rows)
        cursor.execute(SEQUENCES, [_prefixes()])
        sequences = dict(cursor.fetchall())
    migrations = [*MigrationRecorder(connection).applied_migrations()]
    return Layout(migrations=migrations, columns=columns, sequences=sequences)


def check_known(archive: Reader) -> None:
    if not set(archive.manifest.layout.migrations) <= MigrationLoader(None).disk_migrations.keys():
        raise newer(archive.manifest)


def are_absent() -> bool:
    return not connection.introspection.table_names()


def load(archive: Reader) -> int:
    """Inside a transaction, into an empty database. Returns how many migrations were applied to its rows."""
    layout = archive.manifest.layout
    with connection.cursor() as cursor:
        cursor.execute(SETTINGS)
    _migrate(layout.migrations)
    found = {table: sorted(names) for table, names in _columns().items()}
    listed = {table: sorted(names) for table, names in layout.columns.items()}
    if found != listed or found.keys() != set(archive.names("database")):
        raise damaged("its tables are not those of its release")
    _fill(archive)
    applied = _migrate(MigrationLoader(None).graph.leaf_nodes())
    emit_post_migrate_signal(0, False, connection.alias)
    return applied


def _fill(archive: Reader) -> None:
    """The triggers that keep receipts append-only are off meanwhile, which no other transaction sees."""
    layout = archive.manifest.layout
    tables = [Identifier(table).as_string() for table in layout.columns]
    with connection.cursor() as cursor:
        cursor.execute("".join(f"ALTER TABLE {table} DISABLE TRIGGER USER;" for table in tables))
        cursor.execute(f"TRUNCATE {', '.join(tables)}")  # A migration may have added rows.
        cursor.execute("SET CONSTRAINTS ALL DEFERRED")
        for table, names in layout.columns.items():
            with (
                archive.open("database", table) as rows,
                cursor.copy(_copy(table, names, "FROM STDIN")) as copy,
            ):
                while chunk := rows.read(CHUNK_BYTES):
                    copy.write(chunk)
        connection.check_constraints()
        cursor.execute("".join(f"ALTER TABLE {table} ENABLE TRIGGER USER;" for table in tables))
        for sequence, value in layout.sequences.items():
            cursor.execute("SELECT setval(quote_ident(%s), %s)", [sequence, value])
        cursor.execute(f"ANALYZE {', '.join(tables)}")


def _migrate(targets: list[tuple[str, str]]) -> int:
    # As they share one transaction, checks that one migration deferred would block the next one's changes.
    executor = MigrationExecutor(connection, lambda *_: connection.check_constraints())
    plan = executor.migration_plan(targets)
    executor.migrate(targets, plan)
    return len(plan)


def _columns() -> dict[str, list[str]]:
    """From the database and not the models, which may be a release ahead of it."""
    with connection.cursor() as cursor:
        cursor.execute(COLUMNS, [_prefixes()])
        return dict(cursor.fetchall())


def _prefixes() -> list[str]:
    return ["django_", *(f"{app.label}_" for app in apps.get_app_configs())]


def _copy(table: str, columns: list[str], direction: str) -> str:
    names = SQL(", ").join(map(Identifier, columns)).as_string()
    return f"COPY {Identifier(table).as_string()} ({names}) {direction}"
