"""What only Zalo has: its signature, OAuth, a refresh token that works once, a paid window and erasure."""

import random
import time
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta
from io import BytesIO

import pytest
from django.db import OperationalError, connection
from django.utils import timezone
from PIL import Image

from agents import tasks
from agents.base.outgoing import Card, Part, SendError
from agents.channels import links, oauth
from agents.channels.zalo import CHANNEL
from agents.models import Conversation, Delivery, ErasureRequest, Link, Principal, Turn
from agents.runtime import deliveries
from audit.models import Content
from console.changes import SYSTEM
from console.models import Member, Problem
from tests.agents.channels.conftest import only
from tests.servers.messaging import LOSE_ANSWER, LOSE_REQUEST
from tests.servers.zalo import APP, APP_SECRET, HOUR, MAX_PICTURE
from tests.stack import eventually

zalo = only("zalo")


def is_current(service):
    """Whether the stored refresh token is the one that Zalo would accept."""
    return service.server.refresh in CHANNEL.secrets_of(service.link)["tokens"]


def on_a_thread(work, *args, **options):
    try:
        return work(*args, **options)
    finally:
        connection.close()


@pytest.mark.parametrize("prefix", ["", "mac="])
def test_the_signature_is_a_plain_hash_of_the_raw_bytes(prefix):
    link, body = Link(settings={"app_id": "1"}), b'{"app_id":"1","timestamp":"1700000000000"}'
    CHANNEL.set_secrets(link, app_secret="other", oa_secret="k")
    mac = "3883989e8e35c0cb02258932cd58260ef868b325ed73e1dcddf8ddd3f95cadbb"
    headers, chance = {"X-ZEvent-Signature": prefix + mac}, random.Random(1)
    changed = [body[:at] + chance.randbytes(2) + body[at + 1 :] for at in range(len(body))]

    assert CHANNEL.is_genuine(link, headers, body)
    for other in (*changed, body + b" ", b"", b"[]", b"[" * 100_000, rb'{"timestamp":"\ud800"}'):
        assert not CHANNEL.is_genuine(link, headers, other)


@zalo
def test_the_consoles_unsigned_test_is_acknowledged_and_discarded(service):
    body, _ = service.server.signed(service.server.message("1", "Test", time.time()))
    assert (service.post(body, {}), Turn.objects.count()) == (200, 0)


@zalo
def test_an_authorisation_counts_once_and_only_in_the_session_of_an_operator(unconnected, signed_in):
    server, operator, page = unconnected.server, unconnected.operator, unconnected.page

    def begin():
        return server.allow(operator.get(f"{page}authorize")["Location"])

    assert "only digits" in operator.post(page, {**server.form, "app_id": "my app"}).text
    operator.post(page, server.form)
    eventually(lambda: "Choose Authorise" in unconnected.link.error, 20)
    assert not Problem.objects.exists()
    assert f'href="{page}authorize"' in operator.get(page).text
    assert "not granted" in operator.get(begin().replace("code=", "error="), follow=True).text
    assert "gave no token" in operator.get(begin().replace("code=", "code=x"), follow=True).text
    back = begin()
    assert "another browser" in signed_in("admin").get(back, follow=True).text
    assert "another browser" in operator.get(f"{back}é", follow=True).text
    assert server.access is None

    shown = operator.get(back, follow=True).text
    eventually(lambda: unconnected.link.condition == "connected", 20)
    recorded = b" ".join(map(bytes, Content.objects.values_list("data", flat=True))).decode()
    assert "Access was granted" in shown
    assert not any(token in shown + recorded for token in (server.access, server.refresh))
    assert "used already" in operator.get(back, follow=True).text

    back = begin()
    Member.objects.update(role="merchant")
    assert (operator.get(back).status_code, is_current(unconnected)) == (403, True)


