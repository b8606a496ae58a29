"""What the router says of a placed order, and what it leaves to a person. Wordings are model-labelled."""

import pytest

from agents.models import Order
from tests.catalogues import publish

FOR_A_PERSON = [
    "I want to return it",
    "I'd like a refund for order 1001",
    "can I exchange order 1001?",
    "change my address to 5 Hill Road, Leeds",
    "make it 3",
    "add a Clay Teapot to my order",
    "send me the Clay Teapot instead",
    "mình muốn trả hàng",
    "doi dia chi don 1001 giup minh",
    "cho mình đổi sang Clay Teapot",
    "thêm 1 Clay Teapot vào đơn nhé",
    "hoàn tiền cho mình",
]
STATES = {
    "(packed,": {"status": "packed"},
    "Tracking: GHN 123.": {"status": "shipped", "carrier": "GHN", "tracking_number": "123"},
    "(delivered,": {"status": "delivered"},
    "No payment is recorded": {"payment_method": "bank_transfer"},
    "partly paid: $5.00": {"paid": 5},
    "It is paid.": {"paid": 25},
    "Refunded so far: $25.00": {"status": "returned", "refunded": 25},
}


@pytest.fixture(autouse=True)
def ordered(shop, teas, say):
    publish(shop, "Question,Answer\nWhat is your return policy?,Thirty days.\n", "faq.csv")
    say("order 2 Lotus Tea")


@pytest.mark.parametrize("text", FOR_A_PERSON)
def test_a_change_or_a_return_is_left_to_a_person(say, text):
    assert say(text).calls == []
    assert say("ok").calls == [("transfer_to_human", "succeeded")]


def test_the_return_policy_is_still_quoted(say):
    assert "Thirty days." in say("what is your return policy?").reply


def test_an_order_is_described_as_it_stands(say):
    for words, changes in STATES.items():
        Order.objects.update(**changes)
        assert words in say("where is my order?").reply


@pytest.mark.parametrize(
    ("text", "words"),
    [("I've paid", "No payment is recorded"), ("mình chuyển khoản rồi", "chưa được ghi nhận thanh toán")],
)
def test_a_claim_to_have_paid_gets_only_what_is_recorded(say, text, words):
    Order.objects.update(payment_method="bank_transfer")
    answer = say(text)
    assert (answer.calls, words in answer.reply) == ([("get_order", "succeeded")], True)
