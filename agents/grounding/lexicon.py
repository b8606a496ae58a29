"""Loads the files in `languages/`, which list each language's words and the patterns that make a claim."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from console.language import detect_language
from console.text import unaccented

Phrase = tuple[str, ...]
MAX_STATE = 200  # Characters of a result's field that may say how a call went.


class Voice(StrEnum):
    """How a claim is phrased, which decides how much evidence it needs."""

    OWN = "own"  # I have cancelled it.
    PASSIVE = "passive"  # It has been cancelled.
    STATE = "state"  # It is cancelled.
    VAGUE = "vague"  # All done!
    HINT = "hint"  # It is back online.
    UNLISTED = "unlisted"  # I have frobbed it: only the grammar says that something was done.
    NONE = "none"  # You cancelled it.

    @property
    def is_loose(self) -> bool:
        """Whether it says that something was done without saying clearly what."""
        return self in (Voice.VAGUE, Voice.HINT, Voice.UNLISTED)


@dataclass
class Sense:
    """Everything that a phrase may mean. Actions and things have the same names in every language."""

    verbs: set[str] = field(default_factory=set)
    forms: set[str] = field(default_factory=set)
    nouns: set[str] = field(default_factory=set)
    """The actions that it names as a noun, as "cancellation" does."""
    things: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Frame:
    """A pattern of words around a verb that makes it a claim, such as "I have ...ed"."""

    voice: Voice
    form: str
    object: str
    actions: frozenset[str]
    verb: str
    fragment: bool
    before: re.Pattern[str]
    after: re.Pattern[str]


@dataclass(frozen=True)
class SetPhrase:
    """A claim that has no listed verb, such as "all set"."""

    voice: Voice
    actions: frozenset[str]
    pattern: re.Pattern[str]
    echoes: bool


class Lexicon:
    """One language's words and compiled patterns. A mark is a named pattern, such as "denial" or "thanks"."""

    def __init__(self, code: str, data: dict[str, Any]) -> None:
        self.code, self._data = code, data
        self._needs_accents = frozenset(data.get("needs_accents", "").split())
        self.inflects = "inflect" in data
        self.rewrites = {word: tuple(to.split()) for word, to in data.get("rewrite", {}).items()}
        self.marks = {name: self._whole_words(each) for name, each in data["marks"].items()}
        self.marks |= {name: self._leading(data["marks"][name]) for name in ("asks", "joined")}
        results = data.get("results", {})
        self.results = {name: self._compile(rf"\W*(?:{each})") for name, each in results.items()}
        self.frames = tuple(map(self._frame, data["frames"]))
        self.phrases = tuple(map(self._set_phrase, data.get("phrases", ())))
        self.senses: dict[Phrase, Sense] = {}
        self.plain_senses: dict[Phrase, Sense] = {}
        self._index_words()
        phrases = sorted((*self.senses, *self.plain_senses), key=len)
        self.longest = {phrase[0]: len(phrase) for phrase in phrases}
        common = self.spell(data["common"])
        self.common = frozenset(f"{common} {unaccented(common)}".split())

    def spell(self, text: str) -> str:
        """Normalize letters that can be typed in two ways."""
        for typed, standard in self._data.get("letters", {}).items():
            text = text.replace(typed, standard)
        return text

    def has_mark(self, mark: str, text: str) -> bool:
        """Whether the text matches the named pattern. A mark that the language leaves out never matches."""
        return mark in self.marks and bool(self.marks[mark].search(text))

    def inflected(self, word: str, form: str) -> list[str]:
        if form == "done" and word in self._data.get("irregular", {}):
            return str(self._data["irregular"][word]).split()
        rules = self._data.get("inflect", {}).get(form, ())
        return [re.sub(ending, to, word, count=1) for ending, to in rules if re.search(ending, word)]

    def _index_words(self) -> None:
        """Fill `senses` and `plain_senses` (the same without accents) with every form of every word."""
        for action, (first, *rest) in self._listed("verbs"):
            for form in ("base", "done", "doing", "does"):
                for word in self.inflected(first, form) if form != "base" else [first]:
                    for sense in self._entries((word, *rest)):
                        sense.verbs.add(action)
                        sense.forms.add(form)
        for part in ("nouns", "things"):
            for name, (*rest, last) in self._listed(part):
                for word in (last, *self.inflected(last, "does")):
                    for sense in self._entries((*rest, word)):
                        getattr(sense, part).add(name)
        for phrase in self._data.get("ignore", "").split(","):
            self._entries(tuple(self.spell(phrase).split()) or ("",))

    def _listed(self, part: str) -> Iterator[tuple[str, list[str]]]:
        for name, phrases in self._data.get(part, {}).items():
            for phrase in phrases.split(","):
                yield name, self.spell(phrase).split()

    def _entries(self, phrase: Phrase) -> list[Sense]:
        entries = [self.senses.setdefault(phrase, Sense())]
        if " ".join(phrase) not in self._needs_accents:
            entries.append(self.plain_senses.setdefault(tuple(map(unaccented, phrase)), Sense()))
        return entries

    def _frame(self, data: dict[str, Any]) -> Frame:
        return Frame(
            voice=Voice(data["voice"]),
            form=data.get("form", "base"),
            object=data.get("object", "after" if self.inflects else "around"),
            actions=frozenset(data.get("actions", ())),
            verb=data.get("verb", ""),
            fragment=data.get("fragment", False),
            before=self._leading(data.get("before", "")),
            after=self._compile(data.get("after", "")),
        )

    def _set_phrase(self, data: dict[str, Any]) -> SetPhrase:
        pattern, actions = self._whole_words(data["pattern"]), frozenset(data.get("actions", ()))
        return SetPhrase(Voice(data["voice"]), actions, pattern, data.get("echoes", False))

    def _whole_words(self, pattern: str) -> re.Pattern[str]:
        return self._compile(rf"(?<!\S)(?:{pattern})(?!\w)")

    def _leading(self, pattern: str) -> re.Pattern[str]:
        return self._compile(rf"(?<!\S)(?:{pattern})")

    def _compile(self, pattern: str) -> re.Pattern[str]:
        """Compile a pattern, filling in each `{part}`. An accented letter also matches the bare letter."""
        parts = self._data.get("parts", {})
        while (filled := re.sub(r"\{([a-z]+)\}", lambda name: parts[name[1]], pattern)) != pattern:
            pattern = filled
        return re.compile(re.sub(r"\w+", self._with_optional_accents, self.spell(pattern)))

    def _with_optional_accents(self, word: re.Match[str]) -> str:
        if word[0] in self._needs_accents:
            return word[0]
        return "".join(c if c.isascii() else f"[{c}{unaccented(c)}]" for c in word[0])


