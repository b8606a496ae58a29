"""What Meta's channels have beyond the contract: shared webhooks, batches, echoes, windows and tokens."""

import copy
import random
import time
from datetime import timedelta

import pytest
from django.test import Client

from agents.base.outgoing import Card, Part
from agents.channels import all_channels, links, meta, whatsapp
from agents.channels.events import Written
from agents.models import Conversation, Delivery, Link, Principal, Turn
from agents.runtime import deliveries, handoffs
from agents.runtime.erasure import customers
from console.changes import SYSTEM
from console.config import parse_meta_version
from console.errors import Refusal
from tests.agents.channels.conftest import only
from tests.servers.instagram import LOGIN_TOKEN, InstagramServer
from tests.servers.messenger import MessengerServer
from tests.servers.meta import APP_SECRET, DAY, TOKEN, refused
from tests.servers.whatsapp import MEDIA, WhatsAppServer
from tests.stack import eventually

SERVERS = [MessengerServer, InstagramServer, WhatsAppServer]
CARDS = tuple(
    Card(
        f"Trà {n} {'thơm ' * 30}",
        "120.000 ₫",
        f"https://a.example/{n}.jpg",
        b"",
        f"https://a.example/{n}",
        "Xem",
    )
    for n in range(3)
)


def batch(*payloads):
    return payloads[0] | {"entry": [entry for each in payloads for entry in each["entry"]]}


def written_to(server, account, text):
    ours, server.account = server.account, account
    payload, server.account = server.message(server.ANN, text, time.time()), ours
    return payload


def texts_in(shop):
    return [turn.text for turn in Turn.objects.filter(conversation__agent__shop=shop).order_by("pk")]


@pytest.fixture
def rival(service, rivals_agent):
    """`rival(secret)` connects another shop's account, 5002, through the app that has this secret."""

    def connect(secret):
        token = f"EAA{secret}"
        service.server.tokens[token], service.server.secrets[token] = "5002", secret
        settings = {"number_id": "5002", "route": "page"}
        link = links.save(SYSTEM, rivals_agent, service.channel, settings, token=token, app_secret=secret)
        return eventually(Link.objects.filter(pk=link.pk, condition="connected").first)

    return connect


@only("messenger", "instagram", "whatsapp")
def test_one_webhook_serves_two_shops_and_neither_can_write_into_the_other(service, shop, other_shop, rival):
    server = service.server
    rival(APP_SECRET)
    accounts = {"5001": "Ours?", "5002": "Theirs?", "5003": "Nobody's?"}
    assert server.post(batch(*(written_to(server, *each) for each in accounts.items()))) == 200
    assert (texts_in(shop), texts_in(other_shop)) == (["Ours?"], ["Theirs?"])

    theirs = rival("their-own-app")
    body, headers = server.signed(written_to(server, "5001", "Forged?"), "their-own-app")
    at_theirs = Client().post(f"/channels/{theirs.uid}", body, "application/json", headers=headers)
    assert (at_theirs.status_code, service.post(body, headers)) == (200, 403)
    server.post(written_to(server, "5002", "Forged?"))
    assert (texts_in(shop), texts_in(other_shop)) == (["Ours?"], ["Theirs?"])


@only("messenger")
def test_a_message_that_comes_before_the_account_is_known_is_asked_for_again(service):
    server = service.server
    early = written_to(server, server.account, "Hello")
    Link.objects.update(account_id="", condition="connecting")
    assert (server.post(early), Turn.objects.count()) == (503, 0)

    Link.objects.update(account_id=server.account, condition="connected")
    assert (server.post(early), Turn.objects.count()) == (200, 1)


@only("messenger")
def test_a_link_with_no_proven_account_gets_no_other_pages_messages(unconnected):
    service, server = unconnected, unconnected.server
    service.connect(server.wrong_form, until="failed")
    assert server.post(written_to(server, "5002", "Theirs?")) == 200
    query = {"hub.mode": "subscribe", "hub.verify_token": "é", "hub.challenge": "1"}
    assert Client().get(f"/channels/{service.link.uid}", query).status_code == 403
    assert (Turn.objects.count(), "EAAwrong" in service.link.error) == (0, False)

    service.connect(server.form | {"app_secret": "another"}, until="failed")
    assert "app secret is not that of" in service.link.error


