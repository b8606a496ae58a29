"""`keepword doctor`."""

import os
import socket
import subprocess
import threading

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from agents.ops import doctor
from audit.models import Chain
from console.errors import Refusal
from tests.stack import KEEPWORD, free_port

PARTS = ["Database", "Broker", "Sandbox", "Model", "Embedder", "Signer"]


def run_doctor(home, **variables):
    environment = {f"KEEPWORD_{name}": str(value) for name, value in {"HOME": home, **variables}.items()}
    return subprocess.run([*KEEPWORD, "doctor"], env=os.environ | environment, capture_output=True, text=True)


def test_each_broken_part_is_named_without_a_secret_and_no_home_is_made(tmp_path):
    closed = f"127.0.0.1:{free_port()}"

    done = run_doctor(
        tmp_path / "home",
        DATABASE_URL=f"postgresql://me:hush-1@{closed}/keepword",
        BROKER_URL="not://me:hush-2@",
        MODEL="hush-3",
        MODEL_KEY="hush-3",
        EMBEDDER_URL=f"http://{closed}",
        SIGNER_SOCKET=tmp_path / "signer",
    )

    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.endswith(f"To mend: {', '.join(PARTS)}.\n")
    assert "hush" not in done.stdout
    assert [*tmp_path.iterdir()] == []


def test_a_setting_that_cannot_be_read_is_a_finding(tmp_path):
    done = run_doctor(tmp_path, DATABASE_URL="hush")

    assert (done.returncode, "FAIL  Settings" in done.stdout, "hush" in done.stdout) == (1, True, False)


def test_tables_of_another_release_fail(db, settings):
    assert next(doctor.database()).facts["Migrations"] == "all applied"
    MigrationRecorder.Migration.objects.filter(app="sessions").delete()
    with pytest.raises(Refusal, match="keepword migrate"):
        next(doctor.database())
    settings.DATABASE_URL = "postgresql://db/keepword"
    with pytest.raises(Refusal, match=r"keepword setup.*owner"):
        next(doctor.database())
    MigrationRecorder.Migration.objects.create(app="agents", name="9999_later")
    with pytest.raises(Refusal, match="A later release"):
        next(doctor.database())


def test_a_hung_database_is_not_taken_for_a_stopped_keepword(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = {"host": "127.0.0.1", "port": silent.getsockname()[1], "connect_timeout": 2}
        monkeypatch.setattr(connection, "get_connection_params", lambda: address)
        with pytest.raises(Refusal, match=r"does not answer.*database\.log"):
            next(doctor.database())


def test_a_signer_that_lacks_a_chains_key_fails(shop):
    assert next(doctor.signer(has_tables=True)).tone == "good"
    Chain.objects.create(shop=shop, name="chain_of_a_lost_key", key="sha256:lost")
    with pytest.raises(Refusal, match="lacks the key sha256:lost"):
        next(doctor.signer(has_tables=True))


def test_a_check_that_hangs_or_crashes_is_a_failure(monkeypatch):
    monkeypatch.setattr(doctor, "CHECK_SECONDS", 0.2)
    over = threading.Event()

    found = [*doctor._run_with_timeout(Hangs=lambda: over.wait() and [], Crashes=lambda: 1 / 0)]
    over.set()

    assert [(each.name, each.tone) for each in found] == [("Hangs", "bad"), ("Crashes", "bad")]
