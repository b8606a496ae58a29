"""Writes the cells that the Sheets API returns as an XLSX file, which is then read like any other."""

import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from knowledge.tables.limits import MAX_RAW_CELL_LENGTH
from knowledge.tables.workbooks.formats import Run


@dataclass(frozen=True)
class Workbook:
    title: str
    data: bytes
    whole: bool
    """Whether it holds every tab, not only one that the link names."""
    extension: str = "xlsx"
    """The file's extension: `csv` for a tab that could not be downloaded as a workbook."""


@dataclass(frozen=True)
class Tab:
    name: str
    rows: Sequence[Sequence[Sequence[Run]]]
    """Each cell's runs of text. Rows may differ in length."""
    hidden: bool
    hidden_columns: Sequence[int]
    hidden_rows: Collection[int]
    """Row indexes, from 0 like those of the columns."""
    merges: Sequence[tuple[int, int, int, int]]
    """Each merged range's first row, first column, last row and last column."""


def write(tabs: Sequence[Tab]) -> bytes:
    """Return the tabs as an XLSX file. Every cell is text, so none can become a formula."""
    import xlsxwriter

    with xlsxwriter.Workbook(saved := io.BytesIO(), {"in_memory": True}) as book:
        fonts = {False: book.add_format(), True: book.add_format({"font_strikeout": True})}
        for tab in tabs:
            _write_tab(book.add_worksheet(), tab, fonts)
        # The writer shows the active tab even if it is hidden.
        shown = [sheet for sheet, tab in zip(book.worksheets(), tabs, strict=True) if not tab.hidden]
        (shown[0] if shown else book.add_worksheet()).activate()
    return saved.getvalue()


def _write_tab(sheet: Any, tab: Tab, fonts: dict[bool, Any]) -> None:
    # Google allows longer names and cells than Excel. The writer would refuse the one and cut the other.
    sheet.name, sheet.xls_strmax = tab.name, MAX_RAW_CELL_LENGTH
    if tab.hidden:
        sheet.hide()
    for column in tab.hidden_columns:
        sheet.set_column(column, column, options={"hidden": True})
    for row in tab.hidden_rows:
        sheet.set_row(row, options={"hidden": True})
    sheet.merge.extend(tab.merges)  # `merge_range` would hold an entry for every cell of the range.
    for row, cells in enumerate(tab.rows):
        for column, cell in enumerate(cells):
            runs = [(fonts[bool(struck)], text) for text, struck in cell if text]
            if len({font for font, _ in runs}) > 1:
                sheet.write_rich_string(row, column, *(part for run in runs for part in run))
            elif runs:
                sheet.write_string(row, column, "".join(text for _, text in runs), runs[0][0])
