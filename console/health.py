"""Whether the database, the broker and a worker for each queue are ready.

Each worker keeps a named connection to the broker and pings over it. A worker that is killed drops
off the broker's list of clients at once, and one that hangs goes idle. The scheduler leaves the time.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg
import redis
from celery import bootsteps
from django.conf import settings
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from redis.backoff import NoBackoff
from redis.retry import Retry

from console.access import public
from console.celery import Queue

TIMEOUT_SECONDS = 2
PING_SECONDS = 1
MAX_IDLE_SECONDS = 10
SCHEDULER_KEY = "keepword-scheduler-seen"


@dataclass(frozen=True)
class Health:
    database: bool
    broker: bool
    workers: dict[Queue, int]  # How many are serving each queue.

    @property
    def ready(self) -> bool:
        return self.database and self.broker and all(self.workers.values())


@dataclass(frozen=True)
class BrokerReading:
    round_trip: float
    workers: dict[Queue, int]
    depths: dict[Queue, int]  # Tasks that no worker has taken yet.
    scheduler_silence: int | None  # Seconds by the broker's clock, which every machine shares.


def read_health() -> Health:
    broker = read_broker()
    workers = broker.workers if broker else dict.fromkeys(Queue, 0)
    return Health(_database_answers(), broker is not None, workers)


def read_broker() -> BrokerReading | None:
    try:
        with _broker() as broker:
            clients = broker.client_list()
            number = str(broker.get_connection_kwargs().get("db", 0))
            began = time.perf_counter()
            broker.ping()
            round_trip = time.perf_counter() - began
            asked = broker.pipeline().get(SCHEDULER_KEY).time()
            for queue in Queue:
                asked.llen(queue)
            seen, (now, _), *depths = asked.execute()
    except (redis.RedisError, ValueError):  # The latter for a URL that is not Redis's.
        return None
    # Installations that share a server differ in their database's number.
    names = [c["name"] for c in clients if c["db"] == number and int(c["idle"]) <= MAX_IDLE_SECONDS]
    workers = {queue: names.count(_client_name(queue)) for queue in Queue}
    silence = now - int(seen) if seen else None
    return BrokerReading(round_trip, workers, dict(zip(Queue, depths, strict=True)), silence)


def record_scheduler_heartbeat() -> None:
    with suppress(redis.RedisError), _broker() as broker:
        broker.set(SCHEDULER_KEY, broker.time()[0])
        touch_heartbeat_file()


def touch_heartbeat_file() -> None:
    """For a container's health check, which cannot tell this process from the others on the broker."""
    if settings.HEARTBEAT_FILE:
        with suppress(OSError):  # The check fails, as it should.
            Path(settings.HEARTBEAT_FILE).touch()


def claim_tick(name: str, seconds: float) -> bool:
    """False if another scheduler has just queued this periodic task. Raises `RedisError`."""
    with _broker() as broker:
        return bool(broker.set(f"keepword-tick-{name}", 1, nx=True, px=round(seconds * 900)))


@public
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    health = read_health()
    body = {
        "ready": health.ready,
        "database": health.database,
        "broker": health.broker,
        "workers": {queue: count > 0 for queue, count in health.workers.items()},
    }
    return JsonResponse(body, status=200 if health.ready else 503)


class WorkerHeartbeat(bootsteps.StartStopStep):
    """A step of a worker's consumer, so that it pings only while the worker is taking tasks."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    _clients: tuple[redis.Redis, ...] = ()
    _timer: Any = None

    def start(self, parent: Any) -> None:
        self._clients = tuple(_broker(_client_name(queue.name)) for queue in parent.task_consumer.queues)
        self._timer = parent.timer.call_repeatedly(PING_SECONDS, self._ping)
        self._ping()

    def stop(self, parent: Any) -> None:
        if self._timer:
            self._timer.cancel()
        for client in self._clients:
            client.close()

    shutdown = stop

    def _ping(self) -> None:
        for client in self._clients:
            with suppress(redis.RedisError):  # The consumer notices a lost broker by itself.
                client.ping()
                touch_heartbeat_file()


def _client_name(queue: str) -> str:
    return f"keepword-worker-{queue}"


def _broker(name: str | None = None) -> redis.Redis:
    return redis.Redis.from_url(
        settings.CELERY_BROKER_URL.replace("redis+socket:", "unix:").replace("virtual_host=", "db="),
        client_name=name,
        socket_timeout=TIMEOUT_SECONDS,
        socket_connect_timeout=TIMEOUT_SECONDS,
        retry=Retry(NoBackoff(), 0),
    )


def _database_answers() -> bool:
    """On a connection of its own, since the pool keeps trying for ten seconds."""
    try:
        psycopg.connect(**{**connection.get_connection_params(), "connect_timeout": TIMEOUT_SECONDS}).close()
    except psycopg.OperationalError:
        return False
    return True
