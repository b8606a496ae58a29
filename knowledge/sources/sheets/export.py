"""Downloads a sheet that anyone with its link may view, or that is published."""

import csv
import io
import posixpath
import re
import zipfile
from contextlib import suppress
from itertools import count
from urllib.parse import urljoin
from xml.parsers.expat import ExpatError

import httpx2
from django.utils.http import parse_header_parameters

from console.errors import Refusal
from console.text import N_
from knowledge.sources import Throttled
from knowledge.sources.sheets.links import Link
from knowledge.sources.sheets.transport import THROTTLED, TooLarge, send
from knowledge.sources.sheets.workbook import Workbook
from knowledge.tables.cells import clean, fold
from knowledge.tables.grid import Grid
from knowledge.tables.limits import MAX_TABS, MAX_UNPACKED_BYTES, Budget
from knowledge.tables.workbooks import read_workbook
from knowledge.tables.workbooks.xml_stream import Attributes, stream

MAX_HOPS = 5

# Not all of googleusercontent.com: some of its names are the machines of Google's customers.
_DOWNLOAD = re.compile(r"https://(?:docs\.google\.com|doc-[a-z0-9-]+\.googleusercontent\.com)/[!-~]*")
_SIGN_IN = re.compile(r"https://(?:accounts\.google\.com/|www\.google\.com/a/[^/]+/ServiceLogin)")
_ROBOT_CHECK = "https://www.google.com/sorry/"
_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype|!--|html|head|body|meta|script)", re.I)

PRIVATE = N_("This sheet is private.")
WEB_PAGE = N_("Google sent a web page instead of the sheet, which usually means that it is private.")
MISSING = N_(
    "Google has no sheet at this link: it was deleted, or the link is cut short. "
    "Restore it from the bin in Google Drive, or remove this source and connect the right link."
)
NO_TAB = N_(
    "The tab that this link names is no longer in the sheet. "
    "Undo its deletion, or remove this source and connect the link of the right tab."
)
NOT_A_SHEET = N_(
    "This link is to a file in Drive that is not a Google Sheet. If it is an Excel file, open it, "
    "choose File, then Save as Google Sheets, and connect the new link. Or upload the file."
)
BAD_REDIRECT = N_(
    "The download was redirected somewhere that Keepword does not follow. "
    "If that lasts, ask your admin whether a proxy stands between this server and Google."
)
_MAIN = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_EMPTY_TAB = b'<worksheet xmlns="%s"><sheetData/></worksheet>' % _MAIN
_STRINGS = "xl/sharedStrings.xml"
_STRING = re.compile(rb"<si/>|<si>.*?</si>", re.S)
_STRING_USE = re.compile(rb'\bt="s"[^>]*>\s*(?:<f[^>]*>(?:[^<]*</f>)?)?<v>(\d+)<')
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*")


class NotPublic(Refusal):
    """The link alone does not open the sheet. The caller adds the next step."""


def download(link: Link) -> Workbook:
    if link.tab is None:
        book = _download_file(link, "xlsx")
        return Workbook(_file_title(book), book.content, whole=True)
    text = _download_file(link, "csv")
    with suppress(TooLarge):
        book = _download_file(link, "xlsx")
        if data := _extract_tab(book.content, _file_title(book), text.content, _file_title(text)):
            return Workbook(_file_title(book), data, whole=False)
    return Workbook(_file_title(text), text.content, whole=False, extension="csv")


def _download_file(link: Link, form: str) -> httpx2.Response:
    reply = _follow_redirects(link.download_url(form))
    status = reply.status_code
    if status in (401, 403):
        raise NotPublic(PRIVATE)
    if status in (404, 410):
        raise Refusal(MISSING)
    if status == 400:
        raise Refusal(NOT_A_SHEET if link.tab is None else NO_TAB)
    if status != 200:
        raise Refusal(f"Google would not give the sheet (error {status}). Check that its link opens.")
    if "html" in reply.headers.get("Content-Type", "").lower() or _PAGE.match(reply.content):
        raise NotPublic(WEB_PAGE)
    return reply


def _follow_redirects(url: str) -> httpx2.Response:
    for _ in range(MAX_HOPS):
        reply = send(url)
        if reply.status_code not in (301, 302, 303, 307, 308):
            return reply
        try:
            url = urljoin(url, reply.headers.get("Location", ""))
        except ValueError:
            break
        if _SIGN_IN.match(url):
            raise NotPublic(PRIVATE)
        if url.startswith(_ROBOT_CHECK):
            raise Throttled(THROTTLED)
        if not _DOWNLOAD.fullmatch(url):
            break
    raise Refusal(BAD_REDIRECT)


def _file_title(reply: httpx2.Response) -> str:
    try:
        _, parameters = parse_header_parameters(reply.headers.get("Content-Disposition", ""))
    except (ValueError, LookupError):
        return ""
    return re.sub(r"\.(?:xlsx|csv)$", "", parameters.get("filename", ""))


def _extract_tab(book: bytes, book_title: str, text: bytes, text_title: str) -> bytes | None:
    """Return the workbook with every tab emptied but the one whose CSV is `text`. None if none is.

    Only a CSV download is sure to be that tab, but it forgets what is hidden, merged, rounded or struck out.
    The workbook remembers, but may hold every tab, and does not say which is which.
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
