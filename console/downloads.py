"""Responses that download a file, among them CSV files that a spreadsheet program opens safely."""

import codecs
import csv
from collections.abc import Iterable
from decimal import Decimal

from django.http import HttpResponse
from django.utils.http import content_disposition_header

Cell = str | int | Decimal
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def csv_download(name: str, header: list[str], rows: Iterable[list[Cell]]) -> HttpResponse:
    # Without the byte order mark, Excel garbles Vietnamese.
    response = download(f"{name}.csv", codecs.BOM_UTF8, "text/csv; charset=utf-8")
    writer = csv.writer(response, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(header)
    writer.writerows([_escape_cell(cell) for cell in row] for row in rows)
    return response


def _escape_cell(cell: Cell) -> Cell:
    """Keep a spreadsheet program from running text as a formula, or misreading a number."""
    if isinstance(cell, Decimal):
        return Decimal(f"{cell.normalize():f}")  # Some locales read 36.0000 as 360,000.
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell


def download(name: str, data: bytes, content_type: str) -> HttpResponse:
    disposition = content_disposition_header(True, name)
    return HttpResponse(data, content_type, headers={"Content-Disposition": disposition})
