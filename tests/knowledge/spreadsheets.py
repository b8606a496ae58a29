"""Small spreadsheets, written in each format, and short ways to read them."""

import io
import zipfile

import openpyxl

from knowledge.layouts.auto_mapping import guess
from knowledge.layouts.builder import build
from knowledge.tables import read_tables


def tables_of(content):
    return read_tables(content.encode() if isinstance(content, str) else content, "file")


def table_of(content):
    (table,) = tables_of(content)
    return table


def cells_of(content):
    table = table_of(content)
    return [list(table.headers), *(list(row.cells) for row in table.rows)]


def reading_of(content, today=None, **choices):
    tables = tables_of(content)
    return build(tables, guess(tables).model_copy(update=choices), today)


def entries_of(content, **choices):
    return {entry.key: entry for entry in reading_of(content, **choices).entries}


def prices_of(content):
    entries = reading_of(content).entries
    return {f"{each.title} {one.label}".strip(): one.price for each in entries for one in each.variants}


def roles_of(content):
    return {column.name: column.role for column in guess(tables_of(content)).tabs[0].columns}


def xlsx(tabs, edit=lambda book: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in tabs.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    edit(book)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def zipped(parts):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return saved.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def ods(tables, styles=""):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "style")
    )
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
        "</office:document-content>"
    )
    return zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content})
