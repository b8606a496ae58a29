"""A sheet as an XLSX file. One that the API gave as cells is written here, to be read like any other."""

import io
import re
import zipfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from xml.sax.saxutils import escape, quoteattr

from knowledge.tables.table import column_letter
from knowledge.tables.workbooks.styles import Run

_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
# What XML cannot hold, and text that would be taken for the format's way of writing it.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass(frozen=True)
class Workbook:
    title: str
    data: bytes
    whole: bool
    """It holds every tab, not only one that the link names."""
    extension: str = "xlsx"
    """`csv` for a tab that could not be had as a workbook."""


@dataclass(frozen=True)
class Tab:
    name: str
    rows: Sequence[Sequence[Sequence[Run]]]
    """They may be ragged: each cell is written with its place."""
    hidden: bool
    hidden_columns: Sequence[int]
    hidden_rows: Collection[int]
    """From 0, like the columns."""
    merges: Sequence[str]
    """Such as `A2:A4`."""


def write(tabs: Sequence[Tab]) -> bytes:
    parts = {f"xl/worksheets/sheet{number}.xml": tab for number, tab in enumerate(tabs, 1)}
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("[Content_Types].xml", _types(list(parts)))
        archive.writestr("_rels/.rels", _relationships("officeDocument", ["xl/workbook.xml"]))
        archive.writestr("xl/_rels/workbook.xml.rels", _relationships("worksheet", list(parts)))
        archive.writestr("xl/workbook.xml", _contents(tabs))
        for path, tab in parts.items():
            with io.TextIOWrapper(archive.open(path, "w"), "utf-8") as part:
                part.writelines(_worksheet(tab))
    return saved.getvalue()


def _types(paths: Sequence[str]) -> str:
    tabs = "".join(f'<Override PartName="/{path}" ContentType="{_TYPE}.worksheet+xml"/>' for path in paths)
    return (
        f'<Types xmlns="{_PACKAGE}/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>{tabs}</Types>'
    )


def _relationships(kind: str, paths: Sequence[str]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="/{path}"/>'
        for number, path in enumerate(paths, 1)
    )
    return f'<Relationships xmlns="{_PACKAGE}/relationships">{listed}</Relationships>'


def _contents(tabs: Sequence[Tab]) -> str:
    listed = "".join(
        f'<sheet name={quoteattr(_text(tab.name))} sheetId="{number}" r:id="rId{number}" '
        f'state="{"hidden" if tab.hidden else "visible"}"/>'
        for number, tab in enumerate(tabs, 1)
    )
    return f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><sheets>{listed}</sheets></workbook>'


def _worksheet(tab: Tab) -> Iterator[str]:
    yield f"<worksheet {_MAIN}>"
    if hidden := "".join(f'<col min="{c + 1}" max="{c + 1}" hidden="1"/>' for c in tab.hidden_columns):
        yield f"<cols>{hidden}</cols>"
    yield "<sheetData>"
    for number, row in enumerate(tab.rows, 1):
        cells = "".join(
            f'<c r="{column_letter(column)}{number}" t="inlineStr"><is>{_runs(cell)}</is></c>'
            for column, cell in enumerate(row)
            if any(text for text, _ in cell)
        )
        yield f'<row r="{number}" hidden="{int(number - 1 in tab.hidden_rows)}">{cells}</row>'
    yield "</sheetData>"
    if merges := "".join(f'<mergeCell ref="{merge}"/>' for merge in tab.merges):
        yield f"<mergeCells>{merges}</mergeCells>"
    yield "</worksheet>"


def _runs(cell: Sequence[Run]) -> str:
    if not any(struck for _, struck in cell):
        return f"<t>{escape(_text(''.join(text for text, _ in cell)))}</t>"
    return "".join(
        f'<r><rPr><strike val="{int(bool(struck))}"/></rPr><t>{escape(_text(text))}</t></r>'
        for text, struck in cell
    )


def _text(text: str) -> str:
    return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
