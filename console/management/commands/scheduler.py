import logging
from typing import Any

from celery.beat import PersistentScheduler, ScheduleEntry
from celery.schedules import schedule
from django.conf import settings
from redis import RedisError

from console import startup
from console.celery import app
from console.commands import PlainCommand
from console.health import PING_SECONDS, claim_tick, record_scheduler_heartbeat

log = logging.getLogger(__name__)


class HeartbeatScheduler(PersistentScheduler):
    """Celery's scheduler, with a heartbeat from its own loop: it stops if that hangs, and needs no worker."""

    is_waiting = False

    def tick(self, *args: Any, **kwargs: Any) -> float:
        pause: float = min(super().tick(*args, **kwargs) or 0, PING_SECONDS)
        if pause:
            record_scheduler_heartbeat()
        return pause

    def apply_entry(self, entry: ScheduleEntry, producer: Any = None) -> None:
        """Queue a due task unless another scheduler just has, so that any number may run with no leader."""
        assert isinstance(entry.schedule, schedule)  # Each of ours has a fixed period.
        try:
            is_ours = claim_tick(str(entry.name), entry.schedule.seconds)
        except RedisError as error:
            if not self.is_waiting:
                log.warning(
                    "Waiting. The broker cannot be used (%s). Check it, and KEEPWORD_BROKER_URL.", error
                )
            self.is_waiting = True
            return
        self.is_waiting = False
        if is_ours:
            super().apply_entry(entry, producer)


class Command(PlainCommand):
    help = "Run only the scheduler. `keepword up` does this for you."

    def handle(self, *args: Any, **options: Any) -> None:
        settings.HOME.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        scheduler = f"{__name__}:{HeartbeatScheduler.__name__}"
        flags = ["--scheduler", scheduler, "--schedule", str(settings.HOME.schedule_file)]
        with startup.process("scheduler"):  # It needs only the broker, and no key.
            app.start(["--quiet", "beat", *flags])
