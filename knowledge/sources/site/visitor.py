"""Downloads from one site, a request at a time, as far as its robots.txt and the limits allow."""

import time
from collections.abc import Collection
from dataclasses import dataclass

import httpx2
from protego import Protego

from console import outbound
from console.errors import Refusal
from console.text import N_
from knowledge.sources.site.addresses import is_same_site, is_worth_reading, resolve

AGENT = "Keepword"
HEADERS = {"User-Agent": f"Mozilla/5.0 (compatible; {AGENT})", "Accept-Encoding": "gzip"}
PAUSE_SECONDS = 0.25
REQUEST_SECONDS = 20
TOTAL_SECONDS = 180
MAX_REDIRECTS = 5
MAX_PAGE_BYTES = 5 * 2**20
MAX_FILE_BYTES = 20 * 2**20  # For a PDF or a sitemap.
MAX_TOTAL_BYTES = 200 * 2**20
MAX_ROBOTS_BYTES = 500 * 2**10

CHALLENGED = N_(
    "The site turns programs away, or asks them to prove that they are human. "
    "Let the visitor “Keepword” through its firewall, or upload the text as a file."
)


class PageError(Refusal):
    """A page cannot be read at present."""


class PageGone(PageError):
    """A page no longer exists, or its owner does not want it read."""


class LimitReached(PageError):
    """No more may be requested in this visit."""


@dataclass(frozen=True)
class Download:
    url: httpx2.URL
    """The address at which the redirects ended."""
    status: int
    headers: httpx2.Headers
    data: bytes
    is_cut: bool


class Visitor:
    def __init__(self, address: str, private_hosts: Collection[str]) -> None:
        self.site = httpx2.URL(address)
        self._private_hosts = private_hosts
        self._robots: dict[httpx2.URL, Protego] = {}
        self._deadline = time.monotonic() + TOTAL_SECONDS
        self._bytes_left = MAX_TOTAL_BYTES
        self._pause = PAUSE_SECONDS
        self._last_request = -float("inf")

    def get(self, address: str) -> Download:
        """Download a page of the site. Every redirect must stay on it, and is checked against robots.txt."""
        url = httpx2.URL(address)
        for _ in range(MAX_REDIRECTS + 1):
            if not is_same_site(url, self.site):
                raise PageGone(f"It leads to another site, {url.host}. If that is yours, connect it instead.")
            if not self.robots(url).can_fetch(str(url), AGENT):
                raise PageGone(
                    "The site’s robots.txt forbids reading it. "
                    "Allow “Keepword” there, or upload the text as a file."
                )
            found = self._request(url, MAX_FILE_BYTES)
            if not (target := _redirect_of(found)):
                return _successful(found)
            if is_worth_reading(str(url)) and not is_worth_reading(str(target)):
                raise PageError("It leads to a sign-in or password page. Only public pages can be read.")
            url = target
        raise PageError("It redirects in a circle. Check that it opens in a browser.")

    def robots(self, url: httpx2.URL) -> Protego:
        address = url.join("/robots.txt")
        if address not in self._robots:
            self._robots[address] = rules = Protego.parse(self._robots_text(address))
            self._pause = max(self._pause, rules.crawl_delay(AGENT) or 0)
        return self._robots[address]

    def _robots_text(self, url: httpx2.URL) -> str:
        """Download robots.txt. As RFC 9309 says, a missing one allows all, and a failing one nothing."""
        for _ in range(MAX_REDIRECTS + 1):
            found = self._request(url, MAX_ROBOTS_BYTES)
            if target := _redirect_of(found):
                url = target
            elif found.status >= 500 or found.status == 429:
                raise PageError(
                    f"The site answered with error {found.status} for its robots.txt, so no page may be "
                    "read. It may be down or busy. Try again later."
                )
            else:
                return found.data.decode("utf-8-sig", "replace") if found.status < 300 else ""
        return ""

    def _request(self, url: httpx2.URL, most: int) -> Download:
        wait = max(0, self._last_request + self._pause - time.monotonic())
        if time.monotonic() + wait > self._deadline or self._bytes_left <= 0:
            raise LimitReached(
                "The site is too slow or too large, or the Crawl-delay in its robots.txt is too long."
            )
        time.sleep(wait)
        data = bytearray()
        try:
            with (
                outbound.visit(REQUEST_SECONDS, self._private_hosts) as client,
                client.stream("GET", url, headers=HEADERS) as response,
            ):
                if "html" in response.headers.get("content-type", ""):
                    most = min(most, MAX_PAGE_BYTES)
                for chunk in response.iter_bytes():
                    data += chunk
                    if len(data) > most:
                        break
        except outbound.PrivateAddress as error:
            raise PageError(f"{error}{outbound.ALLOW_ADVICE}") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise PageError(_describe(error)) from None
        finally:
            self._last_request = time.monotonic()
            self._bytes_left -= len(data)
        return Download(url, response.status_code, response.headers, bytes(data[:most]), len(data) > most)


def _redirect_of(found: Download) -> httpx2.URL | None:
    is_redirect = found.status in (301, 302, 303, 307, 308) and "location" in found.headers
    return resolve(found.headers["location"], str(found.url)) if is_redirect else None


def _successful(found: Download) -> Download:
    if found.status == 429:
        raise LimitReached("The site asked for fewer requests. Try again later.")
    if found.status == 403 or "cf-mitigated" in found.headers:
        raise PageError(CHALLENGED)
    if found.status in (404, 410):
        raise PageGone("There is no page at this address. Check it in a browser.")
    if found.status != 200:
        raise PageError(f"The site answered with error {found.status}. Check that it opens in a browser.")
    if found.is_cut:
        raise PageError(f"It is larger than {len(found.data) >> 20} MB.")
    return found


def _describe(error: Exception) -> str:
    if isinstance(error, httpx2.TimeoutException):
        return N_(f"The site did not answer within {REQUEST_SECONDS} seconds. Try again later.")
    if not isinstance(error, httpx2.ConnectError):
        return N_("The site’s answer was broken. Try again later.")
    if "SSL" in str(error):
        return N_(
            "The site has no secure connection that can be trusted. "
            "Renew its certificate or, if it has none, connect it with http:// before its address."
        )
    return N_("The site cannot be reached. Check the address, and whether it starts with http://.")
