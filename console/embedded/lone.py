"""The embedded database on its own, for a command that needs it while the stack is down."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import connection

from console.embedded import postgres, programs
from console.embedded.supervisor import Supervisor
from console.home import Home


@contextmanager
def lone_database(home: Home, say: Callable[[str], None]) -> Iterator[None]:
    """Claim the home first."""
    with Supervisor(home.logs, say) as supervisor:
        programs.install(supervisor)
        postgres.start(supervisor, home, durable=True)
        try:
            yield
        finally:
            connection.close()
            connection.close_pool()  # type: ignore[attr-defined]
