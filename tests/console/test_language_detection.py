import pytest

from console.language import detect_language


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Do you ship to Đà Nẵng?", "en"),
        ("mang cham qua, khoi dong lai modem di", "vi"),
        ("Doctor Who làm gì khi cơ thể bị tổn thương?", "vi"),
        ("van im re, reset phat nua di", "vi"),
        ("I'm Lan", "en"),
        ("Can I pay by card?", "en"),
        ("SD890IS", None),
        ("Hoi An Turntable", None),
        ("nguyen van hung, 12 le loi, quan 1", None),
    ],
)
def test_the_words_around_a_name_decide_and_a_name_alone_does_not(text, code):
    assert detect_language(text) == code


def test_spanish_is_a_choice_only_where_it_is_asked_for():
    text = "Gracias, el pedido ha sido cancelado"

    assert detect_language(text) is None
    assert detect_language(text, extra_words=dict.fromkeys(("en", "vi", "es"), frozenset())) == "es"


def test_one_extra_word_does_not_outweigh_the_usual_language():
    options = {"min_score": 0, "usual": "en", "extra_words": {"en": set(), "es": {"cancelar", "pedido"}}}

    assert detect_language("pedido", **options) == "en"
    assert detect_language("cancelar pedido", **options) == "es"
