"""Reads a downloaded page: its text, its links, its footer, and what it asks of robots."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from console.text import decode_text, unaccented
from knowledge.documents import Document, read_documents
from knowledge.documents.page_parser import PageParser
from knowledge.documents.web_pages import Markup
from knowledge.sources.site.addresses import resolve, tidy
from knowledge.sources.site.visitor import AGENT, CHALLENGED, Download, PageError

SHORT_TEXT = 500  # Characters. A page with more is no mere notice, whatever it mentions.
BARE_TEXT = 20

_CHARSET = re.compile(rb"charset\s*=\s*[\"']?([\w-]+)", re.I)
_CHALLENGE = re.compile(
    r"just a moment|checking your browser|(?:you are|you're|are you) (?:a )?human|not a robot"
    r"|attention required|access denied|request is being verified"
)
_PLACEHOLDER = re.compile(
    r"(?:under|down for|scheduled|undergoing) (?:maintenance|construction)|maintenance mode"
    r"|be (?:right )?back (?:soon|shortly)|^(?:coming|opening) soon\W*$"
    r"|(?:site|store|shop) is (?:currently |temporarily )?unavailable"
    r"|account (?:has been )?suspended|welcome to nginx|default (?:web )?page|^index of /|database connection"
    r"|dang (?:duoc )?(?:bao tri|nang cap|xay dung)",
    re.M,
)
_PARKED = re.compile(
    r"domain (?:name )?(?:\S+ )?(?:is|may be) (?:for sale|parked)|buy this domain"
    r"|domain (?:name )?has expired|ten mien (?:nay )?(?:da )?het han"
)
_NEEDS_SCRIPT = re.compile(r"(?:enable|requires?|turn on|bat) javascript")


@dataclass(frozen=True)
class Page:
    document: Document
    footer: tuple[str, ...] = ()
    links: tuple[tuple[str, str], ...] = ()
    """Each link's address and text."""
    canonical: str = ""
    is_noindex: bool = False
    is_product: bool = False
    is_pdf: bool = False
    has_scripts: bool = False

    @cached_property
    def text(self) -> str:
        return "\n".join(section.text for section in self.document.sections)


def read_page(found: Download, parser: PageParser) -> Page:
    """Read a web page or PDF. Raises Refusal for anything else, and for a notice that stands in for one."""
    url, media_type = tidy(found.url), found.headers.get("content-type", "html").lower()
    directives = _directives(found.headers.get_list("x-robots-tag"))
    if found.data.startswith(b"%PDF-"):
        return Page(_read_pdf(found, url), is_noindex="noindex" in directives, is_pdf=True)
    if "html" not in media_type:
        raise PageError("It is neither a web page nor a PDF.")
    declared = _CHARSET.search(media_type.encode() + b" " + found.data[:2048])
    encoding = declared[1].decode().lower() if declared else "cp1258"
    text = decode_text(found.data, "cp1252" if encoding == "iso-8859-1" else encoding).text
    page = _page_of(parser.parse(text, url), str(found.url), directives)
    _refuse_notice(page)
    return page


def lack_of_text(page: Page) -> PageError | None:
    """Return why a page has nothing to answer from, or None if it has."""
    text = page.text
    if len(text) >= BARE_TEXT and not (len(text) < 200 and _NEEDS_SCRIPT.search(unaccented(text))):
        return None
    if not page.has_scripts:
        return PageError("The page has no text. Words in pictures cannot be read.")
    return PageError(
        "The page has no text until JavaScript draws it, and Keepword runs no JavaScript. "
        "Copy the text and paste it under Knowledge, or upload it as a file."
    )


def _read_pdf(found: Download, url: str) -> Document:
    name = found.url.path.rpartition("/")[2].removesuffix(".pdf")
    return replace(read_documents(found.data, f"{name}.pdf")[0], url=url)


def _page_of(markup: Markup, address: str, directives: set[str]) -> Page:
    mine = ("robots", AGENT.lower())
    directives |= _directives([value for name, value in markup.metas if name.lower() in mine])
    base = str(resolve(markup.base, address) or address)
    links = [(resolve(link, base), label) for link, label in markup.links if "nofollow" not in directives]
    return Page(
        document=markup.document,
        footer=markup.footer,
        links=tuple((str(link), label) for link, label in links if link),
        canonical=str(resolve(markup.canonical, base) or "") if markup.canonical else "",
        is_noindex="noindex" in directives,
        is_product=("og:type", "product") in markup.metas,
        has_scripts=markup.has_scripts,
    )


def _directives(values: list[str]) -> set[str]:
    """Return the robots' directives that are not addressed to another robot, as "googlebot: noindex" is."""
    mine = (value.lower().removeprefix(f"{AGENT.lower()}:") for value in values)
    found = {
        part.strip() for value in mine if not re.match(r"\w*bot[\w-]*:", value) for part in value.split(",")
    }
    return found | {"noindex", "nofollow"} if "none" in found else found


def _refuse_notice(page: Page) -> None:
    headings = (heading for section in page.document.sections for heading in section.headings)
    text = unaccented("\n".join([page.document.title, *headings, page.text])[: 10 * SHORT_TEXT])
    if _PARKED.search(text):
        raise PageError("It shows a parking page for its domain name. Check that the name has not expired.")
    if len(page.text) < SHORT_TEXT and _CHALLENGE.search(text):
        raise PageError(CHALLENGED)
    if len(page.text) < SHORT_TEXT and _PLACEHOLDER.search(text):
        raise PageError("It shows a maintenance or placeholder page. Check again once the site is back.")
