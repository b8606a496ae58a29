"""Visits a site's pages, the most useful first, from its sitemaps and its links."""

import heapq
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count

import httpx2

from console.errors import Refusal
from console.text import N_
from knowledge.documents.page_parser import PageParser
from knowledge.sources.site import sitemaps
from knowledge.sources.site.addresses import (
    Group,
    group_of,
    is_same_site,
    is_worth_reading,
    page_key,
    resolve,
    tidy,
)
from knowledge.sources.site.pages import Page, lack_of_text, read_page
from knowledge.sources.site.visitor import LimitReached, PageGone, Visitor

MAX_PAGES = 300
MAX_ADDRESSES = 50_000
MAX_TEXT = 10_000_000  # Characters, of all pages together.
MAX_FAILURES = 10  # In a row.
IN_USE = -1  # The rank of a page that agents answer from.

NOINDEX = N_("The page asks not to be indexed. Remove its “noindex”, or upload the text as a file.")


@dataclass(frozen=True)
class Visit:
    url: str
    group: Group
    outcome: Page | Refusal


@dataclass
class Crawl:
    """What one reading of a site found. Pages are named by `page_key`."""

    visits: dict[str, Visit] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    """The page that each redirect, canonical link or copy stands for."""
    unread: int = 0


def crawl(
    address: str, in_use: Sequence[str], private_hosts: Collection[str], progress: Callable[[int, int], None]
) -> Crawl:
    """Read a site, beginning with the pages `in_use`. Raises Refusal if its first page cannot be read."""
    with closing(PageParser()) as parser:
        return _Crawler(Visitor(address, private_hosts), parser).run(in_use, progress)


class _Crawler:
    def __init__(self, visitor: Visitor, parser: PageParser) -> None:
        self._parser = parser
        self._visitor = visitor
        self._result = Crawl()
        self._queue: list[tuple[int, int, str, str]] = []
        self._order = count()
        self._waiting: dict[str, tuple[int, Group]] = {}
        self._texts: dict[tuple[str, str], str] = {}
        self._size = 0

    def run(self, in_use: Sequence[str], progress: Callable[[int, int], None]) -> Crawl:
        first = self._read(str(self._visitor.site))
        self._visitor.site = httpx2.URL(first.document.url)
        for url in in_use:
            self._add(url, rank=IN_USE)
        self._keep(page_key(first.document.url), Group.HOME, first)
        self._add("/")
        for url in sitemaps.listed_addresses(self._visitor):
            self._add(url)
        done, failures = 1, 0
        while self._queue and done < MAX_PAGES and failures < MAX_FAILURES and self._size < MAX_TEXT:
            _, _, key, url = heapq.heappop(self._queue)
            if key not in self._waiting:
                continue
            progress(done, min(MAX_PAGES, done + len(self._waiting)))
            group = self._waiting[key][1]
            try:
                self._keep(key, group, self._read(url))
                failures = 0
            except LimitReached:
                break
            except Refusal as error:
                self._record(key, Visit(url, group, error))
                failures += not isinstance(error, PageGone)
            done += 1
        self._result.unread = len(self._waiting)
        return self._result

    def _read(self, url: str) -> Page:
        return read_page(self._visitor.get(url), self._parser)

    def _add(self, link: str, label: str = "", rank: int | None = None) -> None:
        """Queue an address if it is a page of this site, or move it forward if its label shows it useful."""
        if not (url := self._on_site(link)) or not is_worth_reading(url):
            return
        key, group = page_key(url), group_of(url, label)
        if key in self._result.visits or key in self._result.aliases:
            return
        is_full = len(self._waiting) >= MAX_ADDRESSES and group > Group.HELP
        rank = group if rank is None else rank
        if not is_full and (key not in self._waiting or rank < self._waiting[key][0]):
            self._waiting[key] = rank, group
            heapq.heappush(self._queue, (rank, next(self._order), key, url))

    def _on_site(self, link: str) -> str:
        """Return an address with the site's own scheme and host. Empty if it is another site's."""
        site = self._visitor.site
        url = resolve(link, str(site))
        return (
            tidy(url.copy_with(scheme=site.scheme, host=site.host)) if url and is_same_site(url, site) else ""
        )

    def _keep(self, asked: str, group: Group, page: Page) -> None:
        """Record a page under the address at which it was found, unless it is another page's copy."""
        url = page.document.url
        key = page_key(url)
        if key != asked:
            self._alias(asked, key)
        if key in self._result.visits:
            return
        if group > Group.HELP:
            group = Group.PRODUCT if page.is_product else min(group, group_of(url, page.document.title))
        error = PageGone(NOINDEX) if page.is_noindex else lack_of_text(page)
        if error or not (original := self._original(key, page)):
            self._record(key, Visit(url, group, error or page))
            self._size += len(page.text)
        else:
            self._alias(key, original)
        for link, label in page.links:
            self._add(link, label)

    def _original(self, key: str, page: Page) -> str:
        """Return the page that this is a copy of, if any. Themes wrongly call the home page canonical."""
        canonical = self._on_site(page.canonical) if page.canonical else ""
        if canonical and (named := page_key(canonical)) not in (key, "/"):
            self._add(canonical, rank=self._waiting.get(key, (None,))[0])
            if named in self._waiting or named in self._result.visits:
                return named
        first = self._texts.setdefault((page.document.title, page.text), key)
        return "" if first == key else first

    def _record(self, key: str, visit: Visit) -> None:
        self._waiting.pop(key, None)
        self._result.aliases.pop(key, None)
        self._result.visits[key] = visit

    def _alias(self, key: str, original: str) -> None:
        self._waiting.pop(key, None)
        self._result.aliases[key] = original
