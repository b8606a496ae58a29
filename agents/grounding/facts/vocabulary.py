"""The words that say what a figure is, from `words.toml` and Babel. Each list is loaded when first needed."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from babel import Locale
from babel.numbers import get_territory_currencies
from babel.units import format_unit

from agents.grounding.parsing import normalize
from console.text import unaccented

LETTER = "[a-zß-öø-ɏḀ-ỿа-яёء-ي]"
"""A lower-case letter of a script that puts spaces between words."""
EDGE = f"(?:(?<!{LETTER})|(?!{LETTER}))"
HOUR, DAY = 60, 1440
_UNITS = {"minute": 1, "hour": HOUR, "day": DAY, "week": 7 * DAY, "month": 30 * DAY, "year": 360 * DAY}
_TERRITORIES = "US EU GB VN TH ID CN JP KR RU BR MX SA AE EG IN PL MY SG PH CA AU CH CO CL AR HK TW NZ SE"
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]+")


def pattern(name: str) -> str:
    """Return a regular expression for any word of a list or table, in lower case."""
    return _alternatives(_spellings(_data()["lists"][name].split()) if name in _data()["lists"] else table(name))


def has(name: str, text: str) -> bool:
    return bool(_compiled(name, "{}").search(text))


def starts(name: str, text: str) -> bool:
    return bool(_compiled(name, r"[ -]?{}").match(text))


def ends(name: str, text: str) -> bool:
    """Whether the text ends with a word of the list, perhaps followed by one such as "is"."""
    return bool(_compiled(name, r"{}(?:[ #`\"'(]{{0,3}}{link}){{0,2}}[ #`\"'(]{{0,3}}$").search(text[-48:]))


def value_of(name: str, word: str) -> int:
    """Return what a word that matched `pattern(name)` stands for."""
    words = table(name)
    if word in words:
        return words[word]
    return next(value for stem, value in words.items() if stem[-1] == "*" and word.startswith(stem[:-1]))


@cache
def table(name: str) -> dict[str, int]:
    """Return the words for "scales", "numbers", "units", "months" or "weekdays", with their values."""
    own = [(word, int(value)) for value, words in _data().get(name, {}).items() for word in words.split()]
    return {each: value for word, value in (*_from_babel(name), *own) for each in _spellings([word])}


@cache
def currency_codes() -> str:
    return "|".join(code for each in _TERRITORIES.split() for code in get_territory_currencies(each))


def name_words(text: str) -> frozenset[str]:
    """Return the words by which a text may name a thing. Scripts without spaces give short runs of letters."""
    runs = ((run, 4 if run[0] < "\u3040" else 2) for run in _UNSPACED.findall(text))
    pairs = {run[at : at + size] for run, size in runs for at in range(max(len(run) - size + 1, 1))}
    words = re.findall(r"(?<!')[^\W_]+", _UNSPACED.sub(" ", text))
    return frozenset(pairs.union(filter(None, (_stem(word[:40]) for word in words))))


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    plain = unaccented(word)
    is_lone_letter = len(word) == 1 and word.isalpha() and (word.islower() or word in "AI")
    if is_lone_letter or any(_compiled(name, "{}").fullmatch(word.lower()) for name in ("common", "price")):
        return ""
    if plain.isascii():
        return plain.removesuffix("s") if len(plain) > 3 else plain
    return plain.removeprefix("ال")[:5]


def _from_babel(name: str) -> Iterator[tuple[str, int]]:
    for code in _data()["locales"].split() if name in ("months", "weekdays", "units") else ():
        locale = Locale(code)
        if name == "units":
            for unit, minutes in _UNITS.items():
                written = (format_unit(count, f"duration-{unit}", locale=locale) for count in (1, 3, 11))
                yield from ((normalize(each).strip("13 "), minutes) for each in written if "1" in each or "3" in each)
            continue
        names = locale.months if name == "months" else locale.days
        for form, width in (("format", "wide"), ("stand-alone", "wide"), ("format", "abbreviated")):
            for value, word in names[form][width].items():
                # Most short forms are also everyday words: "set", "out", "ago".
                is_clear = width == "wide" or code == "en" or (name == "months" and word.endswith("."))
                if is_clear and (name == "weekdays" or code not in ("vi", "zh", "ja", "ko")):
                    yield word, value


def _spellings(words: Iterable[str]) -> Iterator[str]:
    for word in words:
        spelled = normalize(word.lstrip("!").replace("_", " ")).lower() + "*" * word.endswith("*")
        yield spelled
        if word[0] != "!" and (plain := unaccented(spelled)).isascii():
            yield plain


def _alternatives(words: Iterable[str]) -> str:
    """Join words, longest first. They are grouped by first letter, which makes a search much quicker."""
    groups: dict[str, list[str]] = {}
    for word in sorted(set(words), key=lambda each: (-len(each), each)):
        groups.setdefault(word[0], []).append(re.escape(word[1:]).replace(r"\*", LETTER + "{0,12}"))
    return f"(?:{'|'.join(re.escape(first) + '(?:' + '|'.join(rest) + ')' for first, rest in groups.items())}){EDGE}"


@cache
def _compiled(name: str, form: str) -> re.Pattern[str]:
    return re.compile(form.format(f"(?:{EDGE}|(?=n't)){pattern(name)}", link=pattern("link_word")))


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
