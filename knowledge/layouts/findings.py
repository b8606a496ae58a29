"""Collects the problems found while building entries, and counts the rows left out."""

from collections import Counter
from enum import StrEnum

from pydantic import BaseModel

from console.text import N_

MAX_PROBLEMS = 100


class Problem(BaseModel, frozen=True):
    cell: str
    """The cell's address, as `D14` or `Prices!D14`. Empty where no one cell is at fault."""
    message: str
    question: bool = False
    """Whether the merchant must answer it, by choosing `Mapping.decimal_mark`."""


class LeftOut(StrEnum):
    """Why rows made no entry, in words that follow `3 rows left out:`."""

    UNPUBLISHED = N_("draft, hidden or not published")
    INCOMPLETE = N_("incomplete")
    HEADING = N_("section headings")
    NOTE = N_("notes")
    REPEATED = N_("exact repeats")
    EXCLUDED_TAB = N_("on a tab that is not included")


class Findings:
    def __init__(self) -> None:
        self.left_out: Counter[LeftOut] = Counter()
        self.count = 0
        self._kept: dict[bool, list[Problem]] = {True: [], False: []}

    def report(self, cell: str, message: str, question: bool = False) -> None:
        self.count += 1
        if len(self._kept[question]) < MAX_PROBLEMS:
            self._kept[question].append(Problem(cell=cell, message=message, question=question))

    @property
    def problems(self) -> tuple[Problem, ...]:
        """The first problems, with questions leading so that the limit never hides one."""
        return (*self._kept[True], *self._kept[False])[:MAX_PROBLEMS]


def quoted(text: str) -> str:
    """Put text in quotation marks for a message, on one line and shortened."""
    line = " ".join(text[:200].split())
    return f'"{line}"' if len(line) <= 60 else f'"{line[:59]}…"'
