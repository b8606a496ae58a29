"""Reads a customer's answer to a request to confirm. Anything but a plain yes or no is neither."""

import re
import unicodedata

from knowledge.tables.cells import unaccented

MAX_WORDS = 16

# Phrases are joined by _, and also match without their accents.
_YES = """
    yes y yeah yep yup ya sure ok okay oke okie okela confirm confirmed correct right agreed agree proceed
    go_ahead do_it sounds_good looks_good all_good 👍 👌 ✅
    vâng ừ ừm uh uhm ờ có được đc đồng_ý xác_nhận chốt chuẩn chính_xác đúng_rồi đúng_vậy
"""
_YES_WITH_ACCENTS = "đúng"  # Without them it is also "đừng", which means "don't".
_NO = """
    no n nope nah cancel stop decline dont do_not not_now never_mind nevermind forget_it keep_it 👎 ❌
    không ko hông thôi khỏi hủy đừng chưa
"""
_COURTESY = """
    please pls thanks thank_you i im it that thats this the my and now great good perfect order place buy want
    dạ ạ nhé nha đi luôn rồi shop bạn e em anh chị mình tôi ơi giúp cho cảm_ơn cám_ơn đặt mua đơn hàng nữa đâu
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
    if words in (["dạ"], ["da"]):  # Alone it is a yes; before "không", only polite.
        return True
    echoes = [([word], None) for word in _words(about)]
    said: set[bool | None] = set()
    while words:
        fitting = [each for each in (*echoes, *_PHRASES) if _begins(words, each[0])]
        if words[0] == _YES_WITH_ACCENTS:
            fitting.append(([_YES_WITH_ACCENTS], True))
        if not fitting:
            return None
        phrase, meaning = max(fitting, key=lambda each: len(each[0]))
        said.add(meaning)
        words = words[len(phrase) :]
    answers = said - {None}
    return answers.pop() if len(answers) == 1 else None


def _words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFC", text).lower().replace("huỷ", "hủy")
    return _WORD.findall(re.sub("['’]", "", plain))


def _begins(words: list[str], phrase: list[str]) -> bool:
    return len(words) >= len(phrase) and all(
        word in (wanted, unaccented(wanted)) for word, wanted in zip(words, phrase, strict=False)
    )
