"""Converts HTML to text with markdownify: Markdown for a web page, plain lines for a spreadsheet's cell."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

# The converter is recursive, and slow on a large tree. Whatever lies past one of these limits is left out.
MAX_TAGS = 50_000
MAX_DEPTH = 150
MAX_CHARACTERS = 2_000_000
MAX_LINK = 2000

_NOT_TEXT = frozenset({"script", "style", "template", "svg", "iframe"})
_NOT_PAGE_TEXT = _NOT_TEXT | {"nav", "title", "object", "canvas", "datalist"}
_STRUCK = frozenset({"s", "del", "strike"})
BLOCK = re.compile(
    "p|div|br|hr|li|ul|ol|dl|dt|dd|tr|table|h[1-6]|blockquote|section|article|pre|figure"
    "|main|aside|header|footer|address|form|details|summary"
)
_SPACED = frozenset({"td", "th", "img", "button", "label", "option"})
_UNPARSEABLE = re.compile("[\0\ud800-\udfff]")
_NOT_DISPLAYED = re.compile(r"display:\s*+none|visibility:\s*+hidden", re.I)
HIDING_STYLE = re.compile(
    r"(?<![\w-])(?:display\s*+:\s*+none|visibility\s*+:\s*+(?:hidden|collapse)|color\s*+:\s*+transparent"
    r"|text-decoration(?:-line)?\s*+:[^;]{0,80}line-through"
    r"|(?:opacity|font-size)\s*+:\s*+0(?:\.0++)?(?![.\d]))",
    re.I,
)
# What themes and CSS frameworks call text that is not shown, or is struck out.
HIDING_CLASSES = frozenset(
    {"hidden", "hide", "d-none", "invisible", "sr-only", "visually-hidden", "screen-reader-text"}
    | {"line-through", "text-decoration-line-through", "strike", "strikethrough"}
)
CSS_RULE = re.compile(r"(?<![^{}])([^{}]*+)\{([^{}]*+)\}")
_LINK_SCHEME = re.compile("(?:https?|mailto|tel):", re.I)
BARE_LINK_TEXT = re.compile("(?:click |this |tại |ở )?(?:here|link|đây)", re.I)


@dataclass(frozen=True)
class PageText:
    title: str
    text: str
    is_cut: bool = False


def page_markdown(html: str, url: str, deadline: float) -> PageText:
    """Convert a web page to Markdown with absolute links, without its navigation and hidden elements.

    Whatever is not converted by `deadline`, a `time.monotonic()`, is cut.
    """
    converter = _PageConverter(html, url, deadline)
    text = "\n".join(map(str.rstrip, converter.convert_soup(converter.soup).strip().split("\n")))
    title = next((each for each in converter.soup("title", limit=5) if not each.find_parent("svg")), None)
    return PageText(" ".join(title.get_text().split()) if title else "", text, converter.is_cut)


def visible_text(html: str) -> str:
    """Convert HTML to a line for each block, without what is hidden or struck out. "…" ends a cut text."""
    converter = _CellConverter(html)
    lines = (" ".join(line.split()) for line in converter.convert_soup(converter.soup).splitlines())
    return "\n".join(filter(None, lines)) + ("…" if converter.is_cut else "")


def all_text(html: str) -> str:
    """Convert HTML to one line that includes what is hidden or struck out."""
    return " ".join(_LimitedConverter(html).soup.get_text(" ").split())


class _LimitedConverter(MarkdownConverter):
    """Parses one document, and converts the elements that are within the limits and not skipped."""

    def __init__(self, html: str, deadline: float = math.inf, **options: Any) -> None:
        super().__init__(**options)
        pieces = _UNPARSEABLE.sub("", html).split("<", MAX_TAGS)
        self.soup = BeautifulSoup("<html>" + "<".join(pieces[:MAX_TAGS]), "lxml")
        self.is_cut = len(pieces) > MAX_TAGS
        self._deadline = deadline
        self._depth = self._size = 0

    def skips(self, element: Tag) -> bool:
        return False

    def process_tag(self, node: Tag, parent_tags: set[str] | None = None) -> str:
        if self.skips(node):
            return ""
        if self._depth > MAX_DEPTH or self._size >= MAX_CHARACTERS or time.monotonic() > self._deadline:
            self.is_cut = True
            return ""
        size_before = self._size
        self._depth += 1
        text: str = super().process_tag(node, parent_tags)  # type: ignore[misc]
        self._depth -= 1
        self._size = size_before + len(text)
        self.is_cut |= len(text) > MAX_CHARACTERS
        return text[:MAX_CHARACTERS]


class _PageConverter(_LimitedConverter):
    def __init__(self, html: str, url: str, deadline: float) -> None:
        super().__init__(
            html,
            deadline,
            heading_style="atx",
            bullets="-",
            strip=["b", "strong", "i", "em"],
            escape_asterisks=False,
            escape_underscores=False,
            strip_pre="strip_one",  # The default takes quadratic time on a run of spaces.
            wrap=True,  # With no width, this only joins the lines of the source.
            wrap_width=None,
        )
        self._base = url
        if self.soup.base:
            self._base = self._link(self.soup.base) or url

    def skips(self, element: Tag) -> bool:
        """Ignore classes, unlike in a cell: pages show `class="hidden"` elements on wider screens."""
        return (
            element.name in _NOT_PAGE_TEXT
            or element.has_attr("hidden")
            or element.get("role") == "navigation"
            or bool(_NOT_DISPLAYED.search(str(element.get("style", ""))))
        )

    def get_conv_fn(self, tag_name: str) -> Any:
        if tag_name in _SPACED - {"td", "th"}:
            return lambda element, text, parent_tags: f" {element.get('alt', text)} "
        # An old price keeps its ~~marks~~, so that it does not read as the price.
        known = super().get_conv_fn("del" if tag_name in _STRUCK else tag_name)  # type: ignore[misc]
        return known or (_on_own_line if BLOCK.fullmatch(tag_name) else None)

    def convert_a(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        link, words = self._link(element), " ".join(text.split())
        if not (link and words) or "pre" in parent_tags:
            return text
        words = re.sub("^#+ ", "", words)  # A heading inside the link.
        return f"{' ' * text[0].isspace()}[{words}]({link}){' ' * text[-1].isspace()}"

    def convert_tr(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        """Write a row alone. markdownify would add a header, after searching the whole table for each row."""
        return f"|{text}\n"

    def _link(self, element: Tag) -> str | None:
        """Return the element's absolute address, or None if it leads nowhere that an agent can use."""
        href = str(element.get("href", "")).strip()
        with suppress(ValueError):
            link = urljoin(self._base, href).replace(" ", "%20")
            if href[:1] not in "#" and len(link) <= MAX_LINK and _LINK_SCHEME.match(link):
                return link
        return None


