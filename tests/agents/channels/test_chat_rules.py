"""What holds on every chat channel: fragments, groups and the daily cap."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import Agent, Turn
from agents.policy.presets import CUSTOMER_SERVICE
from agents.runtime import inbox
from agents.runtime.turn import answer_waiting
from agents.tasks import tidy_budgets
from tests.servers.models import Say, call


@pytest.fixture
def type_in(agent):
    def type_in(id, text, **where):
        principal = inbox.principal_of(agent, "discord:1", "ann", is_staff=False)
        return inbox.accept(agent, "discord", principal, "room", id, text, **where)

    return type_in


def after_a_pause(turn):
    Turn.objects.update(due_at=timezone.now())
    answer_waiting(turn.conversation_id)
    return Turn.objects.get(pk=turn.pk)


def test_quick_fragments_get_one_answer_and_a_repeated_one_counts_once(type_in, model):
    turn = type_in("1", "shop oi")
    answer_waiting(turn.conversation_id)
    assert [type_in(id, text) for id, text in [("2", "tra sen"), ("3", "gia?"), ("2", "tra sen")]] == [
        turn
    ] * 3

    assert after_a_pause(turn).text == "shop oi\ntra sen\ngia?"
    assert (len(model.requests), type_in("3", "gia?"), type_in("4", "Next") == turn) == (1, turn, False)
    assert type_in("5", "x" * inbox.MAX_TEXT).text == "x" * inbox.MAX_TEXT


def test_a_yes_that_is_taken_back_in_the_same_breath_orders_nothing(type_in, rule, teas, shop):
    rule(**CUSTOMER_SERVICE.rules.model_dump())
    after_a_pause(type_in("1", "Order 1 Lotus Tea"))
    type_in("2", "yes")

    after_a_pause(type_in("3", "wait no"))

    assert not shop.orders.exists()


def test_a_group_is_neither_offered_nor_given_a_members_orders(type_in, model):
    model.script = [call("get_order")]

    turn = after_a_pause(type_in("1", "My orders?", is_group=True))

    assert (turn.calls[0].result.status, "direct message" in turn.calls[0].result.summary) == ("denied", True)
    assert "get_order" not in str(model.requests[0].body["tools"])


def test_past_its_daily_cap_an_agent_holds_until_the_next_day(say, model, shop):
    Agent.objects.update(daily_tokens=100)
    model.script = [Say("Hello."), Say("Good morning.")]

    assert say("Hi").reply == "Hello."
    assert say("Shop ơi, còn hàng không?").reply.startswith("Xin lỗi, hôm nay")
    assert "daily cap on tokens of the agent support (100) is used up" in shop.problems.get().title
    shop.spends.update(period=shop.start_of().date() - timedelta(days=40))
    tidy_budgets()
    assert (shop.problems.count(), say("Hi").reply) == (0, "Good morning.")
