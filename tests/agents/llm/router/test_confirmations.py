"""The router beside the runtime's own request to confirm, through real turns. Wordings are model-labelled.

In a script, ` > ` separates a customer's messages.
"""

import pytest

from agents.models import Order
from agents.policy.presets import CUSTOMER_SERVICE
from tests.catalogues import publish

GOODS = """Name,SKU,Size,Colour,Price,Stock
Field Tee,FT-S-R,S,Red,$18.00,50
Field Tee,FT-S-B,S,Blue,$18.00,50
Field Tee,FT-M-R,M,Red,$19.00,50
Stone Mug,MUG-1,,,$12.50,500
Coffee Grinder,CG-1,,,$45.00,50
"""
TEES, BOTH = "order 2 Field Tees, red, S", "order 2 Stone Mugs and a Coffee Grinder"
SUMMARIES = {
    f"{TEES} > no, make it 3": "3 × Field Tee (S / Red). Total",
    f"{TEES} > yes but in blue": "2 × Field Tee (S / Blue). Total",
    f"{TEES} > actually size M > just one": "1 × Field Tee (M / Red). Total",
    f"{TEES} > yes but in purple > blue": "2 × Field Tee (S / Blue). Total",
    f"{TEES} > one more please": "3 × Field Tee (S / Red). Total",
    f"{TEES} > sorry, I meant the Stone Mug": ": 2 × Stone Mug. Total",
    f"{TEES} > add a Stone Mug too": "2 × Field Tee (S / Red), 1 × Stone Mug. Total",
    f"{TEES} > Ann Lee, 555-123-4567, 12 High Street": "12 High Street",
    f"{TEES} > how much is the Stone Mug? > I'll take one": ": 1 × Stone Mug. Total",
    f"{TEES} > how much is the Stone Mug? > add one": "2 × Field Tee (S / Red), 1 × Stone Mug. Total",
    f"{BOTH} > remove the grinder": ": 2 × Stone Mug. Total",
    f"{BOTH} > only the grinder": ": 1 × Coffee Grinder. Total",
    f"{BOTH} > change the mugs to 4": "4 × Stone Mug, 1 × Coffee Grinder. Total",
    "order 2 FT-S-R > in M": "2 × Field Tee (M / Red). Total",
    "cho mình 2 Stone Mug > à thôi đổi thành 3 cái nhé": "3 × Stone Mug. Tổng",
    f"{TEES} > yes > {BOTH} > cancel order 1001 > 1001": "Cancel order 1001",
    f"{TEES} > yes > {BOTH} > yes > cancel order 1001 > sorry, 1002": "Cancel order 1002",
}
NO_SUMMARIES = {
    f"{TEES} > how long does shipping take?": "Three days.\n\nPlease confirm:\nPlace this order: 2 × Field",
    f"{TEES} > hmm, that is a lot": "Please confirm:\nPlace this order: 2 × Field",
    f"{BOTH} > make it 3": "what to change",
    f"{TEES} > I changed my mind > yes": "anything else",
    f"{TEES} > no > go ahead": "anything else",
    f"{TEES} > yes > yes, go for it": "anything else",
}
ASKED_ONCE = {
    "order Stone Mug": "1 × Stone Mug",
    "2 stone mugs": "2 × Stone Mug",
    "I want to buy the Stone Mug, is it heavy? > go ahead": "1 × Stone Mug",
    f"{TEES} > yes > Can I cancel order 1001?": "Cancel order 1001",
    f"{TEES} > yes > hi > hi > hi > cancel my order": "Cancel order 1001",
}


@pytest.fixture
def talk(shop, rule, say):
    publish(shop, GOODS)
    publish(shop, "Question,Answer\nHow long does shipping take?,Three days.\n", "faq.csv")
    rule(**CUSTOMER_SERVICE.rules.model_dump())
    return lambda script: [say(message) for message in script.split(" > ")]


@pytest.mark.parametrize("script", SUMMARIES)
def test_a_change_comes_back_as_a_new_summary(talk, script):
    last = talk(script)[-1]
    assert SUMMARIES[script] in last.reply
    assert last.calls[-1][1] == "pending"


@pytest.mark.parametrize("script", NO_SUMMARIES)
def test_other_answers_send_no_order(talk, script):
    last = talk(script)[-1]
    assert NO_SUMMARIES[script] in last.reply
    assert "create_order" not in dict(last.calls)


def test_a_summary_outlives_a_side_question(talk):
    assert talk(f"{TEES} > how long does shipping take? > ok")[-1].reply.startswith("Order 1001 is placed")


def test_what_is_unclear_gets_only_the_summary_again(talk):
    asked, unclear = talk(f"{TEES} > hmm, that is a lot")
    assert unclear.reply == asked.reply


def test_only_the_changed_order_is_placed(talk):
    talk(f"{TEES} > no, make it 3 > yes > yes")
    assert list(Order.objects.values_list("lines__quantity", flat=True)) == [3]


@pytest.mark.parametrize("script", ASKED_ONCE)
def test_the_summary_is_the_only_question(talk, script):
    *earlier, last = talk(script)
    assert ASKED_ONCE[script] in last.reply
    assert last.calls[-1][1] == "pending"
    assert not any("Shall I" in each.reply for each in earlier)


def test_a_count_of_nothing_is_not_taken_as_one(talk):
    assert "How many" in talk("order 0 Stone Mugs")[-1].reply


@pytest.mark.parametrize(
    "question",
    ["What do you sell?", "hi, what products do you have", "shop bán những gì vậy", "Show me the menu"],
)
def test_asking_what_the_shop_sells_lists_some_of_it(talk, shop, question):
    first = shop.records.filter(live=True, kind="product").earliest("pk")

    assert f"1. {first.title}" in talk(question)[0].reply
