"""Reads what is at an address as text."""

import re
import time
from dataclasses import dataclass

import webencodings

from agents.web import downloads
from agents.web.downloads import Download
from agents.web.markup import Readable, readable
from console.errors import Refusal
from console.text import PILED_MARKS as PILED_MARKS  # A released name of this module.
from console.text import normalized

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


def read_page(url: str) -> Page:
    deadline = time.monotonic() + downloads.SECONDS
    found = downloads.download(url, MAX_BYTES, _check_type)
    text = _decoded(found)
    if not found.media_type and "\0" in text:
        raise Refusal("It is not text. Only web pages, text, Markdown and JSON can be read.")
    is_html = found.media_type in HTML or (not found.media_type and text.lstrip().startswith("<"))
    read = readable(text, found.url, deadline) if is_html else Readable("", text)
    return Page(found.url, tidy(read.title[:MAX_TITLE]), tidy(read.text), found.is_cut or read.is_cut)


def tidy(text: str) -> str:
    """Composed, as windows-1258 and some sites write Vietnamese tones as marks of their own."""
    return normalized("NFC", UNPRINTABLE.sub("", text))


def _check_type(media_type: str) -> None:
    if media_type.startswith("image/"):
        raise Refusal(f"It is a picture ({media_type}), which is for the image tool.")
    if media_type and not TEXT.fullmatch(media_type):
        raise Refusal(f"It is {media_type}. Only web pages, text, Markdown and JSON can be read.")


def _decoded(found: Download) -> str:
    """As a browser does: by the byte order mark, else the header, else the page's own word."""
    encoding = webencodings.lookup(found.charset or "")
    if not encoding and found.media_type in (*HTML, "") and (meta := META.search(found.data[:4096])):
        encoding = webencodings.lookup(meta[1].decode())
        if encoding and encoding.name.startswith("utf-16"):  # It could not have been read if that were so.
            encoding = None
    text: str = webencodings.decode(found.data, encoding or webencodings.UTF8)[0]
    return text
