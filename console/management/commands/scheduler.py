"""`keepword scheduler`: Celery's beat, which queues the apps' periodic tasks."""

from typing import Any

from celery.beat import PersistentScheduler
from django.conf import settings
from django.core.management.base import BaseCommand

from console.celery import app
from console.health import PING_SECONDS, note_scheduler


class SeenScheduler(PersistentScheduler):
    """Leaves a sign of life from its own loop, so one that hangs falls silent, and no worker is needed."""

    def tick(self, *args: Any, **kwargs: Any) -> float:
        pause: float = min(super().tick(*args, **kwargs) or 0, PING_SECONDS)
        if pause:
            note_scheduler()
        return pause


class Command(BaseCommand):
    help = "Run only the scheduler. `keepword up` does this for you."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        settings.HOME.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        flags = ["--scheduler", f"{__name__}:SeenScheduler", "--schedule", str(settings.HOME.schedule_file)]
        app.start(["--quiet", "beat", *flags])
