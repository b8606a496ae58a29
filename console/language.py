"""Detects the language of a short text, for chat replies, search and the guard alike.

Each word adds to the score of the languages that list it. Vietnamese is often typed without accents and
mixed with foreign product names, so it is also recognised by the shape of its syllables.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

from console.text import normalized, unaccented

MAX_WORD = 40  # Characters. Look-ups are cached, so their size needs a limit.
WEAK = 0.4  # The score of a word that may also be part of a name. Any other listed word scores 1.
ACCENTED_SYLLABLE = 0.6  # The scores of an unlisted word that is shaped like a Vietnamese syllable.
PLAIN_SYLLABLE = 0.2
MAX_PLAIN_SYLLABLES = 4  # Together they stay under one listed word, as they may be a name or an address.
EXTRA_WORD = 0.5
USUAL_LANGUAGE = 0.6  # More than one word of `extra_words`.

# By language code: the words that score 1, and the weak ones. An underscore joins a pair of words.
_WORDS = {
    "en": (
        """
        about any anything are available bye buy cancel cant cost could did does doesnt dont give has have
        hello how i id ill is isnt ive know like many much need never okay our please price second sell
        should show status stock take tell thank thanks there these they this those want was we were what
        whats when where wheres which who why will would yes you your shipping delivery refund returns
        warranty policy
        """,
        "a an and at can do for from hi im in it me my no of on one or order that the to two with",
    ),
    "vi": (
        """
        không ko hông nhiêu nhiu giá mua đặt hủy đơn mình tôi tui muốn được chào nhé nha ơi vậy nào gì chưa
        của với lấy chiếc cái đâu thế_nào cảm_ơn cám_ơn vâng thôi giúp giao kiểm_tra bảo_hành đổi_trả
        chính_sách thanh_toán địa_chỉ sđt bao_lâu mấy_giờ còn_hàng cửa_hàng cho_em cho_anh cho_chị đúng_rồi
        đồng_ý chốt cho_hỏi
        """,
        "bao bán cho có còn dạ đi em anh chị hàng hỏi là mã màu này rồi sao thì và về xem xin đc k bn",
    ),
    "es": (
        "ahora algo del está favor gracias hola más para por puedo que sido sus tus una",
        "al el en es ha han has he la las le lo los mi se sí su te tu un y ya con de o",
    ),
}
_PAIR_STARTS = frozenset(re.findall(r"(\w+)_", unaccented(" ".join(_WORDS["vi"]))))
_SYLLABLE = re.compile(
    "(ch|gh|gi|kh|ngh?|nh|ph|qu|th|tr|[bcdghklmnrstvx])?"
    "(o?a(ch?|ngh?|nh|[imnoptuy])?|o?e(ch|nh|[mnoptu])?|ie(ng|[cmnptu])|i(ch|nh|[amnptu])?|o(ng|[cimnpt])?"
    "|uo(ng|[cimnptu])|u(ng|[acimnptu])?|u(an|at|ay|e|y|ye[nt]|ynh)|y(e[nmtu])?)"
)
# English words that are also spelled like a Vietnamese syllable.
_LOOKALIKES = """
    a am an at ban bang bat bay be been beep bet bin bit boa boat boo bop bun but buy by cam can cap cat
    chat chin chip chop co coach coat con cop cot cup cut dam day den dim dip do dot due gap gay gin go goat
    got gum gun gut guy ha ham hang hat hay he hem hen hi him hip hit hop hot hum hung hut i in it kit lap
    lay let lie lip lit loan long lot man map mat may me men met mom mop mug my nap net no non not nut oat
    on pa pan quit quiet ram ran rang rap rat ray rich rim rip rot rum run sang sat say set sin sip sit so
    soap son song sum sun tan tap ten than that the them then thin thong tie tin tip to toe tom ton top toy
    tram trap tray trim trip try up van vat vet via vip
