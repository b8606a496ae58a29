"""Machines that share a database and a broker, and nothing else."""

import io
import shutil
from uuid import uuid4

import pytest
import redis
from celery.beat import ScheduleEntry
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils.functional import SimpleLazyObject

from audit.signer import keyring
from audit.signer.keyring import agree_on_signing_key
from console import installation, shared_keys, startup
from console.celery import app
from console.changes import SYSTEM
from console.errors import Refusal
from console.home import Home
from console.management.commands.scheduler import HeartbeatScheduler
from console.models import KeyPrint, Shop, User

pytestmark = pytest.mark.django_db


@pytest.fixture
def move_to(settings, tmp_path):
    """Goes on as the machine of this name, which has a home of its own."""

    def move_to(name, secret=""):
        settings.HOME = Home(tmp_path / name)
        settings.GIVEN_SECRET_KEY = secret
        settings.SECRET_KEY = secret or SimpleLazyObject(settings.HOME.secret_key)
        return settings.HOME

    return move_to


def set_up(*arguments):
    call_command("setup", *arguments, stdout=(printed := io.StringIO()))
    return printed.getvalue()


def test_every_machine_needs_the_first_ones_secret_key(move_to):
    first = move_to("first")
    shared_keys.agree_on_secret_key()

    second = move_to("second")
    with pytest.raises(Refusal, match="secret key that is not here"):
        shared_keys.agree_on_secret_key()
    move_to("second", "another")
    with pytest.raises(Refusal, match="another secret key"):
        shared_keys.agree_on_secret_key()
    move_to("second", first.secret_key())
    shared_keys.agree_on_secret_key()
    assert not second.secret_key_file.exists()
    assert first.secret_key() not in KeyPrint.objects.get().fingerprint


def test_every_signer_needs_the_first_ones_keys_and_the_newest(move_to):
    first = move_to("first")
    agree_on_signing_key()

    move_to("empty")
    with pytest.raises(Refusal, match="a key that is not here"):
        agree_on_signing_key()
    assert not keyring.exists()
    keyring.add_key()
    with pytest.raises(Refusal, match="with another key"):
        agree_on_signing_key()
    shutil.copytree(first.keys, move_to("second").keys)
    agree_on_signing_key()

    move_to("first")
    keyring.add_key()
    installation.create_shop(SYSTEM, "later", "Later")
    move_to("second")
    with pytest.raises(Refusal, match="a newer"):
        agree_on_signing_key()


def test_setup_makes_one_admin_whose_link_works(client):
    link = set_up("--admin", "mai@shop.example").split()[-1]
    assert client.get(link, follow=True).context["validlink"]
    with pytest.raises(CommandError, match="has its first admin"):
        set_up("--admin", "bob@shop.example")
    assert [*User.objects.values_list("email", "is_admin")] == [("mai@shop.example", True)]
    assert not Shop.objects.exists()


def test_setup_takes_a_changed_secret_key_only_when_told_to(move_to):
    move_to("first", "old")
    set_up()
    move_to("first", "new")
    with pytest.raises(CommandError, match="--forget-keys"):
        set_up()
    set_up("--forget-keys")
    shared_keys.agree_on_secret_key()
    move_to("second", "old")
    with pytest.raises(Refusal, match="another secret key"):
        shared_keys.agree_on_secret_key()


def test_a_refused_change_of_key_forgets_nothing(move_to, client):
    move_to("first", "old")
    set_up()
    client.session.save()
    move_to("keyless")
    with pytest.raises(CommandError, match="not here"):
        set_up("--forget-keys")
    assert KeyPrint.objects.filter(name=shared_keys.SECRET).exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--admin", "mai"], "an email address"),
        (["--workers", "workers"], "both --workers and --signer"),
        (["--workers", "nobody_a", "--signer", "nobody_b"], "Create both roles"),
    ],
)
def test_setup_refuses_what_cannot_work(arguments, said):
    with pytest.raises(CommandError, match=said):
        set_up(*arguments)


def test_tables_from_before_the_keys_were_recorded_are_waited_for_and_upgraded(shop, monkeypatch):
    monkeypatch.setattr(connection, "close", lambda: None)  # That would end the test's transaction.
    connection.cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")
    call_command("migrate", "console", "0001", verbosity=0)
    assert "older than this Keepword" in startup.schema_error()
    set_up()
    agree_on_signing_key()
    assert (startup.schema_error(), KeyPrint.objects.count(), Shop.objects.get()) == (None, 2, shop)


def test_two_schedulers_queue_a_task_once_and_either_will_do(settings):
    name = uuid4().hex
    entry = ScheduleEntry(name, "agents.tasks.sweep", schedule=3600, options={"queue": name}, app=app)
    first, second = (HeartbeatScheduler(app, lazy=True) for _ in range(2))
    with redis.Redis(unix_socket_path=str(settings.HOME.broker_socket)) as broker:
        for scheduler in (first, second):
            scheduler.apply_entry(entry)
        assert broker.llen(name) == 1
        assert broker.delete(f"keepword-tick-{name}")  # As when the hour is over.
        second.apply_entry(entry)
        assert broker.llen(name) == 2
