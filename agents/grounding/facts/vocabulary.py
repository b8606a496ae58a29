"""Looks up the words that say what a figure is, in `words.toml` and Babel. Texts must be in lower case."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from babel import Locale
from babel.numbers import get_territory_currencies
from babel.units import format_unit

from agents.grounding.facts.figures import DAY, HOUR, MONTH, WEEK, YEAR
from agents.grounding.parsing import normalize
from console.text import unaccented

LETTER = "[a-zß-öø-ɏḀ-ỿа-яёء-ي]"
"""A letter of a script that puts spaces between words."""
WORD_EDGE = f"(?:(?<!{LETTER})|(?!{LETTER}))"
MAX_LEAD = 48  # Characters in which `ends` looks for its word.
MAX_WORD, STEM_LETTERS = 40, 5
_UNITS = {"minute": 1, "hour": HOUR, "day": DAY, "week": WEEK, "month": MONTH, "year": YEAR}
_NUMBERED_MONTHS = ("vi", "zh", "ja", "ko")  # Patterns read these languages' months.
_THAI, _EAST_ASIAN = re.compile("[\u0e00-\u0e7f]+"), re.compile("[\u3040-\u9fff\uac00-\ud7af]+")


@lru_cache(maxsize=16384)
def has(name: str, text: str) -> bool:
    """Whether the text has a word of the named list."""
    return bool(_compiled(name).search(text))


def has_any(text: str, *names: str) -> bool:
    return any(has(name, text) for name in names)


def starts(name: str, text: str) -> bool:
    """Whether the text starts with a word of the named list."""
    return bool(_compiled(name, before="[ -]?").match(text))


def ends(name: str, text: str) -> bool:
    """Whether the text ends with a word of the named list, perhaps followed by one such as "is"."""
    gap = "[ #`\"'(]{0,3}"
    ending = f"(?:{gap}{pattern('link_word')}){{0,2}}{gap}$"
    return bool(_compiled(name, after=ending).search(text[-MAX_LEAD:]))


@cache
def pattern(name: str) -> str:
    """Return a regular expression for any word of a list or table, which prefers the longest."""
    lists = _data()["lists"]
    words = _spellings(lists[name].split()) if name in lists else table(name)
    endings: dict[str, list[str]] = {}  # Grouping by first letter makes a search much quicker.
    for word in sorted(set(words), key=lambda each: (-len(each), each)):
        endings.setdefault(word[0], []).append(re.escape(word[1:]).replace(r"\*", LETTER + "{0,12}"))
    groups = (f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in endings.items())
    return f"(?:{'|'.join(groups)}){WORD_EDGE}"


@cache
def table(name: str) -> dict[str, int]:
    """Return the words for "scales", "numbers", "units", "months" or "weekdays", with their values."""
    entries = [each for code in _data()["locales"].split() for each in _babel_words(name, Locale(code))]
    for value, words in _data().get(name, {}).items():
        entries += [(word, int(value)) for word in words.split()]
    return {spelling: value for word, value in entries for spelling in _spellings([word])}


def value_of(name: str, word: str) -> int:
    """Return what a word that matched `pattern(name)` stands for."""
    words = table(name)
    if word in words:
        return words[word]
    return next(value for stem, value in words.items() if stem[-1] == "*" and word.startswith(stem[:-1]))


def currency_codes() -> list[str]:
    territories = _data()["territories"].split()
    return [code.lower() for each in territories for code in get_territory_currencies(each)]


@lru_cache(maxsize=4096)
def name_words(text: str) -> frozenset[str]:
    """Return the stems of the words by which a text may name a thing. The text may be in any case.

    A script without spaces gives overlapping runs of letters instead.
    """
    words = set()
    for script, size in ((_THAI, 4), (_EAST_ASIAN, 2)):
        for run in script.findall(text):
            words |= {run[at : at + size] for at in range(max(len(run) - size + 1, 1))}
        text = script.sub(" ", text)
    words |= {_stem(word[:MAX_WORD]) for word in re.findall(r"(?<!'(?=\w\w?\b))[^\W_]+", text)}
    return frozenset(words - {""})


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    """Return a word without its ending, or "" if it names nothing. A lone capital may be a size."""
    is_lone_letter = len(word) == 1 and word.isalpha() and (word.islower() or word in "AI")
    if is_lone_letter or any(_compiled(name).fullmatch(word.lower()) for name in ("common", "price")):
        return ""
    plain = unaccented(word)
    if plain.isascii():
        return re.sub(r"(?<=...)s$", "", plain)
    return plain.removeprefix("ال")[:STEM_LETTERS]  # The prefix is Arabic's "the".


def _babel_words(name: str, locale: Locale) -> Iterator[tuple[str, int]]:
    if name == "units":
        for unit, minutes in _UNITS.items():
            for count in (1, 3, 11):  # These take each of the usual plural forms.
                written = format_unit(count, f"duration-{unit}", locale=locale)
                if str(count) in written:
                    yield normalize(written).replace(str(count), "").strip(), minutes
    elif name == "weekdays" or (name == "months" and locale.language not in _NUMBERED_MONTHS):
        names = locale.months if name == "months" else locale.days
        for form in ("format", "stand-alone"):
            yield from ((word, value) for value, word in names[form]["wide"].items())
        for value, word in names["format"]["abbreviated"].items():
            # Most short forms are also everyday words: "set", "out", "ago".
            if locale.language == "en" or (name == "months" and word.endswith(".")):
                yield word, value


def _spellings(words: Iterable[str]) -> Iterator[str]:
    for word in words:
        spelled = normalize(word.lstrip("!").replace("_", " ")).lower() + ("*" if word[-1] == "*" else "")
        yield spelled
        if word[0] != "!" and (plain := unaccented(spelled)).isascii():
            yield plain


@cache
def _compiled(name: str, before: str = "", after: str = "") -> re.Pattern[str]:
    return re.compile(f"{before}(?:{WORD_EDGE}|(?=n't)){pattern(name)}{after}")


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
