import os
import signal
import subprocess
import sys

import pytest
from django.conf import settings
from django.db import connection
from hypothesis import HealthCheck, given
from hypothesis import settings as tries
from hypothesis import strategies as st

from audit.models import Receipt
from console.changes import SYSTEM, changed
from console.errors import Refusal
from console.models import Problem
from knowledge.layouts.mapping import Role
from knowledge.models import File, Indexed, Record, Source, Version, VersionState
from knowledge.pipeline import drafts, jobs, publishing, staging, sync
from knowledge.search import search
from knowledge.tables import MAX_BYTES
from tests.catalogues import publish
from tests.knowledge.workers import table, titles

# A worker that is killed once it has written its first batch.
DYING_WORKER = """
import os, sys, django
django.setup()
from knowledge.pipeline import sync
sync.process(int(sys.argv[1]), lambda draft: draft.done and os.kill(os.getpid(), 9))
"""


def run_import(shop, text, name="catalogue.csv", **options):
    return sync.import_file(SYSTEM, shop, name, text.encode(), **options)


def submit(shop, text, name="catalogue.csv", **options):
    return drafts.submit(SYSTEM, shop, name, text.encode(), **options)


def found(shop, query):
    return [hit.record.title for hit in search(shop, query, embed=lambda text: None).good]


def live_ids(shop):
    return dict(shop.records.filter(live=True).values_list("key", "pk"))


def test_an_import_is_found_by_keyword_before_any_embedding(shop, other_shop):
    run_import(shop, "Name,Price\nJasmine pearls,12\nIron kettle,40\n")
    assert found(shop, "jasmine pearls") == ["Jasmine pearls"]
    assert found(other_shop, "jasmine pearls") == []


def test_a_draft_stays_unseen_until_it_is_published(shop, work):
    draft = submit(shop, "Name,Price\nJasmine pearls,12\n")
    work()
    assert found(shop, "jasmine pearls") == titles(shop) == []
    publishing.publish(SYSTEM, draft)
    publishing.publish(SYSTEM, draft)
    assert found(shop, "jasmine pearls") == ["Jasmine pearls"]


def test_moving_rows_and_columns_changes_nothing(shop, work):
    run_import(shop, "Name,Price,Stock\nPot,9,1\nCup,3,2\n")
    before = live_ids(shop)
    assert run_import(shop, "Stock,Name,Price\n2,Cup,3\n1,Pot,9\n").state == VersionState.DISCARDED
    work()
    source = shop.sources.get()
    assert live_ids(shop) == before
    assert (source.versions.count(), source.files.count()) == (1, 1)
    assert source.checked_at > source.changed_at


def test_only_a_changed_entry_gets_a_new_record(shop):
    run_import(shop, "Name,Price\nPot,9\nCup,3\nMug,4\n")
    before = live_ids(shop)
    version = run_import(shop, "Name,Price\nPot,9\nCup,5\nTray,7\n")
    after = live_ids(shop)
    assert (version.number, version.added, version.changed, version.removed) == (2, 1, 1, 1)
    assert after["Pot"] == before["Pot"]
    assert Record.objects.get(pk=after["Cup"]).entry.variants[0].price == 5
    assert Record.objects.get(pk=before["Cup"]).entry.variants[0].price == 3
    assert found(shop, "mug") == []


