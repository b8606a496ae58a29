"""Which old versions and records are deleted, and which stay."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import transaction
from django.db.models import F
from django.urls import reverse
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from agents.models import CitationScan, Order
from agents.runtime import citations
from agents.store.stock import enter_count
from audit.models import Receipt
from console.changes import SYSTEM
from knowledge import faqs
from knowledge.models import File, Indexed, Listing, Posting, Record, Vector, Version, VersionState
from knowledge.pipeline import drafts, pruning, publishing, sync
from tests.agents.conftest import agent, say, send
from tests.catalogues import publish
from tests.knowledge.pipeline.test_hidden_columns import POTS, correct, served
from tests.knowledge.test_views import merchant
from tests.knowledge.workers import table

__all__ = ["agent", "merchant", "say", "send"]

TOPICS = ["parking", "delivery", "wrapping"]


@pytest.fixture(autouse=True)
def two_versions_are_kept(monkeypatch):
    monkeypatch.setattr(pruning, "KEPT_VERSIONS", 2)
    monkeypatch.setattr(pruning, "RECORDS_PER_TASK", 2)
    monkeypatch.setattr(citations, "BATCH", 3)


def prune(days_later=pruning.KEPT_DAYS + 1):
    Version.objects.update(used_at=F("used_at") - timedelta(days=days_later))
    while pruning.run_next_batch():
        pass


def kept():
    return Version.objects.filter(state__in=[VersionState.RETIRED, VersionState.PUBLISHED]).order_by("number")


def numbers():
    return [version.number for version in kept()]


def live():
    return dict(Record.objects.filter(live=True).values_list("pk", "data"))


def test_a_version_stays_while_it_is_among_the_latest_or_was_lately_in_use(shop):
    first, second, *_ = [publish(shop, table(1, price)) for price in range(10, 15)]
    prune(pruning.KEPT_DAYS - 1)
    assert numbers() == [1, 2, 3, 4, 5]
    publishing.restore(SYSTEM, second)
    publishing.restore(SYSTEM, first)
    prune(2)
    assert numbers() == [1, 2, 4, 5]
    prune()
    assert numbers() == [1, 4, 5]
    receipts = Receipt.objects.filter(target="knowledge.prune").order_by("pk")
    assert [each.parameters.value["versions"] for each in receipts] == [[3], [2]]


def test_what_only_old_versions_needed_is_deleted(merchant, shop):
    first = publish(shop, table(3).replace("Tea", "Pot"))
    merchant.work()
    old = [*live()]
    *_, last_deleted, _, _ = [publish(shop, table(3, price)) for price in range(11, 15)]
    assert (
        Vector.objects.count() == Posting.objects.filter(record_id__in=old).distinct("record_id").count() == 3
    )
    prune()
    assert (Record.objects.count(), File.objects.count(), Vector.objects.count()) == (9, 2, 0)
    assert not any(each.objects.filter(record_id__in=old) for each in (Posting, Listing, Indexed))
    assert "The latest 2 versions are kept" in (page := merchant.open("versions", first.source_id))
    assert page.count("/restore") == 1
    assert "/restore" not in merchant.open("version", last_deleted.pk)
    for version in (first, last_deleted):
        assert "has been deleted" in merchant.send("version-restore", version.pk)


def test_records_that_were_cited_counted_or_ordered_stay(merchant, shop, say, monkeypatch):
    monkeypatch.setattr(citations, "SETTLING", timedelta(0))
    text = "Name,Price,Stock\nLotus Tea,{0},5\nClay Pot,{0},5\nBamboo Tray,{0},5\n"
    publish(shop, text.format(10))
    publish(shop, "Question,Answer\nIs there parking?,Two spaces.\n", "faq.csv")
    ordered, counted, unused, cited = shop.records.order_by("pk")
    assert "Two spaces" in say("Is there parking?").reply
    for message in ("Order 1 Lotus Tea", "yes"):
        say(message)
    enter_count(SYSTEM, counted, counted.entry.variants[0], 7)
    for price in range(11, 15):
        publish(shop, text.format(price))
        publish(shop, f"Question,Answer\nIs there parking?,{price} spaces.\n", "faq.csv")
    prune()
    assert Order.objects.get().lines.get().record == ordered
    assert not Record.objects.filter(pk=unused.pk)
    for record in (ordered, counted, cited):
        assert "version 1</a>" in merchant.open("record", record.pk)
    assert CitationScan.objects.get().position == Receipt.objects.latest("pk").pk


def test_a_column_stays_hidden_after_the_version_that_hid_it_is_deleted(merchant, shop):
    first = publish(shop, POTS)
    correct(merchant, **{"role-0-2": "hidden"})
    for price in range(10, 14):
        publish(shop, f"Name,Price\nPot,{price}\nCup,{price}\n")
    Version.objects.filter(pk=first.pk).update(used_at=F("used_at") + timedelta(days=60))
    # As in versions from before absent columns were remembered.
    for version in Version.objects.filter(number__gt=2):
        version.mapping_json["tabs"][0]["absent"] = []
        version.save()
    prune()
    assert numbers() == [1, 5, 6]
    publishing.restore(SYSTEM, first)
    assert "chipped" not in served(shop)


def answers(choice):
    rows = (f"{topic},Is there {topic}?,Yes: {n}.\n" for topic, n in zip(TOPICS, choice, strict=True) if n)
    return "ID,Question,Answer\nhours,When are you open?,Daily.\n" + "".join(rows)


FILES = st.tuples(*[st.integers(0, 3)] * len(TOPICS))
STEPS = st.one_of(
    st.tuples(st.just("import"), FILES),
    st.tuples(st.sampled_from(["import", "draft"]), FILES),
    st.tuples(st.sampled_from(["edit", "cite"]), st.integers(0, 9)),
    st.tuples(st.sampled_from(["restore", "remove", "prune"]), st.integers(0, 9)),
)
IMPORTS = [("import", (n, 1, 3 - n)) for n in range(4)]


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=st.lists(STEPS, min_size=8, max_size=14))
@example(steps=[("cite", 1), *IMPORTS, ("restore", 1), ("edit", 0), ("draft", (2, 2, 2)), ("prune", 0)])
def test_every_kept_version_restores_exactly_and_every_citation_opens(merchant, shop, say, steps):
    with transaction.atomic():
        source = publish(shop, answers((1, 1, 1))).source
        contents, cited = {1: live()}, {}
        for step, which in [*steps, ("prune", 0)]:
            records = [*source.records.filter(live=True).order_by("key")]
            if step == "import":
                publish(shop, answers(which))
            elif step == "draft":
                sync.process(drafts.submit(SYSTEM, shop, source.name, answers(which).encode(), source).pk)
            elif step == "restore":
                publishing.restore(SYSTEM, kept()[which % kept().count()])
            elif step == "remove":
                publishing.remove(SYSTEM, source)
            elif step == "prune":
                prune()
            elif records and step == "edit":
                record = records[which % len(records)]
                faqs.edit(SYSTEM, record, record.title, f"Edit {len(contents)}.")
            elif records:
                results = say(records[which % len(records)].title, conversation=uuid4().hex).results
                found = Record.objects.in_bulk(
                    [each.record for result in results for each in result.citations]
                )
                assert found
                cited |= {pk: record.entry.answer for pk, record in found.items()}
            if current := source.versions.current():
                assert contents.setdefault(current.number, live()) == live()
        assert {*sorted(contents)[-2:]} <= {*numbers()}
        assert len(numbers()) <= 3
        if (draft := source.versions.draft()) and draft.state == VersionState.REVIEW:
            assert draft.changes.count() == draft.fresh + draft.removed
        for version in kept():
            publishing.restore(SYSTEM, version)
            assert live() == contents[version.number]
            assert Indexed.objects.filter(pk__in=live()).count() == version.size
            assert version.changes.count() == version.fresh + version.removed
        for pk, answer in cited.items():
            assert answer in merchant.client.get(reverse("record", args=[shop.slug, pk])).text
        transaction.set_rollback(True)
