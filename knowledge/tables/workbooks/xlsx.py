"""Reads Excel workbooks from 2007 on."""

import posixpath
import re
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from zipfile import ZipFile

from console.text import N_
from knowledge.tables.grid import Grid
from knowledge.tables.limits import MAX_CELLS, MAX_COLUMNS, Budget, check_extent
from knowledge.tables.table import column_letter
from knowledge.tables.workbooks.formats import BUILT_IN, Run, Style
from knowledge.tables.workbooks.xml_stream import Attributes, TextBuffer, stream

MAX_SHARED_ELEMENTS = 10_000_000  # Two for each different text in the workbook.
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_DIGITS = "0123456789"


def read_xlsx(archive: ZipFile, budget: Budget) -> list[Grid]:
    book = _Book(archive, budget)
    for grid, path in book.tabs:
        tab = _TabHandler(book, grid)
        stream(archive, path, tab.start, tab.end, tab.text, 3 * MAX_CELLS)
        if tab.uncalculated:
            grid.warnings.append(
                N_(
                    f"The formula in {tab.uncalculated} has no saved result, so it and any like it are "
                    "empty. "
                    "Open the workbook in your spreadsheet program and save it again."
                )
            )
    return [grid for grid, _ in book.tabs]


class _TextHandler:
    """Gathers a cell's text, without the pronunciation guides that may lie inside it."""

    def __init__(self) -> None:
        self.pieces = TextBuffer()
        self.reading = self.in_guide = False
        self.fonts: list[tuple[int, bool | None]] = []
        """Where each run starts, and whether it is struck out."""

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "rPh":
            self.in_guide = True
        elif tag == "r":
            self.fonts.append((self.pieces.length, None))
        elif tag in ("rPr", "strike") and self.fonts:
            self.fonts[-1] = (self.fonts[-1][0], tag == "strike" and _is_on(attributes))
        self.reading = tag in ("t", "v") and not self.in_guide

    def end(self, tag: str) -> None:
        self.reading = False
        if tag == "rPh":
            self.in_guide = False

    def text(self, text: str) -> None:
        if self.reading:
            self.pieces.add(text)

    def take(self) -> str | list[Run]:
        text = self.pieces.take()
        if not self.fonts:
            return _unescaped(text)
        changes, self.fonts = pairwise([(0, None), *self.fonts, (len(text), None)]), []
        return [(_unescaped(text[start:end]), struck) for (start, struck), (end, _) in changes if end > start]


class _SharedStringsHandler(_TextHandler):
    def __init__(self) -> None:
        super().__init__()
        self.strings: list[str | list[Run]] = []

    def end(self, tag: str) -> None:
        super().end(tag)
        if tag == "si":
            self.strings.append(self.take())


class _Book:
    """Reads what the tabs share: their list, the strings, the styles and the calendar."""

    def __init__(self, archive: ZipFile, budget: Budget) -> None:
        self.budget = budget
        self.tabs: list[tuple[Grid, str]] = []
        self.styles: list[Style] = []
        self.from_1904 = False
        self._paths: dict[str, str] = {}
        self._codes = dict(BUILT_IN)
        self._struck_fonts: list[bool] = []
        self._section = ""
        stream(archive, "xl/_rels/workbook.xml.rels", self._relationship)
        stream(archive, "xl/workbook.xml", self._workbook)
        present = {name.lower(): name for name in archive.namelist()}
        if path := present.get(self._paths.get("styles", "xl/styles.xml").lower()):
            stream(archive, path, self._style)
        shared = _SharedStringsHandler()
        if path := present.get(self._paths.get("sharedStrings", "xl/sharedStrings.xml").lower()):
            stream(archive, path, shared.start, shared.end, shared.text, MAX_SHARED_ELEMENTS)
        self.strings = shared.strings

    def _relationship(self, tag: str, attributes: Attributes) -> None:
        if tag == "Relationship":
            path = posixpath.normpath(posixpath.join("/xl", attributes["Target"])).lstrip("/")
            self._paths[attributes["Id"]] = self._paths[posixpath.basename(attributes["Type"])] = path

    def _workbook(self, tag: str, attributes: Attributes) -> None:
        if tag == "workbookPr" and attributes.get("date1904") in ("1", "true"):
            self.from_1904 = True
        elif tag == "sheet":
            path = self._paths.get(next((v for k, v in attributes.items() if k.endswith(":id")), ""))
            if path and all(path != other for _, other in self.tabs):
                hidden = attributes.get("state", "visible") != "visible"
                self.tabs.append((Grid(attributes["name"], self.budget, hidden), path))

    def _style(self, tag: str, attributes: Attributes) -> None:
        if tag in ("numFmts", "fonts", "cellStyleXfs", "cellXfs", "dxfs"):
            self._section = tag
        elif tag == "numFmt" and self._section == "numFmts":
            self._codes[int(attributes["numFmtId"])] = attributes["formatCode"]
        elif tag == "font" and self._section == "fonts":
            self._struck_fonts.append(False)
        elif tag == "strike" and self._section == "fonts":
            self._struck_fonts[-1] = _is_on(attributes)
        elif tag == "xf" and self._section == "cellXfs":
            code = self._codes.get(int(attributes.get("numFmtId", 0)), "")
            font = int(attributes.get("fontId", 0))
            self.styles.append(Style(code, any(self._struck_fonts[font : font + 1])))


