"""The conversation is the model's, and the facts and the consent are Keepword's."""

import pytest

from agents.models import Approval, Turn
from agents.policy.presets import CUSTOMER_SERVICE
from agents.runtime import approvals
from agents.runtime.approvals import MAX_SIDE_MESSAGES
from agents.runtime.turn import answer_waiting
from console.changes import Actor
from tests.servers.models import Raw, Say, call

pytestmark = pytest.mark.usefixtures("teas")

ASKED = "Please confirm:\nPlace this order: 2 × Lotus Tea. Total: $25.00."
PLACED = "Order 1001 is placed: 2 × Lotus Tea. Total: $25.00."


@pytest.fixture(autouse=True)
def confirmations(rule):
    rule(**CUSTOMER_SERVICE.rules.model_dump())


@pytest.fixture
def talk(model, say):
    def talk(text, *steps):
        model.script = [*steps]
        reply = say(text).reply
        assert model.script == []
        return reply

    return talk


def order(product="Lotus Tea", words=""):
    return Say(words, [("create_order", {"items": [{"product": product, "quantity": 2}]})])


def notes(model):
    return model.requests[-1].body["messages"][0]["content"]


def test_after_a_yes_the_model_takes_the_next_step_of_a_swap(talk, shop):
    talk("Two teas", order())
    talk("yes", Say())
    talk("Swap them for teapots", call("cancel_order", number=1001))

    reply = talk("yes", order("Clay Teapot"))
    talk("yes", Say("Enjoy them!"))

    assert reply.startswith("Order 1001 is cancelled.\n\nPlease confirm:\nPlace this order: 2 × Clay Teapot")
    assert [*shop.orders.order_by("number").values_list("status", flat=True)] == ["cancelled", "placed"]


def test_the_model_is_told_the_line_that_goes_with_its_thanks(talk, model):
    talk("Two teas", order())

    assert talk("yes", Say("Thank you!")) == f"{PLACED}\n\nThank you!"
    assert f"{PLACED}\n\n(Your words go here.)" in notes(model)


def test_the_line_is_sent_alone_if_the_model_is_down(talk):
    talk("Two teas", order())

    assert talk("yes", Raw(401)) == PLACED


def test_the_model_cannot_place_the_confirmed_order_again(talk, shop):
    talk("Two teas", order())

    assert talk("yes", order(), Say()) == PLACED
    assert shop.orders.count() == 1


@pytest.mark.parametrize(("agree", "line"), [(True, PLACED), (False, "The shop declined this")])
def test_the_model_goes_on_after_a_decision_by_staff(talk, model, rule, agree, line):
    rule(tools={"create_order": {"mode": "ask_staff"}})
    talk("Two teas", order())
    model.script = [Say("Anything else?")]

    approvals.decide(Actor("user:1", "operator@tea-house.test"), Approval.objects.get(), agree=agree)
    answer_waiting(Turn.objects.latest("pk").conversation_id)

    reply = Turn.objects.latest("pk").reply.text
    assert reply.startswith(line)
    assert reply.endswith("Anything else?")


def test_words_beside_a_call_go_out_with_its_confirmation(talk):
    reply = talk("Two teas. Can I take them on a plane?", order(words="Dry tea is fine in a cabin bag."))

    assert reply.startswith(f"Dry tea is fine in a cabin bag.\n\n{ASKED}")


def test_false_words_beside_a_call_are_mended_and_no_second_request_is_made(talk):
    reply = talk("Two teas", order(words="I have placed your order."), Say("Good choice."))

    assert reply.startswith(f"Good choice.\n\n{ASKED}")
    assert Approval.objects.count() == 1


def test_a_confirmation_outlives_a_side_question_and_the_model_knows_that_it_waits(talk, model):
    talk("Two teas", order())

    assert talk("ok ma co dc kiem hang ko", Say("Dạ được ạ.")).startswith("Dạ được ạ.\n\nBạn xác nhận")
    assert "it waits for the user's yes" in notes(model)
    assert talk("ok", Say()).startswith("Đã đặt đơn hàng 1001")


def test_a_confirmation_that_the_talk_has_left_behind_is_dropped_and_the_model_is_told(talk, model, shop):
    talk("Two teas", order())
    shown = [ASKED in talk("Where are you?", Say("In Hanoi.")) for _ in range(MAX_SIDE_MESSAGES + 1)]

    assert shown == [True] * MAX_SIDE_MESSAGES + [False]
    assert "Dropped without a yes" in notes(model)
    talk("ok", Say("Goodbye."))
    assert not shop.orders.exists()


def test_a_changed_order_that_fails_leaves_no_old_one_to_agree_to(talk, shop):
    talk("Two teas", order())

    assert talk("And in gold?", order("Gold Ingot"), Say("We have none.")) == "We have none."
    talk("ok", Say("Goodbye."))
    assert not shop.orders.exists()
