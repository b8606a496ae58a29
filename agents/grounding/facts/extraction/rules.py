"""Defines `Rule`, which pairs a regular expression with the function that reads its matches."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from agents.grounding.facts.figures import Figure, Kind

NUMBER_START = r"(?<![\da-z])(?<!\d[.,])"
NUMBER_END = r"(?![.,]?\d)"
CONTEXT = 40  # Characters on each side of a match.


@dataclass(frozen=True)
class Hit:
    """A rule's match in the lower-case text, with the text as it was written."""

    match: re.Match[str]
    original: str

    def __getitem__(self, group: str | int) -> str:
        return self.match[group] or ""

    @property
    def written(self) -> str:
        return self.original[self.match.start() : self.match.end()]

    @property
    def before(self) -> str:
        return self.match.string[max(self.match.start() - CONTEXT, 0) : self.match.start()]

    @property
    def after(self) -> str:
        return self.match.string[self.match.end() : self.match.end() + CONTEXT]

    def figure(
        self, kind: Kind, numbers: Iterable[float] = (), keys: Iterable[str] = (), is_doubtful: bool = False
    ) -> Figure:
        start, end = self.match.span()
        return Figure(kind, self.written, start, end, frozenset(numbers), frozenset(keys), None, is_doubtful)


@dataclass(frozen=True)
class Rule:
    expression: str
    read: Callable[[Hit], Figure | None]
    needs_digit: bool = True

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.expression)
