"""Calls over MCP, with their turns run in this process: retries, approvals and outcomes."""

import json
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from agents.api import openclaw_commands
from agents.api.mcp import calls
from agents.models import Approval, Conversation, Principal, Turn, UnknownOutcome
from agents.policy.rules import Mode, ToolRule
from agents.runtime import approvals, direct_calls, inbox, reconciliation
from agents.runtime.erasure import customers
from agents.runtime.turn import answer_waiting
from agents.tools.create_order import CreateOrder
from agents.views import agent_states
from audit import actions
from audit.models import Receipt
from audit.verification import verify_chain
from console.changes import SYSTEM
from console.errors import Refusal
from tests.catalogues import publish

TEA = [{"product": "Lotus Tea", "quantity": 2}]


@pytest.fixture
def ann(mcp_client, teas):
    return mcp_client("merchant", "?customer=ann")


@pytest.fixture
def asks_staff(rule):
    rule(tools=dict.fromkeys(("create_order", "search_knowledge"), ToolRule(mode=Mode.ASK_STAFF)))


def order(who, key=None):
    return who.call("create_order", items=TEA, idempotency_key=key)


def decide(**how):
    approval = Approval.objects.get(state="waiting")
    approvals.decide(SYSTEM, approval, **how)
    answer_waiting(approval.conversation_id)


def test_a_call_answers_with_its_data_and_receipt_and_a_retry_with_its_key_runs_nothing(
    ann, mcp_client, shop
):
    first = order(ann, "k1")

    receipt = Receipt.objects.get(urn=first["receipt_id"])
    assert (first["status"], first["data"]["number"]) == ("succeeded", 1001)
    assert (receipt.target, receipt.status, receipt.chain.name) == (
        "create_order",
        "success",
        first["chain_id"],
    )
    Conversation.objects.update(name="an earlier day")
    assert order(ann, "k1") == first
    assert "another call" in ann.call("cancel_order", number=1001, idempotency_key="k1")["summary"]
    assert shop.orders.count() == 1
    assert order(mcp_client("merchant", "?customer=bob"), "k1")["data"]["number"] == 1002
    assert order(ann)["data"]["number"] == 1003


def test_bad_arguments_and_keys_fail(ann, shop):
    odd = [{"items": []}, {"items": TEA, "note": "x" * 150_000}, {"items": TEA, "n": 10**400}]
    odd += [{"items": TEA, "idempotency_key": key} for key in (7, "x" * 101, "a\0")]

    assert {ann.call("create_order", **each)["status"] for each in odd} == {"failed"}
    assert not shop.orders.exists()


def test_a_pending_call_is_queued_once_and_its_key_tells_the_outcome(ann, asks_staff, shop, model):
    asked = order(ann)
    key = asked["idempotency_key"]
    assert (asked["status"], key in asked["summary"]) == ("pending", True)
    assert order(ann, key) == asked
    Conversation.objects.update(name="an earlier day")
    repeat = order(ann)
    assert (repeat["status"], Approval.objects.count(), shop.orders.count()) == ("pending", 1, 0)

    decide(agree=True)

    done = order(ann, key)
    assert (done["status"], done["data"]["number"]) == ("succeeded", 1001)
    assert order(ann, repeat["idempotency_key"])["receipt_id"] == done["receipt_id"]
    assert (shop.orders.count(), model.requests) == (1, [])
    assert verify_chain(Conversation.objects.get().chain).valid


def test_mcp_shows_as_a_channel_and_its_decisions_are_no_replies(ann, asks_staff, shop, agent):
    order(ann)
    decide(agree=True)

    status = json.loads(openclaw_commands.answer(SYSTEM, agent, ["openclaw", "status", "--json"]).stdout)
    assert [each["name"] for each in status["channels"] if each["lastMessage"]] == ["MCP"]
    assert [each.last_reply for each in agent_states.states_of(shop)] == [None]


def test_a_repeat_that_crosses_with_the_approval_makes_no_second_request(ann, asks_staff, shop, monkeypatch):
    order(ann)
    with monkeypatch.context() as impatient:
        impatient.setattr(calls, "WAIT_SECONDS", 0)
        order(ann, "repeat")

    decide(agree=True, always=True)

    assert order(ann, "repeat")["status"] == "succeeded"
    assert (Approval.objects.count(), shop.orders.count()) == (1, 1)


def test_an_approved_reading_call_asks_no_model_either(ann, asks_staff, model):
    search = {"query": "Lotus Tea", "idempotency_key": "k"}
    assert ann.call("search_knowledge", **search)["status"] == "pending"

    approvals.decide(SYSTEM, Approval.objects.get(), agree=True)

    assert "12.5" in str(ann.call("search_knowledge", **search)["data"])
    assert model.requests == []


