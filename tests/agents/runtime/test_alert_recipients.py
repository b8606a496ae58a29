"""Who is alerted of what, when nobody has chosen."""

import pytest
from django.utils import timezone

from agents.models import Order, Return
from agents.runtime import handoffs, returns, teamwork
from agents.runtime.order_status import set_status
from audit import broken_chains
from console import problems
from console.alerts import events, outbox, telegram_bot
from console.alerts.models import Destination, Event
from console.changes import SYSTEM
from console.errors import Refusal
from console.models import User
from console.tasks import email_reset_link
from tests.console.alerts.conftest import bot, mail, send_due  # noqa: F401
from tests.servers.models import Say, call

A_PERSON = "I want to talk to a person"


@pytest.fixture
def alerted(mail, signed_in, other_shop):  # noqa: F811
    """Sends what is due, and returns the roles that got it."""
    for role in ("admin", "operator", "merchant", "auditor"):
        signed_in(role)
    outsider = signed_in("operator", at=other_shop).user
    outsider.email = "outsider@rival.test"
    outsider.save()
    return lambda: send_due() or mail.take_recipients()


def raise_again():
    Event.objects.exclude(repeat_at=None).update(repeat_at=timezone.now())
    events.repeat_overdue()


def test_each_role_gets_its_defaults(alerted, shop, say, teas, rule):
    say(A_PERSON)
    assert alerted() == ["admin", "merchant", "operator"]
    problems.report(shop, "one", "", "")
    assert alerted() == ["admin", "operator"]
    problems.report(None, "all", "", "")
    assert alerted() == ["admin", "operator", "outsider"]
    broken_chains.update(shop, {"a": "Cut."}, intact=[])
    assert alerted() == ["admin", "auditor", "operator"]
    say("Order 1 Lotus Tea")
    assert (Event.objects.filter(kind="order").count(), alerted()) == (1, [])


def test_choosing_a_kind_gives_nobody_more_than_their_role_sees(alerted, say, teas):
    say(A_PERSON)
    alerted()
    Destination.objects.update(kinds=["order"])
    say("Order 1 Lotus Tea")
    assert alerted() == ["admin", "merchant", "operator"]


def test_a_merchant_hears_only_of_what_they_could_open(alerted, say, teas, rule, model):
    rule(tools={"create_order": {"mode": "ask_staff"}, "ar_query_receipts": {"mode": "ask_staff"}})
    for tool, arguments, customer, is_for_merchants in (
        ("transfer_to_human", {}, None, False),
        ("ar_query_receipts", {}, None, False),
        ("create_order", {"product": "Lotus Tea", "quantity": 1}, "ann", True),
    ):
        model.script = [call(tool, **arguments), Say("One moment.")]
        say("Please", customer=customer, conversation=tool)
        assert alerted() == ["admin", *["merchant"] * is_for_merchants, "operator"], tool


def test_a_repeat_says_so_and_what_is_settled_before_it_is_sent_is_dropped(alerted, say, mail):  # noqa: F811
    conversation = say(A_PERSON).turn.conversation
    alerted()
    raise_again()
    send_due()
    assert mail.messages[0]["Subject"] == "Tea House: A customer needs a person (still waiting)"
    alerted()
    raise_again()
    outbox.route()
    handoffs.take_over(SYSTEM, conversation)
    assert alerted() == []


def test_a_bot_that_customers_write_to_is_refused_for_alerts(agent, bot):  # noqa: F811
    agent.links.create(kind="telegram", account_id="42")
    with pytest.raises(Refusal, match="Make a new bot"):
        telegram_bot.save(SYSTEM, bot.token)


@pytest.mark.parametrize("can_be_reached", [True, False])
def test_the_assignee_hears_first_and_everyone_if_it_still_waits(alerted, say, can_be_reached):
    merchant = User.objects.get(email__startswith="merchant")
    merchant.destinations.create(way="email", kinds=None if can_be_reached else [])
    teamwork.assign(SYSTEM, say("Hello").turn.conversation, merchant.pk)
    say(A_PERSON)
    assert alerted() == (["merchant"] if can_be_reached else ["admin", "operator"])
    raise_again()
    assert alerted() == ["admin", *["merchant"] * can_be_reached, "operator"]


def test_a_return_is_raised_until_it_is_decided(alerted, say, teas, model, set_terms):
    set_terms(needs=(), checks_details=False, shipping=(), ways_to_pay=(), return_days=7)
    model.script = [call("create_order", product="Lotus Tea", quantity=1), Say("Enjoy it.")]
    say("1 Lotus Tea")
    set_status(SYSTEM, Order.objects.get(), "fulfilled")
    model.script = [call("request_return", number=1001, kind="return", reason="Stale"), Say("Sorry.")]
    say("It is stale, so I want to return it")
    assert Event.objects.get(kind="return").link == "/shops/tea-house/orders/1001/"
    assert alerted() == ["admin", "merchant", "operator"]
    raise_again()
    assert alerted() == ["admin", "merchant", "operator"]
    returns.decline(SYSTEM, Return.objects.get())
    raise_again()
    assert alerted() == []


def test_the_demos_users_are_not_mailed(alerted, shop):
    User.objects.filter(is_admin=True).update(email="admin@demo.test")
    problems.report(shop, "one", "", "")
    email_reset_link("admin@demo.test")
    assert alerted() == ["operator"]
