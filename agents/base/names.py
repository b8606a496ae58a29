"""Compares names as people type them, ignoring case, spacing, punctuation, plurals and missing accents."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from console.text import normalized, unaccented

# "1.5" is not "15", and "S24+" is not "S24", so those marks count.
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+(?:['’][^\W\d_]+)*|(?<=\w)\+(?!\w)")
_PLURAL = re.compile(r"(?:(?<=[sxz])|(?<=[cs]h))es?$|(?<=[^s])s$")
_F_OR_VES = re.compile(r"(?<=oa|ea|[ae]l|ar|ni)(?:ves?|fe)$")  # Loaves, shelves, scarves, knives.


@dataclass(frozen=True, slots=True)
class Token:
    """A word or number. `plain` is its lower-case form without accents."""

    plain: str
    singular: str
    accents: frozenset[str]
    start: int
    end: int
    """`start` and `end` are positions in the text's NFC form."""

    def means(self, other: "Token") -> bool:
        """Whether this typed word can stand for the other, allowing for plurals and missing accents."""
        return self.singular == other.singular and _accents_match(self.accents, other.accents)


Tokens = Sequence[Token]


@lru_cache(maxsize=2000)
def tokens(text: str) -> Tokens:
    found = _TOKEN.finditer(normalized("NFC", text))
    return tuple(Token(*_fold(match.group()), *match.span()) for match in found)


def normalize_code(text: str) -> str:
    """Return a code without case or punctuation, so that KX-12 and kx12 are one SKU."""
    return "".join(token.plain for token in tokens(text)).replace(".", "")


def same_name(typed: str, name: str) -> bool:
    words = tokens(typed)
    return range(len(words)) in occurrences(tokens(name), words)


def occurrences(name: Tokens, text: Tokens) -> Iterator[range]:
    """Yield the ranges of tokens where the whole name occurs. "T-Shirt" occurs in "two tshirts"."""
    whole = "".join(token.plain for token in name)
    for start in [index for index, token in enumerate(text) if token.plain[0] == whole[:1]]:
        run = text[start : start + len(name)]
        if len(run) == len(name) and all(map(Token.means, run, name)):
            yield range(start, start + len(name))
            continue
        joined, accents = "", frozenset[str]().union(*(token.accents for token in name))
        for end, token in enumerate(text[start:], start + 1):
            if not whole.startswith(joined) or not _accents_match(token.accents, accents):
                break
            joined += token.plain
            if _singular(joined) == _singular(whole) and _spaced_differently(text[start:end], name):
                yield range(start, end)
                break


def has_word(text: Tokens, word: Token) -> bool:
    return any(occurrences([word], text))


def _spaced_differently(typed: Tokens, name: Tokens) -> bool:
    """Whether the two differ in spacing only between words. Numbers must match: "1 2" is not "12"."""
    numbers = [[token.plain for token in side if token.plain[0].isdigit()] for side in (typed, name)]
    return len(typed) != len(name) and numbers[0] == numbers[1]


def _accents_match(typed: frozenset[str], written: frozenset[str]) -> bool:
    """Whether the typed accents fit. Some may be left out, but others make another word: dừa is not dứa."""
    return typed <= written or not written


def _singular(word: str) -> str:
    return _PLURAL.sub("", _F_OR_VES.sub("f", re.sub("ies?$", "y", word))) if len(word) > 3 else word


@lru_cache(maxsize=20_000)
def _fold(word: str) -> tuple[str, str, frozenset[str]]:
    """Return a word's plain form, its singular, and the accents that were taken off it."""
    letters = normalized("NFKD", word.casefold()).replace("+", "plus")
    accents = frozenset(filter(unicodedata.combining, letters.replace("đ", "\u0335")))  # Its stroke counts.
    plain = "".join(letter for letter in unaccented(letters) if letter not in accents and letter not in "'’")
    plain = plain.replace(",", ".") or word
    return plain, _singular(plain), accents
