"""Other programs get a shop's events as Standard Webhooks."""

import re
from datetime import UTC, datetime, timedelta

import pytest
import standardwebhooks
from django.test import Client
from django.utils import timezone

from agents.models import Channel
from agents.runtime import inbox
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.turn import answer_waiting
from audit.models import Content, Receipt
from console import apikeys, installation, members
from console.alerts import events, outbox, webhooks
from console.alerts.models import Kind, Send, Webhook
from console.alerts.ways.webhook import WAY, sign
from console.changes import SYSTEM
from tests.catalogues import publish
from tests.servers.webhook import Webhook as Receiver

PAGE = "/shops/tea-house/settings/webhooks/"
SECRET = re.compile(r"whsec_[A-Za-z0-9+/=]{44}")


@pytest.fixture
def receiver(db):
    with Receiver() as server:
        installation.set_private_hosts(SYSTEM, [server.host])
        yield server


@pytest.fixture
def operator(signed_in):
    return signed_in("operator")


@pytest.fixture
def secret(operator, receiver):
    fields = {"url": f"{receiver.url}/in?token=hush", "kinds": ["order", "handoff"]}
    return SECRET.search(operator.post(PAGE, fields, follow=True).text)[0]


@pytest.fixture
def press(operator, secret):
    page = f"{PAGE}{Webhook.objects.get().pk}/"
    return lambda button, value="", **more: operator.post(page, {button: value, **more}, follow=True).text


def deliver():
    outbox.route()
    for way, destination in outbox.due_destinations():
        if way is WAY:
            outbox.serve(way, destination)


def happen(shop, key="1", kind=Kind.ORDER):
    events.record(shop, kind, key, "/", order=key)
    deliver()


def verified(receiver, secret, index=-1):
    return standardwebhooks.Webhook(secret).verify(receiver.received[index][1], receiver.headers[index])


def test_the_specifications_own_vector():
    secret, message = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek"

    signature = sign(secret, message, 1614265330, b'{"test": 2432232314}')

    assert signature == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_a_receiver_verifies_a_sale_and_a_hand_off_and_fetches_what_they_name(shop, receiver, secret):
    publish(shop, "Name,Price\nLotus Tea,$12.50\n")
    agent = create_agent(SYSTEM, shop, "support", Profile(name="Support"))
    customer = inbox.principal_of(agent, "api:zelda", "zelda", is_staff=False)
    for text in ["Order 1 Lotus Tea", "yes", "I want to talk to a person"]:
        answer_waiting(inbox.accept(agent, Channel.API, customer, "c", text, text).conversation_id)

    deliver()

    order, handoff = (verified(receiver, secret, index) for index in range(2))
    api = Client(headers={"Authorization": f"Bearer {apikeys.create(SYSTEM, shop, 'merchant', 'Receiver')}"})
    assert (order["type"], handoff["type"]) == ("order.placed", "handoff.requested")
    assert datetime.fromisoformat(order["timestamp"]).tzinfo == UTC
    assert api.get(order["data"]["order_url"]).json()["agent"] == order["data"]["agent"]
    assert api.get(handoff["data"]["conversation_url"]).json()["status"] == "needs_person"
    assert receiver.received[0][0] == "/in?token=hush"
    assert "zelda" not in str(receiver.received)


def test_a_connected_stores_order_gets_no_address_in_the_built_in_store(shop, receiver, secret):
    events.record(shop, Kind.ORDER, "1", "/", order="#A-1", connection="shopify", conversation=7)
    deliver()

    assert {"order_url", "conversation_url"} & verified(receiver, secret)["data"].keys() == {
        "conversation_url"
    }


def test_only_the_chosen_events_of_its_own_shop_are_sent(shop, other_shop, receiver, secret, press):
    happen(other_shop)
    happen(None, kind=Kind.PROBLEM)
    happen(shop, kind=Kind.PROBLEM)
    assert receiver.received == []

    assert "Choose at least one event" in press("save")
    press("save", kinds=["problem"])
    for each, kind in [(shop, Kind.ORDER), (None, Kind.PROBLEM), (shop, Kind.PROBLEM)]:
        happen(each, "2", kind)

    assert (len(receiver.received), verified(receiver, secret)["type"]) == (1, "problem.raised")


