"""What the summary rows make of real turns."""

import random
from collections import Counter, defaultdict
from datetime import timedelta
from decimal import Decimal
from unittest.mock import patch

import pytest
from django.utils import timezone

from agents.llm.base import ToolCall
from agents.llm.ceilings import set_ceiling
from agents.models import Channel, CountedConversation, Incident, Order, Rating, Sale, Step, Turn, Visit
from agents.models.budgets import Scope
from agents.reports import counting
from agents.runtime import direct_calls, handoffs, inbox, order_status, returns
from agents.runtime.agent_settings import ModelInput, set_reader_model
from agents.runtime.erasure import customers
from agents.runtime.turn import answer_waiting
from console.changes import SYSTEM
from tests.agents.connectors.conftest import connect  # noqa: F401
from tests.agents.connectors.test_commerce import store  # noqa: F401
from tests.catalogues import publish
from tests.servers.models import Say, call

TEA = [{"product": "Lotus Tea", "quantity": 1}]
DAY, WEEK = timedelta(days=1), timedelta(days=7)


def picked(figures, *keys):
    return [figures.get(key, 0) for key in keys]


def rate(said, is_good, is_of_staff=False):
    turn = said.turn
    Rating.objects.create(conversation=turn.conversation, turn=turn, is_good=is_good, is_of_staff=is_of_staff)


@pytest.mark.parametrize("seed", range(3))
def test_the_summaries_equal_a_plain_recount_whenever_they_were_made(seed, shop, teas, clock, say, report):
    draw, hours, log = random.Random(seed), 24 * 45, defaultdict(list)
    for number in range(24):
        clock.set(hours=(hours := max(hours - draw.choice([0, 1, 23, 25, 80, 170]), 1)))
        who, text = draw.choice("abc"), draw.choice(["Hello", "Hello", "I want to talk to a person", "order"])
        said = say(f"Order {number + 1} Lotus Tea" if text == "order" else text, customer=who)
        log[who].append(
            (said.turn.received_at, {tool for tool, status in said.calls if status == "succeeded"})
        )
        if draw.random() < 0.2 and (order := shop.orders.filter(status="placed").order_by("pk").first()):
            order_status.set_status(SYSTEM, order, "cancelled")
            answer_waiting(order.conversation_id)
        if draw.random() < 0.3:
            counting.count_changed()
        elif draw.random() < 0.3:
            with patch("agents.reports.sales.count", side_effect=SystemExit), pytest.raises(SystemExit):
                counting.count_changed()
    clock.set(hours=0)

    expected = Counter()
    for messages in log.values():
        starts = [n for n, (at, _) in enumerate(messages) if not n or at - messages[n - 1][0] >= DAY]
        for start, end in zip(starts, [*starts[1:], len(messages)], strict=True):
            tools, last = set().union(*(each for _, each in messages[start:end])), messages[end - 1][0]
            if "transfer_to_human" in tools:
                expected["handoffs"] += 1
            elif end < len(messages) and messages[end][0] - last <= WEEK:
                expected["reopened"] += 1
            elif timezone.now() - last < WEEK:
                expected["too_recent"] += 1
            else:
                expected["settled_acted" if "create_order" in tools else "settled_silent"] += 1
    keys = ("handoffs", "reopened", "too_recent", "settled_acted", "settled_silent")
    kept, figures = shop.orders.exclude(status="cancelled"), report()
    assert picked(figures, *keys) == picked(expected, *keys)
    assert picked(figures, "conversations", "messages") == [expected.total(), 24]
    assert picked(figures, "orders", "cancelled") == [len(kept), shop.orders.count() - len(kept)]
    assert figures.get("revenue_$", 0) == sum(order.total for order in kept)

    for model in (Visit, Sale, Incident, CountedConversation):  # As after an upgrade.
        model.objects.all().delete()
    assert counting.is_catching_up(shop)
    with patch.object(counting, "BATCH", 1):
        assert counting.count_changed(seconds=0) == 1
    assert (counting.is_catching_up(shop), report(), counting.is_catching_up(shop)) == (True, figures, False)
    assert counting.count_changed() == 0


def test_staff_the_test_chat_and_programs_own_calls_are_left_out(agent, teas, say, report):
    say("Order 1 Lotus Tea", customer=None)
    ann = inbox.principal_of(agent, "api:ann", "ann", is_staff=False)
    answer_waiting(inbox.accept(agent, Channel.CONSOLE, ann, "c", "1", "Order 1 Lotus Tea").conversation_id)
    order = ToolCall("1", "create_order", {"items": TEA})
    answer_waiting(direct_calls.accept(agent, Channel.MCP, ann, order, "An order").conversation_id)

    assert (Order.objects.count(), report()) == (3, {})


def test_currencies_stay_apart_and_a_refund_comes_off_revenue(shop, say, report):
    publish(shop, "Name,Price\nLotus Tea,12.50 USD\nClay Teapot,40 EUR\n")
    say("Order 2 Lotus Tea")
    say("Order 1 Clay Teapot", customer="bob")
    assert picked(report(), "orders", "revenue_USD", "revenue_EUR") == [2, 25, 40]

    order = shop.orders.get(currency="USD")
    order_status.set_status(SYSTEM, order, "fulfilled")
    returns.record_refund(SYSTEM, order, Decimal(5))

    assert picked(report(), "orders", "refunded", "revenue_USD", "revenue_EUR") == [2, 1, 20, 40]


