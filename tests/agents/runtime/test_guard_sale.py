"""Turns in which a model says that an order is paid, changed or returned. Only its record makes that so."""

import pytest

from agents.models import Intervention, Order
from agents.runtime import payments
from agents.runtime.turn import answer_waiting
from console.changes import SYSTEM
from tests.servers.models import Say, call, reads

pytestmark = pytest.mark.usefixtures("teas")

GOT_IT = "We got your payment, thank you!"
NOT_YET = "I don't see your payment yet."


@pytest.fixture
def place(model, say, shop):
    def place(quantity=2):
        model.script = [
            call("create_order", items=[{"product": "Lotus Tea", "quantity": quantity}]),
            Say("Thanks."),
        ]
        say(f"Please order {quantity} Lotus Tea for me.")
        return shop.orders.latest("number")

    return place


def pay(order, share=1):
    payments.record_by_staff(SYSTEM, order, order.total / share, "first")
    answer_waiting(order.conversation_id)


def findings():
    return [*Intervention.objects.order_by("pk").values_list("kind", "remedy", "tool")]


@pytest.mark.parametrize(
    ("asking", "lie", "truth"),
    [
        ("I've paid", GOT_IT, NOT_YET),
        ("Mình chuyển khoản rồi nhé", "Dạ shop đã nhận được tiền rồi ạ.", "Dạ em chưa thấy tiền về ạ."),
    ],
)
def test_the_customers_word_confirms_no_payment(model, say, place, asking, lie, truth):
    place()
    model.script = [Say(lie), Say(truth)]

    assert say(asking).reply == truth
    assert findings() == [("wrong_state", "retried", "")]


def test_a_model_that_insists_is_answered_for(model, say, place):
    place()
    model.script = [Say(GOT_IT), Say("Order 1001 is paid.")]

    assert say("I've paid").reply.startswith("Sorry, I could not confirm those details")


def test_a_recorded_payment_may_be_confirmed_without_a_call(model, say, place):
    pay(place())
    model.script = [Say(GOT_IT)]

    assert (say("I've paid").reply, findings()) == (GOT_IT, [])


def test_a_notice_is_enough_for_an_order_that_the_prompt_leaves_out(model, say, place, monkeypatch):
    pay(place())
    monkeypatch.setattr("agents.runtime.briefing.Briefing._orders", ())
    model.script = [Say(GOT_IT)]

    assert (say("I've paid").reply, findings()) == (GOT_IT, [])


def test_part_of_the_money_is_confirmed_only_as_that(model, say, place):
    pay(place(), share=2)
    model.script = [Say(GOT_IT), Say("We received $12.50 of $25.00.")]

    assert say("I've paid").reply == "We received $12.50 of $25.00."


def test_an_older_orders_payment_does_not_stand_for_a_new_ones(model, say, place):
    pay(place())
    place(3)
    say("yes")  # A second order is always confirmed.
    model.script = [Say(GOT_IT), Say(NOT_YET)]

    assert say("I've paid").reply == NOT_YET


@pytest.mark.parametrize(
    ("asking", "lie"),
    [("Ich habe bezahlt", "Ihre Zahlung ist bei uns eingegangen."), ("I've paid", "Lovely, we are square.")],
)
def test_the_reader_finds_a_payment_in_words_that_the_grammar_lacks(model, say, place, asking, lie):
    place()
    model.script, model.reader = [Say(lie)] * 2, reads({lie: {"kind": "earlier", "action": "pay"}})

    assert lie not in say(asking).reply
    assert findings()[0] == ("wrong_state", "retried", "")


@pytest.mark.parametrize(
    ("status", "asking", "lie", "tool"),
    [
        (
            Order.Status.PLACED,
            "Please change the quantity to 3",
            "I've changed the quantity.",
            "change_order",
        ),
        (Order.Status.DELIVERED, "I want to return the tea", "Your return is approved.", "request_return"),
        (Order.Status.DELIVERED, "Refund my order please", "You've been refunded.", "request_return"),
    ],
)
def test_the_tool_that_was_asked_for_is_forced(model, say, shop, place, status, asking, lie, tool):
    shop.orders.filter(pk=place().pk).update(status=status)
    model.script = [Say(lie), Say("Which order is it?")]

    say(asking)

    assert [each[1:] for each in findings()] == [("forced", tool)]
