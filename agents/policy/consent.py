"""Reads a customer's answer to a request to confirm. Anything but a plain yes or no is neither."""

import re

from console.text import normalized
from knowledge.tables.cells import unaccented

MAX_WORDS = 16

# Phrases are joined by _, and also match without their accents.
_YES = """
    yes y yeah yea yep yup ya sure sure_thing ok okay okey oke oki okie okela alright all_right confirm
    confirmed correct right exactly agreed agree approve approved accept absolutely definitely certainly
    of_course proceed go_ahead go_for_it do_it please_do sounds_good sounds_great looks_good looks_great
    looks_fine looks_right all_good thats_fine that_works 👍 👌 ✅
    vâng ukm có được đc đồng_ý nhất_trí xác_nhận chốt chuẩn chính_xác đúng_rồi đúng_vậy phải_rồi
"""
_YES_WITH_ACCENTS = ("đúng", "ừ", "ừm", "ờ")  # Without them, "đừng" (don't) and a hesitation look the same.
# Telling us to do the very thing is a yes, unless a no comes with it. By the verb of what was asked.
_COMMANDS = {
    "place": "place_it place_order place_the_order place_my_order order_it ill_take_it "
    "đặt_đi đặt_luôn lên_đơn",
    "cancel": "cancel_it cancel_the_order cancel_my_order hủy_đi hủy_luôn hủy_đơn",
}
_NO = """
    no n nope nah cancel stop decline dont do_not not_now never_mind nevermind forget_it keep_it 👎 ❌
    im_ok im_okay im_good
    không ko hông thôi khỏi hủy đừng chưa đâu
"""
_COURTESY = """
    please pls thanks thank_you i im it that thats this the my and now great good perfect order place buy want
    dạ ạ nhé nha đi luôn rồi shop bạn e em anh chị mình tôi ơi giúp cho cảm_ơn cám_ơn đặt mua đơn hàng nữa
    that_is this_is it_is its everything_is everything want_to id_like_to i_would_like_to you_can lets
    with very_much so_much a_lot giùm nhá nhen nhiều 🙂 😊 🙏
"""
_WORD = re.compile(r"""[^\W_]+|[^\w\s.,!;:#~()\-–…"“”\ufe0f\U0001f3fb-\U0001f3ff]""")
_PHRASES = [
    (phrase.split("_"), meaning)
    for phrases, meaning in ((_YES, True), (_NO, False), (_COURTESY, None))
    for phrase in phrases.split()
]


def read_consent(text: str, about: str) -> bool | None:
    """`about` is what was asked, such as "Cancel order 1042". Its own words may be repeated in a yes."""
    words = _words(text)
    if len(words) > MAX_WORDS:
        return None
    if words[:2] in (["thats", "ok"], ["thats", "okay"], ["its", "ok"], ["its", "okay"]):
        return None  # As often a polite no.
    if words in (["dạ"], ["da"]):  # Alone it is a yes; before "không", only polite.
        return True
    echoes = [([word], None) for word in _words(about)]
    said: set[bool | None] = set()
    commands = [each.split("_") for verb in _words(about) for each in _COMMANDS.get(verb, "").split()]
    is_command = False
    while words:
        fitting = [each for each in (*echoes, *_PHRASES) if _begins(words, each[0])]
        fitting += [(each, None) for each in commands if _begins(words, each)]
        if words[0] in _YES_WITH_ACCENTS:
            fitting.append((words[:1], True))
        if not fitting:
            return None
        phrase, meaning = max(fitting, key=lambda each: len(each[0]))
        said.add(meaning)
        is_command = is_command or phrase in commands
        words = words[len(phrase) :]
    answers = said - {None} or ({True} if is_command else set())
    return answers.pop() if len(answers) == 1 else None


def _words(text: str) -> list[str]:
    plain = normalized("NFC", text).lower().replace("huỷ", "hủy")
    return _WORD.findall(re.sub(r"([a-z])\1{2,}", r"\1", re.sub("['’]", "", plain)))  # As in "yesss".


def _begins(words: list[str], phrase: list[str]) -> bool:
    return len(words) >= len(phrase) and all(
        word in (wanted, unaccented(wanted)) for word, wanted in zip(words, phrase, strict=False)
    )
