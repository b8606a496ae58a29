"""Reads a sheet's stock columns. A cell that is not understood counts as none left, and is asked about."""

import re
from collections.abc import Collection
from decimal import Decimal

from console.text import N_, unaccented
from knowledge.layouts import names, values
from knowledge.layouts.findings import quoted
from knowledge.layouts.mapping import Role
from knowledge.layouts.sheet import Sheet
from knowledge.tables import Number, Row

MAX_CELL = 80
_UNIT = (
    r"(?!(?:hour|day|week|wk|month|order|return)s)[a-z]{2,}s|pc|ea|each|unit|item|piece|box|pack|set|pair|kg|g|lb|l|m"
    r"|cai|chiec|hop|goi|chai|lon|bo|doi|cap|cuon|quyen|thung|tui|bich|bao|cay|con|hu|lo|ly|vi|tam|phan|suat|sp|lit"
)
_COUNT = re.compile(
    r"(?:(?:chi )?con(?: lai)? |only |about |khoang |[~>] ?)?(?P<minus>-?)"
    r"(?:(?P<grouped>[1-9]\d{0,2}(?:[.,' ]\d{3}){1,2})(?:[.,]\d{1,2})?|(?P<plain>\d{1,9}(?:[.,]\d+)?))"
    r"(?P<thousands> ?(?:k|nghin|ngan)\b)?\+?"
    rf"(?: ?(?:{_UNIT})\.?)?(?: (?:in stock|left|available|co san|san pham))?"
)
_THREE_PLACES = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL = re.compile(r"-?(?:\d+([.,])(?:\d{1,2}|\d{4,})|(?:0|\d{4,})([.,])\d{3})")


class NoCount(ValueError):
    """The cell says neither how many there are nor whether there are any."""


def stock_count(text: str, decimal_mark: str = "") -> int | None:
    """Return how many whole units a cell states. None if it sets no limit: blank, `plenty`, `Còn hàng`."""
    if not text:
        return None
    if len(text) > MAX_CELL:
        raise NoCount
    if re.fullmatch(r"\d(?:\.\d+)?[eE]\+?0?\d", text):
        return int(float(text))
    if count := _COUNT.fullmatch(unaccented(text)):
        figure = count["grouped"] or count["plain"]
        point = "." if isinstance(text, Number) else decimal_mark
        is_grouped = count["grouped"] and not (_THREE_PLACES.fullmatch(figure) and figure[-4] == point)
        amount = Decimal(re.sub(r"\D", "", figure) if is_grouped else figure.replace(",", "."))
        if count["thousands"] and amount < 1000:
            amount *= 1000
        return 0 if count["minus"] else int(amount)
    if values.is_in_stock(text) and not re.search(r"\d", text):
        return None
    if (values.is_sold_out(text) and not re.match(r"[1-9]", text)) or re.match(r"0\s", text):
        return 0
    raise NoCount


def _decimal_mark(cells: Collection[str]) -> str | None:
    """Return the decimal mark that a column uses. None where its `1.000` could be one or a thousand."""
    typed = [cell for cell in cells if not isinstance(cell, Number)]
    for cell in typed:
        if decimal := _DECIMAL.fullmatch(cell):
            return decimal[1] or decimal[2]
    figures = [cell for cell in typed if re.fullmatch(r"[\d.,]+", cell)]
    return None if figures and all(map(_THREE_PLACES.fullmatch, figures)) else ""


class StockColumns:
    """A sheet's stock, row by row. Call `finish` after the last, to report what many rows share."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._marks: dict[int, str | None] = {}
        headers = sheet.table.headers
        self._flags = [c for c in sheet.columns(Role.STOCK) if names.is_sold_out_flag(headers[c])]
        # Until the merchant says which of them is the stock, each of them limits what is sold.
        unsure = [
            c for c in sheet.undecided if names.counts_stock(headers[c]) and not names.is_private(headers[c])
        ]
        for column in [c for c in sheet.columns(Role.STOCK) if c not in self._flags] or unsure:
            shown = _decimal_mark({row.cells[column] for row in sheet.table.rows})
            self._marks[column] = shown if shown is not None else (sheet.mapping.decimal_mark.value or None)
        self._unreadable: dict[tuple[int, str], dict[int, Row]] = {}
        self._ambiguous: dict[int, Row] = {}
        self._blank: dict[int, Row] = {}
        self._has_counts = False

    def count(self, row: Row) -> int | None:
        """Return the least that any of the row's stock cells allows. None if none sets a limit."""
        counts = [count for column in self._marks if (count := self._read(row, column)) is not None]
        self._has_counts |= any(counts)
        if any(row.cells[column] and not values.is_no(row.cells[column]) for column in self._flags):
            return 0
        is_sound = not (row.surplus or row.missing or row.unseen)  # Any other is reported already.
        if self._marks and is_sound and not any(row.cells[column] for column in self._marks):
            self._blank[row.number] = row
        return min(counts, default=None)

    def _read(self, row: Row, column: int) -> int | None:
        cell, mark = row.cells[column], self._marks[column]
        if mark is None and (ambiguous := _THREE_PLACES.fullmatch(cell)):
            self._ambiguous.setdefault(column, row)
            mark = ambiguous[1]
        try:
            return stock_count(cell, mark or "")
        except NoCount:
            self._unreadable.setdefault((column, cell), {})[row.number] = row
            return 0

    def finish(self) -> None:
        report = self._sheet.report_cell
        for column, row in self._ambiguous.items():
            cell = row.cells[column]
            high, low = stock_count(cell), stock_count(cell, cell[-4])
            message = N_(f"The stock {quoted(cell)} is ambiguous: is it {high} or {low}?")
            advice = N_("Choose how this file writes numbers. Until then the lower count holds.")
            report(row, column, f"{message} {advice}", question=True)
        for (column, cell), rows in self._unreadable.items():
            others = N_(f", nor are {len(rows) - 1:,} more like it,") if len(rows) > 1 else ""
            message = N_(
                f"How many is {quoted(cell)}? It is not sold{others} until the file has "
                'a number or "in stock" there, or you set a count on the product\'s page.'
            )
            report(rows[min(rows)], column, message)
        if self._blank and self._has_counts:
            more = N_(f" and {len(self._blank) - 1:,} more") if len(self._blank) > 1 else ""
            message = N_(
                f"No stock count here{more}, so orders are not limited. Write 0 where there are none."
            )
            report(self._blank[min(self._blank)], min(self._marks), message)
