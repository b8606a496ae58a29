"""Tells a price list's section headings and footnotes from products that lack a price."""

import re
from collections.abc import Iterator

from console.text import unaccented
from knowledge.layouts import names
from knowledge.layouts.findings import LeftOut, quoted
from knowledge.layouts.mapping import Role
from knowledge.layouts.sheet import TITLES, Sheet
from knowledge.tables import Row
from knowledge.tables.headers import is_sentence

_NUMERAL = re.compile(r"(?:[IVX]{1,5}|[A-H])[.)]?")
_DECORATED = re.compile(r"[IVX]{1,5}[.)] .*|.*:|[-=*~#]{2}.*")
_NOTE = re.compile(
    r"\(?\*(?!\*)|(?:notes?|ghi chu|luu y) ?:|(?:all )?prices |(?:bang )?gia (?:tren|da|chua) "
)


def rows_with_sections(sheet: Sheet) -> Iterator[tuple[Row, str]]:
    """Yield each row that is neither a heading nor a note, with the heading above it."""
    rows = sheet.table.rows
    lone = {
        index: column for index, row in enumerate(rows) if (column := _lone_column(sheet, row)) is not None
    }
    last = max((index for index in range(len(rows)) if index not in lone), default=None)
    if last is None or not lone:
        yield from ((row, "") for row in rows)
        return
    headings, section = _headings(sheet, {i: column for i, column in lone.items() if i < last}), ""
    for index, row in enumerate(rows):
        text = row.cells[lone[index]] if index in lone else ""
        if row.hidden:
            section = "" if index in headings else section
            yield row, section
        elif text and (
            _NOTE.match(unaccented(text)) or (index > last and (is_sentence(text) or ": " in text))
        ):
            sheet.leave_out(LeftOut.NOTE)
            message = f"{quoted(text)} looks like a note, so it is left out."
            sheet.report_cell(row, lone[index], f"{message} If customers ask, add it as an FAQ.")
        elif index in headings:
            sheet.leave_out(LeftOut.HEADING)
            if len(section := " ".join(text.split())) > 100:
                section = ""
            message = f"{quoted(text)} is read as the heading of the rows under it, not as a product."
            sheet.report_cell(row, lone[index], message)
        else:
            yield row, section


def _lone_column(sheet: Sheet, row: Row) -> int | None:
    """Return the name's column or the first, if the row's only text is there, apart from a `II`."""
    if len(row.cells) - row.cells.count("") > 2:
        return None
    headers = sheet.table.headers
    used = [column for column, cell in enumerate(row.cells) if cell]
    if len(used) == 2 and names.is_row_number(headers[used[0]]) and _NUMERAL.fullmatch(row.cells[used[0]]):
        del used[0]
    if len(used) != 1 or not re.search(r"[^\W\d]{2}", row.cells[column := used[0]]):
        return None
    first = column == 0 and (sheet.roles[0] is not Role.HIDDEN or names.is_row_number(headers[0]))
    return column if first or column in sheet.columns(*TITLES) else None


def _headings(sheet: Sheet, lone: dict[int, int]) -> set[int]:
    """Return which of the rows with a lone text are headings, by their capitals, marks or pattern."""
    rows = sheet.table.rows
    capitals = sum(sheet.title(row).isupper() for i, row in enumerate(rows[:500]) if i not in lone)
    marked = set()
    for index, column in lone.items():
        text, others = rows[index].cells[column], len(rows[index].cells) - 1
        code = bool(re.search(r"\d", text))
        in_capitals = (
            text.isupper() and not code and (others > 2 or capitals < min(len(rows) - len(lone), 500) / 2)
        )
        misplaced = column not in sheet.columns(*TITLES) and (" " in text or not code)
        if in_capitals or misplaced or _DECORATED.fullmatch(text) or rows[index].cells.count("") < others:
            marked.add(index)
    # Unmarked headings show in their pattern: the list opens with one, and each has products under it.
    leading = {index for index in lone if index + 1 not in lone}
    narrow = len(rows[0].cells) < 3
    if narrow and (marked or any(index + 2 in lone or index + 2 >= len(rows) for index in leading)):
        return marked
    return marked | leading if 0 in leading and len(leading) > 1 else marked
