"""English and Vietnamese for search: filler words, courtesies and the ways of asking a question."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from console.language import WEAK, detect_language, is_vietnamese_syllable
from knowledge.search.words import Word, words

# Grammar, courtesy, and the ways of asking for a price or stock, which the index does not hold.
_ENGLISH_FILLER = """
    a about also am an and any anything are as at be been being but by can cant could did didnt do does
    doesnt dont for from get got had has have having he her here him his how i id if ill im in into is isnt
    it its ive just many me might much my no not of on one or our she should so some something than that the
    their them then there these they this those to too us very was we were what when where which who whom
    whose why will with would you your youre dear hello hey hi ok okay please pls thank thanks yes know like
    looking need show tell want wondering available buy carry cost costs price prices sell still stock
    really already
"""
_VIETNAMESE_FILLER = """
    à ạ ai anh bao bạn bị bên các cái chị chiếc cho chưa có còn của cũng đã đang đâu đây để đó được dc đc em
    gì hả hay hoặc k khi ko không là lại mà mấy mình một nào này nhé nha nhỉ nhiêu những như ở ơi rồi sao sẽ
    thế thì tôi trong và vào vậy về với ad alo chào dạ giúp hỏi muốn cần shop xin tìm mã bán giá mua hàng
    tiền
"""
_COURTESY = re.compile(
    "((hello|hey|hi|there|ok|okay|thanks|thank you|a|alo|(xin )?chao( ban| em)?|cam on( ban| em)?|oi|shop) )+"
)
_PRICE_QUESTION = re.compile(
    r"\b(how much (is|are|for|does|do)|prices? (of|for|on)|(price|cost)$|gia (bao|bn|nhieu|sao|the nao|cua)"
    r"|(bao )?nhieu tien|bao tien)\b"
)
_MONEY = re.compile(
    r"(?i)[$€£₫]|\d ?[kđ]\b|\b(how much|(cost|price|fee|charge|rate)s?|free|usd|vn[dđ]|phí|giá|cước)\b"
)
_YES_OR_NO = re.compile(
    r"^(do|does|is|are|can|could|will|may|have|has) |\b(khong|ko|k|chua)( a| shop| vay)*$"
)
_BEFORE_VERB = frozenset({"i", "you", "we", "có", "co", "được", "duoc", "thể"})
_PREPOSITIONS = frozenset(
    form for word in words("đi ra tới đến sang qua từ bằng tại") for form in (word.typed, word.plain)
)


class Language(Enum):
    VIETNAMESE = auto()
    UNACCENTED_VIETNAMESE = auto()
    OTHER = auto()


_FILLER = {
    Language.OTHER: frozenset(_ENGLISH_FILLER.split()),
    Language.VIETNAMESE: frozenset(_VIETNAMESE_FILLER.split()),
    Language.UNACCENTED_VIETNAMESE: frozenset(
        form for word in words(_VIETNAMESE_FILLER) for form in (word.typed, word.plain)
    ),
}


def language_of(text: Sequence[Word]) -> Language:
    """Return whether the words are Vietnamese, and if so whether they were typed with accents."""
    if detect_language(" ".join(word.typed for word in text), min_score=WEAK) != "vi":
        return Language.OTHER
    syllables = [word for word in text if is_vietnamese_syllable(word.plain)]
    accented = sum(word.typed != word.plain for word in syllables)
    if len(syllables) + accented < 2:  # One name, such as "Nha", is not enough.
        return Language.OTHER
    return Language.VIETNAMESE if accented * 4 >= len(syllables) else Language.UNACCENTED_VIETNAMESE


def is_courtesy(text: Sequence[Word]) -> bool:
    """A greeting or thanks, which asks nothing."""
    return bool(_COURTESY.fullmatch("".join(f"{word.plain} " for word in text)))


def asks_a_price(text: Sequence[Word]) -> bool:
    return bool(_PRICE_QUESTION.search(" ".join(word.plain for word in text)))


def asks_yes_or_no(text: Sequence[Word]) -> bool:
    return bool(_YES_OR_NO.search(" ".join(word.plain for word in text)))


def comes_before_verb(word: Word) -> bool:
    return word.typed in _BEFORE_VERB


def is_grammar(word: Word, language: Language) -> bool:
    """Filler, or a Vietnamese preposition. Ranking keeps those, since most of them are verbs too."""
    return is_filler(word, language) or (language is not Language.OTHER and word.typed in _PREPOSITIONS)


def speaks_of_money(text: str) -> bool:
    return bool(_MONEY.search(text))


def is_filler(word: Word, language: Language) -> bool:
    return word.typed in _FILLER[language]