@pytest.mark.parametrize(
    ("name", "sources"),
    [
        ("catalogue (1).csv", 1),
        ("Catalogue(12).CSV", 1),
        ("catalogue - Copy (2).csv", 1),
        ("catalogue copy 2.csv", 1),
        ("Copy of catalogue.csv", 1),
        ("catalogue (2024).csv", 2),
        ("catalogue 2.csv", 2),
        ("x" * 300 + "\0\udc80.csv", 2),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_copys_name_means_a_new_version(shop, name, sources):
    run_import(shop, table(2))
    run_import(shop, table(2, price=11), name)
    assert shop.sources.count() == sources


def test_losing_much_of_a_source_is_held_while_the_last_version_serves(shop):
    run_import(shop, table(10))
    held = run_import(shop, table(5))
    assert (held.state, len(titles(shop))) == (VersionState.REVIEW, 10)
    assert "5 of the 10 records" in Problem.objects.get(shop=shop).detail

    assert run_import(shop, table(9)).state == VersionState.PUBLISHED
    assert not Problem.objects.exists()
    with pytest.raises(Refusal, match="has changed"):
        publishing.publish(SYSTEM, held)


def test_a_new_key_column_is_no_loss_and_is_remembered(shop):
    text = "Shelf,Name,Price\n" + "".join(f"s{n},Tea {n},5\n" for n in range(5))
    run_import(shop, text)
    run_import(shop, text, key_column="Shelf")
    run_import(shop, text.replace(",5\n", ",6\n"))
    assert sorted(live_ids(shop)) == [f"s{n}" for n in range(5)]


def test_an_unreadable_file_changes_nothing_and_leaves_nothing(shop, work):
    run_import(shop, table(2))
    for name in ("catalogue.csv", "other.csv"):
        with pytest.raises(Refusal, match="is a PDF"):
            run_import(shop, "%PDF-1.7", name)
    with pytest.raises(Refusal, match="larger than 50 MB"):
        drafts.submit(SYSTEM, shop, "vast.csv", bytes(MAX_BYTES + 1))
    work()
    assert len(titles(shop)) == 2
    assert [model.objects.count() for model in (Source, Version, File, Problem)] == [1, 1, 1, 0]


def test_a_file_without_records_cannot_be_published(shop):
    draft = run_import(shop, "Question,Answer\nDo you ship?,\nDo you wrap gifts?,\n")
    with pytest.raises(Refusal, match="No row"):
        publishing.publish(SYSTEM, draft)


def test_a_discarded_draft_is_cleared_away(shop, work):
    run_import(shop, table(2))
    draft = submit(shop, table(30, price=11))
    work()
    assert Record.objects.count() == 32
    drafts.discard(draft)
    work()
    assert [model.objects.count() for model in (Record, Indexed, Version, File)] == [2, 2, 1, 1]


def test_a_worker_stops_when_a_newer_file_arrives(shop, work, monkeypatch):
    monkeypatch.setattr(staging, "BATCH", 2)
    slow = submit(shop, table(10), unattended=True)
    assert sync.process(slow.pk, lambda draft: draft.done and run_import(shop, table(1, start=50))) is None
    work()
    assert [record.title for record in Record.objects.all()] == titles(shop) == ["Tea number 50"]


def test_a_repeated_task_does_nothing(shop):
    draft = submit(shop, table(3), unattended=True)
    with jobs.lock(f"version {draft.pk}"):
        assert sync.process(draft.pk) is None
    assert sync.process(draft.pk).state == VersionState.PUBLISHED
    assert sync.process(draft.pk) is None
    assert Record.objects.count() == 3


def kill_a_worker_on(draft):
    database = f"host='{settings.HOME.sockets}' user=keepword dbname={connection.settings_dict['NAME']}"
    environment = {
        **os.environ,
        "KEEPWORD_DATABASE_URL": database,
        "DJANGO_SETTINGS_MODULE": "console.settings",
    }
    worker = subprocess.run([sys.executable, "-c", DYING_WORKER, str(draft.pk)], env=environment)
    assert worker.returncode == -signal.SIGKILL
    with jobs.lock(f"version {draft.pk}", wait=True):
        pass  # The server has noticed.


@pytest.mark.django_db(transaction=True)
def test_a_killed_worker_leaves_the_old_version_and_the_sweep_finishes_the_new(shop, work):
    run_import(shop, table(2))
    size = staging.BATCH + 10
    kill_a_worker_on(submit(shop, table(size, price=11), unattended=True))
    assert (len(titles(shop)), Record.objects.count()) == (2, 2 + staging.BATCH)
    work()
    assert (len(titles(shop)), Record.objects.count()) == (size, 2 + size)


@pytest.mark.django_db(transaction=True)
def test_a_file_that_keeps_killing_its_worker_fails_in_plain_sight(shop, work):
    draft = submit(shop, table(3))
    Version.objects.update(attempt=sync.MAX_ATTEMPTS - 1)
    kill_a_worker_on(draft)
    work()
    assert Version.objects.get().state == VersionState.FAILED
    assert "cut short 3 times" in Problem.objects.get(shop=shop).detail


def test_a_publish_without_its_receipt_does_not_happen(shop, work):
    def refuse(**_):
        raise Refusal("The ledger is away.")

    draft = submit(shop, table(3))
    work()
    changed.connect(refuse)
    try:
        with pytest.raises(Refusal, match="ledger"):
            publishing.publish(SYSTEM, draft)
    finally:
        changed.disconnect(refuse)
    assert titles(shop) == found(shop, "TEA-1") == []


def test_a_removed_source_is_not_found_until_it_is_restored(shop):
    version = publish(shop, "Name,Price\nJasmine pearls,12\n")
    before = live_ids(shop)
    publishing.remove(SYSTEM, version.source)
    assert found(shop, "jasmine pearls") == []
    publishing.restore(SYSTEM, version)
    assert (found(shop, "jasmine pearls"), live_ids(shop)) == (["Jasmine pearls"], before)
    assert shop.sources.get().removed_at is None
    actions = Receipt.objects.filter(target__startswith="knowledge").order_by("sequence")
    assert [each.target for each in actions] == ["knowledge.publish", "knowledge.remove", "knowledge.restore"]


def test_a_draft_is_measured_again_after_a_restore(shop, work):
    first = publish(shop, table(2))
    publish(shop, table(4))
    submit(shop, table(3))
    work()
    publishing.restore(SYSTEM, first)
    work()
    draft = first.source.versions.draft()
    assert (draft.added, draft.removed) == (1, 0)
    publishing.publish(SYSTEM, draft)
    assert len(titles(shop)) == 3


def test_an_old_version_outlives_its_file(shop):
    first = publish(shop, table(1, price=1))
    for price in range(2, publishing.KEPT_FILES + 2):
        publish(shop, table(1, price=price))
    assert File.objects.count() == publishing.KEPT_FILES
    publishing.restore(SYSTEM, first)
    assert shop.records.get(live=True).entry.variants[0].price == 1


def test_an_import_does_not_publish_choices_that_are_still_under_review(shop, work):
    text = "Name,Price,Cost\nPot,9,4\n"
    version = publish(shop, text)
    (tab,) = version.mapping.tabs
    shown = (*tab.columns[:2], tab.columns[2].model_copy(update={"role": Role.INFO}))
    mapping = version.mapping.model_copy(update={"tabs": (tab.model_copy(update={"columns": shown}),)})
    drafts.reread(SYSTEM, version, mapping)
    run_import(shop, text.replace("9", "8"))
    assert shop.records.get(live=True).entry.fields == {"Name": "Pot", "Price": "8"}


@tries(derandomize=True, max_examples=10, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.dictionaries(st.integers(0, 5), st.integers(1, 3), min_size=1), min_size=2, max_size=4))
def test_every_version_can_be_restored_to_what_its_file_said(shop, files):
    def prices():
        return {int(r.key[4:]): r.entry.variants[0].price for r in shop.records.filter(live=True)}

    versions = []
    for rows in files:
        versions.append(publish(shop, "SKU,Price\n" + "".join(f"TEA-{n},{p}\n" for n, p in rows.items())))
        assert prices() == rows
    for version, rows in zip(versions, files, strict=True):
        publishing.restore(SYSTEM, version)
        assert (prices(), len(titles(shop))) == (rows, len(rows))
