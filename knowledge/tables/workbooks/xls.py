"""Reads Excel workbooks from before 2007, with xlrd."""

import io
from itertools import pairwise
from typing import TYPE_CHECKING

from console.errors import Refusal
from knowledge.tables.grid import Grid
from knowledge.tables.limits import Budget
from knowledge.tables.workbooks.formats import BUILT_IN, Style

if TYPE_CHECKING:
    from xlrd.book import Book
    from xlrd.sheet import Cell


def read_xls(data: bytes, budget: Budget) -> list[Grid]:
    import xlrd

    # A newer workbook with a password is wrapped in this older container.
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise PermissionError
    grids = []
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
        )
        for index in range(book.nsheets):
            grids.append(_read_tab(book, index, budget))
            book.unload_sheet(index)
    except Refusal:
        raise
    except Exception as error:  # xlrd meets damage with any exception, failed assertions included.
        raise (PermissionError if "encrypted" in str(error) else ValueError)(str(error)) from error
    return grids


def _read_tab(book: "Book", index: int, budget: Budget) -> Grid:
    sheet = book.sheet_by_index(index)
    grid = Grid(sheet.name, budget, hidden=bool(sheet.visibility))
    grid.hidden_columns = {
        column for column, info in sheet.colinfo_map.items() if info.hidden or not info.width
    }
    for row in range(sheet.nrows):
        fonts, info = sheet.rich_text_runlist_map, sheet.rowinfo_map.get(row)
        cells = [_cell_text(book, cell, fonts.get((row, c), [])) for c, cell in enumerate(sheet.row(row))]
        grid.add(row + 1, cells, hidden=bool(info and (info.hidden or not info.height)))
    for top, bottom, left, right in sheet.merged_cells:
        grid.merge(top + 1, left, bottom, right - 1)
    return grid


def _cell_text(book: "Book", cell: "Cell", fonts: list[tuple[int, int]]) -> str:
    """Return a cell's text. `fonts` has each place where its font changes, and the new font."""
    import xlrd

    if cell.value == "":
        return ""
    record = book.xf_list[cell.xf_index or 0]
    key = record.format_key
    code = BUILT_IN.get(key) or (book.format_map[key].format_str if key in book.format_map else "")
    style = Style(code or "", _is_struck(book, record.font_index))
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return style.number(float(cell.value), bool(book.datemode))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return style.text("TRUE" if cell.value else "FALSE")
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(int(cell.value), "#N/A")
    text = str(cell.value)
    changes = pairwise([(0, record.font_index), *fonts, (len(text), 0)])
    return style.text([(text[start:end], _is_struck(book, font)) for (start, font), (end, _) in changes])


def _is_struck(book: "Book", font: int) -> bool:
    return font < len(book.font_list) and bool(book.font_list[font].struck_out)
