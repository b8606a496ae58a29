"""Excel workbooks before 2007."""

import io
from typing import TYPE_CHECKING

from console.errors import Refusal
from knowledge.tables.grid import Grid
from knowledge.tables.limits import Budget
from knowledge.tables.workbooks.formats import BUILT_IN, display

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
    grid.hidden_columns = {column for column, info in sheet.colinfo_map.items() if info.hidden}
    for row in range(sheet.nrows):
        grid.add(row + 1, [_shown(book, cell) for cell in sheet.row(row)])
    for top, bottom, left, right in sheet.merged_cells:
        grid.merge(top + 1, left, bottom, right - 1)
    return grid


def _shown(book: "Book", cell: "Cell") -> str:
    import xlrd

    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        key = book.xf_list[cell.xf_index or 0].format_key
        code = BUILT_IN.get(key) or (book.format_map[key].format_str if key in book.format_map else "")
        return display(float(cell.value), code or "", bool(book.datemode))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(int(cell.value), "#N/A")
    return str(cell.value)