class _TabHandler(_TextHandler):
    """Handles the XML events of one tab, and fills its grid."""

    def __init__(self, book: _Book, grid: Grid) -> None:
        super().__init__()
        self.book, self.grid = book, grid
        self.number, self.column = 0, -1
        self.cells: list[str] = []
        self.cell: Attributes = {}
        self.is_formula = self.row_hidden = False
        self.uncalculated = ""

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "c":
            place = attributes.get("r")
            self.column = _column_index(place.rstrip(_DIGITS)) if place else self.column + 1
            self.cell, self.is_formula = attributes, False
        elif tag == "row":
            self.number, self.column, self.cells = int(attributes.get("r", self.number + 1)), -1, []
            self.row_hidden = _is_hidden(attributes, "ht")
        elif tag == "f":
            self.is_formula = True
        elif tag == "mergeCell":
            corners = attributes["ref"].split(":")
            self.grid.merge(*_parse_reference(corners[0]), *_parse_reference(corners[-1]))
        elif tag == "col" and _is_hidden(attributes, "width"):
            first, last = max(0, int(attributes["min"]) - 1), min(int(attributes["max"]), MAX_COLUMNS)
            self.grid.hidden_columns.update(range(first, last))
        else:
            super().start(tag, attributes)

    def end(self, tag: str) -> None:
        if tag == "c":
            self._store_cell(self.take())
        elif tag == "row":
            self.grid.add(self.number, self.cells, self.row_hidden)
        else:
            super().end(tag)

    def _store_cell(self, stored: str | list[Run]) -> None:
        if stored:
            check_extent(self.number, self.column + 1)
            self.cells.extend([""] * (self.column + 1 - len(self.cells)))
            self.cells[self.column] = self._cell_text(stored)
        elif self.is_formula and self.cell.get("t") != "str" and not self.uncalculated:
            self.uncalculated = f"{column_letter(self.column)}{self.number}"

    def _cell_text(self, stored: str | list[Run]) -> str:
        index, styles = int(self.cell.get("s", 0)), self.book.styles
        style = styles[index] if index < len(styles) else Style()
        if not isinstance(stored, str):
            return style.text(stored)
        match self.cell.get("t", "n"):
            case "s":
                return style.text(self.book.strings[int(stored)])
            case "b":
                stored = "TRUE" if stored in ("1", "true") else "FALSE"
            case "d":
                stored = stored.removesuffix("Z").removesuffix("T00:00:00").replace("T", " ")
            case "n" if not (stored.isdigit() and len(stored) > 15):  # A float would round a long code.
                with suppress(ValueError):
                    return style.number(float(stored), self.book.from_1904, self.is_formula)
        return style.text(stored)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


def _is_on(attributes: Attributes) -> bool:
    return attributes.get("val", "1") in ("1", "true")


def _is_hidden(attributes: Attributes, size: str) -> bool:
    """Whether a row or column is hidden, filtered out or dragged shut."""
    return attributes.get("hidden") in ("1", "true") or attributes.get(size) in ("0", "0.0")


@lru_cache(maxsize=1024)
def _column_index(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError(f"not a column: {letters[:10]}")
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper()))) - 1


def _parse_reference(reference: str) -> tuple[int, int]:
    letters = reference.rstrip(_DIGITS)
    return int(reference[len(letters) :]), _column_index(letters)
