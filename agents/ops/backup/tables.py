"""Copies the database's rows into a backup, and back.

A backup holds rows and no SQL, and our own migrations recreate the tables. So it needs no pg_dump, moves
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

from agents.ops.backup.archive import Layout, Reader, Writer, damaged_error, too_new_error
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
    """Read the database as of one moment, without blocking writers."""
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
            with cursor.copy(_copy_statement(table, names, "TO STDOUT")) as rows:
                archive.add("database", table, rows)
        cursor.execute(SEQUENCES, [_prefixes()])
        sequences = dict(cursor.fetchall())
    migrations = [*MigrationRecorder(connection).applied_migrations()]
    return Layout(migrations=migrations, columns=columns, sequences=sequences)


def check_migrations_known(archive: Reader) -> None:
    if not set(archive.manifest.layout.migrations) <= MigrationLoader(None).disk_migrations.keys():
        raise too_new_error(archive.manifest)


def load(archive: Reader) -> int:
    """Load a backup into an empty database, and migrate it. Returns how many migrations that took.

    Call it inside a transaction.
    """
    layout = archive.manifest.layout
    with connection.cursor() as cursor:
        cursor.execute(SETTINGS)
    _migrate(layout.migrations)
    found = {table: sorted(names) for table, names in _columns().items()}
    listed = {table: sorted(names) for table, names in layout.columns.items()}
    if found != listed or found.keys() != set(archive.names("database")):
        raise damaged_error("its tables are not those of its release")
    _copy_rows_in(archive)
    applied = _migrate(MigrationLoader(None).graph.leaf_nodes())
    emit_post_migrate_signal(0, False, connection.alias)
    return applied


def _copy_rows_in(archive: Reader) -> None:
    """Copy in the rows, with the append-only triggers off. No other transaction sees them off."""
    layout = archive.manifest.layout
    tables = [Identifier(table).as_string() for table in layout.columns]
    with connection.cursor() as cursor:
        cursor.execute("".join(f"ALTER TABLE {table} DISABLE TRIGGER USER;" for table in tables))
        cursor.execute(f"TRUNCATE {', '.join(tables)}")  # A migration may have added rows.
        cursor.execute("SET CONSTRAINTS ALL DEFERRED")
        for table, names in layout.columns.items():
            statement = _copy_statement(table, names, "FROM STDIN")
            with archive.open("database", table) as rows, cursor.copy(statement) as copy:
                while chunk := rows.read(CHUNK_BYTES):
                    copy.write(chunk)
        connection.check_constraints()
        cursor.execute("".join(f"ALTER TABLE {table} ENABLE TRIGGER USER;" for table in tables))
        for sequence, value in layout.sequences.items():
            cursor.execute("SELECT setval(quote_ident(%s), %s)", [sequence, value])
        cursor.execute(f"ANALYZE {', '.join(tables)}")


def _migrate(targets: list[tuple[str, str]]) -> int:
    # The migrations share one transaction, so one's deferred checks would block the next one's changes.
    executor = MigrationExecutor(connection, lambda *_: connection.check_constraints())
    plan = executor.migration_plan(targets)
    executor.migrate(targets, plan)
    return len(plan)


def _columns() -> dict[str, list[str]]:
    """Return each table's columns from the database, since the models may be a release ahead of it."""
    with connection.cursor() as cursor:
        cursor.execute(COLUMNS, [_prefixes()])
        return dict(cursor.fetchall())


def _prefixes() -> list[str]:
    return ["django_", *(f"{app.label}_" for app in apps.get_app_configs())]


def _copy_statement(table: str, columns: list[str], direction: str) -> str:
    names = SQL(", ").join(map(Identifier, columns)).as_string()
    return f"COPY {Identifier(table).as_string()} ({names}) {direction}"
