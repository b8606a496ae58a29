"""Publishing, restoring and removing a large source from the console."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest
from django.db import OperationalError, connection

from audit.models import Receipt
from console.models import Problem
from knowledge.models import Job, Version
from knowledge.pipeline import drafts, jobs, publishing, source_jobs
from knowledge.search.index import delete_unused
from tests.catalogues import publish
from tests.knowledge.pipeline.test_hidden_columns import POTS, correct
from tests.knowledge.test_views import merchant
from tests.knowledge.workers import table, titles

__all__ = ["merchant"]


@pytest.fixture(autouse=True)
def three_records_are_many(monkeypatch):
    monkeypatch.setattr(source_jobs, "MAX_AT_ONCE", 2)
    monkeypatch.setattr(publishing, "SWITCH_BATCH", 2)


def signers(verb):
    return [*Receipt.objects.filter(target=f"knowledge.{verb}").values_list("principal", flat=True)]


@contextmanager
def before_each_commit(hook):
    publishing.PUBLISH_HOOKS.append(hook)
    try:
        yield
    finally:
        publishing.PUBLISH_HOOKS.remove(hook)


def test_a_large_source_is_published_removed_and_restored_by_a_worker_once(merchant, shop):
    merchant.upload(table(3))
    version = Version.objects.draft()
    for verb, page, pk, told, before, after in [
        ("publish", "version-decide", version.pk, "Published. Agents answer from 3 records", 0, 3),
        ("remove", "source-remove", version.source_id, "catalogue.csv is removed", 3, 0),
        ("restore", "version-restore", version.pk, "Version 1 is restored", 0, 3),
    ]:
        for _ in range(2):
            assert "Waiting to start" in merchant.send(page, pk, publish="")
        assert "See its progress" in merchant.open("source", version.source_id)
        assert (len(titles(shop)), signers(verb)) == (before, [])
        merchant.work()  # It loses the queued task, and sweeps.
        assert told in merchant.open("source-progress", version.source_id)
        assert told not in merchant.open("source-progress", version.source_id)
        assert told in merchant.send(page, pk, publish="")
        assert (len(titles(shop)), signers(verb)) == (after, [f"user:{merchant.client.user.pk}"])


def test_a_second_press_does_not_restore_again_without_a_hidden_column(merchant, shop):
    first = publish(shop, POTS)
    correct(merchant, **{"role-0-2": "hidden"})
    for _ in range(2):
        assert "stays hidden" in merchant.send("version-restore", first.pk)
    assert (Version.objects.current().number, len(signers("restore"))) == (3, 1)


def test_another_change_is_refused_while_one_waits(merchant, shop):
    first = publish(shop, table(3))
    publish(shop, table(4))
    merchant.send("version-restore", first.pk)
    assert "Another change to this source" in merchant.send("source-remove", first.source_id)
    merchant.work()
    assert len(titles(shop)) == 3


def test_a_refusal_waits_for_a_merchant_who_has_left(merchant, shop):
    source = publish(shop, table(3)).source
    merchant.upload(table(4))
    merchant.decide(publish="")
    drafts.discard(Version.objects.draft())
    merchant.work()
    assert Problem.objects.get().title == "catalogue.csv was not published"
    assert "Change failed" in merchant.open("knowledge")
    assert "has changed since" in merchant.client.get(Problem.objects.get().link, follow=True).text
    assert "was not made" not in merchant.open("source", source.pk)
    assert (len(titles(shop)), Problem.objects.count()) == (3, 0)


def test_a_fault_undoes_the_switch_and_is_told(merchant, shop):
    source = publish(shop, table(3)).source
    merchant.send("source-remove", source.pk)
    with before_each_commit(lambda source, restored: 1 / 0):
        merchant.work()
    assert "through a fault in Keepword" in merchant.open("source-progress", source.pk)
    assert (len(titles(shop)), signers("remove")) == (3, [])


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("deaths", "left", "told"), [(1, 0, "is removed"), (3, 3, "cut short 3 times")])
def test_a_job_that_is_cut_short_changes_nothing_and_is_swept_up(merchant, shop, deaths, left, told):
    def end_own_session(source, restored):
        connection.cursor().execute("SELECT pg_terminate_backend(pg_backend_pid())")

    source = publish(shop, table(3)).source
    merchant.send("source-remove", source.pk)
    for _ in range(deaths):
        with before_each_commit(end_own_session), pytest.raises((OperationalError, psycopg.OperationalError)):
            source_jobs.run(source.pk)
        connection.close()
        assert (len(titles(shop)), signers("remove")) == (3, [])
    merchant.work()
    assert told in merchant.open("source-progress", source.pk)
    assert len(titles(shop)) == left


@pytest.mark.django_db(transaction=True)
def test_progress_shows_while_agents_still_have_the_old_version(merchant, shop, monkeypatch):
    first = publish(shop, table(3))
    publish(shop, table(3, price=11))
    current = publish(shop, table(3, price=12))
    delete_unused(shop)
    merchant.send("version-restore", first.pk)
    show, turns = source_jobs._show_progress, threading.Barrier(2, timeout=20)
    monkeypatch.setattr(
        source_jobs, "_show_progress", lambda *given: (show(*given), turns.wait(), turns.wait())
    )
    expected = ["0 of 6 records", "2 of 6 records", "4 of 6 records", "0 of 3 records", "Updating search"]
    with jobs.own_connection() as listener, ThreadPoolExecutor(1) as worker:
        listener.execute("LISTEN keepword")
        running = worker.submit(source_jobs.run, first.source_id)
        worker.submit(lambda: connection.close())
        for text in expected:
            turns.wait()
            assert [*listener.notifies(timeout=5, stop_after=1)]
            source_jobs.run(first.source_id)  # A repeated task ends at once.
            assert text in merchant.send("version-restore", first.pk)
            assert Version.objects.current() == current
            turns.wait()
        running.result()
    assert (Version.objects.current(), Job.objects.get().attempt) == (first, 1)
