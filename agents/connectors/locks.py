"""Keeps two workers from doing one thing in another system at the same moment."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from agents.connectors.errors import Throttled
from console.database import release_connection
from knowledge.jobs import lock

WAIT_SECONDS = 20.0
POLL_SECONDS = 0.2


@contextmanager
def one_at_a_time(place: str, busy: str) -> Iterator[None]:
    """It holds no transaction, and ends with its process. `busy` is the refusal after too long a wait."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        release_connection()
        with lock(f"connector {place}") as is_held:
            if is_held:
                yield
                return
        if time.monotonic() > deadline:
            raise Throttled(busy)
        time.sleep(POLL_SECONDS)
