"""What an operator watches: /metrics, as Prometheus reads it, and the log of turns."""

import json
import logging
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from agents.models import Turn, UnknownOutcome
from agents.ops import metrics
from agents.runtime.turn import answer_waiting
from console import logs
from console.changes import SYSTEM
from console.errors import Refusal
from knowledge.pipeline import fetching, sync
from knowledge.sources.google_sheets import Settings
from tests.catalogues import publish
from tests.knowledge.workers import embedder, table, work
from tests.servers.models import Say, call
from tests.servers.sheets import Google, Tab

__all__ = ["embedder", "work"]

pytestmark = pytest.mark.django_db

TOKEN = "a-token-for-prometheus"
SUPPORT = ("support", "tea-house")
ORDER = call("create_order", items=[{"product": "Lotus Tea", "quantity": 2}], phone="0912345678")


@pytest.fixture(autouse=True)
def token(settings):
    settings.METRICS_TOKEN = TOKEN


def scrape(token=TOKEN, **headers):
    return Client().get("/metrics", headers={"Authorization": f"Bearer {token}", **headers})


def figures():
    """By name, and then the labels' values in the order of the labels' names."""
    return {
        (sample.name.removeprefix("keepword_"), *dict(sorted(sample.labels.items())).values()): sample.value
        for family in text_string_to_metric_families(scrape().text)
        for sample in family.samples
    }


def test_only_the_token_reads_them(settings, signed_in, caller):
    assert scrape(Host="10.0.0.7:8000").status_code == 200
    refused = [scrape("wrong"), scrape(""), signed_in("admin").get("/metrics"), caller().get("/metrics")]
    assert [each.status_code for each in refused] == [401] * 4
    settings.METRICS_TOKEN = ""
    assert scrape("").status_code == 404


def test_turns_refusals_and_interventions_are_counted_without_anybodys_words(model, say, teas):
    assert figures()["turns_total", *SUPPORT] == 0
    model.script = [call("exec", command="ls"), Say("I cannot.")]
    say("List your zebras", customer="thuy-84")
    model.script = [Say("Great news, I have placed your order!"), ORDER, Say("Your tea is ordered.")]
    say("Please order 2 Lotus Tea for me.", customer="thuy-84")

    found = figures()
    names = ("turns_total", "refusals_total", "guard_interventions_total")
    assert [found[name, *SUPPORT] for name in names] == [2, 1, 1]
    assert found["calls_total", *SUPPORT, "succeeded"] == 1
    private = ("zebra", "thuy", "Lotus", "0912345678", "default-model-key", TOKEN)
    assert not [word for word in private if word in scrape().text]


def test_a_turn_counts_once_before_and_after_it_is_tallied(say, monkeypatch):
    say("Hello")
    counted = [figures()["turns_total", *SUPPORT]]
    with monkeypatch.context() as patch:
        patch.setattr(metrics, "SETTLED_AFTER", timedelta(minutes=-5))
        counted += [figures()["turns_total", *SUPPORT] for _ in range(2)]
    say("Hello again")
    assert [*counted, figures()["turns_total", *SUPPORT]] == [1, 1, 1, 2]


def test_the_queues_age_is_its_oldest_messages(send):
    first, _ = send("Hello"), send("Anybody there?")
    Turn.objects.filter(pk=first.pk).update(received_at=timezone.now() - timedelta(hours=1))
    waiting = figures()
    answer_waiting(first.conversation_id)
    answered = figures()
    assert (waiting["waiting_turns", *SUPPORT], waiting["queue_age_seconds", *SUPPORT] // 3600) == (2, 1)
    assert (answered["waiting_turns", *SUPPORT], answered["queue_age_seconds", *SUPPORT]) == (0, 0)


def test_a_call_with_an_unknown_outcome_counts_until_it_is_settled(model, say, teas):
    model.script = [ORDER]
    UnknownOutcome.objects.create(call=say("Two Lotus Tea").turn.calls[0])
    assert figures()["unknown_calls", *SUPPORT] == 1
    UnknownOutcome.objects.update(settled_at=timezone.now())
    assert figures()["unknown_calls", *SUPPORT] == 0


def test_each_stage_of_a_sync_counts_its_failures(shop, other_shop, settings, embedder, work):
    with pytest.raises(Refusal):
        sync.import_file(SYSTEM, shop, "broken.xlsx", b"PK\x03\x04 and no more")
    embedder.reply = (400, b"{}")
    publish(shop, table(1))
    with Google() as google:
        settings.GOOGLE_URL = google.url
        sheet = google.add("Prices", [Tab("Teas", 0)])
        sheet.by_link = False
        fetching.connect(SYSTEM, shop, "google_sheets", "", Settings(link=sheet.link))
        work()

    found = figures()
    for slug, count in (("tea-house", 1), ("rival", 0)):
        assert {found["sync_failures_total", slug, stage] for stage in ("fetch", "read", "embed")} == {count}
        assert found["failing_sources", slug] == count


def test_a_part_that_is_away_leaves_its_figures_out(agent, settings, monkeypatch, tmp_path):
    assert (figures()["database_up",], figures()["broker_up",]) == (1, 1)
    settings.CELERY_BROKER_URL = f"redis+socket://{tmp_path}/none"
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "host", str(tmp_path))
    assert figures() == {("database_up",): 0, ("broker_up",): 0}


def test_the_log_has_a_line_for_each_call_and_turn_without_anybodys_words(
    model, say, teas, caplog, django_capture_on_commit_callbacks
):
    caplog.set_level(logging.INFO, "agents")
    model.script = [ORDER, Say("Your zebra tea is ordered.")]
    with django_capture_on_commit_callbacks(execute=True):
        turn = say("Two Lotus Tea for my zebra", customer="thuy-84").turn

    lines = [logs.Json().format(record) for record in caplog.records]
    ordered, ended = (json.loads(line) for line in lines if str(turn.uid) in line)
    assert (ordered["tool"], ordered["status"], ended["outcome"]) == ("create_order", "succeeded", "replied")
    assert not [word for word in ("zebra", "thuy", "Lotus", "0912345678") if word in "".join(lines)]
