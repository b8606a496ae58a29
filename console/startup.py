"""How each long-running process starts: it waits for its database, checks its keys, and ends on SIGTERM."""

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

LOOK_SECONDS = 1
REPEAT_SECONDS = 60
SET_UP = "Run `keepword setup` as the database's owner"

# Higher apps add to these in `AppConfig.ready()`.
SIGNING_KEY_CHECKS: list[Callable[[], None]] = []  # Run before a process that signs starts. They may refuse.
WORKER_PREPARATIONS: list[Callable[[], None]] = []  # Run in the background as a worker starts.

log = logging.getLogger(__name__)


@contextmanager
def process(name: str) -> Iterator[None]:
    """From here on, whatever goes wrong is a log line. A refusal ends the process with status 2."""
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
    """Returns once this process may work on the database. The embedded one has one home, and so one key."""
    wait_for(lambda: connection_error() or schema_error())
    if settings.DATABASE_URL:
        if not is_signer:
            shared_keys.agree_on_secret_key()
        if is_signer or not settings.SIGNER_SOCKET:
            for check in SIGNING_KEY_CHECKS:
                check()
    connection.close()


def wait_for(fault: Callable[[], str | None]) -> None:
    said, said_at = None, 0.0
    while found := fault():
        if found != said or time.monotonic() > said_at + REPEAT_SECONDS:
            log.warning("Waiting. %s", found)
            said, said_at = found, time.monotonic()
        time.sleep(LOOK_SECONDS)


def schema_error() -> str | None:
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
