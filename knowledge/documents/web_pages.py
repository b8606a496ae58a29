"""Takes from a downloaded page its text, its links and its footer. A crawl runs this in a child process."""

from dataclasses import dataclass, replace

from lxml import etree, html

from console.errors import Refusal
from console.html_text import visible_text
from knowledge.documents.document import Document, clean
from knowledge.documents.html import read_markup

MAX_LINKS = 2000
MAX_FOOTER_LINES = 40

_FOOTERS = etree.XPath(
    "//*[self::footer or @role='contentinfo' or @id='footer' or @class='footer' or @class='site-footer']"
    "[not(ancestor::article or ancestor::main or ancestor::blockquote or ancestor::footer)]"
)
_NOT_FOOTER_TEXT = etree.XPath(
    ".//nav | .//form | .//select | .//button | .//li[a][not(text()[normalize-space()])]"
    "[translate(., '0123456789@', '') = .]"
)


@dataclass(frozen=True)
class Markup:
    """What a page holds. Its addresses are as it writes them."""

    document: Document
    footer: tuple[str, ...]
    links: tuple[tuple[str, str], ...]
    metas: tuple[tuple[str, str], ...]
    base: str
    canonical: str
    has_scripts: bool


def parse_page(text: str, url: str) -> Markup:
    try:
        tree = html.document_fromstring(text.encode(errors="replace"), html.HTMLParser(encoding="utf-8"))
    except etree.LxmlError:
        raise Refusal("The page is empty.") from None
    anchors = tree.xpath("//a[@href]")[:MAX_LINKS]
    links = tuple((each.get("href"), clean(each.text_content()[:200])) for each in anchors)
    has_scripts = tree.find(".//script") is not None
    footer = _take_footer(tree)
    return Markup(
        document=replace(read_markup(html.tostring(tree, encoding="unicode"), url), url=url),
        footer=footer,
        links=links,
        metas=tuple(
            (meta.get("name") or meta.get("property") or "", meta.get("content", ""))
            for meta in tree.iter("meta")
        ),
        base=tree.xpath("string(//base/@href)"),
        canonical=tree.xpath("string(//link[@rel='canonical']/@href)"),
        has_scripts=has_scripts,
    )


def _take_footer(tree: html.HtmlElement) -> tuple[str, ...]:
    """Remove a page's footer, and return its lines without menus and forms."""
    lines: list[str] = []
    for footer in _FOOTERS(tree)[:3]:
        if footer.getparent() is not None:
            for element in _NOT_FOOTER_TEXT(footer):
                element.drop_tree()
            lines += visible_text(html.tostring(footer, encoding="unicode", with_tail=False)).splitlines()
            footer.drop_tree()
    return tuple(dict.fromkeys(filter(None, map(clean, lines))))[:MAX_FOOTER_LINES]
