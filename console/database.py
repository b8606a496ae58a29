"""Returns connections to the pool, and explains a database that cannot be reached."""

import psycopg
from django.conf import settings
from django.db import connection

from console.errors import Refusal

REJECTION_MESSAGES = ("FATAL:  password", "FATAL:  role", "FATAL:  database", "pg_hba.conf", "no password")


def release_connection() -> None:
    """Return this thread's connection to the pool, unless a transaction is open.

    Call it before waiting on anything slow, so that a few connections can serve many threads.
    """
    if not connection.in_atomic_block:
        connection.close()


def try_connection(**options: int) -> psycopg.OperationalError | None:
    """Connect once outside the pool, which would keep trying, and return the error if that fails."""
    try:
        psycopg.connect(**{**connection.get_connection_params(), **options}).close()
    except psycopg.OperationalError as error:
        return error
    return None


def connection_error() -> str | None:
    """Return why the database cannot be reached, or None if it can."""
    if not (error := try_connection()):
        return None
    if not settings.DATABASE_URL:
        return f"No database runs in {settings.HOME.root}. Run `keepword up`, or set KEEPWORD_DATABASE_URL."
    cause = str(error).splitlines()[0].removeprefix("connection failed: ")
    return f"The database cannot be used ({cause}). Check it, and KEEPWORD_DATABASE_URL."


def require_database() -> None:
    """Raise `Refusal` at once if the database cannot be reached."""
    if not (error := try_connection()):
        return
    if settings.DATABASE_URL:
        # The error's own message quotes the address, which may hold an unescaped password.
        if any(message in str(error) for message in REJECTION_MESSAGES):
            raise Refusal(
                "The database's server turned Keepword away. Check the role, password and database in "
                "KEEPWORD_DATABASE_URL, and that its pg_hba.conf admits this machine."
            )
        raise Refusal("The database does not answer. Check it, and KEEPWORD_DATABASE_URL.")
    if isinstance(error, psycopg.errors.ConnectionTimeout):
        log = settings.HOME.logs / "database.log"
        raise Refusal(f"The database does not answer. Read {log}, and restart `keepword up`.")
    raise Refusal(
        f"Keepword is not running in {settings.HOME.root}. "
        "Start it with `keepword up`, or set KEEPWORD_HOME to the home that is running."
    )
