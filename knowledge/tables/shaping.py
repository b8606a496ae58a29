"""Turns a grid of cells into a table: named columns over rows of data."""

import re

from knowledge.tables.cells import fold
from knowledge.tables.grid import Grid
from knowledge.tables.headers import Header, find_header, is_figure
from knowledge.tables.limits import HEADER_ROWS
from knowledge.tables.table import Row, Table, column_letter

_TOTAL = re.compile(r"(grand |sub ?)?totals?|sum|tong( cong| so| tien)?|cong")
_RULE = re.compile(r":?[-=]{3,}:?")
_MAX_HEADER_LENGTH = 200


def shape(grid: Grid) -> Table | None:
    """None for a tab without any data."""
    numbers = sorted(grid.rows)
    if not numbers:
        return None
    header = find_header([grid.rows[number] for number in numbers[:HEADER_ROWS]])
    header_line = grid.rows[numbers[header.first]] if header.names else []
    kept = [number for number in numbers[header.data :] if not _is_filler(grid.rows[number], header_line)]
    warnings = [*grid.warnings, *_header_warnings(header, numbers)]
    if totals := [number for number in kept[1:] if _is_total(grid.rows[number], number >= kept[-5:][0])]:
        warnings.append(f"Row {totals[0]} holds totals, so it and any like it were skipped.")
        kept = sorted(set(kept) - set(totals))
    if not kept:
        return None

    used = {column for number in kept for column, cell in enumerate(grid.rows[number]) if cell}
    columns = sorted(used | {column for column, name in enumerate(header.names) if name})
    grid.budget.spend(cells=sum(max(0, len(columns) - len(grid.rows[number])) for number in kept))
    headers = _unique_names(header.names, columns, warnings)
    width = len(header.names) if grid.delimited and header.names else columns[-1] + 1
    captions = [" ".join(filter(None, grid.rows[number])) for number in numbers[: header.first]]
    rows = tuple(_row(number, grid.rows.pop(number), columns, width) for number in kept)
    if long := [row.number for row in rows if row.overflows]:
        warnings.append(
            f"Row {long[0]} has more cells than there are column names ({len(long):,} in all). "
            "If a value contains the separator, put it in quotation marks."
        )
    return Table(
        name=grid.name,
        headers=headers,
        rows=rows,
        letters=tuple(map(column_letter, columns)),
        rows_skipped=len(numbers) - len(rows) - bool(header.names),
        warnings=tuple(f"{grid.name}: {warning}" if grid.name else warning for warning in warnings),
        captions=tuple(captions),
        hidden=grid.hidden,
        hidden_headers=frozenset(
            h for h, c in zip(headers, columns, strict=True) if c in grid.hidden_columns
        ),
    )


def _row(number: int, cells: list[str], columns: list[int], width: int) -> Row:
    count = len(cells)
    return Row(number, tuple([cells[c] if c < count else "" for c in columns]), any(cells[width:]))


def _is_filler(cells: list[str], header_line: list[str]) -> bool:
    """The header again, as where two exports were joined, or a line drawn with dashes."""
    return (cells == header_line and len(cells) > 1) or all(_RULE.fullmatch(cell) for cell in cells if cell)


def _is_total(cells: list[str], near_end: bool) -> bool:
    """A label, then only figures. In the middle of a table, a bare `Total` may be a name."""
    label = next(filter(None, cells))
    if len(label) > 15 or not _TOTAL.fullmatch(name := fold(label)):
        return False
    rest = [cell for cell in cells if cell not in ("", label)]
    return len(cells) > 1 and all(map(is_figure, rest)) and (near_end or name not in ("total", "sum"))


def _header_warnings(header: Header, numbers: list[int]) -> list[str]:
    warnings = []
    if header.first:
        warnings.append(
            f"The table starts at row {numbers[header.first]}; the title rows above were skipped."
        )
    if not header.names:
        warnings.append("No row of column names was found. Check the columns, or add their names on top.")
    elif header.data - header.first > 1:
        rows = f"{numbers[header.first]} to {numbers[header.data - 1]}"
        warnings.append(f"Rows {rows} were read together as the header: column names and their units.")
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
            fault = "repeats another's name" if typed else "has no name"
            warnings.append(f'Column {letter} {fault}, so it is called "{name}".')
        taken[name.casefold()] = name
    return tuple(taken.values())