@lru_cache(maxsize=4096)
def result_has_mark(mark: str, text: str) -> bool:
    """Whether the name or value of a result's field starts with the named pattern.

    Every language is tried, since a program's language need not be the user's.
    """
    words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", text[:MAX_STATE])).lower()
    return any(mark in each.results and each.results[mark].match(each.spell(words)) for each in lexicons())


@cache
def lexicons() -> tuple[Lexicon, ...]:
    files = sorted(Path(__file__).with_name("languages").glob("*.toml"))
    texts = {file.stem: unicodedata.normalize("NFC", file.read_text(encoding="utf-8")) for file in files}
    return tuple(Lexicon(code, tomllib.loads(text)) for code, text in texts.items())


@lru_cache(maxsize=1024)
def lexicon_for(text: str, usual: str = "en") -> Lexicon:
    """Return the lexicon of the text's language, or of the `usual` one if the text does not show which.

    The lexicons' own words count as evidence, since a tool's name or "Cancelled!" holds no others.
    """
    code = detect_language(text.lower(), min_score=0, usual=usual, extra_words=_vocabularies()) or usual
    return next(each for each in lexicons() if each.code == code)


@cache
def _vocabularies() -> dict[str, frozenset[str]]:
    return {each.code: each.common.union(each.longest) for each in lexicons()}
