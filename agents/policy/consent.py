"""Reads a customer's answer to a request to confirm. Anything but a plain yes or no is neither.

The whole message has to be the answer. Each phrase in it is classified by a letter (`Part`), and only some
sequences of letters agree: "có ạ" does, while "shop có hàng ạ", made of harmless words, asks whether the shop
has any.
"""

import re
from enum import StrEnum

from console.text import normalized, unaccented

MAX_WORDS = 16


class Part(StrEnum):
    """The role of a phrase in an answer. `AGREES` and `REFUSES` are patterns over these letters."""

    YES = "Y"
    WEAK_YES = "W"  # Beside other words it means something else: "correct the order", "được đặt hàng".
    LONE_YES = "F"  # A yes only when it is nearly alone: "có" is also "have", and "vang" yellow.
    COMMAND = "C"  # Orders the very action that was asked about.
    VERB = "V"
    OBJECT = "O"
    PERSON = "A"
    POLITE = "P"
    SOFT = "S"  # Polite, and never part of a question.
    OPENER = "D"
    NO = "N"
    AFTER_NO = "M"  # Only beside a no. After a yes it would ask for more, or whether it was done.


_WEAK, _REST = r"W(?![PASD]*[OV])", r"[YCVOAPSD]"
AGREES = re.compile(rf"(?:[PASD]*[YC]|D*{_WEAK}|D*FS*C)(?:{_REST}|{_WEAK})*|D*FS*")
REFUSES = re.compile(r"[CVOAPSDM]*N[NCVOAPSDM]*")
# Replies that look like a yes, but trail off, mock or ask.
# Typed without its accent, the "a" of "shop chot don a" may be the "à" that asks whether the shop did.
HESITATES = re.compile(r"(?:\.\.|…)\s*$|^\W*(?:yeah,? right|do i .*|shop (?!oi|ơi).* a)\W*$", re.IGNORECASE)

# The words of a phrase are joined by _, and each also matches without its accents.
_PHRASES = {
    Part.YES: """
        yes yeah yea yep yup sure sure_thing ok okay okey oke oki okie okela alright all_right confirm
        confirmed agreed agree approve approved accept absolutely definitely certainly of_course proceed
        affirmative perfect go_ahead go_on go_for_it do_it please_do why_not lets_do_it all_good all_correct
        sounds_good sounds_great looks_good looks_great looks_fine looks_right looks_correct that_works
        thats_fine thats_right thats_correct thats_good thats_perfect thats_great thats_it thats_what_i_want
        that_is_fine that_is_right that_is_correct this_is_correct it_is_correct its_correct 👍 👌 ✅
        everything_is_correct everything_is_right everything_is_ok everything_is_fine
        uk ukm đồng_ý nhất_trí xác_nhận chốt đúng_rồi đúng_vậy phải_rồi được_rồi được_luôn chuẩn_rồi
        chuẩn_luôn ok_rồi đc_rồi đc_r đúng_r chuẩn_r
    """,
    Part.WEAK_YES: "ya right correct exactly fine deal go i_do được đc chuẩn chính_xác",
    Part.LONE_YES: "y có vâng",
    Part.VERB: "place buy want đặt mua lấy",
    Part.OBJECT: "it that this the my order with now đơn hàng cho giúp giùm dùm đi luôn lun for_me",
    Part.PERSON: "i im want_to id_like_to i_would_like_to you_can lets bạn b c anh mình tôi",
    Part.POLITE: "great good cool then to_me sir madam thats_all that_is_all ơi vậy đó nè",
    Part.SOFT: """
        please pls thanks thx tks thank_you and_thanks and_thank_you thanks_so_much thanks_a_lot
        thanks_very_much thank_you_so_much thank_you_very_much 🙂 😊 🙏
        ạ nhé nha nhá nhen shop shop_ơi e em em_ơi chị cảm_ơn cám_ơn cảm_ơn_nhiều cảm_ơn_shop_nhiều
    """,
    Part.OPENER: "dạ",
    Part.NO: """
        no n nope nah cancel stop decline dont do_not not_now never_mind nevermind forget_it keep_it 👎 ❌
        im_ok im_okay im_good im_fine không ko hông thôi khỏi hủy đừng chưa đâu
    """,
    Part.AFTER_NO: "nữa rồi anymore any_more",
}
# Without their accents, "đừng" (don't), "vàng" (yellow) and a hesitation look the same.
_ONLY_WITH_ACCENTS = {"đúng": Part.WEAK_YES} | dict.fromkeys(("vâng", "ừ", "ừa", "ừm", "ờ"), Part.YES)
# Phrases that order the action itself, by the verb of the question: "place it" agrees to "Place order".
_COMMANDS = {
    "place": "place_it place_order place_the_order place_my_order order_it ill_take_it and_place_it "
    "and_place_the_order and_order ship_it send_it đặt_đi đặt_luôn lên_đơn đặt_giúp đặt_giùm đặt_cho "
    "lấy_nhé lấy_nha ship_đi ship_cho gửi_đi gửi_cho giao_đi",
    "cancel": "cancel_it cancel_the_order cancel_my_order and_cancel_it hủy_đi hủy_luôn hủy_đơn hủy_giúp",
}
_WORD = re.compile(r"""[^\W_]+|[^\w\s.,!;:#~()\-–…"“”\ufe0f\U0001f3fb-\U0001f3ff]""")
_KNOWN = [(phrase.split("_"), part) for part, phrases in _PHRASES.items() for phrase in phrases.split()]


def read_consent(text: str, about: str) -> bool | None:
    """Return True for a yes, False for a no, and None for anything else.

    `about` is what was asked, such as "Cancel order 1042". Its own words may be repeated in a yes.
    """
    words = _split_words(text)
    if len(words) > MAX_WORDS:
        return None
    if words in (["dạ"], ["da"], ["dạ", "ạ"]):  # Alone it is a yes; before "không", only polite.
        return True
    parts = _classify_phrases(words, _split_words(about))
    if AGREES.fullmatch(parts) and not HESITATES.search(text):
        return True
    return False if REFUSES.fullmatch(parts) else None


def _classify_phrases(words: list[str], asked: list[str]) -> str:
    """Return a letter for each phrase, or nothing if a word is unknown. The longest phrase wins."""
    commands = [(each.split("_"), Part.COMMAND) for verb in asked for each in _COMMANDS.get(verb, "").split()]
    echoes = [
        ([word], Part.VERB if word in ("place", "đặt", "cancel", "hủy") else Part.OBJECT) for word in asked
    ]
    parts = ""
    while words:
        fitting = [([word], part) for word, part in _ONLY_WITH_ACCENTS.items() if word == words[0]]
        fitting += [each for each in (*echoes, *_KNOWN, *commands) if _starts_with(words, each[0])]
        if not fitting:
            return ""
        phrase, part = max(fitting, key=lambda each: len(each[0]))
        parts, words = parts + part, words[len(phrase) :]
    return parts


def _split_words(text: str) -> list[str]:
    plain = normalized("NFC", text).lower().replace("huỷ", "hủy")
    return _WORD.findall(re.sub(r"([a-z])\1{2,}", r"\1", re.sub("['’]", "", plain)))  # As in "yesss".


def _starts_with(words: list[str], phrase: list[str]) -> bool:
    return len(words) >= len(phrase) and all(
        word in (wanted, unaccented(wanted)) for word, wanted in zip(words, phrase, strict=False)
    )
