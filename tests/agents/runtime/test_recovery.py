"""Nothing lost and nothing done twice, wherever a worker dies."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from django.db import connection

from agents.models import Conversation, Turn
from agents.runtime import inbox, lease
from agents.runtime.turn import MAX_ATTEMPTS, answer_waiting
from agents.tools import all_tools
from agents.tools.base import Tool
from audit.verification import verify_chain
from tests.agents.crashes import Killed, dies_at_commit, expire_leases, kill
from tests.servers.models import Say, call

pytestmark = pytest.mark.usefixtures("teas")

TEA = {"items": [{"product": "Lotus Tea", "quantity": 2}]}
CreateOrder = type(all_tools()["create_order"])


def order_then_confirm(request):
    return Say("Ordered.") if request.body["messages"][-1]["role"] == "tool" else call("create_order", **TEA)


def test_a_turn_killed_before_any_of_its_commits_resumes_and_orders_once(model, send, shop):
    model.script = [order_then_confirm] * 100
    for number in count(1):
        turn = send("Two lotus teas", customer=f"killed at {number}")
        if not dies_at_commit(turn, number):
            break
        expire_leases()
        answer_waiting(turn.conversation_id)

        turn = Turn.objects.get(pk=turn.pk)
        assert turn.reply.text.startswith(f"Ordered.\n\nOrder {1000 + number} is placed")
        assert [each.result.status for each in turn.calls] == ["succeeded"]
        assert turn.conversation.orders.count() == 1
        assert (verify_chain(turn.conversation.chain).valid, turn.conversation.chain.length) == (True, 4)
    assert number > 7


def test_an_interrupted_call_that_cannot_be_read_back_is_unknown_and_not_run_again(model, send, monkeypatch):
    monkeypatch.setattr(CreateOrder, "read_back", Tool.read_back)
    monkeypatch.setattr(CreateOrder, "run", kill)
    model.script = [call("create_order", **TEA)] * 2
    turn = send("Two lotus teas")
    with pytest.raises(Killed):
        answer_waiting(turn.conversation_id)

    expire_leases()
    answer_waiting(turn.conversation_id)

    assert [each.result.status for each in turn.calls] == ["unknown", "unknown"]


def test_a_message_that_keeps_killing_its_worker_is_given_up(model, send, shop, monkeypatch):
    monkeypatch.setattr(CreateOrder, "run", kill)
    model.script = [call("create_order", **TEA)]
    poison, following = send("Two lotus teas"), send("Hello?")
    for _ in range(MAX_ATTEMPTS):
        with pytest.raises(Killed):
            answer_waiting(poison.conversation_id)
        expire_leases()

    answer_waiting(poison.conversation_id)

    assert "interrupted" in poison.reply.trouble
    assert [each.result.status for each in poison.calls] == ["failed"]
    assert following.reply.text == "I see."


def test_a_worker_that_lost_its_lease_cannot_commit(model, send):
    turn = send("Hello")
    with lease.acquire(turn.conversation_id) as stale:
        with lease.acquire(turn.conversation_id) as second:
            assert second is None
        assert lease.unattended_conversations() == []

        expire_leases()
        assert lease.unattended_conversations() == [turn.conversation_id]
        answer_waiting(turn.conversation_id)

        with pytest.raises(lease.LeaseLost), stale.fenced():
            pass
    assert lease.unattended_conversations() == []


def test_a_flooded_conversation_refuses_more(send, monkeypatch):
    monkeypatch.setattr(inbox, "MAX_WAITING", 2)
    send("one"), send("two")

    with pytest.raises(inbox.TooManyWaiting):
        send("three")


@pytest.mark.django_db(transaction=True)
def test_racing_senders_and_workers_answer_each_message_once_and_in_order(model, send):
    model.script = [lambda request: Say(request.body["messages"][-1]["content"])] * 100

    def send_and_work(number):
        try:
            answer_waiting(send(f"message {number}").conversation_id)
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(send_and_work, range(18)))

    turns = list(Conversation.objects.get().turns.order_by("id"))
    assert [turn.reply.text for turn in turns] == [turn.text for turn in turns]
    assert [request.body["messages"][-1]["content"] for request in model.requests] == [t.text for t in turns]
    assert len(turns) == 18
    assert verify_chain(turns[0].conversation.chain).valid
