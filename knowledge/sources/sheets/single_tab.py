"""Cuts a downloaded workbook down to the one tab that a link names.

Only a CSV download is sure to be that tab, but it forgets what is hidden, merged, rounded or struck out.
The workbook remembers, but may hold every tab, and does not say which is which.
"""

import csv
import io
import posixpath
import re
import zipfile
from itertools import count
from xml.parsers.expat import ExpatError

from console.errors import Refusal
from knowledge.tables.cells import clean, fold
from knowledge.tables.grid import Grid
from knowledge.tables.limits import MAX_TABS, MAX_UNPACKED_BYTES, Budget
from knowledge.tables.workbooks import read_workbook
from knowledge.tables.workbooks.xml_stream import Attributes, stream

_MAIN = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_EMPTY_TAB = b'<worksheet xmlns="%s"><sheetData/></worksheet>' % _MAIN
_STRINGS = "xl/sharedStrings.xml"
_STRING = re.compile(rb"<si/>|<si>.*?</si>", re.S)
_STRING_USE = re.compile(rb'\bt="s"[^>]*>\s*(?:<f[^>]*>(?:[^<]*</f>)?)?<v>(\d+)<')
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*")


def extract_tab(book: bytes, book_title: str, text: bytes, text_title: str) -> bytes | None:
    """Return the workbook with every tab emptied but the one whose CSV is `text`. None if none is.

    Google calls the CSV "Workbook - Tab". Where that names no tab, the cells decide.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(book)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                return None
            if len(paths := _tab_paths(archive)) > MAX_TABS:
                return None
            named = [name for name in paths if text_title == f"{book_title} - {name}"]
            name = named[0] if named else _find_matching_tab(book, text)
            return _copy_with_one_tab(archive, paths[name], set(paths.values())) if name in paths else None
    except (zipfile.BadZipFile, ExpatError, KeyError, ValueError, csv.Error, Refusal):
        return None


def _tab_paths(archive: zipfile.ZipFile) -> dict[str, str]:
    targets, paths = {}, {}

    def note(tag: str, attributes: Attributes) -> None:
        if tag == "Relationship":
            targets[attributes["Id"]] = posixpath.join("/xl", attributes["Target"]).lstrip("/")
        elif tag == "sheet":
            paths[clean(attributes["name"])] = targets[attributes["r:id"]]

    stream(archive, "xl/_rels/workbook.xml.rels", note)
    stream(archive, "xl/workbook.xml", note)
    return paths


def _find_matching_tab(book: bytes, text: bytes) -> str:
    """Return the name of the tab that has most of the CSV's cells, and contradicts none."""
    lines = enumerate(csv.reader(io.StringIO(text.decode("utf-8-sig"), newline="")), 1)
    cells = {
        (r, c): _comparable(clean(cell)) for r, line in lines for c, cell in enumerate(line) if cell.strip()
    }

    def agreement(grid: Grid) -> tuple[int, bool]:
        same = [
            _comparable(cell) == cells[r, c]
            for r, line in grid.rows.items()
            for c, cell in enumerate(line)
            if cell and (r, c) in cells and not _DATE.fullmatch(cell)
        ]
        return len(same) * all(same), not grid.hidden

    best = max(read_workbook(book, "The sheet", Budget()), key=agreement)
    return best.name if agreement(best)[0] * 2 > len(cells) else ""


def _comparable(cell: str) -> str:
    """Reduce a cell to what no number format changes: `1,250.50` and `1250.5` come out alike."""
    return fold(cell) if re.search(r"[^\W\d]{3}", cell) else re.sub(r"\D", "", cell).strip("0")


def _copy_with_one_tab(archive: zipfile.ZipFile, kept: str, tabs: set[str]) -> bytes:
    """Copy a workbook without the cells and the text of any tab but `kept`."""
    used, index = set(map(int, _STRING_USE.findall(archive.read(kept)))), count()
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for path in archive.namelist():
            part = _EMPTY_TAB if path in tabs and path != kept else archive.read(path)
            if path == _STRINGS:  # All tabs keep their text here.
                part = _STRING.sub(lambda found: found[0] if next(index) in used else b"<si><t/></si>", part)
            copy.writestr(path, part)
    return saved.getvalue()
