"""Splits a text into sentences and clauses, looks up their words, and finds identifiers such as codes."""

import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

from pydantic import JsonValue

from agents.grounding.lexicon import Lexicon, Sense, lexicon_for
from console.text import normalized, unaccented


def is_identifier(word: str, *, labelled: bool = False) -> bool:
    """Whether the word is an identifier. A bare number or six capitals need a label such as "order"."""
    if word.startswith("#"):
        return any(map(str.isdigit, word)) and len(word) > 2
    if word.isalpha():
        return labelled and bool(_CAPITALS.fullmatch(word))
    if _NUMBER.fullmatch(word):
        return labelled
    return bool(_FILE.fullmatch(word) or (_CODE.fullmatch(word) and not _MEASURE.fullmatch(word)))


def id_key(identifier: str) -> str:
    """Return the identifier without case or punctuation, for comparing."""
    return re.sub(r"[\W_]", "", identifier.rpartition("/")[2]).lower()


def id_shape(identifier: str) -> str:
    """Return a pattern that identifiers of one series share, such as two order numbers."""
    bare = identifier.lstrip("#")
    if "@" in bare:
        return "@"
    if _FILE.fullmatch(bare):
        return "file"
    if re.fullmatch(r"[A-Z0-9]{6}", bare) and not re.fullmatch(r"[A-Z]{0,3}\d+", bare):
        return "locator"
    return re.sub(r"\d+", "9", id_key(bare)) + (str(len(bare) // 3) if bare.isdigit() else "")


def keys_in(text: str) -> frozenset[str]:
    """Return every key that the text contains: whole words, their parts, and their runs of digits."""
    words = set(re.findall(r"[\w@.+-]+", text))
    parts = {part for word in words for part in re.findall(r"[^\W_]+|(?<=\D)\d{3,}", word)}
    digits = {part for word in words for part in re.findall(r"\d{3,}", word)}
    return frozenset(map(id_key, words | parts | digits))


MAX_CLAUSE_WORDS = 60  # Longer ones are cut up, so that no pattern sees a long text.
MAX_SENTENCE = 1000  # In characters, likewise.
MAX_WORD = 80
IDENTIFIER = "#"

_TYPOGRAPHY = str.maketrans(
    {"’": "'", "‘": "'", "‑": "-", "“": '"', "”": '"'}
    | dict.fromkeys("*\\\u200b\u200c\u200d\u2060\ufeff\xad")
)
_SENTENCE = re.compile(r'(?:(?<=[.!?…])|(?<=[.!?]"))\s+')
FENCED = re.compile(r"```.*?```", re.DOTALL)
_ITEM = re.compile(r"\s*(?:[-•+]|\d{1,2}[.)])\s")
_TOKEN = re.compile(r"#?[^\W_](?:[\w@/+'-]|[.,:](?=\d)(?<=\d.)|\.(?=[a-z]))*|[,;:—–|→]|(?<= )-(?= )|&")
_ASIDE = re.compile(r'\([^()]{0,200}\)|"[^"]{0,300}"')
_PAUSES = frozenset(",;:—–|→-")
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9][A-Za-z0-9_-]{3,}")
_MEASURE = re.compile(
    r"\d+(?:[-_x]\d+)*-?(?:[a-z]{1,8}|[KMGT]B|[AP]M|K|VND|USD|ML|KG|mAh|[GM]?Hz)|\d+(?:h|g|tr|k|m)\d\w*(?:-\w+)?"
    r"|[\d-]+T\d+|x\d+|\d+[ap]m-\w+"
)
_FILE = re.compile(r"[\w./~-]*[A-Za-z_]\w\.[a-z]{2,4}|[\w.+-]+@[\w.-]+")
_NUMBER = re.compile(r"\d{3,}")
_CAPITALS = re.compile(r"[A-Z]{6}")


@dataclass(frozen=True)
class Term:
    """A phrase that the lexicon lists, with its position among the clause's words."""

    start: int
    end: int
    sense: Sense


@dataclass(frozen=True)
class Mention:
    """An identifier in a clause. It is `labelled` if a word such as "order" comes before it."""

    text: str
    at: int
    labelled: bool


@dataclass(frozen=True)
class Clause:
    lexicon: Lexicon
    words: tuple[str, ...]
    """The words in lower case, with `#` in place of each identifier."""
    mentions: tuple[Mention, ...]
    plain: bool
    """Whether it was typed without accents."""

    @cached_property
    def text(self) -> str:
        return " ".join(self.words)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(terms_in(self.words, self.lexicon, plain=self.plain))

    def before(self, index: int) -> str:
        return "".join(f"{word} " for word in self.words[:index])

    def after(self, index: int) -> str:
        return "".join(f" {word}" for word in self.words[index:])

    def has_mark(self, mark: str) -> bool:
        return self.lexicon.has_mark(mark, self.text)


@dataclass(frozen=True)
class Sentence:
    text: str
    clauses: tuple[Clause, ...]
    listed: bool
    """Whether it is an item of a list."""

    @property
    def is_question(self) -> bool:
        return "?" in self.text[-4:] or self.clauses[-1].has_mark("question")

    @property
    def mentions(self) -> list[Mention]:
        return [mention for clause in self.clauses for mention in clause.mentions]

    def has_mark(self, *marks: str) -> bool:
        """Whether any clause has any of these marks."""
        return any(clause.has_mark(mark) for clause in self.clauses for mark in marks)


@lru_cache(maxsize=256)
def json_or_text(text: str) -> JsonValue:
    try:
        value: JsonValue = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return value


def normalize(text: str) -> str:
    return normalized("NFKC", text).translate(_TYPOGRAPHY)


@lru_cache(maxsize=256)
def parse(text: str) -> tuple[Sentence, ...]:
    """Split a text into sentences, leaving out fenced code."""
    text = normalize(text)
    usual = lexicon_for(text[:2000]).code
    sentences = []
    for line in FENCED.sub("", text).splitlines():
        line = line.replace("`", "")
        item = _ITEM.match(line)
        for part in _sentences(line[item.end() if item else 0 :].strip()):
            tokens = [token[:MAX_WORD].rstrip("'-/") or token for token in _TOKEN.findall(_unquoted(part))]
            lexicon = lexicon_for(" ".join(tokens), usual)
            if clauses := tuple(_clauses(tokens, lexicon)):
                sentences.append(Sentence(part, clauses, bool(item)))
    return tuple(sentences)


def _sentences(line: str) -> Iterator[str]:
    for sentence in _SENTENCE.split(line):
        yield from textwrap.wrap(sentence, MAX_SENTENCE) if len(sentence) > MAX_SENTENCE else [sentence]


def clauses_in(text: str) -> list[Clause]:
    return [clause for sentence in parse(text) for clause in sentence.clauses]


def has_mark(text: str, mark: str) -> bool:
    return any(clause.has_mark(mark) for clause in clauses_in(text))


def terms_in(words: Sequence[str], lexicon: Lexicon, *, plain: bool) -> Iterator[Term]:
    """Yield the longest listed phrase at each position."""
    senses, at = lexicon.plain_senses if plain else lexicon.senses, 0
    while at < len(words):
        step = 1
        for length in range(min(lexicon.longest.get(words[at], 0), len(words) - at), 0, -1):
            if sense := senses.get(tuple(words[at : at + length])):
                yield Term(at, at + length, sense)
                step = length
                break
        at += step


def _unquoted(sentence: str) -> str:
    """Reduce each quotation or aside to its identifiers, unless it is one word or the whole sentence."""

    def kept(aside: re.Match[str]) -> str:
        words = _TOKEN.findall(aside[0])
        if len(aside[0]) > len(sentence) - 3 or (len(words) == 1 and aside[0][0] == '"'):
            return aside[0]
        return " ".join(["", *(word for word in words if is_identifier(word[:MAX_WORD])), ""])

    return _ASIDE.sub(kept, sentence)


def _clauses(tokens: list[str], lexicon: Lexicon) -> Iterator[Clause]:
    plain = sum(not token.isascii() for token in tokens if token.isalpha()) * 5 < len(tokens)
    words: list[str] = []
    mentions: list[Mention] = []
    for index, token in enumerate([*tokens, ","]):
        if token in _PAUSES or len(words) >= MAX_CLAUSE_WORDS:
            yield from _split(Clause(lexicon, tuple(words), tuple(mentions), plain))
            words, mentions = [], []
        if token in _PAUSES:
            continue
        if not token.isalpha() or token.isupper():
            listed = words[-2:-1] == [IDENTIFIER] and lexicon.has_mark("conjunction", words[-1])
            is_like_last = listed and len(token) == len(mentions[-1].text)
            labelled = is_like_last or _is_labelled(tokens, index, lexicon)
            if is_identifier(token, labelled=labelled):
                mentions.append(Mention(token, len(words), labelled))
                words.append(IDENTIFIER)
                continue
        words += _normalize_token(token, lexicon, plain)


@lru_cache(maxsize=8192)
def _normalize_token(token: str, lexicon: Lexicon, plain: bool) -> tuple[str, ...]:
    word = lexicon.spell(token.lower())
    words = lexicon.rewrites.get(word) or filter(None, re.split(r"[-/]", word))
    return tuple(map(unaccented, words) if plain else words)


def _is_labelled(tokens: list[str], index: int, lexicon: Lexicon) -> bool:
    """Whether a label such as "order" comes just before the token, perhaps with a colon or "is" between."""
    before = [token.lower() for token in tokens[max(index - 2, 0) : index]]
    if before and (before[-1] == ":" or lexicon.has_mark("copula", before[-1])):
        before.pop()
    all_capitals = tokens[index].isalpha() and all(token.isupper() for token in tokens[:3])
    return bool(before) and not all_capitals and lexicon.has_mark("label", before[-1])


def _split(clause: Clause) -> Iterator[Clause]:
    """Split a clause at words such as "but"."""
    breaks = list(clause.lexicon.marks["breaks"].finditer(clause.text))
    if clause.words and not breaks:
        yield clause
        return
    cuts = [0, *(clause.text.count(" ", 0, found.start()) for found in breaks), len(clause.words)]
    for start, end in pairwise(cuts):
        if start < end:
            mentions = (replace(m, at=m.at - start) for m in clause.mentions if start <= m.at < end)
            yield Clause(clause.lexicon, clause.words[start:end], tuple(mentions), clause.plain)
