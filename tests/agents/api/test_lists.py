"""Programs page through a shop's orders and conversations."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agents.models import Conversation, Order
from agents.runtime import handoffs, teamwork
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.erasure.customers import erase
from agents.runtime.order_status import set_status
from console.changes import SYSTEM
from tests.servers.models import Say, call

SHOP = "/api/v1/shops/tea-house"
LISTS = pytest.mark.parametrize("kind", ["orders", "conversations"])


@pytest.fixture
def buy(say, teas):
    return lambda customer: say("Order 2 Lotus Tea", customer=customer).turn.conversation


def customers(client, kind, query=""):
    return [row["customer"]["label"] for row in client.get(f"{SHOP}/{kind}?{query}").json()[kind]]


def test_an_order_is_the_same_in_the_list_and_alone(buy, caller):
    conversation, client = buy("ann"), caller("merchant")

    order = client.get(f"{SHOP}/orders/1001").json()

    assert client.get(f"{SHOP}/orders").json() == {"orders": [order], "next": None}
    assert (order["total"], order["currency"], order["status"]) == ("25.00", "$", "placed")
    assert (order["agent"], order["conversation"]) == ("tea-house-support", conversation.pk)
    assert [(line["product"], line["quantity"], line["unit_price"]) for line in order["lines"]] == [
        ("Lotus Tea", 2, "12.50")
    ]


def test_one_conversation_says_what_waits(say, rule, teas, caller):
    rule(tools={"create_order": {"mode": "ask_staff"}})
    conversation = say("Order 1 Lotus Tea").turn.conversation

    shown = caller().get(f"{SHOP}/conversations/{conversation.pk}").json()

    assert (shown["name"], shown["summary"]["asked"]) == ("c1", ["Order 1 Lotus Tea"])
    [waiting] = shown["summary"]["waiting"]
    assert (waiting["approval"], waiting["state"]) == (conversation.approvals.get().pk, "waiting")


@LISTS
def test_paging_neither_skips_nor_repeats_while_rows_are_added_and_touched(buy, say, caller, kind):
    for name in "abcde":
        buy(name)
    client, url, seen = caller(), f"{SHOP}/{kind}?limit=2&channel=api", []

    while url:
        assert "channel=api" in url
        page = client.get(url).json()
        seen, url = [*seen, [row["customer"]["label"] for row in page[kind]]], page["next"]
        buy(f"new{len(seen)}")
        say("Hello", customer="a")

    assert seen == [["e", "d"], ["c", "b"], ["a"]]


def test_filters(buy, say, shop, caller):
    old, taken, _ = map(buy, ["old", "taken", "asks"])
    create_agent(SYSTEM, shop, "other", Profile(name="Other"))
    say("I want to talk to a person", customer="asks")
    handoffs.take_over(SYSTEM, taken)
    set_status(SYSTEM, taken.orders.get(), "fulfilled")
    earlier = timezone.now() - timedelta(days=2)
    old.orders.update(placed_at=earlier)
    Conversation.objects.filter(pk=old.pk).update(active_at=earlier, channel="zalo")
    client, yesterday = caller(), f"{earlier + timedelta(days=1):%Y-%m-%dT%H:%M:%SZ}"

    for kind in ("orders", "conversations"):
        assert customers(client, kind, f"since={yesterday}") == ["asks", "taken"]
        assert customers(client, kind, "channel=zalo&agent=tea-house-support") == ["old"]
        assert customers(client, kind, "agent=tea-house-other") == []
        assert len(customers(client, kind, "since=0001-01-01T00:00:00%2B23:00")) == 3
    assert customers(client, "orders", "status=fulfilled") == ["taken"]
    for status, name in {"with_agent": "old", "taken_over": "taken", "needs_person": "asks"}.items():
        assert customers(client, "conversations", f"status={status}") == [name]
    teamwork.resolve(SYSTEM, taken)
    assert customers(client, "conversations", "status=resolved") == ["taken"]
    old.orders.update(is_test=True)
    assert (customers(client, "orders"), customers(client, "orders", "test=true")) == (
        ["asks", "taken"],
        ["old"],
    )


@LISTS
def test_a_bad_parameter_is_named(caller, kind):
    client = caller()
    bad = "limit=0 limit=201 limit=x cursor=x cursor=-1 status=lost since=soon since=2027-01-01T00:00"
    for query in [
        *bad.split(),
        f"cursor={2**63}",
        "agent=nobody",
        "agent=a+b",
        "channel=a+b",
        "staus=placed",
    ]:
        response = client.get(f"{SHOP}/{kind}?{query}")
        assert (response.status_code, response.json()["detail"].split(":")[0]) == (422, query.split("=")[0])


@LISTS
def test_only_the_shops_own_merchant_and_operator_keys_are_let_in(buy, caller, other_shop, kind):
    conversation = buy("ann")
    one = f"{kind}/{1001 if kind == 'orders' else conversation.pk}"
    outsider, theirs = caller(of=other_shop), f"/api/v1/shops/{other_shop.slug}"

    for client, status in [
        (Client(), 401),
        (caller("auditor"), 403),
        (outsider, 404),
        (caller("merchant"), 200),
    ]:
        assert {client.get(f"{SHOP}/{path}").status_code for path in (kind, one)} == {status}
    assert outsider.get(f"{theirs}/{kind}").json()[kind] == []
    assert outsider.get(f"{theirs}/{one}").status_code == 404
    assert caller().get(f"{SHOP}/{kind}/{10**30}").status_code == 404


def test_a_merchants_key_never_sees_a_staff_conversation(buy, caller):
    staffs, merchant = buy(None), caller("merchant")

    assert customers(merchant, "conversations") == []
    assert merchant.get(f"{SHOP}/conversations/{staffs.pk}").status_code == 404
    assert merchant.get(f"{SHOP}/orders/1001").json()["conversation"] is None
    assert caller().get(f"{SHOP}/conversations/{staffs.pk}").json()["customer"]["is_staff"]


def test_what_is_erased_stays_erased(model, say, teas, caller):
    details = {"name": "Zelda Quist", "phone": "0912345678", "address": "12 Quince Lane"}
    model.script = [
        call("create_order", items=[{"product": "Lotus Tea", "quantity": 1}], **details),
        Say("Thanks."),
    ]
    said = say("Zelda Quist, 0912345678, 12 Quince Lane", customer="zelda", conversation="zelda-chat")
    client, paths = (
        caller(),
        ["orders", "orders/1001", "conversations", f"conversations/{said.turn.conversation_id}"],
    )

    def found():
        texts = [client.get(f"{SHOP}/{path}").text.lower() for path in paths]
        return [any(word in text for word in ("zelda", "0912345678", "quince")) for text in texts]

    assert found() == [True] * 4
    erase(SYSTEM, Order.objects.get().principal)
    assert found() == [False] * 4
    assert client.get(f"{SHOP}/orders/1001").json()["name"] == "(erased)"


@LISTS
def test_a_longer_page_takes_no_more_queries(buy, caller, kind):
    for name in "abc":
        buy(name)
    client, counts = caller(), []
    for limit in (1, 1, 3):  # The first request also notes that the key was used.
        with CaptureQueriesContext(connection) as queries:
            assert len(customers(client, kind, f"limit={limit}")) == limit
        counts.append(len(queries))

    assert counts[1] == counts[2] <= 3
