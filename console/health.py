"""Health checks of the database, the broker, the workers and the scheduler, and the /healthz view.

Each worker keeps a named connection to the broker and pings over it. A killed worker drops off the broker's
list of clients at once, and one that hangs shows as idle. The scheduler writes the time to a key.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from celery import bootsteps
from django.conf import settings
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from console.access import public
from console.celery import Queue
from console.database import try_connection

if TYPE_CHECKING:  # Every process loads this module, so redis (7 MB) is imported only where it is used.
    from redis import Redis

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
class BrokerStatus:
    round_trip: float
    workers: dict[Queue, int]
    depths: dict[Queue, int]  # Tasks that no worker has taken yet.
    scheduler_silence: int | None  # Seconds since its last heartbeat, by the broker's clock.


def read_health() -> Health:
    broker = read_broker()
    workers = broker.workers if broker else dict.fromkeys(Queue, 0)
    return Health(not try_connection(connect_timeout=TIMEOUT_SECONDS), broker is not None, workers)


def read_broker() -> BrokerStatus | None:
    """Return what the broker knows of workers, queues and the scheduler, or None if it is down."""
    from redis import RedisError

    try:
        with _broker_client() as broker:
            clients = broker.client_list()
            number = str(broker.get_connection_kwargs().get("db", 0))
            started = time.perf_counter()
            broker.ping()
            round_trip = time.perf_counter() - started
            pipeline = broker.pipeline().get(SCHEDULER_KEY).time()
            for queue in Queue:
                pipeline.llen(queue)
            seen, (now, _), *depths = pipeline.execute()
    except (RedisError, ValueError):  # ValueError: the URL is not a Redis one.
        return None
    # Installations that share a server differ in their database's number.
    names = [c["name"] for c in clients if c["db"] == number and int(c["idle"]) <= MAX_IDLE_SECONDS]
    workers = {queue: names.count(_client_name(queue)) for queue in Queue}
    silence = now - int(seen) if seen else None
    return BrokerStatus(round_trip, workers, dict(zip(Queue, depths, strict=True)), silence)


def record_scheduler_heartbeat() -> None:
    from redis import RedisError

    with suppress(RedisError), _broker_client() as broker:
        broker.set(SCHEDULER_KEY, broker.time()[0])
        touch_heartbeat_file()


def touch_heartbeat_file() -> None:
    """Touch KEEPWORD_HEARTBEAT_FILE, if it is set.

    A container's health check reads it, since the broker cannot tell this process from others of its kind.
    """
    if settings.HEARTBEAT_FILE:
        with suppress(OSError):  # The health check then fails, as it should.
            Path(settings.HEARTBEAT_FILE).touch()


def claim_tick(name: str, seconds: float) -> bool:
    """Claim this period's run of a task. Returns False if another scheduler has. May raise `RedisError`."""
    with _broker_client() as broker:
        return bool(broker.set(f"keepword-tick-{name}", 1, nx=True, px=round(seconds * 900)))


@public
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    health = read_health()
    workers = {queue: count > 0 for queue, count in health.workers.items()}
    body = {"ready": health.ready, "database": health.database, "broker": health.broker, "workers": workers}
    return JsonResponse(body, status=200 if health.ready else 503)


class WorkerHeartbeat(bootsteps.StartStopStep):
    """Pings the broker for a worker. It is a step of the consumer, so it pings only while tasks are taken."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    _clients: tuple["Redis", ...] = ()
    _timer: Any = None

    def start(self, parent: Any) -> None:
        self._clients = tuple(_broker_client(_client_name(each.name)) for each in parent.task_consumer.queues)
        self._timer = parent.timer.call_repeatedly(PING_SECONDS, self._ping)
        self._ping()

    def stop(self, parent: Any) -> None:
        if self._timer:
            self._timer.cancel()
        for client in self._clients:
            client.close()

    shutdown = stop

    def _ping(self) -> None:
        from redis import RedisError

        for client in self._clients:
            with suppress(RedisError):  # The consumer notices a lost broker by itself.
                client.ping()
                touch_heartbeat_file()


def _client_name(queue: str) -> str:
    return f"keepword-worker-{queue}"


def _broker_client(name: str | None = None) -> "Redis":
    from redis import Redis, backoff, retry

    return Redis.from_url(
        settings.CELERY_BROKER_URL.replace("redis+socket:", "unix:").replace("virtual_host=", "db="),
        client_name=name,
        socket_timeout=TIMEOUT_SECONDS,
        socket_connect_timeout=TIMEOUT_SECONDS,
        retry=retry.Retry(backoff.NoBackoff(), 0),
    )
