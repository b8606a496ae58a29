"""Reads the days on which a sale price holds, however a spreadsheet has saved them."""

import re
from contextlib import suppress
from datetime import date, timedelta

from console.text import N_, unaccented
from knowledge.layouts import values
from knowledge.layouts.findings import quoted
from knowledge.layouts.mapping import Role
from knowledge.layouts.sheet import Sheet
from knowledge.tables import Row
from knowledge.tables.cells import fold

Period = tuple[date | None, date | None]
NEVER: Period = (None, date.min)
# How a problem ends where it costs a sale all of its days, or some.
NOT_ON_SALE = N_("so the regular price is used.")
PARTLY_ON_SALE = N_("Until then the sale price holds only on the days that both readings share.")

_SALE = r"(?:sale|promo|promotion|discount|offer|special|deal|khuyen mai|km|giam gia|uu dai)(?: price)?"
_STARTS = re.compile(
    rf"(?:date )?{_SALE} (?:starts?|begins?|from|tu(?: ngay)?|bat dau)(?: date| on| at)?"
    rf"|(?:ngay .*)?bat dau.*|tu ngay|start date|valid from"
)
_ENDS = re.compile(
    rf"(?:date )?{_SALE} (?:ends?|until|to|expires|expiry|den(?: ngay)?|ket thuc)(?: date| on| at)?"
    rf"|(?:ngay .*)?ket thuc.*|den ngay|end date|valid (?:to|until)|(?:het )?han {_SALE}"
)
_SWITCH = re.compile(rf"(?:is )?on {_SALE}|{_SALE} (?:active|on|enabled)|(?:dang|ap dung) {_SALE}")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = re.compile(
    r"t?(?<!\d)(\d{1,2}):(\d\d)(?::\d\d(?:\.\d+)?)? ?([ap]m|sa|ch)?(?: ?(?:z|utc|[+-]\d\d:?\d\d$))?"
)
_SERIAL_ZERO = date(1899, 12, 30)
_NEAR_YEARS = 10
_DAY_FIRST, _MONTH_FIRST = 0, 1


def parse_date(text: str, today: date) -> tuple[date | None, date | None]:
    """Return the day that a cell means if days are written first, and the day if months are."""
    text = _TIME.sub(" ", unaccented(text[:60])).strip()
    if serial := re.fullmatch(r"([3-6]\d{4})(?:[.,]\d+)?", text):
        day = _SERIAL_ZERO + timedelta(int(serial[1]))
        return day, day
    numbers = re.findall(r"\d+", re.sub(r"^(20\d\d)(\d\d)(\d\d)$", r"\1 \2 \3", text))
    months = [str(n) for n, name in enumerate(_MONTHS, 1) if re.search(rf"(?<![a-z]){name}", text)]
    if len(months) > 1 or len(numbers + months) != 3:
        return None, None
    numbers[1:1] = months
    first, second, third = numbers
    if len(first) == 4:
        return (_build_date(first, second, third, today),) * 2
    day_first = _build_date(third, second, first, today)
    is_plain = months or "thang" in text or re.fullmatch(r"[\d.]+", text)
    return day_first, day_first if is_plain else _build_date(third, first, second, today)


def _build_date(year: str, month: str, day: str, today: date) -> date | None:
    """Build a date, or None. A far-off year of two digits is likelier a day, in an order not read here."""
    with suppress(ValueError, OverflowError):
        if len(year) == 4:
            return date(int(year), int(month), int(day))
        if len(year) == 2 and abs(2000 + int(year) - today.year) < _NEAR_YEARS:
            return date(2000 + int(year), int(month), int(day))
    return None


class SaleDates:
    """A sheet's columns for the start and the end of a sale, and for whether it is on."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        headers = list(map(fold, sheet.table.headers)) if sheet.columns(Role.SALE_PRICE) else []
        self._columns = [
            next((c for c, name in enumerate(headers) if pattern.fullmatch(name)), None)
            for pattern in (_STARTS, _ENDS)
        ]
        self._switches = [
            c
            for c, name in enumerate(headers)
            if _SWITCH.fullmatch(name) and any(row.cells[c] for row in sheet.table.rows)
        ]
        cells = {row.cells[c] for c in self._columns if c is not None for row in sheet.table.rows}
        self._days = {cell: parse_date(cell, sheet.today) for cell in cells if cell}
        # One date such as 31/03/2026 shows the order of all.
        shown = {days.index(None) for days in self._days.values() if days.count(None) == 1}
        self._orders = [order for order in (_DAY_FIRST, _MONTH_FIRST) if shown != {order}]
        self._periods: dict[int, Period] = {}

    def period(self, row: Row) -> Period:
        """Return the sale's first and last day. If a date is ambiguous, only the certain days count."""
        if row.number not in self._periods:
            self._periods[row.number] = self._read(row)
        return self._periods[row.number]

    def _read(self, row: Row) -> Period:
        if any(not row.cells[column] or values.is_no(row.cells[column]) for column in self._switches):
            return NEVER
        filled = [column for column in self._columns if column is not None and row.cells[column]]
        if not filled:
            return None, None
        for column in filled:
            if not any(self._days[row.cells[column]]):
                cell = quoted(row.cells[column])
                self._sheet.report_cell(
                    row, column, N_(f"{cell} is not a date like 2026-01-31, {NOT_ON_SALE}")
                )
                return NEVER
        starts, ends = (self._days[row.cells[c]] if c in filled else (None, None) for c in self._columns)
        orders = [order for order in self._orders if all(self._days[row.cells[c]][order] for c in filled)]
        periods = {(starts[order] or date.min, ends[order] or date.max) for order in orders}
        if not (periods := {(first, last) for first, last in periods if first <= last}):
            cell = quoted(row.cells[filled[-1]])
            self._sheet.report_cell(
                row,
                filled[-1],
                N_(f"{cell} is not on or after the sale's start, {NOT_ON_SALE}"),
            )
            return NEVER
        if len(periods) > 1:
            column = next(c for c in filled if len(set(self._days[row.cells[c]])) > 1)
            one, other = (f"{day.day} {day:%B}" for day in self._days[row.cells[column]] if day)
            cell = quoted(row.cells[column])
            fault = N_(f"{cell} is an ambiguous date: is it {one} or {other}? Write it like 2026-01-31.")
            self._sheet.report_cell(row, column, f"{fault} {PARTLY_ON_SALE}")
        for column in filled:
            if _has_time_of_day(row.cells[column]):
                cell = quoted(row.cells[column])
                self._sheet.report_cell(
                    row, column, N_(f"{cell} has a time of day, but the sale price holds for that whole day.")
                )
        first, last = max(first for first, _ in periods), min(last for _, last in periods)
        return None if first == date.min else first, None if last == date.max else last


def _has_time_of_day(text: str) -> bool:
    """Whether a date has a time other than the day's first or last minute."""
    if not (time := _TIME.search(text.lower())):
        return False
    hour = int(time[1]) % 12 + 12 * (time[3] in ("pm", "ch")) if time[3] else int(time[1])
    return (hour, time[2]) not in ((0, "00"), (23, "59"))