def test_a_declined_or_expired_request_is_denied_with_the_decisions_receipt(ann, asks_staff, shop):
    order(ann, "declined")
    decide(agree=False)
    order(ann, "expired")
    Approval.objects.update(expires_at=timezone.now())
    approvals.expire_overdue()

    for state in ("declined", "expired"):
        answer = order(ann, state)
        assert (answer["status"], state in answer["summary"]) == ("denied", True)
        assert Receipt.objects.get(urn=answer["receipt_id"]).status == "failure"
    assert not shop.orders.exists()


def test_an_approval_covers_neither_a_new_price_nor_a_new_denial(ann, asks_staff, shop, rule):
    order(ann, "k")
    publish(shop, "Name,Price,Stock\nLotus Tea,$13.00,100\nClay Teapot,$40.00,100\n")
    decide(agree=True)
    again = order(ann, "k")
    assert (again["status"], "$26.00" in again["summary"]) == ("pending", True)

    rule(deny=("create_order",))
    with pytest.raises(Refusal, match="can no longer run"):
        decide(agree=True)
    decide(agree=False)

    assert (order(ann, "k")["status"], shop.orders.count()) == ("denied", 0)


def test_staff_confirm_in_the_customers_place_each_time(ann, asks_staff, rule, shop, signed_in):
    order(ann)
    decide(agree=True, always=True)
    rule(of=None, tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER)})

    assert order(ann, "k")["status"] == "pending"
    ann.call("yes")
    ann.call("no")

    url = f"/shops/tea-house/inbox/{Approval.objects.get(state='waiting').pk}/"
    page = signed_in("operator").get(url).text
    assert ("no customer can be asked" in page, "Always allow exactly" in page) == (True, False)
    signed_in("merchant").post(url, {"decision": "once"})
    assert (order(ann, "k")["status"], shop.orders.count()) == ("succeeded", 2)


def test_a_call_that_outlasts_the_wait_says_so_and_one_that_starts_too_late_never_runs(
    ann, shop, monkeypatch
):
    with monkeypatch.context() as impatient:
        impatient.setattr(calls, "WAIT_SECONDS", 0)
        impatient.setattr(inbox, "MAX_WAITING", 2)
        order(ann, "late")
        Turn.objects.update(received_at=timezone.now() - direct_calls.ABANDONED_AFTER - timedelta(seconds=1))
        slow = order(ann, "slow")
        assert "already wait" in order(ann)["summary"]

    assert (slow["status"], slow["receipt_id"], "not ended" in slow["summary"]) == ("pending", None, True)
    assert (order(ann, "slow")["status"], order(ann, "late")["status"]) == ("succeeded", "failed")
    assert shop.orders.count() == 1


def test_losing_the_database_while_waiting_is_unknown_and_names_the_key(ann, shop, monkeypatch):
    def lose(*_):
        raise OperationalError("host=/secret")

    with monkeypatch.context() as away:
        away.setattr(inbox, "wait_for_reply", lose)
        lost = order(ann)

    assert (lost["status"], "secret" in lost["summary"]) == ("unknown", False)
    assert (order(ann, lost["idempotency_key"])["status"], shop.orders.count()) == ("succeeded", 1)


def test_the_conversation_reads_as_calls_cannot_be_taken_over_and_can_be_erased(ann, asks_staff, signed_in):
    ann.call("create_order", items=TEA, name="Ann Lee", idempotency_key="ann-lee-1")
    decide(agree=False)
    operator, url = signed_in("operator"), f"/shops/tea-house/conversations/{Conversation.objects.get().pk}/"

    page = operator.get(url).text
    assert all(words in page for words in ("· MCP", "create_order {", "ended as declined", "Ann Lee"))
    assert 'name="take"' not in page
    assert operator.post(f"{url}handover", {"take": ""}).status_code == 404

    customers.erase(SYSTEM, Principal.objects.get())
    assert "Ann Lee" not in operator.get(url).text
    assert not Turn.objects.filter(external_id__contains="ann").exists()


def test_an_unknown_outcome_is_an_error_until_staff_have_checked(ann, monkeypatch):
    monkeypatch.setattr(CreateOrder, "run", lambda tool, *_: tool.unknown_result())

    for took_effect, status in ((False, "failed"), (True, "succeeded")):
        assert order(ann, status)["status"] == "unknown"
        reconciliation.settle(SYSTEM, UnknownOutcome.objects.latest("pk"), took_effect=took_effect)
        checked = order(ann, status)
        assert checked["status"] == status
        assert Receipt.objects.get(urn=checked["receipt_id"]).action == actions.DOUBT_SETTLED