@zalo
def test_the_token_is_renewed_before_it_expires(unconnected):
    server = unconnected.server
    server.while_granting = lambda: setattr(server, "lifetime", 25 * HOUR if server.refreshes else HOUR)
    unconnected.connect()
    assert (len(unconnected.says("Hello")), server.refreshes, is_current(unconnected)) == (1, 1, True)


@zalo
def test_many_senders_with_a_stale_link_renew_a_refused_token_once_and_test_never_does(service):
    server, stale = service.server, service.link
    server.wrote_at[server.ANN] = time.time()
    for renewals in (0, 1):
        server.access = None
        tested = service.operator.post(f"{service.page}act", {"do": "test"}, follow=True).text
        assert ("refused the access token" in tested, server.refreshes) == (True, renewals)
        with ThreadPoolExecutor(4) as pool:
            [*pool.map(lambda n: on_a_thread(CHANNEL.send, stale, Part(server.ANN, n, n)), "abcd")]
    assert (len(server.sent), server.refreshes, is_current(service)) == (8, 2, True)


@zalo
def test_an_edit_during_or_after_a_renewal_keeps_both_the_edit_and_the_new_tokens(service, agent):
    server, edited = service.server, {"app_id": APP, "paid_window": True}
    server.while_granting = lambda: on_a_thread(
        links.save, SYSTEM, agent, CHANNEL, edited, app_secret=APP_SECRET, oa_secret="new-key"
    )

    CHANNEL.access_token(service.link, rejected=server.access)

    assert (service.link.settings, CHANNEL.secrets_of(service.link)["oa_secret"]) == (edited, "new-key")
    service.operator.post(service.page, server.form)
    assert (len(service.says("Hello")), server.refreshes, is_current(service)) == (1, 1, True)


@zalo
def test_a_send_during_a_new_authorisation_waits_for_its_tokens(service):
    server, link, sends = service.server, service.link, []
    server.wrote_at[server.ANN] = time.time()
    with ThreadPoolExecutor(1) as pool:

        def send_meanwhile():
            sends.append(pool.submit(on_a_thread, CHANNEL.send, link, Part(server.ANN, "Hello", "")))
            wait(sends, timeout=0.5)

        server.while_granting = send_meanwhile
        server.authorize(service.operator, service.page)
    assert (sends[0].result(), server.refreshes, is_current(service)) == (server.sent[0].id, 0, True)


@zalo
def test_new_tokens_outlast_a_short_database_outage(service, monkeypatch):
    save, faults = oauth.OAuthChannel._save, [OperationalError()] * 2

    def flaky(*args):
        if faults:
            raise faults.pop()
        save(*args)

    monkeypatch.setattr(oauth.OAuthChannel, "_save", flaky)
    monkeypatch.setattr(oauth, "PAUSE_SECONDS", 0)
    CHANNEL.access_token(service.link, rejected=service.server.access)
    assert (service.server.refreshes, is_current(service)) == (1, True)


@zalo
def test_a_lost_renewal_asks_for_a_new_authorisation(service):
    server = service.server
    server.access, server.loses_tokens = None, True
    assert service.says("Hello") == []
    assert (service.link.condition, "Authorise again" in service.link.error) == ("failed", True)

    server.loses_tokens = False
    service.connect()
    deliveries.retry(SYSTEM, Conversation.objects.get())
    service.settle()
    assert len(server.sent) == 1


@zalo
def test_each_failure_with_status_200_says_what_to_do(service):
    server = service.server
    advice = {-230: "writes again", -244: "blocked", -320: "Top it up", -224: "paid package", -201: "-201"}
    for server.error, words in advice.items():
        with pytest.raises(SendError, match=words) as raised:
            CHANNEL.send(service.link, Part(server.ANN, "Hello", ""))
        assert (raised.value.is_final, raised.value.is_in_doubt) == (True, False)
    server.error = -32
    with pytest.raises(SendError) as raised:
        CHANNEL.send(service.link, Part(server.ANN, "Hello", ""))
    assert timedelta(0) < raised.value.retry_after <= timedelta(seconds=61)


