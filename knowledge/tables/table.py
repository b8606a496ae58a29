"""A table read from a spreadsheet: named columns, and rows that remember their place."""

from dataclasses import dataclass


class Number(str):
    """The text of a workbook's numeric cell. A point in it is always a decimal point."""

    __slots__ = ()


class Unseen(str):
    """The text of a cell that is struck out or invisible. It helps to find the table, and reaches no row."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """The row number that a spreadsheet shows, from 1."""
    cells: tuple[str, ...]
    """One cell for each header."""
    surplus: int = 0
    """How many cells it has too many. Unquoted separators may have shifted its cells that far."""
    missing: int = 0
    """How many cells it lacks, where the others seem to have moved left."""
    hidden: bool = False
    """Whether the sheet hides it, filters it out or strikes all of it out."""
    unseen: tuple[int, ...] = ()
    """The indexes of cells that are blank here because their text is struck out or invisible."""


@dataclass(frozen=True)
class Table:
    name: str
    """The tab's name, and a number if it is not the tab's first table."""
    tab: str
    """The tab's name. Empty in a text file."""
    headers: tuple[str, ...]
    """The column names, unique and never blank: a repeat is `Price (2)`, and a missing one `Column D`."""
    rows: tuple[Row, ...]
    letters: tuple[str, ...]
    """Each header's column letter in the sheet."""
    rows_skipped: int = 0
    """How many rows were titles, units, totals or repeated headers. Blank rows are not counted."""
    warnings: tuple[str, ...] = ()
    captions: tuple[str, ...] = ()
    """The text above the column names."""
    hidden: bool = False
    hidden_headers: frozenset[str] = frozenset()
    """Columns that the workbook hides."""

    def is_unnamed(self, column: int) -> bool:
        return self.headers[column] == f"Column {self.letters[column]}"

    def cell(self, row: Row, column: int) -> str:
        """Return a cell's address, as `D14` or `Prices!D14`. `column` is an index into `headers`."""
        return address(self.tab, self.letters[column], row.number)


def address(tab: str, letter: str, row_number: int) -> str:
    return f"{tab}!{letter}{row_number}" if tab else f"{letter}{row_number}"


def column_letter(index: int) -> str:
    rest, last = divmod(index, 26)
    return (column_letter(rest - 1) if rest else "") + chr(ord("A") + last)
