"""What raises an event, and for how long one is raised again."""

from uuid import uuid4

import pytest
from django.utils import timezone

from agents.models import Approval, Channel, Conversation, Order
from agents.runtime import approvals, handoffs, inbox
from agents.runtime.turn import answer_waiting
from audit import broken_chains
from console import problems
from console.alerts import events
from console.alerts.models import Event
from console.changes import SYSTEM

A_PERSON = "I want to talk to a person"


def raised():
    return list(Event.objects.order_by("pk").values_list("kind", "repeat"))


def wait():
    Event.objects.exclude(repeat_at=None).update(repeat_at=timezone.now())
    events.repeat_overdue()


def test_a_hand_off_is_raised_once_and_then_three_more_times_while_nobody_takes_it(say):
    conversation = say(f"{A_PERSON}. I am Ann Lee").turn.conversation
    say(A_PERSON)
    events.repeat_overdue()
    event = Event.objects.get()
    assert event.data == {"agent": "support", "conversation": conversation.pk}
    assert event.link == f"/shops/tea-house/conversations/{conversation.pk}/"
    for _ in range(5):
        wait()
    assert raised() == [("handoff", repeat) for repeat in range(4)]


@pytest.mark.parametrize("settle", [handoffs.take_over, handoffs.hand_back])
def test_a_settled_hand_off_is_not_raised_again(say, settle):
    settle(SYSTEM, say(A_PERSON).turn.conversation)
    wait()
    assert raised() == [("handoff", 0)]


def test_a_later_hand_off_does_not_revive_an_earlier_one(say):
    handoffs.hand_back(SYSTEM, say(A_PERSON).turn.conversation)
    say(A_PERSON)
    wait()
    assert raised() == [("handoff", 0), ("handoff", 0), ("handoff", 1)]


def test_an_approval_is_raised_until_it_is_decided_and_its_order_once(say, rule, teas):
    rule(tools={"create_order": {"mode": "ask_staff"}})
    conversation = say("Order 1 Lotus Tea").turn.conversation
    wait()
    approvals.decide(SYSTEM, Approval.objects.get(), agree=True)
    answer_waiting(conversation.pk)
    wait()
    assert raised() == [("approval", 0), ("approval", 1), ("order", 0)]
    assert Event.objects.get(kind="order").link == "/shops/tea-house/orders/1001/"


def test_a_customers_own_confirmation_raises_nothing(say, rule, teas):
    rule(tools={"create_order": {"mode": "ask_customer"}})
    say("Order 1 Lotus Tea")
    assert (Approval.objects.count(), raised()) == (1, [])


def test_the_test_chat_raises_nothing(agent, rule, teas):
    rule(tools={"create_order": {"mode": "ask_staff"}})
    tester = inbox.principal_of(agent, "user:1", "Tester", is_staff=False)
    for text in (A_PERSON, "Order 1 Lotus Tea"):
        answer_waiting(inbox.accept(agent, Channel.CONSOLE, tester, "c", uuid4().hex, text).conversation_id)
    approvals.decide(SYSTEM, Approval.objects.get(), agree=True)
    answer_waiting(Conversation.objects.get(handed_off_at__isnull=False).pk)
    assert (Order.objects.count(), raised()) == (1, [])


def test_a_problem_is_raised_only_when_it_is_new_and_without_its_words(shop):
    for detail in ("Ann said one thing", "Ann said another"):
        problems.report(shop, "key", "Ann", detail)
    assert "Ann" not in str(Event.objects.values().get())
    problems.resolve(shop, "key")
    problems.report(shop, "key", "Again", "")
    assert raised() == [("problem", 0)] * 2


def test_each_newly_broken_chain_is_raised_and_not_also_as_a_problem(shop):
    for broken in ({"a": "Cut."}, {"a": "Cut."}, {"a": "Cut.", "b": "Changed."}):
        broken_chains.update(shop, broken, intact=[])
    found = Event.objects.order_by("pk").values_list("kind", "data__chain")
    assert list(found) == [("broken_chain", "a"), ("broken_chain", "b")]