@only("messenger")
def test_a_batch_is_read_in_order_past_what_is_not_for_the_agent(service, shop, settings):
    server, now = service.server, time.time()
    settings.META_VERSION = parse_meta_version("v26.0")
    on_standby = server.message(server.ANN, "For the other app", now)
    on_standby["entry"][0]["standby"] = on_standby["entry"][0].pop("messaging")
    ignored = [
        {"message_edit": {"mid": "m_1", "text": "Edited"}},
        {"read": {"watermark": 1}},
        {"message": {"mid": "m_0", "is_deleted": True}},
        {"message": {"mid": ["broken"], "text": "Broken"}},
    ]
    server.wrote_at[server.ANN] = now
    server.post(
        batch(
            server.message(server.ANN, "second", now - 60),
            on_standby,
            *(server.item(server.ANN, now, **each) for each in ignored),
            server.item(server.ANN, now - 61, postback={"title": "Get Started", "payload": "START"}),
        )
    )
    eventually(lambda: Principal.objects.get(is_staff=False).label == "Ann Lê")
    service.settle()

    assert (texts_in(shop), len(server.sent), server.typing[0]) == (["Get Started\nsecond"], 1, server.ANN)
    assert server.requests[-1].path.startswith("/v26.0/")
    with pytest.raises(Refusal, match="such as v25"):
        parse_meta_version("25")

    echo = server.echo(server.ANN, now, mid="m_x", text="Mine now", app_id="5", metadata="another tool's")
    echo["entry"][0]["standby"] = echo["entry"][0].pop("messaging")
    server.post(echo)
    assert Conversation.objects.get().taken_by == "The shop’s Messenger app"


@only("messenger", "instagram")
def test_only_staff_reply_after_a_day_and_only_if_meta_has_approved(service):
    server = service.server
    assert service.says("Hello", ago=2 * DAY) == []
    conversation = Conversation.objects.get()
    assert "within 24 hours" in deliveries.window_notice(conversation)

    server.approves_human_agent = True
    service.connect(server.form | {"human_agent": "on"})
    handoffs.take_over(SYSTEM, conversation)
    handoffs.send_staff_reply(SYSTEM, conversation, "A person here.")
    deliveries.retry(SYSTEM, conversation)
    service.settle()

    assert ([each.text for each in server.sent], deliveries.window_notice(conversation)) == (
        ["A person here."],
        "",
    )
    conversation.customer_wrote_at -= timedelta(days=6)
    assert "within 7 days" in deliveries.window_notice(conversation)


@only("messenger", "instagram", "whatsapp")
def test_products_share_one_message_and_a_qr_code_is_a_plain_image(service):
    server, link = service.server, service.link
    server.wrote_at[server.ANN] = time.time()
    qr = Card(
        "Order 1", "To pay", "https://keepword.example/qr.png", b"png", "https://keepword.example/p", "Pay"
    )

    for cards in (CARDS, (qr,)):
        service.channel.send(link, Part(server.ANN, "", "key", cards=cards))

    products, code = server.sent
    assert all(each.link in [*products.links, *products.text.split()] for each in CARDS)
    last = server.requests[-1].fields
    assert (code.pictures, last.get("type") or last["message"]["attachment"]["type"]) == (
        [qr.picture_url],
        "image",
    )


@only("instagram")
def test_instagrams_token_is_refreshed_once_a_day_and_kept_for_other_processes(service, monkeypatch):
    channel, server = service.channel, service.server
    assert channel.secrets_of(service.link)["token"] == LOGIN_TOKEN  # It was too new.

    def token_after_renewal(link):
        channel.subscribe(link)
        return channel.secrets_of(service.link)["token"]

    server.day_old.add(LOGIN_TOKEN)
    stale, fresh = service.link, token_after_renewal(service.link)
    assert LOGIN_TOKEN != fresh == token_after_renewal(service.link) == token_after_renewal(stale)
    monkeypatch.setattr("agents.channels.instagram.REFRESH_SECONDS", -1)
    assert token_after_renewal(service.link) not in (fresh, LOGIN_TOKEN)


@only("instagram")
def test_instagram_through_a_page_keeps_messengers_subscription_and_takes_either_signature(unconnected, shop):
    service, server = unconnected, unconnected.server
    form = server.form | {"route": "page", "token": TOKEN, "other_app_secret": "instagram-secret"}
    server.has_linked_account = False
    service.connect(form, until="failed")
    assert "no professional Instagram account" in service.link.error
    server.has_linked_account = True
    service.connect(form | {"other_app_secret": ""})  # A blank keeps it.

    server.wrote_at[server.ANN] = time.time()
    payload = server.message(server.ANN, "Hello", time.time())
    assert [service.post(*server.signed(payload, key)) for key in ("", "instagram-secret")] == [403, 200]
    eventually(lambda: Principal.objects.filter(label="Ann Lê").exists())
    assert (len(service.says("Hello")), "message_echoes" in server.subscribed["5001"]) == (1, True)


