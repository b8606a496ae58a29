"""The periodic check that measures running containers, restarts dead ones and puts idle ones to sleep."""

import logging
from contextlib import suppress
from datetime import timedelta

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from agents.models import Container
from agents.sandbox import lifecycle, requests
from agents.sandbox.backends import get_backend, idle_seconds
from agents.sandbox.base import Reading, Unavailable
from console import live
from console.database import release_connection
from console.errors import Refusal

SAMPLES = 60
MAX_IDLE_WITH_PROCESSES = timedelta(hours=24)
DISK_EVERY = timedelta(seconds=30)

log = logging.getLogger(__name__)


def check_containers() -> None:
    containers = list(_running())
    if not containers:
        return
    release_connection()
    try:
        readings = get_backend().readings(each.agent.full_name for each in containers)
    except Unavailable as error:  # Their readings go stale, and the console shows that.
        log.info("The containers could not be measured: %s", error)
        return
    for container in containers:
        reading = readings.get(container.agent.full_name)
        if reading:
            _save_reading(container, reading)
        if not reading or _is_idle(container, reading):
            _sleep_or_restart(container, reading)
    for shop_id in {each.agent.shop_id for each in containers}:
        live.publish(shop_id, Container.TOPIC)


def measure_disks() -> None:
    """Measure the workspaces that may have been written to. The others are skipped, since it is slow."""
    now = timezone.now()
    busy = Q(processes__gt=1, disk_at__lt=now - DISK_EVERY)
    for container in _running().filter(Q(disk_at=None) | Q(disk_at__lt=F("used_at")) | busy):
        row = Container.objects.filter(pk=container.pk)
        if row.filter(disk_at=container.disk_at).update(disk_at=now):  # Only one worker wins this claim.
            release_connection()
            with suppress(Refusal):
                usage = requests.send(get_backend(), container.agent.full_name, requests.Usage())
                row.update(disk=usage.size)


def _running() -> QuerySet[Container]:
    return Container.objects.filter(state=Container.State.RUNNING).select_related("agent__shop")


def _save_reading(container: Container, reading: Reading) -> None:
    now, since = timezone.now(), container.measured_at or container.started_at
    assert since
    cpu = max(0, reading.cpu_seconds - container.cpu_seconds) / max((now - since).total_seconds(), 0.1)
    unchanged = _running().filter(pk=container.pk, started_at=container.started_at)
    unchanged.filter(measured_at=container.measured_at).update(
        measured_at=now,
        cpu_seconds=reading.cpu_seconds,
        cpu_percents=[*container.cpu_percents, round(100 * cpu)][-SAMPLES:],
        memories=[*container.memories, reading.memory][-SAMPLES:],
        processes=reading.processes,
    )


def _sleep_or_restart(seen: Container, reading: Reading | None) -> None:
    """Put an idle container to sleep, or restart a dead one.

    It decides again under the lock, since a tool may have used or restarted the container meanwhile.
    """
    try:
        with lifecycle.locked(seen.agent) as container:
            if container.state == Container.State.RUNNING and _is_idle(container, reading):
                lifecycle.stop(container, Container.State.ASLEEP)
            else:
                lifecycle.restart_if_dead(container)
    except Unavailable as error:
        log.warning("The container %s could not be looked after: %s", seen.agent.full_name, error)


def _is_idle(container: Container, reading: Reading | None) -> bool:
    assert container.used_at
    allowed = timedelta(seconds=idle_seconds())
    if reading and reading.processes > 1:
        allowed = max(allowed, MAX_IDLE_WITH_PROCESSES)
    return timezone.now() - container.used_at > allowed
