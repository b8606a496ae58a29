"""What the person who takes over is told about a conversation."""

import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext

from agents.models import Conversation
from agents.policy.presets import CUSTOMER_SERVICE
from agents.runtime import handoff_summary, handoffs
from agents.runtime.erasure.customers import erase
from agents.runtime.handoff_summary import HandoffSummary, summary_of
from console.changes import SYSTEM
from tests.servers.models import Say, call

TEA = [{"product": "Lotus Tea", "quantity": 1}]


def current():
    return Conversation.objects.select_related("agent").get()


def shown(shop):
    return render_to_string("agents/handoff_summary.html", {"conversation": current(), "shop": shop})


@pytest.fixture
def handed_off(model, say, rule, teas):
    """One order is placed, one fails and one is refused. Then the customer asks for a person."""
    rule(**CUSTOMER_SERVICE.rules.model_dump())
    model.script = [call("create_order", items=TEA), Say("Enjoy it.")]
    say("1 Lotus Tea")
    say("yes")
    model.script = [call("create_order", items=[{"product": "Piano", "quantity": 1}]), Say("We have none.")]
    say("And a piano")
    model.script = [call("create_order", items=[{"product": "Clay Teapot", "quantity": 1}])]
    say("A Clay Teapot then")
    say("no")
    model.script = [call("transfer_to_human", reason="I <b>refunded</b> them"), Say("It is in their inbox.")]
    say("A person, please")


def test_it_lists_what_the_receipts_show_and_keeps_the_models_reason_apart(handed_off, shop):
    summary = summary_of(current())

    assert summary.reason == "I <b>refunded</b> them"
    assert summary.asked == ["And a piano", "A Clay Teapot then", "no", "A person, please"]
    assert [each.result.subjects for each in summary.done] == [("order:1001",)]
    assert [each.result.status for each in summary.not_done] == ["failed", "pending"]
    assert (summary.waiting, [each.number for each in summary.orders]) == ([], [1001])
    assert all(words in shown(shop) for words in ("&lt;b&gt;refunded", "Withdrawn", "Clay Teapot", "#1001"))


def test_an_order_that_was_changed_before_the_yes_is_not_listed_as_undone(model, say, rule, teas):
    rule(**CUSTOMER_SERVICE.rules.model_dump())
    for quantity in (1, 2):
        model.script = [call("create_order", items=[{"product": "Lotus Tea", "quantity": quantity}])]
        say(f"{quantity} Lotus Tea")
    model.script = [Say("Enjoy it.")]
    say("yes")

    summary = summary_of(current())

    assert (len(summary.done), summary.not_done) == (1, [])


def test_what_waits_is_listed_however_long_ago_it_was_asked(model, say, rule, teas, shop, monkeypatch):
    monkeypatch.setattr(handoff_summary, "TURNS_READ", 1)
    rule(tools={"create_order": {"mode": "ask_staff"}})
    model.script = [call("create_order", items=TEA), Say("Hello."), Say("Hello.")]
    say("1 Lotus Tea")
    say("Hello")

    summary = summary_of(current())

    assert ([each.tool for each in summary.waiting], summary.done) == (["create_order"], [])
    assert "No change is confirmed in the latest messages." in shown(shop)


def test_an_earlier_hand_offs_reason_is_not_given_for_a_later_one(handed_off):
    handoffs.hand_back(SYSTEM, current())
    handoffs.take_over(SYSTEM, current())

    assert summary_of(current()).reason == ""


def test_nothing_is_left_of_an_erased_customer(handed_off, shop):
    erase(SYSTEM, current().principal)

    assert (summary_of(current()), shown(shop).strip()) == (HandoffSummary(), "")


def test_more_calls_take_no_more_queries(handed_off, model, say, shop):
    with CaptureQueriesContext(connection) as before:
        shown(shop)
    count = len(before)
    model.script = [call("create_order", items=[{"product": "Lotus Tea", "quantity": 2}]), Say("Enjoy it.")]
    say("2 Lotus Tea")
    say("yes")

    with CaptureQueriesContext(connection) as after:
        assert "#1002" in shown(shop)
    assert len(after) == count
