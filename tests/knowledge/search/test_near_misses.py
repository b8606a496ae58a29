import pytest

from benchmarks.search_answers import TINY
from knowledge import embedding
from knowledge.search import search
from knowledge.search.vectors import embed_missing
from tests.catalogues import publish


def open_shop(shop, name):
    embedding.prepare()
    for file in TINY.glob(f"{name}-*.csv"):
        publish(shop, file.read_text(encoding="utf-8"), file.name)
    embed_missing(shop, 100)


CASES = {
    "candles": {
        "Do you accept Klarna?": None,
        "Can I pay with Klarna?": None,
        "Do you ship to Australia?": None,
        "Do you offer gift cards?": None,
        "Are your candles vegan?": None,
        "Can I pay with PayPal?": "Do you accept PayPal?",
        "Can you deliver to Canada?": "Do you ship to Canada?",
    },
    "pets": {
        "Do you have a teacher discount?": None,
        "Is there a discount for veterans?": "Do you have a military discount?",
        "Do you have a veterans discount?": "Do you have a military discount?",
    },
    "tea": {
        "Shop có nhận trả góp không?": None,
        "shop co giao hang di uc ko": None,
        "có hóa đơn đỏ không shop": "Shop có xuất hóa đơn không?",
    },
}


@pytest.mark.parametrize("name", CASES)
def test_a_yes_about_one_thing_does_not_answer_for_another(shop, name):
    open_shop(shop, name)
    found = {text: next((hit.record.title for hit in search(shop, text).good), None) for text in CASES[name]}
    assert found == CASES[name]


def test_a_general_answer_is_kept_beside_one_about_another_thing(shop):
    publish(
        shop, "Question,Answer\nDo you ship to Canada?,Yes.\nDo you ship abroad?,To all of America.", "f.csv"
    )
    hits = search(shop, "Do you ship to Mexico?", embed=lambda _: None).good
    assert [hit.record.title for hit in hits] == ["Do you ship abroad?"]


def test_a_fee_is_not_the_price_of_a_product(shop):
    open_shop(shop, "clothes")
    assert {hit.record.kind for hit in search(shop, "Túi da giá bao nhiêu?").good} == {"product"}
