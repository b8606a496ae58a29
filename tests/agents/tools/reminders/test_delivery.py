"""One delivery per due time, whatever dies and whoever else is ticking."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from django.db import connection

from agents.base.outgoing import SendError
from agents.models import Agent, Conversation, Delivery, Reminder, Turn
from agents.policy.rules import Mode, ToolRule
from agents.runtime import deliveries, reminders
from agents.runtime.turn import MAX_ATTEMPTS, answer_waiting
from agents.tools.reminders import storage
from audit import actions
from audit.descriptions import describe
from audit.verification import verify_chain
from console.changes import SYSTEM
from console.models import Problem
from tests.agents.crashes import Killed, expire_leases, kill
from tests.servers.models import call

at = datetime.fromisoformat
PAGE = "/shops/tea-house/reminders/"


def delivered(reminder):
    """Also refreshes it."""
    reminder.refresh_from_db()
    turns = reminder.conversation.turns.filter(kind=Turn.Kind.REMINDER).order_by("pk")
    return [turn.reply.text for turn in turns]


def told(reminder):
    receipts = reminder.conversation.chain.receipts.filter(action=actions.REMINDER_DUE).order_by("sequence")
    return [describe(each).sentence for each in receipts]


def test_it_arrives_on_time_in_the_shops_zone_without_a_model(remind, shop, clock, tick, model, say, caller):
    shop.time_zone = "Pacific/Auckland"
    shop.save()
    reminder = remind(cronExpr="0 13 * * *")
    assert (reminder.time_zone, reminder.due_at) == ("Pacific/Auckland", at("2026-06-02T01:00Z"))
    clock.set("2026-06-02T00:59:59Z")
    tick()
    assert delivered(reminder) == []

    clock.skip(seconds=1)
    tick(), tick()
    assert delivered(reminder) == ["Reminder: Water the plants"]
    assert (reminder.status, reminder.due_at, len(model.requests)) == ("active", at("2026-06-03T01:00Z"), 2)
    assert told(reminder) == [f"Reminder {reminder.pk} came due on Tuesday 2 June 2026, 13:00 (GMT+12)."]
    assert verify_chain(reminder.conversation.chain).valid
    listed = caller().get("/api/v1/agents/tea-house-support/messages?conversation=c1&customer=ann").json()
    assert (listed[-1]["text"], listed[-1]["reply"]) == (None, "Reminder: Water the plants")
    say("What was that?")
    assert "Reminder: Water the plants" in model.requests[-1].text


def test_after_three_days_down_one_comes_late_and_the_misses_show(remind, use, clock, tick, signed_in):
    reminder = remind("Uống trà", words="Nhắc mình nhé", cronExpr="0 10 * * *")
    clock.skip(days=3)
    before = [*Reminder.objects.values()]
    client = signed_in("merchant")
    use("list", words="Xem giúp mình nhé"), client.get(PAGE)
    assert [*Reminder.objects.values()] == before

    tick(), tick()

    assert delivered(reminder) == [
        "Nhắc bạn: Uống trà\nXin lỗi vì nhắc trễ. Giờ hẹn là 10:00 Thứ Tư, 03/06/2026 (GMT+7).\n"
        "Số lần bị lỡ trước đó: 2."
    ]
    assert reminder.due_at == at("2026-06-04T03:00Z")
    assert "Missed 2 times" in client.get(PAGE).text
    assert told(reminder)[0].endswith("Earlier times missed: 2.")


def test_a_claim_whose_worker_dies_is_delivered_once_or_else_retried(remind, clock, tick, monkeypatch):
    def die(times):
        with monkeypatch.context() as patch:
            patch.setattr(reminders, "follow_up", kill)  # The reply is written, but not committed.
            for _ in range(times):
                with pytest.raises(Killed):
                    tick()
                assert Reminder.objects.filter(status="delivering").count() == 1
                clock.skip(seconds=1), reminders.tick()
                expire_leases()

    first, second = remind(), remind("Tea", {"customer": "bob"}, runAt="in 2 hours")
    clock.skip(hours=1)
    die(1)
    tick(), tick()
    assert (delivered(first), first.status) == (["Reminder: Water the plants"], "done")

    clock.skip(hours=1)
    die(MAX_ATTEMPTS)
    tick()
    assert (delivered(second), second.status, "interrupted" in second.trouble) == ([], "active", True)
    clock.skip(seconds=30)
    tick()
    assert (delivered(second), second.status, second.trouble) == (["Reminder: Tea"], "done", "")


@pytest.mark.django_db(transaction=True)
def test_racing_schedulers_deliver_each_due_time_once(remind, clock, tick):
    reminders = [remind(who={"conversation": name}, cronExpr="0 * * * *") for name in "ab"]

    def race(_):
        try:
            tick()
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        for _ in range(3):
            clock.skip(hours=1)
            list(pool.map(race, range(4)))
            tick()

    assert [(len(delivered(each)), each.missed) for each in reminders] == [(3, 0)] * 2


def test_a_paused_agent_backs_off_and_then_fails_or_moves_on(remind, clock, tick, signed_in):
    once, daily = remind(), remind("Tea", {"customer": "bob"}, cronExpr="0 10 * * *")
    Agent.objects.update(paused=True)
    clock.skip(hours=1)
    for tries, pause in enumerate(reminders.BACKOFF, 1):
        tick()
        clock.skip(seconds=pause.total_seconds() - 1), tick()
        assert (delivered(once), once.status, len(told(once))) == ([], "active", tries)
        clock.skip(seconds=2)
    tick()

    assert (delivered(once), once.status) == ([], "failed")
    assert (delivered(daily), daily.status, daily.missed) == ([], "active", 1)
    assert Problem.objects.get().title == "Support could not deliver a reminder"
    assert signed_in("merchant").get(PAGE).text.count("Not delivered. The agent is paused.") == 2
    Agent.objects.update(paused=False)
    clock.set("2026-06-02T03:00Z")
    tick()
    assert (delivered(daily), Problem.objects.count()) == (["Reminder: Tea"], 0)


def test_a_new_rule_or_a_cancellation_stops_even_one_that_is_claimed(remind, clock, tick, rule):
    cancelled, denied = remind(), remind("Tea")
    clock.skip(hours=1)
    reminders.tick()
    storage.cancel_by_staff(SYSTEM, cancelled)
    rule(of=None, deny=("cron",))
    tick()

    assert (delivered(cancelled), cancelled.status) == ([], "cancelled")
    assert (delivered(denied), denied.status) == ([], "failed")
    assert "It was held back. Policy no longer allows it." in told(denied)[0]


def test_on_discord_it_is_done_only_once_sent(remind, clock, tick):
    sent, lost = remind(), remind("Tea")
    Conversation.objects.update(channel="discord")
    clock.skip(hours=1)
    tick(), tick()
    assert (len(delivered(sent)), sent.status, sent.delivered_at) == (2, "delivering", None)

    lost.refresh_from_db()
    deliveries.fail(lost.turn.delivery.pk, SendError("No access.", is_final=True))
    Delivery.objects.filter(turn=sent.turn).update(state=Delivery.State.SENT)
    tick()

    assert (len(delivered(sent)), sent.status) == (2, "done")
    assert (len(delivered(lost)), lost.status, "Discord" in lost.trouble) == (2, "failed", True)


def test_cancelling_stops_a_reminder_that_waits_for_discord(remind, clock, tick, agent):
    reminder, link = remind(), agent.links.create(kind="discord")
    Conversation.objects.update(channel="discord")
    clock.skip(hours=1)
    tick()
    Delivery.objects.update(due_at=clock())
    assert len(deliveries.due(link)) == 1

    storage.cancel_by_staff(SYSTEM, reminder)

    assert deliveries.due(link) == []


@pytest.mark.parametrize("crossed", [False, True])
def test_it_leaves_a_confirmation_standing(remind, clock, rule, model, say, send, teas, shop, crossed):
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER)})
    reminder = remind(runAt="in 1 minute")
    model.script = [call("create_order", items=[{"product": "Lotus Tea", "quantity": 1}])]
    question = say("One lotus tea").reply
    clock.skip(minutes=1)
    reminders.tick()
    if not crossed:
        answer_waiting(reminder.conversation_id)
    answer_waiting(send("yes").conversation_id)

    assert delivered(reminder) == [f"Reminder: Water the plants\n\n{question}"]
    assert shop.orders.count() == 1
