import os
import threading
import warnings
from typing import Any

from celery.exceptions import CPendingDeprecationWarning, SecurityWarning
from celery.signals import task_prerun
from django.conf import settings
from django.core.management.base import CommandParser

from console import startup
from console.celery import Queue, app
from console.commands import PlainCommand
from console.health import WorkerHeartbeat

# Turns wait on networks; imports keep a core busy.
THREADS = {Queue.TURNS: 32, Queue.INGEST: 2}
INGEST_NICENESS = 10


class Command(PlainCommand):
    help = "Run only a worker for one queue. `keepword up` does this for you."

    def add_arguments(self, parser: CommandParser) -> None:
        purposes = "`turns` answers messages; `ingest` imports knowledge"
        parser.add_argument("queue", choices=[queue.value for queue in Queue], help=purposes)

    def handle(self, *args: Any, queue: str, **options: Any) -> None:
        # Running as root is supported, and this warning would bury the real cause of a failed start.
        warnings.simplefilter("ignore", SecurityWarning)
        warnings.simplefilter("ignore", CPendingDeprecationWarning)  # About late acks, which no task uses.
        if queue == Queue.INGEST:
            task_prerun.connect(_lower_thread_priority)
        app.steps["consumer"].add(WorkerHeartbeat)
        flags = (
            f"--queues {queue} --hostname {queue}-{os.getpid()}@%h --pool threads "
            f"--concurrency {THREADS[Queue(queue)]} --without-gossip --without-mingle --without-heartbeat"
        )
        with startup.process(f"worker-{queue}"):
            startup.wait_until_ready()
            if settings.BROKER_URL:  # Only then may this be a machine that nothing has prepared.
                for prepare in startup.WORKER_PREPARATIONS:
                    threading.Thread(target=prepare, daemon=True).start()
            app.start(["--quiet", "worker", *flags.split()])


def _lower_thread_priority(**_: Any) -> None:
    """Make only the task's thread nice: a whole worker that nice takes a minute to start under load."""
    os.nice(max(0, INGEST_NICENESS - os.nice(0)))
