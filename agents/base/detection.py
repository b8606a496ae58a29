"""Tells the catalogued languages apart, by their scripts and the word lists of their catalogues."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from functools import cache, lru_cache

from agents.base.catalogues import ENGLISH, FOLDER, UNSPACED, language_codes, word_list
from console.language import detect_language, is_vietnamese_syllable, score_words, split_words
from console.text import normalized, unaccented

VIETNAMESE = "vi"
WEAK_WORD = 0.3  # The score of a word that is short, shared between languages, or may be part of a name.
MAX_WEAK_WORDS = 3  # Together they stay under one word that is sure.
INNER_WORD = 0.5  # The score of a word found in text without spaces, where it may be part of another.
GUESS_SCORE = 0.5
LISTED_SCORE = 0.8  # What listed words must add, since Vietnamese names and sentences are shaped alike.
BESIDE_ADDRESS = 2  # The score by which a message with an address in it is also a sentence.

_PHONE = re.compile(r"(?<![\d.,])0(?:[ .]?\d){9}")
_ADDRESS_LABEL = re.compile(r"\baddress(?: ?:| \d)", re.IGNORECASE)
_FIRST_LABEL = re.compile(r"\W*(?:name|phone|address)\b", re.IGNORECASE)
_UNSPACED = re.compile(f"[{UNSPACED}]")


@lru_cache(maxsize=512)
def language_of_sentence(text: str) -> str | None:
    """Return the language of a real sentence. None for a greeting, a lone word, a name or an address."""
    text = _without_greetings(text, language_codes())
    words = split_words(text)
    if _FIRST_LABEL.match(text) and _ADDRESS_LABEL.search(text):
        return None
    if (len(words) < 2 and not _UNSPACED.search(text)) or not (code := _best(text)):
        return None
    needed = 0 if "?" in text else BESIDE_ADDRESS if _has_address(text) else LISTED_SCORE
    return code if _scores(text, by_shape=False)[code] >= needed else None


@lru_cache(maxsize=512)
def guess_language(text: str, default: str) -> str | None:
    """Return the language that a greeting, a lone word or a name hints at. "Hi" and "ok" hint at none."""
    if _ADDRESS_LABEL.search(text):  # The label is the customer's own word, unlike the address.
        return ENGLISH
    text = _without_greetings(text, [ENGLISH])
    code = _best(text)
    by_words = code if code and _scores(text, by_shape=False)[code] >= LISTED_SCORE else None
    if _has_address(text) or _PHONE.search(text):
        # An order beside an address is a hint. Vietnamese lists the words of addresses too.
        return None if by_words == VIETNAMESE else by_words
    greeted = (code for code in language_codes() if _listed("greetings", code).search(text))
    by_script = (code for code in language_codes() if scripts_in(text) and _is_in_script(text, code))
    if code := next(greeted, None) or next(by_script, None) or by_words:
        return code
    is_vietnamese = default == ENGLISH and detect_language(text.lower(), min_score=GUESS_SCORE) == VIETNAMESE
    return VIETNAMESE if is_vietnamese else None


def is_english(word: str) -> bool:
    return re.sub(r"'(?:s|d|ll|re|ve|m)$", "", word.lower().replace("’", "'")) in _dictionary()


def _best(text: str) -> str | None:
    scores = _scores(text, by_shape=True)
    best = max(scores.values())
    winners = [code for code, score in scores.items() if score > best - 0.001]
    return winners[0] if len(winners) == 1 and best >= 1 else None


def _scores(text: str, *, by_shape: bool) -> dict[str, float]:
    """Score every language. English and Vietnamese get at least what search's own detection gives them."""
    words = split_words(text)
    sure, weak = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for index, word in enumerate(words):
        codes = common_words().get(word.lower(), ())
        for code in codes:
            is_weak = len(codes) > 1 or (index > 0 and word.istitle()) or _may_be_chance(word, code)
            (weak if is_weak else sure)[code].add(word.lower())
    scores = {}
    for code in language_codes():
        scores[code] = len(sure[code]) + WEAK_WORD * min(len(weak[code]), MAX_WEAK_WORDS)
        if _UNSPACED.search(text) and _is_in_script(text, code):
            scores[code] = INNER_WORD * sum(each in text for each in word_list("common", code))
    built_in = score_words(words, by_shape=by_shape)
    return scores | {code: max(scores[code], built_in[code]) for code in (ENGLISH, VIETNAMESE)}


def _may_be_chance(word: str, code: str) -> bool:
    if not word.isascii():
        return False
    return len(word) < 4 or is_vietnamese_syllable(word.lower()) or (code != ENGLISH and is_english(word))


def _has_address(text: str) -> bool:
    return any(map(str.isdigit, text)) and any(
        _listed("address", code).search(text) for code in language_codes()
    )


def _without_greetings(text: str, codes: Collection[str]) -> str:
    text = normalized("NFC", text)
    for code in codes:
        text = _listed("greetings", code).sub(" ", text)
    return text


def _is_in_script(text: str, code: str) -> bool:
    return scripts_in(text) <= _scripts_of(code)


def scripts_in(text: str) -> set[str]:
    """Return the scripts of the text's letters other than Latin, such as "THAI" and "CJK"."""
    letters = (each for each in set(normalized("NFKC", text)) if each.isalpha() and each not in "μℹʼ")
    return {unicodedata.name(each, "?").split()[0] for each in letters} - {"LATIN"}


@cache
def _scripts_of(code: str) -> set[str]:
    return scripts_in("".join(word_list("common", code)))


@cache
def _listed(name: str, code: str) -> re.Pattern[str]:
    """Compile a word list into a pattern that finds its entries, with or without their accents."""
    entries = {each.replace("_", " ") for word in word_list(name, code) for each in (word, unaccented(word))}
    patterns = [
        re.escape(each) if _UNSPACED.match(each) else rf"\b{re.escape(each)}\b"
        for each in sorted(entries, key=len, reverse=True)
    ]
    return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)


@cache
def common_words() -> dict[str, set[str]]:
    """Return the languages that list each word, spelled with or without its accents and apostrophe."""
    index = defaultdict(set)
    for code in language_codes():
        for word in word_list("common", code):
            for spelling in (word, unaccented(word)):
                for apostrophe in ("'", "’", ""):
                    index[spelling.replace("'", apostrophe)].add(code)
    return dict(index)


@cache
def _dictionary() -> frozenset[str]:
    return frozenset((FOLDER / "english.txt").read_text(encoding="utf-8").split())