def test_failures_are_retried_on_the_schedule_under_one_id_and_can_be_sent_again(
    shop, receiver, secret, press
):
    receiver.statuses, waits = [500, 302, 404, 429, *[503] * 6], []
    happen(shop)
    while (send := Send.objects.get(way="webhook")).state == "waiting":
        deliver()  # It is not due yet.
        waits.append(send.due_at - send.tried_at)
        assert shop.problems.exists() is (len(waits) >= 4)
        Send.objects.update(due_at=timezone.now())
        deliver()

    schedule = [5 / 60, 5, 30, *(hours * 60 for hours in (2, 5, 10, 14, 20, 24))]
    assert all(wait >= timedelta(minutes=least) for wait, least in zip(waits, schedule, strict=True))
    assert [round(wait / timedelta(minutes=5)) for wait in waits] == [round(each / 5) for each in schedule]
    assert "answered 503" in press("nothing")
    press("resend", send.pk)
    deliver()
    assert (len(receiver.received), len({*receiver.received})) == (11, 1)
    assert len({each["webhook-id"] for each in receiver.headers}) == 1
    assert verified(receiver, secret)
    assert ("Accepted" in press("nothing"), shop.problems.exists()) == (True, False)


def test_a_410_switches_it_off_until_an_operator_switches_it_on(shop, receiver, press):
    receiver.statuses = [410]
    events.record(shop, Kind.ORDER, "0", "/")
    happen(shop)
    happen(shop, "2")

    assert (len(receiver.received), Webhook.objects.get().is_on) == (1, False)
    assert "answered 410" in shop.problems.get().detail
    first, second = Send.objects.filter(way="webhook", state="failed").order_by("pk")
    assert "answered 410" in first.error
    assert "Switch it on first" in press("resend", second.pk)
    press("on")
    press("resend", second.pk)
    deliver()
    assert (len(receiver.received), shop.problems.exists()) == (2, False)


def test_both_secrets_sign_for_a_day_after_a_rotation(shop, receiver, secret, press):
    new = SECRET.search(press("rotate"))[0]
    happen(shop)
    assert new != secret
    assert verified(receiver, secret) == verified(receiver, new)

    Webhook.objects.update(old_secret_until=timezone.now())
    happen(shop, "2")

    assert verified(receiver, new)
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        verified(receiver, secret)


def test_a_secret_that_cannot_be_opened_is_mended_by_replacing_it(receiver, press):
    Webhook.objects.update(secret=bytes(64))
    assert "cannot be opened" in press("test")

    new = SECRET.search(press("rotate"))[0]

    assert "accepted a test event" in press("test")
    assert verified(receiver, new)["type"] == "webhook.test"


def test_a_failed_test_says_why_and_changes_nothing(receiver, press):
    receiver.statuses = [410]

    assert "answered 410" in press("test")
    assert (Webhook.objects.get().is_on, Send.objects.exists()) == (True, False)


def test_each_change_has_a_receipt_and_no_secret_is_kept_readable(shop, operator, secret, press):
    subject = f"webhook:{Webhook.objects.get().pk}"
    happen(shop)
    press("resend", Send.objects.get(way="webhook").pk)
    press("save", kinds=["order"])
    pages = [operator.get(PAGE).text, press("off"), press("on")]
    assert secret.encode() not in bytes(Webhook.objects.get().secret)
    press("rotate")
    pages += [press("nothing"), press("remove")]

    assert Receipt.objects.filter(subjects__contains=[subject]).count() == 7
    kept = [
        *(bytes(each.line) for each in Receipt.objects.all()),
        *(each.value for each in Content.objects.all()),
    ]
    assert not re.search("whsec_|hush", str(kept))
    assert not SECRET.search(str(pages))
    assert (Webhook.objects.count(), Send.objects.filter(way="webhook").count()) == (0, 0)


def test_a_bad_address_is_refused_with_its_cause(operator, receiver, secret, monkeypatch):
    host = receiver.host

    def answer(url):
        return operator.post(PAGE, {"url": url, "kinds": ["order"]}).text

    for url in [host, f"ftp://{host}", f"http://me:pw@{host}", f"http://{host}/?a#b", f"http://{host}/?a\tb"]:
        assert "Write a whole address" in answer(url)
    assert "has a webhook already" in answer(Webhook.objects.get().url)
    monkeypatch.setattr(webhooks, "MAX_WEBHOOKS", 1)
    assert "Remove one first" in answer(receiver.url)
    installation.set_private_hosts(SYSTEM, [])
    assert "Use https" in answer(receiver.url)
    assert "is a private address" in answer(f"https://{host}")
    assert Webhook.objects.count() == 1


def test_a_host_that_is_no_longer_listed_is_not_called(shop, receiver, secret):
    installation.set_private_hosts(SYSTEM, [])

    happen(shop)

    assert (receiver.received, "private address" in Send.objects.get(way="webhook").error) == ([], True)


def test_a_webhook_stops_when_its_maker_is_no_longer_an_operator(shop, operator, receiver, secret):
    assert members.set_role(SYSTEM, shop, operator.user, "merchant")["webhook"] == 1

    happen(shop)

    assert receiver.received == []
