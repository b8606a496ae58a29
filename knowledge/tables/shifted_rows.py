"""Finds the rows of a text file whose cells may have moved, by a separator too many or too few."""

import re
from collections import Counter
from collections.abc import Sequence

from knowledge.tables.headers import count_filled, is_figure

_SAMPLE = 500
_SPLIT_NUMBER = re.compile(r"\D{0,3}\d{1,3},\d{3}(?:\.\d\d)?\D{0,4}")


class ShiftDetector:
    """Compares a row with those of its table that have the usual number of cells."""

    def __init__(self, names: list[str], rows: Sequence[list[str]], separator: str) -> None:
        self._by_commas = separator == ","
        lengths = Counter(len(row) for row in rows if count_filled(row) > 1)
        usual = min(lengths, key=lambda length: (-lengths[length], length), default=0)
        self._width = len(names) or usual or max(map(len, rows))
        self._named = max((column + 1 for column, name in enumerate(names) if name), default=self._width)
        # Some programs end every row but the header with a separator.
        self._length = self._width if self._width in lengths else max(self._width, usual)
        whole = [row for row in rows if len(row) == self._length and count_filled(row) > 1]
        sample = [row for row in whole if not any(row[self._named :])][:_SAMPLE]
        columns = list(zip(*sample, strict=True))[: self._named]
        self._figures = {
            c for c, cells in enumerate(columns) if sum(map(is_figure, cells)) > count_filled(cells) / 2
        }
        self._before_text = [c for c in self._figures if c + 1 < self._named and c + 1 not in self._figures]
        self._always_filled = {c for c, cells in enumerate(columns) if all(cells)}

    def surplus(self, cells: list[str]) -> int:
        """Return how many cells a row has too many."""
        end = max((c + 1 for c in range(self._named, len(cells)) if cells[c]), default=0)
        if end > self._width:
            return max(end - self._width, len(cells) - self._length)
        # A spreadsheet that saved the file again has made every row as long as the longest.
        if end and is_figure(cells[end - 1]) and self._has_misplaced_text(cells):
            return end - self._named
        # The cell that was pushed out may be a blank one.
        if len(cells) > self._length and count_filled(cells) > 1:
            may_end_blank = self._named - 1 not in self._always_filled and cells[self._named - 1]
            if may_end_blank or self._has_misplaced_text(cells):
                return len(cells) - self._length
        # An unquoted `1,299` fills a row that would otherwise have left out its last cell.
        pairs = (
            cells[c : c + 2] for c in self._before_text if c + 1 < len(cells) and is_figure(cells[c + 1])
        )
        return int(self._by_commas and any(_SPLIT_NUMBER.fullmatch(",".join(pair)) for pair in pairs))

    def missing(self, cells: list[str]) -> int:
        """Return how many cells a row lacks: 0 if it may only have left out blanks at its end."""
        if len(cells) >= self._named or count_filled(cells) < 2 or not any(map(is_figure, cells)):
            return 0
        lacks_figure = any(c >= len(cells) for c in self._figures & self._always_filled)
        moved = (lacks_figure and is_figure(cells[-1])) or self._has_misplaced_text(cells)
        return self._named - len(cells) if moved else 0

    def _has_misplaced_text(self, cells: list[str]) -> bool:
        return any(c < len(cells) and cells[c] and not is_figure(cells[c]) for c in self._figures)