def test_a_connected_order_outlasts_erasure_and_follows_what_staff_do(store, model, say, report):  # noqa: F811
    store("haravan")
    details = {"items": TEA, "name": "Lan", "phone": "0912345678", "address": "1 Lê Lợi"}
    placed = []
    for who, phone in (("ann", "0912345670"), ("bob", "0987000111")):
        model.script = [call("create_order", **details | {"name": who, "phone": phone})]
        placed.append(say("One tea", customer=who))
    assert picked(report(), "orders", "revenue_VND") == [2, 240_000]

    customers.erase(SYSTEM, placed[0].turn.conversation.principal)
    assert picked(report(), "orders", "revenue_VND") == [2, 240_000]

    model.script = [call("cancel_order", number=placed[1].results[0].data["number"])]
    assert say("Cancel it", customer=None).calls == [("cancel_order", "succeeded")]
    assert picked(report(), "orders", "cancelled", "revenue_VND") == [1, 1, 120_000]


def test_ratings_and_a_paused_agent_decide_how_a_conversation_ended(agent, teas, clock, say, report):
    clock.set(days=8)
    said = {
        who: say("Order 1 Lotus Tea" if who == "cy" else "Hello", customer=who)
        for who in ("ann", "bob", "cy")
    }
    agent.paused = True
    agent.save()
    say("Hello", customer="di")
    clock.set(days=0)
    endings = ("settled_acted", "settled_rated_good", "settled_silent", "unhelped")
    assert picked(report(), *endings) == [1, 0, 2, 1]

    rate(said["ann"], True)
    rate(said["bob"], True, is_of_staff=True)
    rate(said["cy"], False)

    assert picked(report(), *endings) == [0, 1, 1, 2]
    assert picked(report(), "agent_good", "agent_bad", "staff_good", "staff_bad") == [1, 1, 1, 0]


def test_a_handoff_is_explained_by_what_led_up_to_it(rule, teas, model, say, report):
    transfer = call("transfer_to_human")
    for who, script in {
        "asked": [transfer],
        "not_found": [call("search_knowledge", query="zebra saddles"), transfer],
        "failed": [call("cancel_order", number=9999), transfer],
    }.items():
        model.script = script
        say("Help me", customer=who)
    handoffs.take_over(SYSTEM, say("Hello", customer="stepped_in").turn.conversation)
    rule(tools={"create_order": {"mode": "ask_staff"}})
    model.script = [call("create_order", items=TEA)]
    say("One tea", customer="approval")

    reasons = dict(Visit.objects.values_list("principal__label", "reason")) if report() else {}

    assert (len(reasons), [*reasons]) == (5, [*reasons.values()])


def test_an_order_that_only_lacks_details_is_no_failure_behind_a_hand_off(teas, model, say, report):
    model.script = [call("create_order", items=[{"product": "Lotus Tea"}]), call("transfer_to_human")]

    assert say("Tea, and a person", customer="ann").calls[0] == ("create_order", "failed")
    assert picked(report(), "handoff_asked", "handoff_failed") == [1, 0]


def test_a_false_claim_counts_only_if_it_was_withheld(agent, teas, model, say, report):
    for mode in ("enforce", "observe"):
        agent.guard = mode
        agent.save()
        model.script = [Say("I have cancelled your order 1001.")]
        say("Hello", customer=mode)

    assert report()["false_claims"] == 1


def test_erasure_takes_what_a_customer_asked_for_at_once(teas, say, report):
    asked = say("Do you sell zebra saddles?")
    say("How much is the Lotus Tea?")
    assert report()["not_found"] == 1

    customers.erase(SYSTEM, asked.turn.conversation.principal)

    assert not Incident.objects.exists()
    assert picked(report(), "not_found", "conversations") == [0, 1]


def test_a_turn_that_was_counted_while_it_waited_is_counted_again(model, send, report):
    turn = send("Hello")
    assert "first_reply" not in report()

    answer_waiting(turn.conversation_id)
    Turn.objects.update(answered_at=turn.received_at + timedelta(seconds=4))
    Step.objects.update(cost=Decimal("0.02"))

    assert picked(report(), "first_reply", "cost_per_conversation", "unpriced") == [4, Decimal("0.02"), 0]


def test_a_customer_whom_a_budget_cut_off_is_not_settled(model, shop, clock, say, report):
    clock.set(days=8)
    say("Hello")
    set_ceiling(SYSTEM, shop, Scope.SHOP, Decimal(0))
    say("Do you ship to Hanoi?")
    clock.set(days=0)

    assert picked(report(), "settled", "unhelped") == [0, 1]


@pytest.mark.parametrize(("writer", "reader"), [("gpt-4o", "home-made"), ("home-made", "gpt-4o")])
def test_a_cost_is_not_whole_if_the_model_or_its_reader_has_no_price(
    writer, reader, model, settings, agent, teas, say, report, monkeypatch
):
    monkeypatch.setattr("agents.llm.choice.rows", lambda sql: [("127.0.0.1",)])
    settings.MODEL = f"openai:{writer}"
    set_reader_model(SYSTEM, agent, ModelInput("openai", reader, model.url))
    model.script = [Say("Hello.")] * 3

    step = say("Please cancel my order 1001").turn.steps.first()

    assert (step.cost > 0, step.whole_cost, report()["unpriced"]) == (True, None, 1)
