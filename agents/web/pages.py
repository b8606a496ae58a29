"""Downloads a web page, text or JSON, and returns it as text."""

import re
import time
from collections.abc import Collection
from dataclasses import dataclass

from agents.web import downloads
from agents.web.downloads import Download
from console.errors import Refusal
from console.text import decode_text, normalized

MAX_BYTES = 5 * 2**20
MAX_TITLE = 300
HTML = ("text/html", "application/xhtml+xml")
TEXT = re.compile(r"text/.+|application/(.+\+)?(json|xml)|application/x-ndjson")
META = re.compile(rb"<meta\s[^<>]{0,200}?charset\s*=\s*[\"']?([\w-]+)", re.I)
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


@dataclass(frozen=True)
class Page:
    url: str
    title: str
    text: str
    is_cut: bool


def read_page(url: str, private_hosts: Collection[str]) -> Page:
    deadline = time.monotonic() + downloads.SECONDS
    found = downloads.download(url, private_hosts, MAX_BYTES, _check_type)
    text = _decode(found)
    if not found.media_type and "\0" in text:
        raise Refusal("It is not text. Only web pages, text, Markdown and JSON can be read.")
    if found.media_type in HTML or (not found.media_type and text.lstrip().startswith("<")):
        from console.html_text import page_markdown  # Slow to import.

        page = page_markdown(text, found.url, deadline)
        title = clean_text(page.title[:MAX_TITLE])
        return Page(found.url, title, clean_text(page.text), found.is_cut or page.is_cut)
    return Page(found.url, "", clean_text(text), found.is_cut)


def clean_text(text: str) -> str:
    """Remove control characters, and compose the tone marks that Windows-1258 and some sites keep apart."""
    return normalized("NFC", UNPRINTABLE.sub("", text))


def _check_type(media_type: str) -> None:
    if media_type.startswith("image/"):
        raise Refusal(f"It is a picture ({media_type}), which is for the image tool.")
    if media_type and not TEXT.fullmatch(media_type):
        raise Refusal(f"It is {media_type}. Only web pages, text, Markdown and JSON can be read.")


def _decode(found: Download) -> str:
    """Decode a download as Unicode, or as the encoding that its header or its `<meta>` tag declares."""
    meta = META.search(found.data[:4096])
    declared = (found.charset or (meta[1].decode() if meta else "cp1258")).lower()
    # The size limit may have split a character.
    data = found.data.rstrip(bytes(range(128, 256))) if found.is_cut else found.data
    # As in browsers, since such pages use Windows' quotation marks and euro sign.
    return decode_text(data, "cp1252" if declared in ("iso-8859-1", "latin1", "us-ascii") else declared).text
