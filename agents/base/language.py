"""Tells which language a customer writes in.

Product names and addresses are often in the other language, so the words around them decide.
"""

import re
import unicodedata
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache

from agents.base.names import has_word, tokens

MAX_READ = 1000
HINT = 0.4  # What a word counts for that may also be part of a name. One sure word counts for 1.

_ENGLISH = """
    about any anything are available bye buy cancel cant cost could did does doesnt dont give has have hello
    how i id ill im is isnt ive know like many much need never okay our please price second sell should show
    status stock take tell thank thanks there these they this those want was we were what whats when where
    wheres which who why will would yes you your shipping delivery refund returns warranty policy
"""
_ENGLISH_HINTS = "a an and at can do for from hi in it me my no of on one or order that the to two with"
_VIETNAMESE = """
    không ko hông nhiêu nhiu giá mua đặt hủy đơn mình tôi tui muốn được chào nhé nha ơi vậy nào gì chưa của
    với lấy chiếc cái đâu thế_nào cảm_ơn cám_ơn vâng thôi giúp hỏi giao kiểm_tra bảo_hành đổi_trả chính_sách
    thanh_toán địa_chỉ sđt bao_lâu mấy_giờ còn_hàng cửa_hàng cho_em cho_anh cho_chị đúng_rồi đồng_ý chốt
"""
_VIETNAMESE_HINTS = "bao bán cho có còn dạ đi em anh chị hàng là màu này rồi sao thì và về xem xin đc k bn"
_VIETNAMESE_LETTER = re.compile("[ăđơưĩũ\u1ea0-\u1ef9]")
_ACCENTED = re.compile("[àáâãèéêìíòóôõùúýăđơưĩũ\u1ea0-\u1ef9]")

_english, _english_hints = frozenset(_ENGLISH.split()), frozenset(_ENGLISH_HINTS.split())
_vietnamese = [tokens(phrase) for phrase in _VIETNAMESE.split()]
_vietnamese_hints = tokens(_VIETNAMESE_HINTS)


class Language(StrEnum):
    ENGLISH = "en"
    VIETNAMESE = "vi"


def language_of(messages: Iterable[str]) -> Language:
    """Newest message first. One that gives nothing away, such as "2", takes the language before it."""
    guess = Language.ENGLISH
    for message in messages:
        text = unicodedata.normalize("NFC", message[:MAX_READ])
        english, vietnamese = _evidence(text)
        if max(english, vietnamese) >= 1 and english != vietnamese:
            return Language.ENGLISH if english > vietnamese else Language.VIETNAMESE
        if vietnamese > max(english, HINT) or (_VIETNAMESE_LETTER.search(text.lower()) and not english):
            guess = Language.VIETNAMESE
    return guess


@lru_cache(maxsize=256)
def _evidence(text: str) -> tuple[float, float]:
    words = tokens(text)
    english = vietnamese = accented = 0.0
    for index, word in enumerate(words):
        typed = text[word.start : word.end]
        weight = HINT if index and typed[0].isupper() and typed[1:].islower() else 1  # Perhaps a name.
        if not word.accents and word.plain in _english:
            english += weight
        elif not word.accents and word.plain in _english_hints:
            english += weight * HINT
        if any(
            [each.plain for each in words[index : index + len(phrase)]] == [each.plain for each in phrase]
            and word.means(phrase[0])
            for phrase in _vietnamese
            if phrase[0].plain == word.plain
        ):
            vietnamese += weight
        elif has_word(_vietnamese_hints, word):
            vietnamese += weight * (1 if word.accents else HINT)
        elif typed.islower() and _ACCENTED.search(typed):
            accented += 1 - HINT if _VIETNAMESE_LETTER.search(typed) else HINT
    return english, vietnamese + (0 if english >= 1 else accented)
