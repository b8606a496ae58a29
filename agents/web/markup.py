"""Turns HTML into Markdown-like text.

It builds no tree: the parsers that do take quadratic time on deep nesting, and cannot be interrupted.
"""

import re
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import urljoin

from agents.web.downloads import MAX_URL

MAX_CHARACTERS = 2_000_000
CHUNK = 2**15
MAX_INDENT = 6
GAPS = ("", " ", "\n", "\n\n")
NONE, SPACE, LINE, PARAGRAPH = range(4)


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


VOID = _tags("area base br col embed hr img input link meta source track wbr")
DROPPED = _tags("script style nav template svg iframe object canvas datalist title")
HEADINGS = _tags("h1 h2 h3 h4 h5 h6")
CELLS = _tags("td th")
LISTS = _tags("ul ol")
GAP_AROUND = {
    **dict.fromkeys(CELLS | _tags("button label option img"), SPACE),
    **dict.fromkeys(_tags("br div li tr dt dd caption figcaption summary address form details"), LINE),
    **dict.fromkeys(_tags("p pre hr table dl blockquote figure") | LISTS | HEADINGS, PARAGRAPH),
    **dict.fromkeys(_tags("main article section aside header footer"), PARAGRAPH),
}
# HTML lets these go without an end tag: the next of their kind ends them.
ENDS = {
    "p": _tags("p"),
    "a": _tags("a"),
    "option": _tags("option"),
    "li": _tags("li p"),
    "tr": _tags("tr td th p"),
    **dict.fromkeys(CELLS, _tags("td th p")),
    **dict.fromkeys(("dt", "dd"), _tags("dt dd p")),
}
MARKS = {"del": "~~", "s": "~~", "strike": "~~", "code": "`"}  # A struck price must not read as the price.
INVISIBLE = re.compile(r"display:\s*none|visibility:\s*hidden", re.I)


@dataclass(frozen=True)
class Readable:
    title: str
    text: str
    is_cut: bool = False


@dataclass
class _Element:
    tag: str
    start: int
    """How many parts had been written when it opened."""
    lead: str
    is_dropped: bool
    closer: str = ""
    items: int = 0


def readable(html: str, url: str, deadline: float) -> Readable:
    """Links are made absolute. What is not read by `deadline`, a `time.monotonic()`, is cut."""
    writer = _Writer(url)
    # Older Pythons raise on an unknown "<![", and are slow in `close`. A last tag flushes the text instead.
    html = html.replace("<![", "<!-[") + "<br>"
    for start in range(0, len(html), CHUNK):
        if start and (writer.size > MAX_CHARACTERS or time.monotonic() > deadline):
            return writer.finish(is_cut=True)
        writer.feed(html[start : start + CHUNK])
    return writer.finish(is_cut=False)


class _Writer(HTMLParser):
    def __init__(self, url: str) -> None:
        super().__init__()
        self.size = 0
        self._base, self._title = url, ""
        self._parts: list[str] = []
        self._open: list[_Element] = []
        self._lists: list[_Element] = []
        self._inside: Counter[str] = Counter()
        # Both wait for some text, so that empty elements leave nothing behind.
        self._gap, self._lead = NONE, ""

    def finish(self, *, is_cut: bool) -> Readable:
        while self._open:
            self._pop()
        return Readable(" ".join(self._title.split()), "".join(self._parts).strip(), is_cut)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        while self._open and self._open[-1].tag in ENDS.get(tag, ()):
            self._pop()
        is_dropped = self._is_dropping or tag in DROPPED or _is_unseen(attributes)
        element = _Element(tag, len(self._parts), self._lead, is_dropped)
        if not is_dropped:
            self._separate(tag)
            self._begin(element, attributes)
        if tag not in VOID:
            self._open.append(element)
            self._inside[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        while self._inside[tag] and self._pop() != tag:
            pass

    def handle_data(self, data: str) -> None:
        if self._inside["title"] and not (self._inside["svg"] or self._parts):
            self._title += data
        elif self._is_dropping:
            return
        elif self._inside["pre"]:
            self._write(data)
        else:
            self._gap = max(self._gap, data[:1].isspace())
            if words := " ".join(data.split()):
                self._write(words)
                self._gap = SPACE if data[-1].isspace() else NONE

    @property
    def _is_dropping(self) -> bool:
        return bool(self._open) and self._open[-1].is_dropped

    @property
    def _is_inline(self) -> bool:
        return any(self._inside[tag] for tag in ("a", "td", "th"))

    def _begin(self, element: _Element, attributes: dict[str, str]) -> None:
        tag, opener = element.tag, ""
        if tag in HEADINGS and not self._is_inline:
            opener = f"{'#' * int(tag[1])} "
        elif tag in LISTS:
            self._lists.append(element)
        elif tag == "li":
            opener = self._bullet()
        elif tag == "tr":
            opener = "| "
        elif tag in CELLS:
            span = attributes.get("colspan", "")
            element.closer = " |" * (int(span) if re.fullmatch(r"[1-9]\d?", span) else 1)
        elif tag == "pre":
            opener, element.closer = "```\n", "\n```"
        elif tag in MARKS and not (self._inside["pre"] or self._inside[tag]):
            opener = element.closer = MARKS[tag]
        elif tag == "a" and not self._inside["pre"] and (link := self._link(attributes)):
            opener, element.closer = "[", f"]({link})"
        elif tag == "img":
            self.handle_data(f"{attributes.get('alt', '')} ")
        elif tag == "base":
            self._base = self._link(attributes) or self._base
        self._lead = (self._lead + opener)[-100:]

    def _pop(self) -> str:
        element = self._open.pop()
        self._inside[element.tag] -= 1
        if element.is_dropped:
            return element.tag
        is_empty = len(self._parts) == element.start
        if is_empty and element.tag in CELLS:  # It keeps its column.
            self._write(element.closer.lstrip())
        elif is_empty:
            self._lead = element.lead
        elif element.closer:
            self._add(element.closer)
        if element.tag in LISTS:
            self._lists.pop()
        self._separate(element.tag)
        return element.tag

    def _separate(self, tag: str) -> None:
        gap = GAP_AROUND.get(tag, NONE)
        if tag != "tr" and (self._is_inline or self._lists):
            gap = min(gap, SPACE if self._is_inline else LINE)
        self._gap = max(self._gap, gap)

    def _bullet(self) -> str:
        if self._is_inline or not self._lists:
            return "- "
        owner = self._lists[-1]
        owner.items += 1
        indent = "  " * min(len(self._lists) - 1, MAX_INDENT)
        return f"{indent}{owner.items}. " if owner.tag == "ol" else f"{indent}- "

    def _link(self, attributes: dict[str, str]) -> str | None:
        href = attributes.get("href", "").strip()
        with suppress(ValueError):
            link = urljoin(self._base, href).replace(" ", "%20")
            if href[:1] not in "#" and len(link) <= MAX_URL and re.match(r"(https?|mailto|tel):", link, re.I):
                return link
        return None

    def _write(self, text: str) -> None:
        self._add(GAPS[self._gap] + self._lead + text)
        self._gap, self._lead = NONE, ""

    def _add(self, part: str) -> None:
        self._parts.append(part)
        self.size += len(part)


def _is_unseen(attributes: dict[str, str]) -> bool:
    return (
        "hidden" in attributes
        or attributes.get("role") == "navigation"
        or bool(INVISIBLE.search(attributes.get("style", "")))
    )
