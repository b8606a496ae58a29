"""Puts each figure of a text in its clause and sentence."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property

from agents.grounding.facts import vocabulary
from agents.grounding.facts.figures import Figure, Kind
from agents.grounding.facts.reading import figures_in, hide, prepared

REACH = 200  # Characters on each side of a figure. With a limit, the time taken is linear.
MAX_NEIGHBOURS = 8
_SENTENCE_END = re.compile(r"[!?。;\n]|(?<!\bno)(?<!\bca)(?<!e\.g)\.(?=\s|$)")
_CLAUSE_END = re.compile(r"[,()+]")


@dataclass(frozen=True, eq=False)
class Statement:
    figure: Figure
    text: str
    sentence_start: int
    sentence_end: int
    clause_start: int
    clause_end: int
    neighbours: list["Statement"] = field(repr=False)
    """The statements of its sentence, with itself."""

    @property
    def sentence(self) -> str:
        return self.text[self.sentence_start : self.sentence_end]

    @cached_property
    def before(self) -> str:
        """Its clause up to the figure, in lower case."""
        return self.text[self.clause_start : self.figure.start].lower()

    @cached_property
    def after(self) -> str:
        return self.text[self.figure.end : self.clause_end].lower()

    @cached_property
    def near(self) -> str:
        """Its clause in lower case, but only as far as the next figures of its kind."""
        return self.own_words.lower()

    @cached_property
    def own_words(self) -> str:
        own = self.figure
        alike = [each.figure for each in self.neighbours if each.figure.kind is own.kind is not Kind.NUMBER]
        start = max([self.clause_start, *(each.end for each in alike if each.end < own.start - 4)])
        end = min([self.clause_end, *(each.start for each in alike if each.start > own.end + 4)])
        return f"{self.text[start : own.start]} {self.text[own.end : end]}"

    def says(self, *lists: str) -> bool:
        """Whether its sentence has a word from any of these lists."""
        return any(vocabulary.has(name, self.sentence.lower()) for name in lists)

    @property
    def is_question(self) -> bool:
        return self.text[self.sentence_end : self.sentence_end + 1] == "?" or self.says("asks")

    @cached_property
    def is_stock(self) -> bool:
        """Whether it is a number that says how many are in stock."""
        if self.figure.kind is not Kind.NUMBER or self.is_no_quantity:
            return False
        before, after = re.split(r"\d", self.before)[-1], re.split(r"\d", self.after)[0]
        if vocabulary.ends("stock", before) or vocabulary.ends("stock", before.rstrip().rpartition(" ")[0]) or vocabulary.has("stock_after", " ".join(after.split()[:4])):
            return True
        # Without accents, "còn" is also a child or an animal.
        is_counted = vocabulary.starts("counter", after) or not after.strip(" a")
        return is_counted and ((before == self.before and vocabulary.has("stock", before[-30:])) or before.endswith("con "))

    @property
    def is_no_quantity(self) -> bool:
        """Whether a number is a size, a measure, a list's numbering, or a count of kinds such as colours."""
        is_numbering = self.before.strip(" #-") == "" and self.text[self.figure.end :][:1] in ".)" and self.text[self.figure.start - 1 : self.figure.start] in "\n"
        is_counted = vocabulary.starts("counter", self.after) and not vocabulary.starts("kinds", self.after)
        is_joined = re.match(r"[a-z°\"/]|-[a-z]", self.after) or vocabulary.starts("measure", self.after)
        is_size = re.search(r"[\d/]$", self.before) or vocabulary.ends("size", re.sub(r"(?:\d+ \w+ )+$", "", self.before[-40:]))
        return bool(is_numbering or (not is_counted and (is_joined or is_size or vocabulary.starts("kinds", self.after))))


def statements_in(written: str) -> list[Statement]:
    text = prepared(written)
    figures = figures_in(text)
    if not figures:
        return []
    rest = hide(text.lower(), list(figures))
    sentences = [-1, *(each.start() for each in _SENTENCE_END.finditer(rest)), len(text)]
    clauses = sorted([*sentences, *(each.start() for each in _CLAUSE_END.finditer(rest))])
    statements: list[Statement] = []
    groups: dict[int, list[Statement]] = {}
    for figure in figures:
        group = groups.setdefault(bisect_right(sentences, figure.start), [])
        if len(group) == MAX_NEIGHBOURS * 2:
            group = groups[bisect_right(sentences, figure.start)] = []
        statements.append(Statement(figure, text, *_around(figure, sentences), *_around(figure, clauses), group))
        group.append(statements[-1])
    return statements


def _around(figure: Figure, ends: list[int]) -> tuple[int, int]:
    at = bisect_right(ends, figure.start)
    return max(ends[at - 1] + 1, figure.start - REACH), min(ends[at], figure.end + REACH)
