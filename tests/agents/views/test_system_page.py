"""The System page, against the real database and broker, with no worker running."""

from datetime import timedelta

import pytest
import redis
from django.utils import timezone

from agents.models import Turn
from console import health


@pytest.fixture
def services(signed_in):
    admin = signed_in("admin")
    return lambda: {each.name: each for each in admin.get("/system/").context["services"]}


@pytest.fixture
def broker(settings, servers):
    settings.CELERY_BROKER_URL += "?virtual_host=5"
    with redis.Redis(unix_socket_path=str(settings.HOME.broker_socket), db=5) as client:
        yield client
        client.flushdb()


def test_what_waits_without_a_worker_is_counted(services, broker, send):
    send("Hello?")
    Turn.objects.update(received_at=timezone.now() - timedelta(hours=3))
    broker.lpush("ingest", "one", "two")

    found = services()

    assert found["Workers for ingest"].facts == {"Workers": 0, "Queued": 2}
    assert (found["Messages"].state, found["Messages"].facts) == ("Delayed", {"Waiting": 1, "Oldest": "3 h"})
    assert (found["Containers"].state, found["Containers"].facts["Asleep"]) == ("Ready", 1)


def test_the_scheduler_is_seen_without_a_worker_until_it_falls_silent(services, broker):
    assert services()["Scheduler"].facts == {"Last seen": "Never"}
    health.record_scheduler_heartbeat()
    assert services()["Scheduler"].state == "Ready"

    broker.decrby(health.SCHEDULER_KEY, 120)

    scheduler = services()["Scheduler"]
    assert (scheduler.state, scheduler.facts) == ("Silent", {"Last seen": "2 min ago"})


def test_without_the_broker_nothing_is_claimed_of_workers(services, settings, tmp_path):
    settings.CELERY_BROKER_URL = f"redis+socket://{tmp_path}/none.sock"

    states = {name: each.state for name, each in services().items()}

    assert (
        states.items() >= {"Database": "Ready", "Broker": "Down", "Workers and scheduler": "Unknown"}.items()
    )
