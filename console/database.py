"""Keeps pooled connections out of network waits."""

from django.db import connection


def release_connection() -> None:
    """Call before waiting on anything slow, so that a few connections serve many threads."""
    if not connection.in_atomic_block:
        connection.close()
