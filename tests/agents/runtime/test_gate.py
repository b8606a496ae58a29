"""No action outside policy, and none without a receipt."""

import json

import pytest

from agents.models import Conversation
from agents.runtime import agent_settings, gate
from agents.runtime.turn import answer_waiting
from agents.tools import all_tools
from audit import actions, ledger
from audit.verification import verify_chain
from console.changes import SYSTEM
from tests.agents.crashes import dies_at_commit, expire_leases
from tests.catalogues import publish
from tests.servers.models import Say, call

pytestmark = pytest.mark.usefixtures("teas")

TEA = {"items": [{"product": "Lotus Tea", "quantity": 2}]}


def receipts(said):
    chain = said.turn.conversation.chain
    assert verify_chain(chain).valid
    return [(each.target, each.status) for each in chain.receipts.order_by("sequence")]


def test_a_changing_call_has_an_intent_and_an_outcome_and_a_reading_call_one_receipt(model, say):
    model.script = [call("search_knowledge", query="tea"), call("create_order", **TEA)]

    assert receipts(say("Two lotus teas")) == [
        ("api", "success"),
        ("search_knowledge", "success"),
        ("create_order", "pending"),
        ("create_order", "success"),
        ("api", "success"),
    ]


def test_receipts_hold_nothing_personal(model, say):
    model.script = [call("create_order", **TEA, phone="0912345678"), call("Ann lives at 5 Elm Row")]

    said = say("Call me on 0912345678", customer="ann@example.test")

    signed = b"".join(ledger.lines(said.turn.conversation.chain)).decode()
    assert "order:1001" in signed
    assert not any(personal in signed for personal in ("0912345678", "ann@example", "Elm", "Lotus"))


def test_a_tool_does_not_run_if_its_intent_cannot_be_recorded(model, say, shop, monkeypatch):
    def unavailable(_call):
        raise OSError("no signer")

    monkeypatch.setattr(gate.receipts, "record_intent", unavailable)
    model.script = [call("create_order", **TEA)]

    with pytest.raises(OSError, match="no signer"):
        say("Two lotus teas")
    assert not shop.orders.exists()


def test_an_unknown_tool_is_refused_with_a_receipt(model, say):
    model.script = [call("give_refund", amount=5)]

    said = say("Refund me")

    assert said.calls == [("give_refund", "denied")]
    assert ("give_refund", "failure") in receipts(said)


def test_a_tool_that_is_denied_mid_turn_is_refused_with_the_rule_and_its_version(model, say, shop, rule):
    look_up = type(all_tools()["get_order"]).run
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            type(all_tools()["get_order"]), "run", lambda *call: rule(deny=["*"]) and look_up(*call)
        )
        model.script = [Say(calls=[("get_order", {}), ("create_order", TEA)])]
        said = say("Two lotus teas")

    assert said.calls == [("get_order", "succeeded"), ("create_order", "denied")]
    assert "deny" in said.results[1].summary
    signed = [json.loads(bytes(each.outcome.line))["issuer"]["runtime"]["policy"] for each in said.turn.calls]
    assert signed == ["shop 0, agent 1", "shop 0, agent 2"]
    assert "tools" not in model.requests[1].body
    assert not shop.orders.exists()


def test_a_staff_tool_is_neither_offered_to_a_customer_nor_run_for_one(model, say, monkeypatch):
    monkeypatch.setattr(type(all_tools()["get_order"]), "for_customers", False)
    model.script = [call("get_order"), Say("No."), call("get_order")]

    assert say("Orders?").calls == [("get_order", "denied")]
    assert "get_order" not in json.dumps(
        [tool["function"]["name"] for tool in model.requests[0].body["tools"]]
    )
    assert say("Orders?", customer=None).calls == [("get_order", "succeeded")]


def test_a_repeated_action_runs_once_in_a_turn_and_again_in_the_next(model, say, shop):
    respelled = {"items": [{"quantity": "2", "product": " Lotus Tea"}], "price": 1}
    model.script = [Say(calls=[("create_order", TEA)] * 2), call("CREATE_ORDER", **respelled)]

    said = say("Two lotus teas")

    assert [order.total for order in shop.orders.all()] == [25]
    assert [(each.status, each.data["number"]) for each in said.results] == [("succeeded", 1001)] * 3
    assert said.turn.conversation.chain.receipts.filter(action=actions.CALL_REPEATED).count() == 2

    model.script = [call("create_order", **TEA)]
    say("The same again"), say("yes")
    assert shop.orders.count() == 2


def test_a_turn_may_make_only_so_many_calls(model, say):
    model.script = [Say(calls=[("get_order", {})] * (gate.MAX_CALLS_PER_TURN + 1))]

    statuses = [status for _, status in say("Orders?").calls]

    assert statuses == ["succeeded"] * gate.MAX_CALLS_PER_TURN + ["denied"]


def test_a_fault_in_a_tool_fails_the_call_and_not_the_turn(model, say, monkeypatch):
    monkeypatch.setattr(type(all_tools()["create_order"]), "run", lambda *_: 1 / 0)
    model.script = [call("create_order", **TEA), Say("That failed.")]

    said = say("Two lotus teas")

    assert (said.calls, said.reply) == ([("create_order", "failed")], "That failed.")


def test_a_paused_agent_asks_no_model_and_says_that_it_is_paused(model, say, agent):
    agent_settings.set_paused(SYSTEM, agent, True)
    assert "paused" in say("Hello").reply
    assert model.requests == []

    agent_settings.set_paused(SYSTEM, agent, False)
    assert say("Hello").reply == "I see."


def test_a_new_price_does_not_restock_what_is_sold_and_a_new_count_does(model, say, shop):
    def order_two(price, stock):
        publish(shop, f"Name,Price,Stock\nLotus Tea,{price},{stock}\nClay Teapot,$40.00,100\n")
        model.script = [call("create_order", **TEA)]
        return say("Two lotus teas", customer=f"{price} {stock}").calls[0][1]

    assert [order_two("$12", 2), order_two("$13", 2), order_two("$13", 3)] == [
        "succeeded",
        "failed",
        "succeeded",
    ]


def test_a_pause_stops_a_call_that_the_model_was_already_writing(model, send, agent, shop):
    model.script = [call("create_order", **TEA)]
    turn = send("Two lotus teas")
    dies_at_commit(turn, 4)
    assert turn.calls
    agent_settings.set_paused(SYSTEM, agent, True)
    expire_leases()

    answer_waiting(turn.conversation_id)

    assert ([each.result.status for each in turn.calls], shop.orders.count()) == (["denied"], 0)


def test_a_denied_tool_is_refused_before_it_looks_at_anything(model, say, rule):
    rule(deny=["create_order"])
    model.script = [call("create_order", items=[{"product": "Lotus"}])]

    [result] = say("Lotus, please").results

    assert (result.status, result.data) == ("denied", {})


def test_a_personal_tool_is_refused_in_a_group_even_if_the_model_calls_it(model, say):
    Conversation.objects.filter(pk=say("Hello").turn.conversation_id).update(is_group=True)
    model.script = [call("get_order")]

    assert say("My orders?").calls == [("get_order", "denied")]
