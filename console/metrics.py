"""Serves /metrics. Each figure comes from the database or the broker, so all web processes agree."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from console.access import public
from console.counters import Key
from console.database import connection_error
from console.health import read_broker
from console.models import Problem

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
    return HttpResponse(generate_latest(_Reading([*_broker(), *_database()])), CONTENT_TYPE_PLAIN_0_0_4)


def counter(name: str, meaning: str, labels: str, values: Mapping[Key, float]) -> Metric:
    return _filled(CounterMetricFamily(f"keepword_{name}", meaning, labels=labels.split()), values)


def gauge(name: str, meaning: str, labels: str, values: Mapping[Key, float]) -> Metric:
    return _filled(GaugeMetricFamily(f"keepword_{name}", meaning, labels=labels.split()), values)


def _problems() -> Iterator[Metric]:
    found = Problem.objects.values_list("shop__slug").annotate(Count("pk"))
    counts: dict[Key, float] = {("",): 0, **{(shop or "",): n for shop, n in found}}
    meaning = "Problems on the Overview. Those without a shop concern every shop."
    yield gauge("problems", meaning, "shop", counts)


@dataclass(frozen=True)
class _Reading:
    families: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


def _filled(family: CounterMetricFamily | GaugeMetricFamily, values: Mapping[Key, float]) -> Metric:
    for labels, value in sorted(values.items()):
        family.add_metric(labels, value)
    return family


def _broker() -> Iterator[Metric]:
    found = read_broker()
    yield gauge("broker_up", "Whether the broker answers.", "", {(): found is not None})
    if found is None:
        return
    yield gauge("workers", "Live workers.", "queue", {(queue,): n for queue, n in found.workers.items()})
    depths: dict[Key, float] = {(queue,): n for queue, n in found.depths.items()}
    yield gauge("queued_tasks", "Tasks that no worker has taken yet.", "queue", depths)
    if found.scheduler_silence is not None:
        meaning = "Time since a scheduler was last seen."
        yield gauge("scheduler_silence_seconds", meaning, "", {(): found.scheduler_silence})


def _database() -> Iterator[Metric]:
    """Without it, its figures are left out: a zero would read as a counter's reset."""
    try:
        found = (
            [] if connection_error() else [each for read in (_problems, *METRIC_SOURCES) for each in read()]
        )
    except DatabaseError:
        found = []
    yield gauge("database_up", "Whether the database answers.", "", {(): bool(found)})
    yield from found