@zalo
def test_a_picture_that_zalo_refuses_is_reduced_or_left_out(service):
    server = service.server
    Image.frombytes("RGB", (900, 900), random.Random(1).randbytes(900 * 900 * 3)).save(
        big := BytesIO(), "PNG"
    )
    server.files |= {"/big.png": big.getvalue(), "/broken.png": b"<html>"}
    server.wrote_at[server.ANN] = time.time()

    for name in ("big", "broken"):
        card = Card("Lotus Tea", "120.000 ₫", f"{server.url}/{name}.png")
        CHANNEL.send(service.link, Part(server.ANN, "", "", cards=(card,)))

    reduced, plain = server.sent
    assert len(big.getvalue()) > MAX_PICTURE >= len(reduced.pictures[0])
    assert (plain.text, plain.pictures) == ("Lotus Tea\n120.000 ₫", [])


@zalo
@pytest.mark.parametrize("fault", [LOSE_ANSWER, LOSE_REQUEST])
def test_the_history_settles_a_lost_send_that_has_no_echo(service, fault, monkeypatch):
    monkeypatch.setattr("agents.channels.service.ECHO_WAIT", timedelta(0))
    service.server.echoes, service.server.faults = False, [fault]
    assert (len(service.says("Hello")), Delivery.objects.get().state) == (1, "sent")


@zalo
def test_a_history_that_may_lag_or_reword_proves_nothing(service):
    server, now = service.server, timezone.now()
    part, earlier = Part(server.ANN, "Hello", ""), now - timedelta(minutes=5)
    found = [CHANNEL.find_sent(service.link, part, since) for since in (earlier, now)]
    server.owners_reply(server.ANN, "[template]", time.time())
    assert [*found, CHANNEL.find_sent(service.link, part, earlier)] == [False, None, None]


@zalo
def test_an_echo_under_another_id_is_not_taken_for_the_owner(service):
    server = service.server
    service.says("Hello", ago=60)
    echo = server.owners_reply(server.ANN, server.sent[0].text, time.time())
    del echo["sender"]["admin_id"]
    server.post(echo)
    assert Conversation.objects.get().taken_by == ""


@zalo
def test_a_paid_message_is_sent_only_if_the_operator_opted_in(service):
    server = service.server
    assert len(service.says("Hello", ago=47 * HOUR, customer=server.BOB)) == 1
    assert (service.says("Hello", ago=49 * HOUR), server.charged) == ([], 0)

    service.connect({**server.form, "paid_window": "on"})

    assert (len(service.says("Hello", ago=49 * HOUR)), server.charged) == (1, 1)
    assert service.says("Hello", ago=7 * 24 * HOUR + 60, customer="1003") == []
    assert "only within 7 days" in Delivery.objects.latest("pk").error


@zalo
def test_a_customer_who_withdraws_is_erased_later_even_if_a_try_dies_or_the_channel_is_off(
    service, monkeypatch
):
    server = service.server
    service.says("My number is 0912345678")
    service.says("Hello", customer=server.BOB)
    service.operator.post(f"{service.page}act", {"do": "off"})

    assert {server.post(server.withdrawal(each)) for each in (server.ANN, server.ANN, "1009")} == {200}
    with monkeypatch.context() as patch:
        patch.setattr("agents.runtime.erasure.customers._blank_customer", lambda *_: 1 / 0)
        tasks.erase_on_request()
    assert "0912345678" in Turn.objects.earliest("pk").text
    tasks.erase_on_request()

    assert not any(b"0912345678" in bytes(each) for each in Content.objects.values_list("data", flat=True))
    assert [each.handle for each in Principal.objects.filter(handle__startswith="zalo:")] == ["zalo:1002"]
    assert not ErasureRequest.objects.exists()
