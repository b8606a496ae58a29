"""A web site on loopback, and the replies of Brave Search and SearXNG."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from tests.servers.loopback import Handler, Loopback


@dataclass
class Page:
    body: bytes | str = ""
    kind: str | None = "text/html"
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Drip:
    """Sends the start of a response, and then a byte now and then."""

    start: bytes


@dataclass
class Visit:
    path: str
    query: dict
    headers: dict


def redirect(to):
    return Page(status=302, headers={"Location": to})


def brave(*hits):
    results = [{"title": title, "url": url, "description": text} for title, url, text in hits]
    web = {"web": {"type": "search", "results": results}} if hits else {}
    return Page(json.dumps({"type": "search", **web}), "application/json")


def searxng(*hits, unresponsive=()):
    results = [{"title": title, "url": url, "content": text} for title, url, text in hits]
    return Page(json.dumps({"results": results, "unresponsive_engines": unresponsive}), "application/json")


class Site(Loopback):
    def __init__(self):
        super().__init__(_Handler)
        self.pages, self.visits = {}, []

    def serve(self, page, at="/"):
        self.pages[at] = page
        return self.url + at


class _Handler(Handler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.server.visits.append(Visit(url.path, dict(parse_qsl(url.query)), dict(self.headers)))
        page = self.server.pages.get(url.path, Page(status=404))
        with suppress(ConnectionError):
            (self._drip if isinstance(page, Drip) else self._send)(page)

    def _send(self, page):
        self.send_response(page.status)
        for name, value in {"Content-Type": page.kind, **page.headers}.items():
            if value:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(page.body.encode() if isinstance(page.body, str) else page.body)

    def _drip(self, drip):
        self.wfile.write(drip.start)
        while not self.server.closing.wait(0.02):
            self.wfile.write(b"a")
