"""/healthz, against real servers. The tests of `up` show it with workers that come and go."""

import json
import socket

import pytest
import redis
from django.db import connection

from console import health
from console.celery import Queue

pytestmark = pytest.mark.django_db


def ask(rf):
    response = health.healthz(rf.get("/healthz"))
    return response.status_code, json.loads(response.content)


def worker(settings, queue, db=0):
    client = redis.Redis(unix_socket_path=str(settings.HOME.broker_socket), db=db)
    client.client_setname(f"keepword-worker-{queue}")
    return client


def test_every_queue_needs_a_worker(rf, settings):
    with worker(settings, "turns"):
        workers = {"turns": True, "ingest": False}
        assert ask(rf) == (503, {"ready": False, "database": True, "broker": True, "workers": workers})
        with worker(settings, "ingest"):
            assert ask(rf)[0] == 200


def test_a_worker_of_another_installation_does_not_count(settings):
    with worker(settings, "turns", db=1):
        assert health.read_health().workers[Queue.TURNS] == 0


def test_a_worker_that_stopped_pinging_does_not_count(settings, monkeypatch):
    monkeypatch.setattr(health, "MAX_IDLE_SECONDS", -1)
    with worker(settings, "turns"):
        assert health.read_health().workers[Queue.TURNS] == 0


def test_a_broker_that_hangs_is_down(rf, settings, monkeypatch):
    monkeypatch.setattr(health, "TIMEOUT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.CELERY_BROKER_URL = f"redis://127.0.0.1:{silent.getsockname()[1]}"
        status, body = ask(rf)
    assert (status, body["broker"], body["database"]) == (503, False, True)


def test_an_address_that_is_not_a_brokers_is_down(settings):
    settings.CELERY_BROKER_URL = "valkey.example"
    assert not health.read_health().broker


def test_a_missing_database_is_down(rf, monkeypatch, tmp_path):
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "host", str(tmp_path))
    status, body = ask(rf)
    assert (status, body["broker"], body["database"]) == (503, True, False)