@only("whatsapp")
def test_a_failed_status_is_shown_is_not_undone_by_a_late_sent_and_can_be_sent_again(service, shop):
    service.server.failures = [131042]

    assert service.says("Hello") == []

    assert (Delivery.objects.get().state, "payment method" in shop.problems.get().detail) == ("failed", True)
    deliveries.retry(SYSTEM, Conversation.objects.get())
    service.settle()
    assert (len(service.server.sent), shop.problems.count()) == (1, 0)


@only("whatsapp")
def test_whatsapp_types_at_the_last_message_and_erasure_leaves_no_number(service):
    server = service.server
    server.happen(server.message, server.BOB, "Hello")
    assert eventually(lambda: server.typing)[0] in server.received
    service.settle()
    customer = Principal.objects.get(is_staff=False)
    assert (customer.label, len(server.to(server.BOB))) == ("Ann Lê", 1)

    def stored():
        return str([[*model.objects.values()] for model in (Conversation, Delivery, Principal, Turn)])

    assert server.BOB in stored()
    customers.erase(SYSTEM, customer)
    assert server.BOB not in stored()


@only("whatsapp")
def test_the_token_is_not_sent_to_a_media_address_on_another_host(service):
    with WhatsAppServer() as elsewhere:
        asked = []
        elsewhere.answer, service.server.media_url = asked.append, f"{elsewhere.url}/attachments"
        with pytest.raises(Refusal, match="could not be fetched"):
            service.channel.download(service.link, MEDIA)
    assert asked == []


def test_only_metas_own_hosts_count_as_media_addresses(settings):
    settings.META_URL = ""
    assert whatsapp.is_media_url("https://lookaside.fbsbx.com/whatsapp_business/attachments/?mid=1")
    hosts = ("a.fbsbx.com.example", "a.fbsbx.com@a.example", "a.example/a.fbsbx.com", "a.notfbsbx.com")
    assert not any(
        map(whatsapp.is_media_url, ["http://a.fbsbx.com/", *(f"https://{each}/" for each in hosts)])
    )


@pytest.mark.parametrize(
    ("code", "subcode", "words", "outcome"),
    [
        (10, 2534022, "time for a reply is over", "final"),
        (2, 1545041, "cannot be reached", "final"),
        (10, 2018300, "Another app", "final"),
        (200, 2018028, "App Review", "final"),
        (100, None, "error 100: Bad …", "final"),
        (131056, None, "more slowly", "retry"),
        (1, None, "error 1:", "in doubt"),
    ],
)
def test_an_error_is_explained_by_its_codes(code, subcode, words, outcome):
    error = meta.error_of(refused(code, f"Bad {TOKEN}", subcode).args[1]["error"], hide=TOKEN)
    assert words in str(error)
    assert (error.is_final, error.is_in_doubt) == (outcome == "final", outcome == "in doubt")


def test_a_whatsapp_customer_is_the_same_with_their_number_and_without():
    with WhatsAppServer() as server:
        both = server.message(server.BOB, "Hello", 0)
        both["entry"][0]["changes"][0]["value"]["contacts"][0]["user_id"] = server.ANN
        reaction = server.item(server.ANN, 0, "reaction", {"emoji": "👍"})
        payload = batch(both, reaction, server.message(server.ANN, "Again", 1))
    assert [each.customer for each in whatsapp.CHANNEL.events(payload)] == [server.ANN] * 2


@pytest.mark.parametrize("stand_in", SERVERS)
def test_a_damaged_event_yields_only_text_and_never_costs_its_batch(stand_in):
    chance, odd = random.Random(7), [None, 7, 10**30, "", "\0", [], [None], {}, {"id": {}}, True]
    with stand_in() as server:
        builds = [server.message, server.attachment, server.press, server.owners_reply]
        samples, good = [each(server.ANN, "photo", 1) for each in builds], server.message(server.BOB, "Hi", 1)
    for _ in range(500):
        node = (damaged := copy.deepcopy(chance.choice(samples)))["entry"]
        while True:
            key = chance.choice([*node] if isinstance(node, dict) else range(len(node)))
            if not isinstance(node[key], dict | list) or chance.random() < 0.15:
                break
            node = node[key]
        node[key] = chance.choice(odd)

        *others, last = all_channels()[server.kind].events(batch(damaged, good))

        assert isinstance(last, Written)
        assert last.text == "Hi"
        assert all((each.id + each.customer + each.account).isprintable() for each in others)
        assert all(isinstance(getattr(each, "text", ""), str) for each in others)
