"""A temporary home with a database and a broker, for the benchmarks that need no server or worker."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import django


@contextmanager
def temporary_installation() -> Iterator[None]:
    """Set Django up on a new, migrated database. Import models only inside the block."""
    with tempfile.TemporaryDirectory(prefix="keepword-benchmark-") as home:
        os.environ.update(
            KEEPWORD_HOME=home,
            KEEPWORD_BROKER_URL="",
            KEEPWORD_DATABASE_URL="",
            DJANGO_SETTINGS_MODULE="console.settings",
        )
        django.setup()
        from django.conf import settings
        from django.core.management import call_command
        from django.db import connection

        from console.embedded import postgres, programs
        from console.embedded.locks import lock_home
        from console.embedded.supervisor import Supervisor

        with lock_home(settings.HOME), Supervisor(settings.HOME.logs, print) as supervisor:
            programs.install(supervisor)
            postgres.start(supervisor, settings.HOME, durable=False)
            programs.start_broker(supervisor, settings.HOME)  # An import queues a task.
            call_command("migrate", verbosity=0, skip_checks=True)
            yield
            connection.close()
            connection.close_pool()
