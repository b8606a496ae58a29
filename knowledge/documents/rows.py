"""Writes a table as lines that can each be read alone: `Area: Hanoi; Fee: 20,000`."""

import re
from collections.abc import Sequence

from console.text import unaccented
from knowledge.tables.headers import is_column_name

Row = Sequence[str]

_POLICY_COLUMN = re.compile(
    r"(?:area|region|zone|destination|country|method|day|reason|condition|case|fee|cost"
    r"|khu vuc|phi|cuoc|thoi gian|hinh thuc|phuong thuc|truong hop|dieu kien)s?\b"
)


def looks_like_header(row: Row) -> bool:
    """Whether an unmarked first row names the columns. Of two columns, it is as often a name and a value."""
    if any(re.match(r"\W*\d", cell) for cell in row) or not all(row[1:]):
        return False
    return len(row) > 2 or all(
        is_column_name(cell) or _POLICY_COLUMN.search(unaccented(cell)) for cell in row
    )


def row_lines(header_rows: Sequence[Row], rows: Sequence[Row]) -> list[str]:
    """Return a line for each row. A row that is one merged cell labels those under it."""
    if all(map(_is_merged, rows)):  # No row would carry the header's words.
        header_rows, rows = [], [*header_rows, *rows]
    width = max(map(len, [*header_rows, *rows]), default=0)
    columns = zip(*([*row, *[""] * (width - len(row))] for row in header_rows), strict=True)
    names = [" ".join(dict.fromkeys(filter(None, column))) for column in columns] or [""] * width
    lines, group = [], ""
    for row, following in zip(rows, [*rows[1:], ()], strict=False):
        if _is_merged(row):
            group = f"{row[0]}: " if following and not _is_merged(following) and len(row[0]) < 80 else ""
            lines += [] if group else [row[0]]
        elif len(row) == 2 and all(row) and not header_rows:
            lines.append(f"{group}{row[0].rstrip(':')}: {row[1]}")
        elif any(row):
            pairs = zip(names, row, strict=False)
            cells = (f"{name.rstrip(':')}: {cell}" if name else cell for name, cell in pairs if cell)
            lines.append(group + "; ".join(cells))
    return lines


def _is_merged(row: Row) -> bool:
    return len(row) > 1 and len(set(row)) == 1 and any(map(str.isalpha, row[0])) and len(row[0]) > 3
