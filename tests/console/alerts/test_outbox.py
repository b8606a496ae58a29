from datetime import timedelta
from threading import Event as Flag

import pytest
from django.db import transaction
from django.utils import timezone

from console.alerts import events, outbox
from console.alerts.models import Event, Kind, Send
from console.alerts.way import SendFailed, Way
from tests.console.alerts.conftest import send_due


class Recorder(Way):
    """Has one destination for each shop, and does `act` in place of sending."""

    name = "recorder"
    retry_after = (timedelta(minutes=1), timedelta(minutes=5))

    def __init__(self):
        self.got, self.act = [], lambda destination: None

    def destinations(self, event):
        return [event.shop_id]

    def send(self, destination, sends):
        self.act(destination)
        self.got += [send.event.key for send in sends]


@pytest.fixture
def way(monkeypatch):
    monkeypatch.setattr(outbox, "WAYS", {"recorder": Recorder()})
    return outbox.WAYS["recorder"]


def raising(error):
    def act(destination):
        raise error

    return act


def test_an_event_is_sent_once_and_only_if_its_transaction_commits(shop, way):
    for _ in range(2):
        events.record(shop, Kind.ORDER, "kept", "/")
        send_due()
    with transaction.atomic():
        events.record(shop, Kind.ORDER, "undone", "/")
        transaction.set_rollback(True)
    send_due()
    assert way.got == ["kept"]


@pytest.mark.parametrize(
    ("error", "attempts"), [(SendFailed("No."), 3), (KeyError(), 3), (SendFailed("No.", is_final=True), 1)]
)
def test_a_failed_send_follows_its_ways_schedule_and_then_ends(shop, way, error, attempts):
    way.act = raising(error)
    events.record(shop, Kind.ORDER, "1", "/")
    send_due()
    send_due()
    assert Send.objects.get().attempts == 1
    for _ in range(4):
        Send.objects.update(due_at=timezone.now())
        send_due()
    assert Send.objects.values_list("state", "attempts").get() == ("failed", attempts)


def test_a_send_whose_process_died_is_made_when_its_claim_ends(shop, way):
    events.record(shop, Kind.ORDER, "1", "/")
    way.act = raising(SystemExit())
    with pytest.raises(SystemExit):
        send_due()
    way.act = lambda destination: None
    send_due()
    assert way.got == []
    Send.objects.update(claimed_until=timezone.now())
    send_due()
    assert way.got == ["1"]


@pytest.mark.django_db(transaction=True)
def test_a_slow_receiver_delays_only_its_own_sends(shop, other_shop, way):
    entered, released = Flag(), Flag()
    way.act = lambda destination: destination == shop.pk and (entered.set(), released.wait(30))
    events.record(shop, Kind.ORDER, "slow", "/")
    [stuck] = outbox.sweep()
    assert entered.wait(30)
    events.record(shop, Kind.ORDER, "behind", "/")
    events.record(other_shop, Kind.ORDER, "other", "/")
    [other] = outbox.sweep()
    other.join()
    assert way.got == ["other"]
    released.set()
    stuck.join()
    assert way.got == ["other", "slow", "behind"]


def test_old_events_are_pruned_with_their_sends(shop, way):
    for key in ("old", "new"):
        events.record(shop, Kind.ORDER, key, "/")
    send_due()
    Event.objects.filter(key="old").update(created_at=timezone.now() - timedelta(days=31))
    events.prune()
    assert [send.event.key for send in Send.objects.all()] == ["new"]
