"""The rows of the System page: the state of each service that Keepword depends on."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from django.db import connection
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from django.utils.translation import gettext as _

from console.health import MAX_IDLE_SECONDS, read_broker
from console.templatetags.ui import duration
from console.text import N_

DATABASE_FACTS = """
    SELECT split_part(current_setting('server_version'), ' ', 1), pg_database_size(current_database()),
        (SELECT sum(numbackends) FROM pg_stat_database), current_setting('max_connections')
"""


@dataclass(frozen=True)
class Service:
    """One row of the System page. `tone` is its badge's colour, and `state` the badge's word."""

    name: str
    tone: str
    state: str
    facts: dict[str, object] = field(default_factory=dict)
    advice: str = ""
    checked_at: datetime = field(default_factory=timezone.now)


# Higher apps add a function that yields their rows, in `AppConfig.ready()`.
STATUS_SOURCES: list[Callable[[], Iterator[Service]]] = []


def read_services() -> list[Service]:
    return [service for read in (database, broker, *STATUS_SOURCES) for service in read()]


def database() -> Iterator[Service]:
    """Yield the database's row. It is always ready, since no page is served while it is down."""
    with connection.cursor() as cursor:
        started = time.perf_counter()
        cursor.execute("SELECT 1")
        seconds = time.perf_counter() - started
        cursor.execute(DATABASE_FACTS)
        version, size, connections, limit = cursor.fetchone()
    facts: dict[str, object] = {
        "PostgreSQL": version,
        N_("Size"): filesizeformat(size),
        N_("Connections"): _("%(used)s of %(limit)s") % {"used": connections, "limit": limit},
        N_("Round trip"): f"{seconds * 1000:.1f} ms",
    }
    yield Service(N_("Database"), "good", N_("Ready"), facts)


def broker() -> Iterator[Service]:
    """Yield the broker's row, and those of the workers and the scheduler, which are seen through it."""
    found = read_broker()
    if found is None:
        advice = N_("Start it, or check KEEPWORD_BROKER_URL. Messages are kept.")
        yield Service(N_("Broker"), "bad", N_("Down"), advice=advice)
        yield Service(
            N_("Workers and scheduler"),
            "plain",
            N_("Unknown"),
            advice=N_("They are seen through the broker."),
        )
        return
    yield Service(N_("Broker"), "good", N_("Ready"), {N_("Round trip"): f"{found.round_trip * 1000:.1f} ms"})
    for queue, count in found.workers.items():
        name = N_(f"Workers for {queue}")
        facts: dict[str, object] = {N_("Workers"): count, N_("Queued"): found.depths[queue]}
        if count:
            yield Service(name, "good", N_("Ready"), facts)
        else:
            yield Service(name, "bad", N_("None"), facts, N_(f"Start one with `keepword worker {queue}`."))
    silence = found.scheduler_silence
    facts = {
        N_("Last seen"): _("Never") if silence is None else _("%(time)s ago") % {"time": duration(silence)}
    }
    if silence is not None and silence <= MAX_IDLE_SECONDS:
        yield Service(N_("Scheduler"), "good", N_("Ready"), facts)
    else:
        advice = N_("Start it with `keepword scheduler`. Until then nothing is measured, synced or resumed.")
        yield Service(N_("Scheduler"), "bad", N_("Silent"), facts, advice)
