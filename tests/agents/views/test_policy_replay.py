"""Replaying calls that really passed the gate against a draft policy."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agents.models import Approval, Call, Turn
from agents.policy.rules import Limit, Rules, ToolRule
from agents.runtime import approvals
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.turn import answer_waiting
from agents.views.policy.replay import replay
from console.changes import SYSTEM
from tests.servers.models import call

LARGE = Limit(argument="total", comparison="above", value="100", then="ask_staff")


@pytest.fixture
def order(model, say, teas):
    def order(quantity=1, **who):
        model.script = [call("create_order", items=[{"product": "Lotus Tea", "quantity": quantity}])]
        return say(f"{quantity} lotus teas", **who)

    return order


@pytest.fixture
def look_up(model, say):
    def look_up(**who):
        model.script = [call("get_order")]
        return say("My orders?", **who)

    return look_up


def on(tool, **rule):
    return {"tools": {tool: ToolRule(**rule)}}


def effects(shop, agent, **draft):
    result = replay(shop, agent, Rules(**draft))
    return result.calls, {finding.effect.value: finding.count for finding in result.findings}


def move(said, moment):
    Turn.objects.filter(pk=said.turn.pk).update(received_at=moment)
    Call.objects.filter(step__turn=said.turn).update(admitted_at=moment)


def test_a_denial_stops_the_calls_of_its_tool_and_names_their_conversations(shop, agent, order, look_up):
    orders = [order(customer=name).turn.conversation for name in ("ann", "bo")]
    look_up()

    result = replay(shop, agent, Rules(deny=["create_*"]))

    [stopped] = result.findings
    assert (result.calls, stopped.effect.value, stopped.count) == (3, "stopped", 2)
    assert [example.conversation for example in stopped.examples] == orders[::-1]
    assert "“create_*” in the agent's deny list" in stopped.examples[0].reason


def test_a_limit_is_tried_on_the_total_that_was_worked_out_then(shop, agent, order):
    order(8), order(9)

    assert effects(shop, agent, **on("create_order", limits=[LARGE])) == (2, {"asked about": 1})


def test_lifting_a_denial_lets_through_what_was_refused_but_no_unknown_tool(
    shop, agent, rule, order, model, say
):
    rule(deny=["create_order", "teleport"])
    order()
    model.script = [call("teleport")]
    say("Beam me up")

    assert effects(shop, agent) == (2, {"let through": 1})


def test_a_request_that_two_people_approved_counts_once(shop, agent, rule, order, say):
    rule(**on("create_order", mode="ask_customer", limits=[LARGE]))
    conversation = order(9).turn.conversation
    say("yes")
    approvals.decide(SYSTEM, Approval.objects.get(state="waiting"), agree=True)
    answer_waiting(conversation.pk)
    assert (shop.orders.count(), Call.objects.count()) == (1, 3)

    assert effects(shop, agent) == (1, {"let through": 1})
    order(1)
    assert effects(shop, agent, **on("create_order", mode="ask_customer", limits=[LARGE], per_day=1)) == (
        2,
        {"stopped": 1},
    )


def test_a_call_that_nobody_agreed_to_uses_up_no_quota(shop, agent, rule, order):
    rule(**on("create_order", mode="ask_customer"))
    order(customer="ann"), order(customer="bo")

    assert effects(shop, agent, **on("create_order", mode="ask_customer", per_day=1)) == (2, {})


def test_a_conversations_count_leaves_out_earlier_days(shop, agent, look_up):
    move(look_up(), timezone.now() - timedelta(days=8))
    look_up(), look_up(), look_up(customer="bo")

    assert effects(shop, agent, **on("get_order", per_conversation=1)) == (3, {"stopped": 1})


def test_a_days_count_starts_again_at_the_shops_midnight(shop, agent, look_up):
    midnight = (timezone.localtime(timezone=shop.zone) - timedelta(days=2)).replace(hour=0, minute=0)
    for minutes in (-10, 10, 20):
        move(look_up(), midnight + timedelta(minutes=minutes))

    assert effects(shop, agent, **on("get_order", per_day=1)) == (3, {"stopped": 1})


def test_the_shops_draft_is_tried_on_each_of_its_agents_and_no_other_shops(
    shop, other_shop, agent, rule, look_up
):
    sales, rival = (create_agent(SYSTEM, at, "sales", Profile(name="Sales")) for at in (shop, other_shop))
    look_up(), look_up(to=sales), look_up(to=rival)
    rule(profile="full")

    assert effects(shop, None, deny=["get_order"]) == (2, {"stopped": 2})
    assert effects(shop, None, profile="minimal") == (2, {"stopped": 1})
    assert effects(shop, None, **on("get_order", per_day=1)) == (2, {})
    assert effects(shop, sales, deny=["get_order"]) == (1, {"stopped": 1})


def test_the_commands_of_exec_are_judged(shop, agent, rule, model, say):
    rule(safe_bins=["ls", "git"])
    for command in ("ls -l", "git status"):
        model.script = [call("exec", command=command)]
        move(say("Run it", customer=None), timezone.now())

    assert effects(shop, agent, safe_bins=["ls"]) == (2, {"stopped": 1})


def test_a_busy_week_is_capped_and_earlier_calls_still_count(shop, agent, look_up, monkeypatch):
    monkeypatch.setattr("agents.views.policy.replay.MAX_CALLS", 2)
    for name in ("ann", "bo", "cy"):
        look_up(customer=name)

    assert replay(shop, agent, Rules()).capped
    assert effects(shop, agent, **on("get_order", per_day=2)) == (2, {"stopped": 1})


def test_the_queries_do_not_grow_with_the_calls(shop, agent, rule, order, say, look_up):
    rule(deny=["get_order"], **on("create_order", mode="ask_customer"))
    counts = []
    for name in ("ann", "bo", "cy"):
        order(customer=name), say("yes", customer=name), look_up(customer=name)
        with CaptureQueriesContext(connection) as queries:
            found = replay(shop, agent, Rules()).findings[0]
            assert found.examples[0].conversation.principal.label == name
        counts.append(len(queries))

    assert counts == [counts[0]] * 3
