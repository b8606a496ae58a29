import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.policy.consent import read_consent

ORDER, CANCEL = "Place this order Đặt đơn hàng này", "Cancel order 1042 Hủy đơn hàng 1042"
ANSWERS = tomllib.loads(Path(__file__).with_name("answers.toml").read_text())
MEANINGS = {"yes": True, "no": False, "neither": None}
YES = [
    *("yes", "Yes please!", "YES.", "ok", "Okay, go ahead", "confirm", "I confirm", "yes, place the order"),
    *(
        "“yes”",
        '"yes"',
        "that's right, thanks",
        "👍",
        "👍🏽",
        "đồng ý",
        "dong y",
        "Dạ",
        "dạ vâng ạ",
        "ok chốt đơn",
    ),
    *(
        "Xác nhận",
        "đúng",
        "dung roi",
        "có",
        "Vâng, đặt giúp mình nhé",
        "ok e",
        "yes I'm sure",
        "Yes, I want it",
    ),
    *("absolutely", "Of course!", "go for it", "yesss", "Yes, that is correct. Thank you so much 😊", "ừm"),
    *("I would like to proceed with this order", "place the order", "đặt đi shop", "oki"),
    *("có ạ", "dạ có shop", "vang a", "được rồi nhé", "ok chốt đơn nha shop", "em đồng ý", "yes, correct"),
    *(
        "Perfect, thanks!",
        "Looks good to me",
        "Sure, why not",
        "yes ship it",
        "Fine",
        "Yes sir",
        "Alright then",
    ),
    *(
        "ok b",
        "okie lun",
        "ok vậy nhé",
        "đúng rồi đó",
        "ok ship cho mình nhé",
        "đặt cho mình nhé",
        "dạ đúng ạ",
    ),
]
NO = [
    "I'm ok, thanks",
    "no",
    "No thanks",
    "cancel",
    "don't",
    "never mind",
    "không",
    "dạ không ạ",
    "thôi",
    "huỷ đi",
    "đừng đặt",
    "dung",
    "don't place the order",
]
NEITHER = [
    *("shop chot don a", "do I confirm"),
    *("uhhh", "uhm...", "u", "that's ok, thanks"),
    *("", "?", "yes?", "yes, but make it 3", "yes 3", "ok but in blue", "yes no", "not ok", "is it ok"),
    *(
        "có không",
        "được không",
        "thanks",
        "order",
        "how much is shipping",
        "ok, cancel",
        "yes tomorrow",
        "cỏ",
    ),
    *("um", "đâu có", "có đặt đâu", "is it correct", "cancel the order, yes", "yes with a case"),
    *(
        "shop có hàng ạ",
        "có đơn hàng",
        "co the",
        "cho em vang",
        "ok vang",
        "ok có hàng",
        "shop có",
        "em co a",
    ),
    *("correct the order", "right now", "yes and that", "ok đặt nữa", "chot don roi a", "hàng được", "mua"),
    *(
        "please correct",
        "y so much",
        "ok so much",
        "y ban",
        "co oi",
        "có mua nhiều",
        "được đặt hàng ạ",
        "okay...",
    ),
    *("co anh a", "co ban a", "có đúng ạ", "có được ạ", "đúng hàng", "ok lấy nhiều", "yeah right"),
    "ok " * 50,
]


@pytest.mark.parametrize(("answers", "meaning"), [(YES, True), (NO, False), (NEITHER, None)])
def test_only_a_plain_answer_counts(answers, meaning):
    """Each answer is English or Vietnamese, and the other language may not know it."""
    found = {text: {read_consent(text, ORDER, code) for code in ("en", "vi")} - {None} for text in answers}
    assert found == {text: {meaning} - {None} for text in answers}


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        *((text, True) for text in ("yes, cancel it", "yes cancel order #1042", "ok hủy đi", "cancel it")),
        *((text, False) for text in ("no", "don't cancel", "không hủy nữa", "no, keep it")),
        *((text, None) for text in ("cancel", "yes cancel 1043", "place the order")),
    ],
)
def test_cancel_is_no_refusal_where_cancelling_is_what_was_asked(text, meaning):
    assert read_consent(text, CANCEL, "vi") is meaning


@pytest.mark.parametrize("language", ANSWERS)
@pytest.mark.parametrize(
    ("action", "about"), [("order", "Place this order"), ("cancel", "Cancel order 1001")]
)
def test_answers_are_read_as_people_type_them(language, action, about):
    labelled = ANSWERS[language][action]
    expected = {text: MEANINGS[label] for label, texts in labelled.items() for text in texts}
    assert {text: read_consent(text, about, language) for text in expected} == expected


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(YES), st.sampled_from(NO), st.text(), st.sampled_from(["en", "vi"]))
def test_nothing_that_holds_a_no_is_a_yes(yes, no, anything, language):
    assert not read_consent(f"{yes} {no} {anything}", ORDER, language)
    assert not read_consent(f"{anything} {no} {yes}", ORDER, language)