"""
_lookalikes = frozenset(_LOOKALIKES.split())
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
_VIETNAMESE_LETTER = re.compile("[ăđơưĩũ\u1ea0-\u1ef9]")


def detect_language(
    text: str,
    *,
    min_score: float = 1,
    usual: str | None = None,
    extra_words: Mapping[str, frozenset[str]] | None = None,
) -> str | None:
    """Return the code of the language that scores highest. None for a tie, or a score under `min_score`.

    The `usual` language has a head start. The choice is between English and Vietnamese, unless `extra_words`
    names the languages to choose from, each with further words that count for it, matched exactly.
    """
    words = split_words(text)
    known = score_words(words)
    scores = {code: known[code] + USUAL_LANGUAGE * (code == usual) for code in extra_words or ("en", "vi")}
    for code, extra in (extra_words or {}).items():
        scores[code] += EXTRA_WORD * len(extra.intersection(words))
    best = max(scores.values())
    winners = [code for code, score in scores.items() if score > best - 0.001]
    return winners[0] if len(winners) == 1 and best >= min_score else None


def is_vietnamese_syllable(plain: str) -> bool:
    """Whether a word, in lower case and without accents, is shaped like a Vietnamese syllable."""
    return bool(_SYLLABLE.fullmatch(plain))


def split_words(text: str) -> list[str]:
    return [word[:MAX_WORD] for word in _WORD.findall(normalized("NFC", text)) if not word.isdigit()]


def score_words(words: Sequence[str], *, by_shape: bool = True) -> defaultdict[str, float]:
    """Return each language's score. Without `by_shape`, only listed words count."""
    scores = defaultdict[str, float](float)
    unlisted, syllables = [], 0
    for index, word in enumerate(words):
        listed, plain = _lookup(word), _plain_syllable(word)
        if plain in _PAIR_STARTS and index + 1 < len(words):
            listed = listed | _lookup(f"{word}_{words[index + 1]}")
        for code, score in listed.items():
            may_be_name = index > 0 and word[0].isupper() and word[1:].islower()
            scores[code] += score * (WEAK if may_be_name else 1)
        if plain and word.lower() not in _lookalikes:
            syllables += 1
            if word.islower() and "en" not in listed and "vi" not in listed:
                unlisted.append(word)
    # A few syllables among foreign words, or in an English sentence, name a product or a place.
    if syllables * 3 >= len(words) and (scores["en"] < 1 or syllables >= 5 * scores["en"]):
        scores["vi"] += _syllable_score(unlisted) * by_shape
    elif scores["vi"] < 1:
        scores["vi"] = 0  # There, a weak word or two is chance.
    return scores


def _syllable_score(syllables: Sequence[str]) -> float:
    accented = [word for word in syllables if not word.isascii()]
    plain = PLAIN_SYLLABLE * min(len(syllables) - len(accented), MAX_PLAIN_SYLLABLES)
    return plain + sum(ACCENTED_SYLLABLE if _VIETNAMESE_LETTER.search(word) else WEAK for word in accented)


@lru_cache(maxsize=20_000)
def _plain_syllable(typed: str) -> str:
    """Return the word without its accents, or an empty string if it is no Vietnamese syllable."""
    return plain if is_vietnamese_syllable(plain := unaccented(typed)) else ""


@lru_cache(maxsize=20_000)
def _lookup(typed: str) -> dict[str, float]:
    """Return the word's score in each language that lists it.

    Accents may be left out, but not changed. A weak word scores 1 if it has its accents or apostrophe.
    """
    word = re.sub("['’]", "", typed.lower())
    return {
        code: score if typed.isascii() and "'" not in typed else 1
        for code, listed, score in _index().get(unaccented(word), ())
        if _letters(word) <= _letters(listed)
    }


def _letters(word: str) -> set[str]:
    """Return the word's base letters and accents, with "đ" as an accented "d"."""
    return set(normalized("NFD", word).replace("đ", "dđ"))


@cache
def _index() -> dict[str, list[tuple[str, str, float]]]:
    """Return the language, spelling and score of each listed word, by its spelling without accents."""
    index = defaultdict(list)
    for code, (sure, weak) in _WORDS.items():
        for words, score in ((sure, 1), (weak, WEAK)):
            for word in words.split():
                index[unaccented(word)].append((code, word, score))
    return index
