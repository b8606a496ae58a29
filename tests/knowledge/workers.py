"""Fixtures that run knowledge's background jobs in the test's own process, through the real broker."""

from contextlib import suppress

import pytest

from console.celery import Queue, app
from knowledge import tasks
from tests.servers.embeddings import Endpoint, serve


def table(count, price=10, start=0):
    rows = (f"TEA-{n},Tea number {n},{price},5\n" for n in range(start, start + count))
    return "SKU,Name,Price,Stock\n" + "".join(rows)


def titles(shop):
    return sorted(shop.records.filter(live=True).values_list("title", flat=True))


@pytest.fixture
def embedder(settings):
    with serve(Endpoint()) as endpoint:
        settings.EMBEDDER, settings.EMBEDDER_URL = "stand-in", f"{endpoint.url}/v1"
        yield endpoint


@pytest.fixture
def work(db, embedder, django_capture_on_commit_callbacks):
    """Empties the queue, runs the sweeper, and then runs tasks until none is left."""

    def run(task, *arguments):
        with django_capture_on_commit_callbacks(execute=True):
            task(*arguments)

    def work():
        with (
            app.connection() as broker,
            broker.SimpleQueue(app.amqp.queues[Queue.INGEST], no_ack=True) as queue,
        ):
            queue.clear()
            run(tasks.sweep)
            with suppress(queue.Empty):
                while True:
                    message = queue.get_nowait()
                    run(app.tasks[message.headers["task"]], *message.payload[0])

    return work
