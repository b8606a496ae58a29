"""Detects a file's format from its content, and reads it or says why it cannot."""

import re
from dataclasses import replace

from console.errors import Refusal
from console.text import N_, decode_text
from knowledge.tables.builder import build_tables, format_row_numbers
from knowledge.tables.cells import clean
from knowledge.tables.delimited import read_delimited
from knowledge.tables.grid import Grid
from knowledge.tables.limits import MAX_BYTES, MAX_ROWS, Budget, too_many_rows
from knowledge.tables.table import Table
from knowledge.tables.workbooks import is_workbook, read_workbook

_NEXT_STEP = N_("Put the table in a spreadsheet and save it as CSV or XLSX.")
_SAVE_AGAIN = N_('Open it in your spreadsheet program and save it as "CSV UTF-8" or as an Excel workbook.')
_LEGACY_ENCODING = N_(
    'The file is not UTF-8, and was read as Windows-1258. If accents look wrong, save it as "CSV UTF-8".'
)
_OTHER_BYTES = {
    N_("a PDF"): re.compile(rb"\s*%PDF-"),
    N_("an image"): re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|\0...ftyp", re.S),
    N_("a compressed archive"): re.compile(rb"\x1f\x8b|Rar!\x1a|7z\xbc\xaf|\xfd7zXZ"),
    N_("a text document"): re.compile(rb"\{\\rtf"),
}
_OTHER_TEXT = {
    N_("a web page"): re.compile(
        r"<(?:!doctype html|!--|(?:html|head|body|meta|table|script|style|div)\b)", re.I
    ),
    N_("an XML document"): re.compile(r"<\?xml"),
    "JSON": re.compile(r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[\s*["\d]'),
    N_("UTF-16 that is cut short or has no byte order mark"): re.compile(r"(?:[^\0]{0,6}+\0){6}"),
    N_("not text"): re.compile(r"(?:[^\x01-\x08\x0e-\x1a]{0,200}+[\x01-\x08\x0e-\x1a]){12}"),
}


def read_tables(data: bytes, name: str) -> list[Table]:
    """Return the tables of every tab that holds data, or raise Refusal. `name` is only for messages."""
    name = clean(name) or "The file"
    if len(data) > MAX_BYTES:
        raise Refusal(f"{name} is larger than {MAX_BYTES // 2**20} MB. Split it into smaller files.")
    budget = Budget()
    grids = read_workbook(data, name, budget) if is_workbook(data) else [_read_text(data, name, budget)]
    return _build_all_tables(grids, name)


def _read_text(data: bytes, name: str, budget: Budget) -> Grid:
    for kind, signature in _OTHER_BYTES.items():
        if signature.match(data[:64]):
            raise Refusal(f"{name} is {kind}, not a spreadsheet. {_NEXT_STEP}")
    try:
        text, encoding = decode_text(data)
    except Refusal as refusal:
        raise Refusal(f"{refusal} {_SAVE_AGAIN}") from None
    for kind, pattern in _OTHER_TEXT.items():
        if pattern.match(text[:4096].lstrip()):
            raise Refusal(f"{name} is {kind}, so it cannot be read as a spreadsheet. {_NEXT_STEP}")
    grid = read_delimited(text, budget)
    if encoding == "cp1258":
        grid.warnings.append(_LEGACY_ENCODING)
    return grid


def _build_all_tables(grids: list[Grid], name: str) -> list[Table]:
    has_text = any(grid.rows for grid in grids)
    tables: list[Table] = []
    skipped, warnings = 0, []
    for grid in grids:
        found, strays = build_tables(grid)
        tables += found
        if strays:
            skipped += len(strays)
            warning = N_(f"Skipped as column names with no rows under them: {format_row_numbers(strays)}.")
            warnings.append(f"{grid.name}: {warning}" if grid.name else warning)
    if not tables:
        fault = N_(f"{name} has column names but no rows under them." if has_text else f"{name} is empty.")
        raise Refusal(f"{fault} Add your rows, or export it again.")
    if sum(len(table.rows) for table in tables) > MAX_ROWS:
        raise too_many_rows()
    first = tables[0]
    tables[0] = replace(
        first, rows_skipped=first.rows_skipped + skipped, warnings=(*first.warnings, *warnings)
    )
    return tables
