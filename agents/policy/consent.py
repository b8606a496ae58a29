"""Reads a customer's answer to a request to confirm. Anything but a plain yes or no is neither.

The whole message has to be the answer. Each phrase in it is classified by a letter (`Part`), and only some
sequences of letters agree: "có ạ" does, while "shop có hàng ạ", made of harmless words, asks whether the shop
has any. The phrases are in the word lists of the chat's catalogues.
"""

import re
from collections.abc import Iterator, Mapping
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cache
from itertools import product

from agents.base.catalogues import ENGLISH, UNSPACED, language_codes, word_list
from agents.base.notices import Notice
from agents.base.voice import Voice
from console.text import normalized, unaccented

MAX_LENGTH = 120

Phrase = tuple[str, ...]


class Part(StrEnum):
    """The role of a phrase in an answer. `AGREES` and `REFUSES` are patterns over these letters."""

    YES = "Y"
    WEAK_YES = "W"  # Beside other words it means something else: "correct the order", "được đặt hàng".
    LONE_YES = "F"  # A yes only when it is nearly alone: "có" is also "have", and "vang" yellow.
    COMMAND = "C"  # Orders the very action that was asked about.
    VERB = "V"
    OBJECT = "O"
    PERSON = "A"
    POLITE = "S"  # Never part of a question.
    OPENER = "D"  # Alone, "dạ" is a yes. Before "không" it is only polite.
    NO = "N"
    BESIDE_NO = "M"  # After a yes it would ask for more, or whether it was done.
    UNCLEAR = "X"


_WEAK, _REST = r"W(?![ASD]*[OV])", r"[YCVOASD]"
AGREES = re.compile(rf"(?:[ASD]*[YC]|D*{_WEAK}|D*FS*C)(?:{_REST}|{_WEAK})*|D*FS*|D+")
REFUSES = re.compile(r"[CVOASDM]*N[NCVOASDM]*")
TRAILS_OFF = re.compile(r"(?:\.\.|。。)\s*$")

# The part that each word list plays. A phrase that is in two lists plays the later one's.
_LISTS = {
    "yes": Part.YES,
    "weak yes": Part.WEAK_YES,
    "lone yes": Part.LONE_YES,
    "buy": Part.VERB,
    "things": Part.OBJECT,
    "people": Part.PERSON,
    "polite": Part.POLITE,
    "opener": Part.OPENER,
    "beside no": Part.BESIDE_NO,
    **dict.fromkeys(("no", "to cancel", "cancel it", "unwanted"), Part.NO),
    "unclear": Part.UNCLEAR,
}
# What changes with the verb of the English question: "place it" agrees to "Place order".
_LISTS_BY_VERB = {
    "cancel": {"cancel it": Part.COMMAND, "to cancel": Part.VERB}
    | dict.fromkeys(("unwanted", "buy", "place it"), Part.UNCLEAR),
    "place": {"place it": Part.COMMAND},
}
# In a script without spaces each character is a word, so that phrases are found by their longest prefix.
_WORD = re.compile(
    rf"""[^\W_{UNSPACED}]+|[{UNSPACED}]|[^\w\s.,!¡;:#~()\-–"“”«»。、「」\ufe0f\U0001f3fb-\U0001f3ff]"""
)
_QUOTED = re.compile('[“„«「"]([^“”»」"]+)[“”»」"]')
_DRAWN_OUT = re.compile(r"([^\W\d])\1{2,}")  # As in "yesss".


def read_consent(text: str, about: str, language: str = ENGLISH) -> bool | None:
    """Return True for a yes, False for a no, and None for anything else.

    `about` is what was asked, such as "Cancel order 1042", in English and in the conversation's `language`.
    Its own words may be repeated in a yes. Another language is tried only if the answer is unmistakably in
    it, since "uh" agrees in Vietnamese and hesitates in English.
    """
    if len(text) > MAX_LENGTH:
        return None
    text = normalized("NFKC", text)
    words, asked = _split(_DRAWN_OUT.sub(r"\1", text.lower())), _split(about)
    trails_off = TRAILS_OFF.search(text)
    for word, meaning in zip(stated_words(language), (True, False), strict=False):
        if _split(text) == _split(word) and not (meaning and trails_off):
            return meaning
    verb = next((each for each in _LISTS_BY_VERB if each in asked), "")
    echoes: dict[Phrase, Part] = {
        (word,): Part.OBJECT for word in asked if not re.match(f"[{UNSPACED}]", word)
    }
    for code in dict.fromkeys((language, *language_codes())):
        found = _find_phrases(words, _with_echoes(_vocabulary(code, verb), echoes))
        if found and (code == language or any(_is_unmistakable(phrase, code) for phrase, _ in found)):
            parts = "".join(part for _, part in found)
            if AGREES.fullmatch(parts) and not trails_off and not _is_unclear(text, code):
                return True
            return False if REFUSES.fullmatch(parts) else None
    return None


def stated_words(language: str) -> list[str]:
    """Return the words for yes and no that the request to confirm quotes. They always count."""
    quoted = _QUOTED.findall(Notice.CONFIRM.say(Voice(language)))
    return [each.strip() for each in quoted] if len(quoted) == 2 else []


def _with_echoes(known: Mapping[Phrase, Part], echoes: Mapping[Phrase, Part]) -> dict[Phrase, Part]:
    """Add the question's own words. Where "Stop the speaker" is asked, "stop" is no refusal."""
    return {**known, **{word: part for word, part in echoes.items() if known.get(word, Part.NO) is Part.NO}}


def _find_phrases(words: Phrase, known: Mapping[Phrase, Part]) -> list[tuple[Phrase, Part]]:
    """Split the words into the longest known phrases. Returns nothing if a word is in none."""
    found = []
    while words:
        phrase = next((words[:end] for end in range(len(words), 0, -1) if words[:end] in known), None)
        if not phrase:
            return []
        found.append((phrase, known[phrase]))
        words = words[len(phrase) :]
    return found


@cache
def _vocabulary(code: str, verb: str) -> dict[Phrase, Part]:
    """Return the part of each phrase of a language, and of English's plainest.

    Accents may be left out, unless that spells another entry: "dung" is listed as "đừng" (don't), not "đúng".
    """
    lists = _LISTS | _LISTS_BY_VERB.get(verb, {})
    exact = {phrase: part for name, part in lists.items() for phrase in _phrases(name, code)}
    plain = {each: part for phrase, part in exact.items() for each in _spellings(phrase)}
    english = {} if code == ENGLISH else _vocabulary(ENGLISH, verb)
    return (
        {each: english[each] for each in _phrases("unmistakable", ENGLISH) if each in english} | plain | exact
    )


def _is_unmistakable(phrase: Phrase, code: str) -> bool:
    has_own_letters = any(letter.isalpha() and not letter.isascii() for word in phrase for letter in word)
    return has_own_letters or phrase in _phrases("unmistakable", code)


def _is_unclear(text: str, code: str) -> bool:
    return any(fnmatchcase("_".join(_split(text)), each) for each in word_list("unclear", code))


@cache
def _phrases(name: str, code: str) -> list[Phrase]:
    return [_split(each) for each in word_list(name, code) if "*" not in each]


def _spellings(phrase: Phrase) -> Iterator[Phrase]:
    return product(*({word, unaccented(word)} for word in phrase))


def _split(text: str) -> Phrase:
    return tuple(_WORD.findall(re.sub("['’]", "", normalized("NFKC", text).lower())))
