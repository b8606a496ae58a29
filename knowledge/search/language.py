"""What search knows of English and Vietnamese: which words carry no topic, and which is which."""

import re
from collections.abc import Sequence
from enum import Enum, auto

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
# English words that are also spelled like a Vietnamese syllable, and so prove nothing.
_IN_BOTH = """
    a am an at ban bang bat bay be been beep bet bin bit boa boat boo bop bun but buy by cam can cap cat
    chat chin chip chop co coach coat con cop cot cup cut dam day den dim dip do dot due gap gay gin go goat
    got gum gun gut guy ha ham hang hat hay he hem hen hi him hip hit hop hot hum hung hut i in it kit lap
    lay let lie lip lit loan long lot man map mat may me men met mom mop mug my nap net no non not nut oat
    on pa pan quit quiet ram ran rang rap rat ray rich rim rip rot rum run sang sat say set sin sip sit so
    soap son song sum sun tan tap ten than that the them then thin thong tie tin tip to toe tom ton top toy
    tram trap tray trim trip try up van vat vet via vip
"""
_SYLLABLE = re.compile(
    "(ch|gh|gi|kh|ngh?|nh|ph|qu|th|tr|[bcdghklmnrstvx])?"
    "(o?a(ch?|ngh?|nh|[imnoptuy])?|o?e(ch|nh|[mnoptu])?|ie(ng|[cmnptu])|i(ch|nh|[amnptu])?|o(ng|[cimnpt])?"
    "|uo(ng|[cimnptu])|u(ng|[acimnptu])?|u(an|at|ay|e|y|ye[nt]|ynh)|y(e[nmtu])?)"
)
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
_in_both = frozenset(_IN_BOTH.split())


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
    """Vietnamese mixes in foreign names freely, so a third of the telling words is enough."""
    telling = [word for word in text if word.plain.isalpha() and word.typed not in _in_both]
    vietnamese = [word for word in telling if is_syllable(word)]
    english = sum(is_filler(word, Language.OTHER) for word in telling)
    accented = sum(word.typed != word.plain for word in vietnamese)
    doubtful = sum(word.typed in _in_both and not is_filler(word, Language.OTHER) for word in text)
    if len(vietnamese) <= english or len(vietnamese) * 3 < len(telling):
        return Language.OTHER
    if len(vietnamese) + accented + doubtful < 2:  # One name, such as "Thai", is not enough.
        return Language.OTHER
    return Language.VIETNAMESE if accented * 4 >= len(vietnamese) else Language.UNACCENTED_VIETNAMESE


def is_syllable(word: Word) -> bool:
    return bool(_SYLLABLE.fullmatch(word.plain))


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
