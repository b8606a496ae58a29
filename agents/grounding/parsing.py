"""Splits a text into sentences and clauses, and looks its words up in the language of each sentence."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from agents.grounding.identifiers import is_identifier
from agents.grounding.lexicon import Language, Sense, lexicon_for
from console.text import normalized, unaccented

MAX_CLAUSE_WORDS = 60  # Longer ones are cut up, so that no pattern sees a long text.
MAX_SENTENCE = 1000  # In characters, likewise.
MAX_WORD = 80
IDENTIFIER = "#"

_TYPOGRAPHY = str.maketrans(
    {"’": "'", "‘": "'", "‑": "-", "“": '"', "”": '"'}
    | dict.fromkeys("*\\\u200b\u200c\u200d\u2060\ufeff\xad")
)
_SENTENCE = re.compile(r'(?:(?<=[.!?…])|(?<=[.!?]"))\s+')
_FENCED = re.compile(r"```.*?```", re.DOTALL)
_ITEM = re.compile(r"\s*(?:[-•+]|\d{1,2}[.)])\s")
_TOKEN = re.compile(r"#?[^\W_](?:[\w@/+'-]|[.,:](?=\d)(?<=\d.)|\.(?=[a-z]))*|[,;:—–|→]|(?<= )-(?= )|&")
_ASIDE = re.compile(r'\([^()]{0,200}\)|"[^"]{0,300}"')
_PAUSES = frozenset(",;:—–|→-")


@dataclass(frozen=True)
class Term:
    start: int
    end: int
    sense: Sense


@dataclass(frozen=True)
class Mention:
    text: str
    at: int
    labelled: bool


@dataclass(frozen=True)
class Clause:
    language: Language
    words: tuple[str, ...]
    """In lower case. An identifier is `#`."""
    mentions: tuple[Mention, ...]
    plain: bool
    """Typed without accents."""

    @cached_property
    def text(self) -> str:
        return " ".join(self.words)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(terms_in(self.words, self.language, plain=self.plain))

    def before(self, index: int) -> str:
        return "".join(f"{word} " for word in self.words[:index])

    def after(self, index: int) -> str:
        return "".join(f" {word}" for word in self.words[index:])

    def says(self, mark: str) -> bool:
        return self.language.says(mark, self.text)


@dataclass(frozen=True)
class Sentence:
    text: str
    clauses: tuple[Clause, ...]
    listed: bool

    @property
    def is_question(self) -> bool:
        return "?" in self.text[-4:] or self.clauses[-1].says("question")

    @property
    def mentions(self) -> list[Mention]:
        return [mention for clause in self.clauses for mention in clause.mentions]

    def says(self, mark: str) -> bool:
        return any(clause.says(mark) for clause in self.clauses)


def tidy(text: str) -> str:
    return normalized("NFKC", text).translate(_TYPOGRAPHY)


@lru_cache(maxsize=256)
def read(text: str) -> tuple[Sentence, ...]:
    text = tidy(text)
    usual = lexicon_for(text[:2000]).code
    sentences = []
    for line in _FENCED.sub("", text).splitlines():
        line = line.replace("`", "")
        item = _ITEM.match(line)
        for part in _sentences(line[item.end() if item else 0 :].strip()):
            tokens = [token[:MAX_WORD].rstrip("'-/") or token for token in _TOKEN.findall(_unquoted(part))]
            language = lexicon_for(" ".join(tokens), usual)
            if clauses := tuple(_clauses(tokens, language)):
                sentences.append(Sentence(part, clauses, bool(item)))
    return tuple(sentences)


def _sentences(line: str) -> Iterator[str]:
    for sentence in _SENTENCE.split(line):
        yield from textwrap.wrap(sentence, MAX_SENTENCE) if len(sentence) > MAX_SENTENCE else [sentence]


def has_mark(text: str, mark: str) -> bool:
    return any(sentence.says(mark) for sentence in read(text))


def terms_in(words: Sequence[str], language: Language, *, plain: bool) -> Iterator[Term]:
    """The longest known phrase at each place."""
    senses, at = language.plain_senses if plain else language.senses, 0
    while at < len(words):
        step = 1
        for length in range(min(language.longest.get(words[at], 0), len(words) - at), 0, -1):
            if sense := senses.get(tuple(words[at : at + length])):
                yield Term(at, at + length, sense)
                step = length
                break
        at += step


def _unquoted(sentence: str) -> str:
    """Of a quotation or an aside only the identifiers remain, unless it is one word or all that is said."""

    def kept(aside: re.Match[str]) -> str:
        words = _TOKEN.findall(aside[0])
        if len(aside[0]) > len(sentence) - 3 or (len(words) == 1 and aside[0][0] == '"'):
            return aside[0]
        return " ".join(["", *(word for word in words if is_identifier(word[:MAX_WORD])), ""])

    return _ASIDE.sub(kept, sentence)


def _clauses(tokens: list[str], language: Language) -> Iterator[Clause]:
    plain = sum(not token.isascii() for token in tokens if token.isalpha()) * 5 < len(tokens)
    words: list[str] = []
    mentions: list[Mention] = []
    for index, token in enumerate([*tokens, ","]):
        if token in _PAUSES or len(words) >= MAX_CLAUSE_WORDS:
            yield from _split(Clause(language, tuple(words), tuple(mentions), plain))
            words, mentions = [], []
        if token in _PAUSES:
            continue
        if not token.isalpha() or token.isupper():
            listed = words[-2:-1] == [IDENTIFIER] and language.says("conjunction", words[-1])
            labelled = (listed and len(token) == len(mentions[-1].text)) or _is_labelled(
                tokens, index, language
            )
            if is_identifier(token, labelled=labelled):
                mentions.append(Mention(token, len(words), labelled))
                words.append(IDENTIFIER)
                continue
        words += _spelled(token, language, plain)


@lru_cache(maxsize=8192)
def _spelled(token: str, language: Language, plain: bool) -> tuple[str, ...]:
    word = language.spell(token.lower())
    words = language.rewrites.get(word) or filter(None, re.split(r"[-/]", word))
    return tuple(map(unaccented, words) if plain else words)


def _is_labelled(tokens: list[str], index: int, language: Language) -> bool:
    """Whether a label stands just before it, perhaps with a colon or an "is" between."""
    before = [token.lower() for token in tokens[max(index - 2, 0) : index]]
    if before and (before[-1] == ":" or language.says("copula", before[-1])):
        before.pop()
    shouted = tokens[index].isalpha() and all(token.isupper() for token in tokens[:3])
    return bool(before) and not shouted and language.says("label", before[-1])


def _split(clause: Clause) -> Iterator[Clause]:
    """At words such as "but"."""
    breaks = list(clause.language.marks["breaks"].finditer(clause.text))
    if clause.words and not breaks:
        yield clause
        return
    cuts = [0, *(clause.text.count(" ", 0, found.start()) for found in breaks), len(clause.words)]
    for start, end in pairwise(cuts):
        if start < end:
            mentions = (
                Mention(m.text, m.at - start, m.labelled) for m in clause.mentions if start <= m.at < end
            )
            yield Clause(clause.language, clause.words[start:end], tuple(mentions), clause.plain)
