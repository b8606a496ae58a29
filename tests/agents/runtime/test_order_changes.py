"""Changes of an order, through the gate: policy, approvals, other devices, crashes and programs."""

from decimal import Decimal
from itertools import count

import pytest

from agents.models import Approval, Order, Turn
from agents.runtime import approvals, payments
from agents.runtime.turn import answer_waiting
from console.changes import SYSTEM
from tests.agents.api.mcp.conftest import mcp_client  # noqa: F401
from tests.agents.crashes import dies_at_commit, expire_leases
from tests.agents.store.sales import GOODS, HANOI, LAN, SAIGON, TERMS, items, stock_left
from tests.catalogues import publish
from tests.servers.models import Say, call


@pytest.fixture(autouse=True)
def order(shop, set_terms, model, say):
    set_terms(**TERMS)
    publish(shop, GOODS)
    model.script = [call("create_order", items=items(BM=2), **LAN)]
    say("Two black shirts in M")
    return Order.objects.get


@pytest.fixture
def change(model, say):
    def change(text="Please change it", customer="ann", **given):
        model.script = [call("change_order", number=1001, **given)]
        return say(text, customer=customer)

    return change


def limit(argument, comparison, value, then):
    limits = [{"argument": argument, "comparison": comparison, "value": value, "then": then}]
    return {"create_order": {"limits": limits}}


def waiting():
    return Approval.objects.filter(state="waiting").order_by("pk")


def approve():
    for approval in waiting():
        approvals.decide(SYSTEM, approval, agree=True)
        answer_waiting(approval.conversation_id)


def test_a_change_is_confirmed_wherever_an_order_is(rule, change, say, order):
    rule(tools={"create_order": {"mode": "ask_customer"}})
    summary = change(size="L", address=SAIGON, payment="transfer").reply
    for line in (
        "2 × Shirt (Black / L)",
        SAIGON,
        "Total: 475.000 ₫",
        "was 420.000 ₫",
        "Payment: bank transfer",
    ):
        assert line in summary
    assert order().address == HANOI
    assert "Order 1001 is changed" in say("yes").reply
    assert (order().address, order().total) == (SAIGON, 475000)


@pytest.mark.parametrize(
    "rules",
    [
        {"tools": limit("total", "above", "500000", "deny")},
        {"tools": limit("quantity", "above", "2", "deny")},
        {"tools": limit("product", "contains", "white", "deny")},
        {"tools": limit("address", "contains", "ha noi", "deny")},
        {"tools": limit("payment", "contains", "cash", "deny")},
        {"tools": {"create_order": {"mode": "deny"}}},
        {"deny": ["create_order"]},
    ],
)
def test_no_change_makes_an_order_that_could_not_be_placed(rule, change, rules):
    rule(of=None, **rules)
    assert change(colour="white", quantity=3).calls == [("change_order", "denied")]


def test_a_cap_on_orders_does_not_count_changes(rule, change):
    rule(tools={"create_order": {"per_conversation": 1}})
    assert [change(quantity=each).calls for each in (3, 4)] == [[("change_order", "succeeded")]] * 2


def test_a_paid_order_grows_at_once_and_shrinks_only_with_staff(change, order):
    payments.record_by_staff(SYSTEM, order(), Decimal(420000), "k")
    assert change(size="L").results[0].data["amount_due"] == "40.000 ₫"
    assert change(quantity=1).calls == [("change_order", "pending")]
    assert "Already paid: 420.000 ₫" in waiting().get().wording.detail
    approve()
    assert order().balance == -180000


def test_another_device_needs_the_phone_number_and_staff_and_the_buyer_is_told(change, order):
    assert change(customer="bob", address=SAIGON).results[0].data["problem"] == "unproven_order"
    asked = change(customer="bob", address=SAIGON, detail=LAN["phone"])
    assert (order().address, waiting().get().approver, "Hàng Gai" in asked.reply) == (
        HANOI,
        "ask_staff",
        False,
    )
    approve()
    answer_waiting(order().conversation_id)
    assert order().address == SAIGON
    assert "435.000 ₫" in order().conversation.turns.latest("pk").reply.text


def test_a_waiting_change_gives_way_only_to_one_of_the_same_part(rule, change, order):
    rule(tools={"change_order": {"mode": "ask_staff"}})
    change(quantity=4)
    change("Add 1 more", quantity=5)
    change("Send it to Mai instead", name="Mai")
    assert [each.proposal.figures["change"] for each in waiting()] == ["items", "name"]
    approve()
    assert "5 × Shirt" in waiting().get().wording.detail  # Staff had seen the new name with 2.
    approve()
    assert (order().lines.get().quantity, order().name) == (5, "Mai")


def test_cancelling_an_order_is_not_taken_for_withdrawing_its_change(rule, change, model, say, order):
    rule(tools={"change_order": {"mode": "ask_staff"}})
    change(quantity=4)
    model.script = [call("cancel_order", number=1001)]
    assert Approval.State.WITHDRAWN not in [
        each.state for each in say("Cancel my order").turn.decisions.all()
    ]
    approve()
    assert (order().status, stock_left()["BM"]) == ("cancelled", 5)


def test_a_change_killed_before_any_of_its_commits_is_made_once(model, send, say, order):
    model.script = [call("create_order", items=items(TEA=1), **LAN)]
    say("And a tea")
    for number in count(1):
        asked = call("change_order", number=1002, quantity=number + 1)
        model.script = [
            lambda sent, c=asked: Say("") if sent.body["messages"][-1]["role"] == "tool" else c
        ] * 9
        turn = send("One more")
        if not dies_at_commit(turn, number):
            break
        expire_leases()
        answer_waiting(turn.conversation_id)
        assert [each.result.status for each in Turn.objects.get(pk=turn.pk).calls] == ["succeeded"]
        assert (order(number=1002).events.count(), stock_left()["TEA"]) == (number, 19 - number)
    assert number > 5


def test_a_program_quotes_and_changes_over_mcp_and_is_given_no_remembered_details(mcp_client, order):  # noqa: F811
    ann, bob = (mcp_client("merchant", f"?customer={name}") for name in ("ann", "bob"))
    assert ann.call("quote_order", items=items(TEA=1))["data"]["missing"] == [*LAN]
    assert bob.call("change_order", number=1001, quantity=3)["status"] == "failed"
    for _ in range(2):
        assert ann.call("change_order", number=1001, quantity=3, idempotency_key="k")["status"] == "succeeded"
    assert (order().total, order().events.count()) == (600000, 1)
