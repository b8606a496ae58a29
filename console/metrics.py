"""Serves /metrics. Each figure comes from the database or the broker, so all web processes agree."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Literal

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from console.access import public
from console.counters import Key
from console.database import connection_error
from console.health import read_broker
from console.models import Problem


@dataclass(frozen=True)
class Metric:
    """A family of figures. `labels` names the parts of each value's key, separated by spaces."""

    kind: Literal["counter", "gauge"]
    name: str
    description: str
    labels: str
    values: Mapping[Key, float]


counter, gauge = partial(Metric, "counter"), partial(Metric, "gauge")

# Higher apps add a function that yields their metrics, in `AppConfig.ready()`.
METRIC_SOURCES: list[Callable[[], Iterable[Metric]]] = []


@public
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return HttpResponse("Metrics are off. Set KEEPWORD_METRICS_TOKEN.", "text/plain", status=404)
    given = request.headers.get("Authorization", "")
    if not constant_time_compare(given, f"Bearer {settings.METRICS_TOKEN}"):
        advice = "Send KEEPWORD_METRICS_TOKEN as a bearer token."
        return HttpResponse(advice, "text/plain", status=401, headers={"WWW-Authenticate": "Bearer"})
    return _exposition([*_broker_metrics(), *_database_metrics()])


def _exposition(found: list[Metric]) -> HttpResponse:
    # Imported late, since every process loads this module and few serve metrics.
    from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, core, generate_latest

    families = []
    for each in found:
        kind = core.CounterMetricFamily if each.kind == "counter" else core.GaugeMetricFamily
        families.append(kind(f"keepword_{each.name}", each.description, labels=each.labels.split()))
        for labels, value in sorted(each.values.items()):
            families[-1].add_metric(labels, value)
    return HttpResponse(generate_latest(SimpleNamespace(collect=lambda: families)), CONTENT_TYPE_PLAIN_0_0_4)


def _problem_metrics() -> Iterator[Metric]:
    found = Problem.objects.values_list("shop__slug").annotate(Count("pk"))
    counts: dict[Key, float] = {("",): 0, **{(shop or "",): n for shop, n in found}}
    description = "Problems on the Overview. Those without a shop concern every shop."
    yield gauge("problems", description, "shop", counts)


def _broker_metrics() -> Iterator[Metric]:
    found = read_broker()
    yield gauge("broker_up", "Whether the broker answers.", "", {(): found is not None})
    if found is None:
        return
    yield gauge("workers", "Live workers.", "queue", {(queue,): n for queue, n in found.workers.items()})
    depths: dict[Key, float] = {(queue,): n for queue, n in found.depths.items()}
    yield gauge("queued_tasks", "Tasks that no worker has taken yet.", "queue", depths)
    if found.scheduler_silence is not None:
        description = "Time since a scheduler was last seen."
        yield gauge("scheduler_silence_seconds", description, "", {(): found.scheduler_silence})


def _database_metrics() -> Iterator[Metric]:
    """Yield every app's metrics, but none while the database is down: a zero would look like a reset."""
    found = []
    if not connection_error():
        with suppress(DatabaseError):
            found = [each for read in (_problem_metrics, *METRIC_SOURCES) for each in read()]
    yield gauge("database_up", "Whether the database answers.", "", {(): bool(found)})
    yield from found
