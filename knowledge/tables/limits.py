"""The limits on what one file may hold."""

from dataclasses import dataclass

from console.errors import Refusal

MAX_BYTES = 50 * 1024 * 1024
MAX_UNPACKED_BYTES = 400 * 1024 * 1024
MAX_ROWS = 200_000
MAX_COLUMNS = 500
MAX_TABS = 100
MAX_CELL_LENGTH = 100_000
MAX_RAW_CELL_LENGTH = 1_000_000  # Before its HTML is converted.
MAX_ZIP_PARTS = 10_000
MAX_ROW_NUMBER = 1_048_576
# A few bytes of a workbook can repeat a long text, or merge a vast range: these two bound what that makes.
MAX_CELLS = 20_000_000
MAX_CHARACTERS = 200_000_000
MAX_HTML_TAGS = 2_000_000  # Converting HTML is by far the slowest part of reading a cell.
HEADER_ROWS = 30
"""How far down a tab its column names may be, not counting blank rows."""


def too_many_rows() -> Refusal:
    return Refusal(f"The file has more than {MAX_ROWS:,} rows. Split it into smaller files.")


def check_extent(row_number: int, columns: int) -> None:
    """Refuse a row that lies too far down, or reaches too far to the right."""
    if columns > MAX_COLUMNS:
        raise Refusal(
            f"Row {row_number} reaches past {MAX_COLUMNS} columns. "
            "Delete the columns that customers do not need, and any stray cell far to the right."
        )
    if row_number > MAX_ROW_NUMBER:
        raise Refusal(f"The sheet reaches past row {MAX_ROW_NUMBER:,}. Delete the empty rows and try again.")


@dataclass
class Budget:
    """Counts what all of a file's tabs hold while they are read, so as to stop early."""

    rows: int = 0
    cells: int = 0
    characters: int = 0
    tags: int = 0
    tabs: int = 0

    def open_tab(self) -> None:
        self.tabs += 1
        if self.tabs > MAX_TABS:
            raise Refusal(f"The workbook has more than {MAX_TABS} tabs. Split it into smaller files.")

    def spend(self, rows: int = 0, cells: int = 0, characters: int = 0, tags: int = 0) -> None:
        self.rows += rows
        self.cells += cells
        self.characters += characters
        self.tags += tags
        if self.tags > MAX_HTML_TAGS:
            raise Refusal(f"The file holds more than {MAX_HTML_TAGS:,} HTML tags. Split it in two.")
        if self.rows > MAX_ROWS + HEADER_ROWS * self.tabs:
            raise too_many_rows()
        if self.cells > MAX_CELLS or self.characters > MAX_CHARACTERS:
            raise Refusal(
                f"The file holds more than {MAX_CELLS:,} cells or {MAX_CHARACTERS:,} characters. "
                "Delete the columns that customers do not need, or split it into smaller files."
            )
