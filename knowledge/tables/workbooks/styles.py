"""What a cell's style leaves to be seen of its text."""

from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.tables.table import Unseen
from knowledge.tables.workbooks.formats import display, hides_text

Run = tuple[str, bool | None]
"""A stretch of a cell's text, and whether it is struck out. None where it follows the cell."""


@dataclass(frozen=True, slots=True)
class Style:
    number_format: str = ""
    struck: bool = False

    def number(self, value: float, from_1904: bool, calculated: bool = False) -> str:
        shown = display(value, self.number_format, from_1904, calculated)
        return Unseen(shown) if self.struck else shown

    def text(self, runs: str | Sequence[Run]) -> str:
        if isinstance(runs, str):
            whole, kept = runs, "" if self.struck else runs
        else:
            whole = "".join(text for text, _ in runs)
            kept = "".join(text for text, struck in runs if not (self.struck if struck is None else struck))
        return kept if kept.strip() and not hides_text(self.number_format) else Unseen(whole)
