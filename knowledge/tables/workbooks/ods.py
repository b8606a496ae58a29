"""Reads OpenDocument spreadsheets, as LibreOffice and Google Sheets save them."""

import re
from itertools import pairwise
from zipfile import ZipFile

from knowledge.tables.cells import clean
from knowledge.tables.grid import Grid
from knowledge.tables.limits import MAX_CELLS, MAX_COLUMNS, Budget, check_extent
from knowledge.tables.table import Number, Unseen
from knowledge.tables.workbooks.formats import Style, format_general, format_number, restore_digits
from knowledge.tables.workbooks.xml_stream import Attributes, TextBuffer, read_start, stream

_CELLS = ("table-cell", "covered-table-cell")
_ASIDES = ("annotation", "frame", "custom-shape")
_SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}


def read_ods(archive: ZipFile, budget: Budget) -> list[Grid]:
    manifest = "META-INF/manifest.xml"
    if manifest in archive.namelist() and b"encryption-data" in read_start(archive, manifest):
        raise PermissionError
    content = _ContentHandler(budget)
    if "styles.xml" in archive.namelist():
        stream(archive, "styles.xml", content.read_style)
    stream(archive, "content.xml", content.start, content.end, content.text, 3 * MAX_CELLS)
    return content.grids


class _ContentHandler:
    """Handles the XML events of a spreadsheet's content, and fills a grid for each tab."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.grids: list[Grid] = []
        self.style = ""
        self.hiding_styles: set[str] = set()
        self.struck_styles: dict[str, bool] = {}
        self.column_styles: list[str] = []
        self.row: Attributes = {}
        self.spans: list[bool | None] = [None]
        self.fonts: list[tuple[int, bool | None]] = []
        """Where in the cell's text each span starts or ends, and whether what follows is struck out."""
        self.has_paragraph = False
        self.merges: list[tuple[int, int, int, int]] = []
        self.number = self.column = self.row_repeats = self.asides = self.paragraphs = 0
        self.cells: list[str] = []
        self.cell: Attributes = {}
        self.pieces = TextBuffer()

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag in _ASIDES or self.asides:
            self.asides += tag in _ASIDES
        elif tag in _CELLS:
            self.cell, self.pieces = attributes, TextBuffer()
            self.spans, self.fonts, self.has_paragraph = [None], [(0, None)], False
        elif tag == "p":
            self.paragraphs, self.has_paragraph = self.paragraphs + 1, True
            self.pieces.add("\n" if self.pieces.length else "")
        elif tag == "span":
            self.spans.append(self.struck_styles.get(attributes.get("text:style-name", ""), self.spans[-1]))
            self.fonts.append((self.pieces.length, self.spans[-1]))
        elif tag in _SPACES:
            self.pieces.add(_SPACES[tag] * min(int(attributes.get("text:c", 1)), 100))
        elif tag == "table-row":
            self.row, self.cells, self.column = attributes, [], 0
            self.row_repeats = _count(attributes, "rows-repeated")
        else:
            self._start_structure(tag, attributes)

    def read_style(self, tag: str, attributes: Attributes) -> None:
        line = attributes.get("style:text-line-through-style")
        if tag.endswith("style"):
            self.style = attributes.get("style:name", "")
            if (parent := attributes.get("style:parent-style-name", "")) in self.struck_styles:
                self.struck_styles[self.style] = self.struck_styles[parent]
        elif tag == "table-properties" and attributes.get("table:display") == "false":
            self.hiding_styles.add(self.style)
        elif tag == "text-properties" and self.style and line:
            self.struck_styles[self.style] = line != "none"

    def _start_structure(self, tag: str, attributes: Attributes) -> None:
        if tag == "table":
            hidden = attributes.get("table:style-name") in self.hiding_styles
            self.grids.append(Grid(attributes.get("table:name", ""), self.budget, hidden))
            self.number, self.column, self.merges, self.column_styles = 1, 0, [], []
        elif tag == "table-column":
            first, self.column = self.column, self.column + _count(attributes, "columns-repeated")
            columns = range(first, min(self.column, MAX_COLUMNS))
            self.column_styles += [attributes.get("table:default-cell-style-name", "")] * len(columns)
            if _is_hidden(attributes):
                self.grids[-1].hidden_columns.update(columns)
        else:
            self.read_style(tag, attributes)

    def text(self, text: str) -> None:
        if self.paragraphs and not self.asides:
            self.pieces.add(text)

    def end(self, tag: str) -> None:
        if self.asides:
            self.asides -= tag in _ASIDES
        elif tag == "p":
            self.paragraphs -= 1
        elif tag == "span":
            self.spans.pop()
            self.fonts.append((self.pieces.length, self.spans[-1]))
        elif tag in _CELLS:
            self._end_cell()
        elif tag == "table-row":
            # A sheet ends in one empty row repeated a million times.
            for offset in range(self.row_repeats if self.cells else 0):
                self.grids[-1].add(self.number + offset, self.cells, _is_hidden(self.row))
            self.number += self.row_repeats
        elif tag == "table":
            for merge in self.merges:
                self.grids[-1].merge(*merge)

    def _end_cell(self) -> None:
        repeats = _count(self.cell, "columns-repeated")
        if shown := self._visible_text():
            check_extent(self.number, self.column + repeats)
            self.cells += [""] * (self.column - len(self.cells)) + [shown] * repeats
            down, across = _count(self.cell, "rows-spanned") - 1, _count(self.cell, "columns-spanned") - 1
            if down or across:
                self.merges.append((self.number, self.column, self.number + down, self.column + across))
        self.column += repeats

    def _visible_text(self) -> str:
        text = self.pieces.take()
        if not (shown := _cell_text(self.cell, text.strip())):
            return ""
        name = self.cell.get("table:style-name") or self.row.get("table:default-cell-style-name")
        name = name or "".join(self.column_styles[self.column : self.column + 1])
        changes = pairwise([*self.fonts, (len(text), None)])
        runs = [(text[start:end], struck) for (start, struck), (end, _) in changes]
        seen = Style(struck=self.struck_styles.get(name, False)).text(runs if text else shown)
        # A format that shows nothing leaves a value with an empty paragraph.
        if isinstance(seen, Unseen) or (self.has_paragraph and not text.strip()):
            return Unseen(shown)
        return _cell_text(self.cell, seen.strip()) if seen != text and text else shown


def _is_hidden(attributes: Attributes) -> bool:
    return attributes.get("table:visibility") in ("collapse", "filter")


def _count(attributes: Attributes, name: str) -> int:
    return max(1, int(attributes.get(f"table:number-{name}", 1)))


def _cell_text(cell: Attributes, text: str) -> str:
    match cell.get("office:value-type"):
        case "date":
            return cell.get("office:date-value", text).removesuffix("T00:00:00").replace("T", " ")
        case "percentage":
            return format_number(float(cell["office:value"]), "0.####%")
        case "float" | "currency" if "office:value" in cell:
            currency, calculated = cell.get("office:currency", ""), "table:formula" in cell
            return _number_text(float(cell["office:value"]), clean(text), currency, calculated)
        case "boolean":
            return cell.get("office:boolean-value", text).upper()
    return text or cell.get("office:string-value", "")


def _number_text(value: float, text: str, currency: str, calculated: bool) -> str:
    if re.fullmatch(r"\D+|\(?0\d+(?:[-) ]+\d+)+", text):
        return text  # A word such as TRUE, or a phone number.
    return restore_digits(value, text, calculated) or Number(
        f"{format_general(value)} {clean(currency)}".strip()
    )