class _CellConverter(_LimitedConverter):
    def __init__(self, html: str) -> None:
        super().__init__(html)
        self._hiding = HIDING_CLASSES.union(self._hiding_selectors())

    def skips(self, element: Tag) -> bool:
        names = [*element.get_attribute_list("class"), f"#{element.get('id', '')}"]
        return (
            element.name in _NOT_TEXT | _STRUCK | {"noscript"}
            or element.has_attr("hidden")
            or bool(HIDING_STYLE.search(str(element.get("style", ""))))
            or not self._hiding.isdisjoint(map(str.lower, names))
        )

    def process_text(self, element: object, parent_tags: set[str] | None = None) -> str:
        """Keep text as it was typed, since people break a cell's lines without tags too."""
        return str(element)

    def get_conv_fn(self, tag_name: str) -> Any:
        if tag_name in _SPACED:
            return lambda element, text, parent_tags: f" {text} "
        return self.convert_a if tag_name == "a" else _on_own_line if BLOCK.fullmatch(tag_name) else None

    def convert_a(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        """Add the address to a link such as "click here", which says nothing without it."""
        href = str(element.get("href", ""))
        is_bare = BARE_LINK_TEXT.fullmatch(text.strip()) and re.fullmatch(r"https?://\S+", href)
        return f"{text.strip()} ({href})" if is_bare else text

    def _hiding_selectors(self) -> Iterator[str]:
        """Yield the classes and `#ids` that the HTML's own style sheets hide."""
        for sheet in self.soup.find_all("style"):
            for selectors, style in CSS_RULE.findall(sheet.get_text()):
                if HIDING_STYLE.search(style):
                    yield from re.findall(r"(?:\.|(?=#))(#?[\w-]++)\s*+(?:,|$)", selectors.lower())


def _on_own_line(element: Tag, text: str, parent_tags: set[str]) -> str:
    return f"\n{text}\n"
