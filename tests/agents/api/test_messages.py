"""The messages API, with its turns run in this process."""

import pytest
from django.test import Client

from agents.api import messages
from agents.models import Approval, Conversation, Turn
from agents.runtime import approvals
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.turn import answer_waiting
from console import apikeys
from console.changes import SYSTEM
from tests.servers.models import Say, call

URL = "/api/v1/agents/tea-house-support/messages"
TEA = {"items": [{"product": "Lotus Tea", "quantity": 2}]}


def post(client, url=URL, **fields):
    return client.post(url, {"conversation": "c", "id": "1", "text": "Hi", **fields}, "application/json")


def test_the_answer_lists_every_call_and_a_repeated_id_returns_it_again(caller, worker, model, teas, shop):
    model.script = [Say(calls=[("create_order", TEA), ("exec", {})]), Say("Ordered.")]
    client = caller()

    first = post(client, customer="ann").json()

    assert first == {
        "reply": "Ordered.\n\nOrder 1001 is placed: 2 × Lotus Tea. Total: $25.00.",
        "chain_id": Conversation.objects.get().chain.name,
        "calls": [{"tool": "create_order", "status": "succeeded"}, {"tool": "exec", "status": "denied"}],
    }
    assert first["chain_id"].startswith("chain_keepword_tea-house-support_")
    assert post(client, customer="ann", text="Something else").json() == first
    assert (len(model.requests), shop.orders.count()) == (2, 1)


def test_one_conversation_name_is_a_different_conversation_for_each_principal(caller, worker, model):
    operator, merchant = caller(), caller("merchant")
    chains = [
        post(operator).json()["chain_id"],
        post(merchant).json()["chain_id"],
        post(operator, customer="ann").json()["chain_id"],
        post(operator, customer="bob").json()["chain_id"],
    ]

    assert len(set(chains)) == 4
    assert post(merchant, customer="ann").json()["chain_id"] == chains[2]
    assert [each.principal.is_staff for each in Conversation.objects.order_by("pk")] == [True, *[False] * 3]


def test_a_customer_reaches_only_their_own_orders(caller, worker, model, teas):
    def status(client, step, **fields):
        model.script = [step]
        return post(client, id=len(model.requests), **fields).json()["calls"][0]["status"]

    client = caller()
    assert status(client, call("create_order", **TEA), customer="ann") == "succeeded"
    assert status(client, call("get_order", number=1001, customer="ann"), customer="bob") == "failed"
    assert status(caller("merchant"), call("cancel_order", number=1001)) == "failed"
    assert status(client, call("get_order", number=1001), customer="ann", conversation="d") == "succeeded"


def test_a_slow_turn_answers_202_and_a_url_that_only_its_sender_can_poll(
    caller, model, monkeypatch, other_shop
):
    monkeypatch.setattr(messages, "WAIT_SECONDS", 0)
    client = caller()

    accepted = post(client)
    url = accepted.json()["url"]
    assert (accepted.status_code, accepted["Location"]) == (202, url)
    assert client.get(url).status_code == 202

    answer_waiting(Turn.objects.get().conversation_id)
    assert client.get(url).json()["reply"] == "I see."
    assert caller("merchant").get(url).status_code == 404
    assert caller(of=other_shop).get(url).status_code == 404
    assert caller("auditor").get(url).status_code == 403
    assert Client().get(url).status_code == 401


def test_only_a_live_key_of_this_shop_and_of_a_role_that_may_talk_gets_in(
    caller, shop, other_shop, signed_in
):
    create_agent(SYSTEM, other_shop, "support", Profile(name="Theirs"))
    revoked = caller()
    apikeys.revoke(SYSTEM, shop.api_keys.get())

    assert post(Client()).status_code == 401
    assert post(signed_in("operator")).status_code == 401
    assert post(Client(headers={"Authorization": "Bearer kw_guess"})).status_code == 401
    assert post(revoked).status_code == 401
    assert post(caller("auditor")).status_code == 403
    assert post(caller(of=other_shop)).status_code == 404
    assert post(caller(), "/api/v1/agents/support/messages").status_code == 404
    assert not Turn.objects.exists()


@pytest.mark.parametrize(
    "fields",
    [
        {"text": " "},
        {"text": "x" * 8001},
        {"text": "\ud800"},
        {"text": None},
        {"id": "a\0"},
        {"conversation": "x" * 201},
        {"customer": ""},
        {"customer_id": "ann"},
    ],
    ids=lambda fields: ascii(fields)[:30],
)
def test_a_bad_field_is_named(caller, fields):
    response = post(caller(), **fields)

    assert response.status_code == 422
    assert response.json()["detail"].startswith(f"{next(iter(fields))}: ")


@pytest.mark.parametrize("body", ["{", "[]", "", "[" * 100_000, "x" * 3_000_000], ids=len)
def test_a_body_that_is_no_message_is_refused(caller, body):
    response = caller().post(URL, body, "application/json")

    assert response.status_code in (400, 413, 422)
    assert response.json()["detail"]


def test_the_openapi_document_is_public(client):
    document = client.get("/api/v1/openapi.json").json()

    operation = document["paths"]["/api/v1/agents/{agent}/messages"]["post"]
    assert {"200", "202", "401", "422"} <= set(operation["responses"])
    assert document["components"]["schemas"]["Message"]["required"] == ["conversation", "id", "text"]


def test_what_staff_decide_later_is_listed_for_that_customer_alone(caller, worker, model, teas, rule):
    rule(tools={"create_order": {"mode": "ask_staff"}})
    model.script = [call("create_order", **TEA)]
    client = caller("merchant")
    assert post(client, customer="ann").json()["calls"] == [{"tool": "create_order", "status": "pending"}]

    approvals.decide(SYSTEM, Approval.objects.get(), agree=True)
    answer_waiting(Conversation.objects.get().pk)

    asked, decided = client.get(URL, {"conversation": "c", "customer": "ann"}).json()
    assert (asked["id"], asked["text"], decided["text"]) == ("1", "Hi", None)
    assert decided["reply"].startswith("Order 1001 is placed")
    assert client.get(URL, {"conversation": "c", "customer": "bob"}).json() == []
    assert client.get(URL, {"conversation": "c"}).json() == []


def test_an_unknown_route_answers_in_json(caller):
    response = post(caller(), f"{URL}/")

    assert (response.status_code, list(response.json())) == (404, ["detail"])


def test_replies_before_the_latest_can_be_listed(caller, worker, model, monkeypatch):
    monkeypatch.setattr(messages, "PAGE_SIZE", 2)
    client, whose = caller("merchant"), {"conversation": "c", "customer": "ann"}
    for number in "123":
        post(client, id=number, customer="ann")

    assert [each["id"] for each in client.get(URL, whose).json()] == ["2", "3"]
    assert [each["id"] for each in client.get(URL, {**whose, "before": "2"}).json()] == ["1"]
    assert client.get(URL, {**whose, "before": "9"}).status_code == 404
