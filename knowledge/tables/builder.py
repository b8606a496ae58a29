"""Turns a grid of cells into a table: named columns over rows of data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from console.text import N_
from knowledge.tables.cells import fold
from knowledge.tables.grid import Grid
from knowledge.tables.headers import Header, count_filled, find_header, is_figure
from knowledge.tables.subtables import Rows, split_tables
from knowledge.tables.table import Row, Table, Unseen, column_letter

_TOTAL = re.compile(r"(grand |sub ?)?totals?|sum|tong( cong| so| tien)?|cong")
_SIGNATURE = re.compile(
    r"nguoi (?:lap|bao gia|duyet)(?: bieu| bang)?|giam doc|ke toan(?: truong)?|ky (?:ten|ghi ro ho ten).*"
    r"|.*ngay \d* ?thang \d* ?nam ?\d*|(?:prepared|approved) by|signature"
)
_RULE = re.compile(r":?[-=]{3,}:?")
_MAX_HEADER_LENGTH = 200
_LISTED_ROWS = 10
_SAMPLE = 500
_SPLIT_NUMBER = re.compile(r"\D{0,3}\d{1,3},\d{3}(?:\.\d\d)?\D{0,4}")


class ShiftDetector:
    """Finds a text file's rows with a separator too many or too few, by comparing them with the usual."""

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


def build_tables(grid: Grid) -> tuple[list[Table], list[int]]:
    """Return a tab's tables, and the rows that belong to none. Empties the grid, to save memory."""
    tables: list[Table] = []
    strays: list[int] = []
    parts, grid.rows = split_tables(grid.rows) if grid.rows else [], {}
    for part in parts:
        if not (table := _build_table(grid, part, [] if tables else grid.warnings)):
            strays += part
            continue
        if tables:
            # Not `Menu (2)`, which is what spreadsheets call a copied tab.
            name = f"{grid.name}: table {len(tables) + 1}" if grid.name else f"Table {len(tables) + 1}"
            start = table.cell(table.rows[0], 0)
            warning = N_(f'The rows from {start} have their own column names, and are read as "{name}".')
            captions = table.captions + tables[0].captions
            table = replace(table, name=name, captions=captions, warnings=(warning, *table.warnings))
        tables.append(table)
    return tables, strays


def format_row_numbers(numbers: list[int]) -> str:
    """Write row numbers for a message, as `row 4` or `rows 4, 7 and 9`."""
    names = list(map(str, numbers[:_LISTED_ROWS]))
    if len(numbers) > _LISTED_ROWS:
        return N_(f"rows {', '.join(names)} and {len(numbers) - _LISTED_ROWS:,} more")
    return N_(f"rows {', '.join(names[:-1])} and {names[-1]}") if len(names) > 1 else N_(f"row {names[0]}")


def _build_table(grid: Grid, lines: Rows, notes: list[str]) -> Table | None:
    numbers, header = sorted(lines), find_header(lines)
    header_line = lines[numbers[header.first]] if header.names else []
    kept = [number for number in numbers[header.data :] if not _is_filler(lines[number], header_line)]
    warnings = [*notes, *_header_warnings(header, numbers)]
    if fillers := sorted(set(numbers[header.data :]) - set(kept)):
        warnings.append(N_(f"Skipped as a repeated header or a ruled line: {format_row_numbers(fillers)}."))
    if totals := [number for number in kept[1:] if _is_total(lines[number], number >= kept[-5:][0])]:
        warnings.append(N_(f"Skipped as totals: {format_row_numbers(totals)}."))
        kept = sorted(set(kept) - set(totals))
    while len(kept) > 1 and _is_signature(lines[kept[-1]]):
        warnings.append(N_(f"Row {kept.pop()} is for a date or signatures, so it was skipped."))
    if not kept:
        return None

    used = {column for number in kept for column, cell in enumerate(lines[number]) if cell}
    columns = sorted(used | {column for column, name in enumerate(header.names) if name})
    grid.budget.spend(cells=sum(max(0, len(columns) - len(lines[number])) for number in kept))
    headers = _unique_names(header.names, columns, warnings)
    titles = [lines[number] for number in numbers[: header.first] if number not in grid.hidden_rows]
    captions = [" ".join(cell for cell in title if cell and not isinstance(cell, Unseen)) for title in titles]
    hidden = grid.hidden_columns | {c for c, name in enumerate(header.names) if isinstance(name, Unseen)}
    shifts = None
    if grid.separator:
        shifts = ShiftDetector(header.names, [lines[number] for number in kept], grid.separator)
    rows = tuple(
        _build_row(number, lines.pop(number), columns, number in grid.hidden_rows, shifts) for number in kept
    )
    warnings += _row_warnings(rows)
    return Table(
        name=grid.name,
        tab=grid.name,
        headers=headers,
        rows=rows,
        letters=tuple(map(column_letter, columns)),
        rows_skipped=len(numbers) - len(rows) - bool(header.names),
        warnings=tuple(f"{grid.name}: {warning}" if grid.name else warning for warning in warnings),
        captions=tuple(captions),
        hidden=grid.hidden,
        hidden_headers=frozenset(h for h, c in zip(headers, columns, strict=True) if c in hidden),
    )


