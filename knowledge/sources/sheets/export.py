"""Downloads a sheet that anyone with its link may view, or that is published."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from django.utils.http import parse_header_parameters

from console.errors import Refusal
from knowledge.sources.base import Throttled
from knowledge.sources.sheets import single_tab
from knowledge.sources.sheets.links import Link
from knowledge.sources.sheets.transport import THROTTLED, Reply, TooLarge, send
from knowledge.sources.sheets.workbook import Workbook

MAX_HOPS = 5

# Not all of googleusercontent.com: some of its names are the machines of Google's customers.
_DOWNLOAD = re.compile(r"https://(?:docs\.google\.com|doc-[a-z0-9-]+\.googleusercontent\.com)/[!-~]*")
_SIGN_IN = re.compile(r"https://(?:accounts\.google\.com/|www\.google\.com/a/[^/]+/ServiceLogin)")
_ROBOT_CHECK = "https://www.google.com/sorry/"
_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype|!--|html|head|body|meta|script)", re.I)

PRIVATE = "This sheet is private."
WEB_PAGE = "Google sent a web page instead of the sheet, which usually means that it is private."
MISSING = (
    "Google has no sheet at this link: it was deleted, or the link is cut short. "
    "Restore it from the bin in Google Drive, or remove this source and connect the right link."
)
NO_TAB = (
    "The tab that this link names is no longer in the sheet. "
    "Undo its deletion, or remove this source and connect the link of the right tab."
)
NOT_A_SHEET = (
    "This link is to a file in Drive that is not a Google Sheet. If it is an Excel file, open it, "
    "choose File, then Save as Google Sheets, and connect the new link. Or upload the file."
)
BAD_REDIRECT = (
    "The download was redirected somewhere that Keepword does not follow. "
    "If that lasts, ask your admin whether a proxy stands between this server and Google."
)


class NotPublic(Refusal):
    """The link alone does not open the sheet. The caller adds the next step."""


def download(link: Link) -> Workbook:
    if link.tab is None:
        book = _download_file(link, "xlsx")
        return Workbook(_file_title(book), book.body, whole=True)
    text = _download_file(link, "csv")
    with suppress(TooLarge):
        book = _download_file(link, "xlsx")
        if data := single_tab.extract_tab(book.body, _file_title(book), text.body, _file_title(text)):
            return Workbook(_file_title(book), data, whole=False)
    return Workbook(_file_title(text), text.body, whole=False, extension="csv")


def _download_file(link: Link, form: str) -> Reply:
    reply = _follow_redirects(link.download_url(form))
    if reply.status in (401, 403):
        raise NotPublic(PRIVATE)
    if reply.status in (404, 410):
        raise Refusal(MISSING)
    if reply.status == 400:
        raise Refusal(NOT_A_SHEET if link.tab is None else NO_TAB)
    if reply.status != 200:
        raise Refusal(f"Google would not give the sheet (error {reply.status}). Check that its link opens.")
    if "html" in reply.headers.get("Content-Type", "").lower() or _PAGE.match(reply.body):
        raise NotPublic(WEB_PAGE)
    return reply


def _follow_redirects(url: str) -> Reply:
    for _ in range(MAX_HOPS):
        reply = send(url)
        if reply.status not in (301, 302, 303, 307, 308):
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


def _file_title(reply: Reply) -> str:
    try:
        _, parameters = parse_header_parameters(reply.headers.get("Content-Disposition", ""))
    except (ValueError, LookupError):
        return ""
    return re.sub(r"\.(?:xlsx|csv)$", "", parameters.get("filename", ""))
