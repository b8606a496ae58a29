import unicodedata

import pytest

from agents.base.language import language_of


@pytest.mark.parametrize(
    "text",
    [
        "Loa này giá bao nhiêu?",
        "loa nay gia bao nhieu",
        "dat 1 loa",
        "cho minh 2 cai",
        "huy don 1001",
        "Hoodie with Pocket and Logo còn hàng không",
        "xin chào",
        "cam on shop",
        "MÌNH MUỐN ĐẶT HÀNG",
        "mâm đĩa than",
        unicodedata.normalize("NFD", "có chống nước không"),
    ],
)
def test_vietnamese_is_recognised_with_or_without_accents(text):
    assert language_of([text, "hello"]) == "vi"


@pytest.mark.parametrize(
    "text",
    [
        "How much is the Trà Sen Tây Hồ?",
        "I'd like 2 bánh mì đặc biệt please",
        "Can I order a café crème?",
        "my name is Nguyễn Văn Đông, please ship to Đà Nẵng",
        "don't cancel",
        "thanks",
    ],
)
def test_english_is_recognised_around_vietnamese_names(text):
    assert language_of([text, "xin chào"]) == "en"


@pytest.mark.parametrize("text", ["2", "M", "ok", "#1001", "Stone Mug", "12 Lê Lợi", "", "👍"])
def test_a_message_that_gives_nothing_away_takes_the_language_before_it(text):
    assert language_of([text, "mình muốn đặt hàng", "hello"]) == "vi"
    assert language_of([text, "I want to order", "xin chào"]) == "en"


def test_english_is_the_default():
    assert language_of([]) == language_of(["2"]) == "en"