def _build_row(
    number: int, line: list[str], columns: list[int], hidden: bool, shifts: ShiftDetector | None
) -> Row:
    count = len(line)
    cells = [line[c] if c < count else "" for c in columns]
    unseen: tuple[int, ...] = ()
    if Unseen in map(type, cells):
        unseen = tuple(c for c, cell in enumerate(cells) if cell and isinstance(cell, Unseen))
        cells = ["" if isinstance(cell, Unseen) else cell for cell in cells]
    surplus, missing = (shifts.surplus(line), shifts.missing(line)) if shifts else (0, 0)
    return Row(number, tuple(cells), surplus, missing, hidden or not any(cells), unseen)


def _row_warnings(rows: tuple[Row, ...]) -> list[str]:
    warnings = []
    if long := [row.number for row in rows if row.surplus]:
        warnings.append(
            N_(
                f"Row {long[0]} has more cells than there are column names ({len(long):,} in all). "
                "If a value contains the separator, put it in quotation marks."
            )
        )
    if short := [row.number for row in rows if row.missing]:
        warnings.append(
            N_(
                f"There are too few cells in {format_row_numbers(short)}. "
                "Add a separator for each cell that is blank."
            )
        )
    if hidden := [row.number for row in rows if row.hidden]:
        warnings.append(N_(f"Left out as hidden, filtered out or struck out: {format_row_numbers(hidden)}."))
    if unseen := [row.number for row in rows if row.unseen and not row.hidden]:
        warnings.append(
            N_(f"Cells that are struck out or invisible are read as blank, in {format_row_numbers(unseen)}.")
        )
    return warnings


def _is_filler(cells: list[str], header_line: list[str]) -> bool:
    """Whether a row is a line of dashes, or the header again, as where two exports were joined."""
    return (cells == header_line and len(cells) > 1) or all(_RULE.fullmatch(cell) for cell in cells if cell)


def _is_signature(cells: list[str]) -> bool:
    return "" in cells and all(len(cell) < 60 and _SIGNATURE.fullmatch(fold(cell)) for cell in cells if cell)


def _is_total(cells: list[str], near_end: bool) -> bool:
    """Whether a row is a label such as `Total`, then only figures. Mid-table, that may be a name."""
    label = next(filter(None, cells))
    if len(label) > 15 or not _TOTAL.fullmatch(name := fold(label)):
        return False
    rest = [cell for cell in cells if cell not in ("", label)]
    return len(cells) > 1 and all(map(is_figure, rest)) and (near_end or name not in ("total", "sum"))


def _header_warnings(header: Header, numbers: list[int]) -> list[str]:
    warnings = []
    if header.first:
        start = numbers[header.first] or numbers[header.data]
        warnings.append(N_(f"The table starts at row {start}; the title rows above were skipped."))
    if not header.names:
        warnings.append(N_("No row of column names was found. Check the columns, or add their names on top."))
    elif header.data - header.first > 1:
        first, last = numbers[header.first], numbers[header.data - 1]
        warnings.append(
            N_(f"Rows {first} to {last} were read together as the header: column names and their units.")
        )
    return warnings


def _unique_names(names: list[str], columns: list[int], warnings: list[str]) -> tuple[str, ...]:
    taken: dict[str, str] = {}
    for column in columns:
        letter = column_letter(column)
        typed = " ".join(names[column].split())[:_MAX_HEADER_LENGTH] if column < len(names) else ""
        name = base = typed or f"Column {letter}"
        copy = 1
        while name.casefold() in taken:
            copy += 1
            name = f"{base} ({copy})"
        if names and name != typed:
            fault = N_("repeats another's name") if typed else N_("has no name")
            warnings.append(N_(f'Column {letter} {fault}, so it is called "{name}".'))
        taken[name.casefold()] = name
    return tuple(taken.values())
