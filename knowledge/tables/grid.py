"""A tab's raw cells, collected within the limits, before its headers are found."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from console.errors import Refusal
from knowledge.tables.cells import clean, clean_cell
from knowledge.tables.limits import MAX_CELL_LENGTH, MAX_COLUMNS, MAX_RAW_CELL_LENGTH, Budget, check_extent
from knowledge.tables.table import address, column_letter


@dataclass
class Grid:
    name: str
    budget: Budget
    hidden: bool = False
    separator: str = ""
    """What separates the cells of a text file. Empty in a workbook."""
    rows: dict[int, list[str]] = field(default_factory=dict)
    """Rows that are not blank, by their number."""
    hidden_columns: set[int] = field(default_factory=set)
    hidden_rows: set[int] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = clean(self.name)
        self.budget.open_tab()

    def add(self, number: int, raw: Sequence[str], hidden: bool = False) -> None:
        """Clean a row's cells and store them, unless all are blank. Raises Refusal past a limit."""
        check_extent(number, len(raw) if any(raw[MAX_COLUMNS:]) else 0)
        raw = raw[:MAX_COLUMNS]
        length = sum(map(len, raw))
        if not length:
            return
        self.budget.spend(cells=len(raw), characters=length)
        if length > MAX_RAW_CELL_LENGTH:
            self._check_lengths(number, raw, MAX_RAW_CELL_LENGTH)
        self.budget.spend(tags="".join(raw).count("<"))
        cells = [cell and clean_cell(cell) for cell in raw]
        if length > MAX_CELL_LENGTH:
            self._check_lengths(number, cells, MAX_CELL_LENGTH)
        if any(cells):
            self.budget.spend(rows=1)
            self.rows[number] = cells
            if hidden:
                self.hidden_rows.add(number)

    def merge(self, top: int, left: int, bottom: int, right: int) -> None:
        """Give a merged range its value. Rows count from 1 and columns from 0, both ends included."""
        first = self.rows.get(top, [])
        if left >= len(first) or not (value := first[left]):
            return
        if sum(map(bool, first)) == 1:
            right = left  # A banner across the sheet is one text, not a value for each column.
        check_extent(bottom, right + 1)
        area = max(0, bottom - top + 1) * max(1, right - left + 1)
        self.budget.spend(cells=area, characters=area * len(value))
        for number in range(top, bottom + 1):
            if cells := self.rows.get(number):
                cells.extend([""] * (right + 1 - len(cells)))
                cells[left : right + 1] = [value] * (right + 1 - left)

    def _check_lengths(self, number: int, cells: Sequence[str], most: int) -> None:
        for column, cell in enumerate(cells):
            if len(cell) > most:
                where = address(self.name, column_letter(column), number)
                raise Refusal(f"Cell {where} holds more than {MAX_CELL_LENGTH:,} characters. Shorten it.")
