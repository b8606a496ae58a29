"""Parses a pasted link to a sheet. Requests are built from its parts, never from the link itself."""

import re
import unicodedata
from dataclasses import dataclass
from urllib.parse import unquote

from console.errors import Refusal
from console.text import N_

_HOST = re.compile(r"(?<![\w.@/=%-])(?:https?://)?(?:www\.)?(?:docs|drive)\.google\.com/(\S*)", re.I)
_ACCOUNT = re.compile(r"(?<![^/])(?:u/\d+|a/[^/]+)/")
_SHEET = re.compile(r"(?:spreadsheets|file)/d/(e/)?([\w-]{20,200})(?:[/&]|$)", re.A)
_BY_PARAMETER = re.compile(r"(?:open|uc|spreadsheet/ccc)/?")
_ID = re.compile(r"[?&](?:id|key)=([\w-]{20,200})(?:[&#]|$)", re.A)
_TAB = re.compile(r"[?&#]gid=([^&#]*)")
_OTHER = {
    "document": N_("a Google Doc"),
    "presentation": "Google Slides",
    "forms": N_("a Google Form"),
    "drive": N_("a Drive folder"),
}
_NEXT_STEP = N_("Open the sheet in Google Sheets, choose Share, then Copy link, and paste that here.")


@dataclass(frozen=True)
class Link:
    id: str
    """The sheet's id or, for a published sheet, a token that stands for it."""
    tab: int | None = None
    published: bool = False

    @property
    def url(self) -> str:
        """The address at which a person opens the sheet."""
        page = "pubhtml" if self.published else "edit"
        return f"{self._base}/{page}" + ("" if self.tab is None else f"?gid={self.tab}")

    def download_url(self, form: str) -> str:
        """Return the address of the named tab's `csv`, or of the `xlsx`, which may hold every tab."""
        if self.published:
            tab = "" if self.tab is None else f"gid={self.tab}&single=true&"
            return f"{self._base}/pub?{tab}output={form}"
        return f"{self._base}/export?format={form}" + ("" if self.tab is None else f"&gid={self.tab}")

    @property
    def _base(self) -> str:
        return f"https://docs.google.com/spreadsheets/d/{'e/' * self.published}{self.id}"


def parse(pasted: str) -> Link:
    text = "".join(each for each in pasted if unicodedata.category(each) != "Cf").replace("&amp;", "&")
    found = _HOST.findall(text)
    if len(found) > 1:
        raise Refusal("That is more than one link. Connect one sheet at a time.")
    if not found:
        raise Refusal(f"That is not a link to a Google Sheet. {_NEXT_STEP}")
    address = unquote(re.split(r"[\"'<>”’)\]]", found[0])[0]).rstrip(".,;!")
    path = _ACCOUNT.sub("", re.split("[?#]", address)[0])
    if sheet := _SHEET.match(path):
        return Link(sheet[2], _parse_tab_id(address), published=bool(sheet[1]))
    if _BY_PARAMETER.fullmatch(path) and (named := _ID.search(address)):
        return Link(named[1], _parse_tab_id(address))
    if other := _OTHER.get(path.partition("/")[0]):
        raise Refusal(f"That is a link to {other}, not to a sheet. {_NEXT_STEP}")
    raise Refusal(f"That link names no sheet, or is cut short. {_NEXT_STEP}")


def _parse_tab_id(address: str) -> int | None:
    """Return the id of the tab that a link names. The last counts, since `#gid=` follows the open tab."""
    if not (tabs := [tab for tab in _TAB.findall(address) if tab]):
        return None
    if not re.fullmatch("[0-9]{1,10}", tabs[-1]):
        raise Refusal(f"The end of that link, after “gid=”, is damaged. {_NEXT_STEP}")
    return int(tabs[-1])
