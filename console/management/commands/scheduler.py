"""`keepword scheduler`: Celery's beat, which queues the apps' periodic tasks."""

from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from console.celery import app


class Command(BaseCommand):
    help = "Run only the scheduler. `keepword up` does this for you."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        settings.HOME.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        app.start(["--quiet", "beat", "--schedule", str(settings.HOME.schedule_file)])
