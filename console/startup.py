"""The start of every long-running process: logging, signals, waiting for the database, and checking keys."""

import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from console import logs, shared_keys
from console.database import connection_error
from console.errors import Refusal

POLL_SECONDS = 1
REPEAT_SECONDS = 60
SET_UP = "Run `keepword setup` as the database's owner"

# Higher apps add to these in `AppConfig.ready()`.
SIGNING_KEY_CHECKS: list[Callable[[], None]] = []  # Run before a process that signs starts. They may refuse.
WORKER_PREPARATIONS: list[Callable[[], None]] = []  # Run in the background as a worker starts.

log = logging.getLogger(__name__)


@contextmanager
def process(name: str) -> Iterator[None]:
    """Run the block as a named process that logs errors, and exits on SIGTERM, or with 2 on a `Refusal`."""
    logs.name_process(name)
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: log.critical("The process broke", exc_info=error)
    threading.excepthook = lambda thread: log.error("A thread broke", exc_info=thread.exc_value)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    log.info("Starting")
    try:
        yield
    except Refusal as refusal:
        log.error("%s", refusal)
        sys.exit(2)
    finally:
        log.info("Stopped")


def wait_until_ready(*, is_signer: bool = False) -> None:
    """Wait until the database is up and migrated, and check that this machine has the right keys.

    The embedded database needs no check, since it has one home and so one set of keys.
    """
    logged, logged_at = None, 0.0
    while error := connection_error() or schema_error():
        if error != logged or time.monotonic() > logged_at + REPEAT_SECONDS:
            log.warning("Waiting. %s", error)
            logged, logged_at = error, time.monotonic()
        time.sleep(POLL_SECONDS)
    if settings.DATABASE_URL:
        if not is_signer:
            shared_keys.agree_on_secret_key()
        if is_signer or not settings.SIGNER_SOCKET:
            for check in SIGNING_KEY_CHECKS:
                check()
    connection.close()


def schema_error() -> str | None:
    """Return why the tables cannot be used, or None if they are up to date and readable."""
    try:
        migrations = MigrationExecutor(connection)
        if migrations.migration_plan(migrations.loader.graph.leaf_nodes()):
            return f"The database's tables are missing, or older than this Keepword. {SET_UP}."
        with connection.cursor() as cursor:  # After an upgrade, rights to new tables come last.
            cursor.execute("SELECT FROM console_keyprint")
    except DatabaseError as error:
        cause = str(error).splitlines()[0]
        return f"The tables cannot be read ({cause}). {SET_UP}, with --workers and --signer."
    finally:
        connection.close()
    return None
