"""Searches the web through the installation's provider: Brave or SearXNG."""

import html
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import httpx2
from django.conf import settings
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from agents.web.downloads import MAX_URL, first_bytes
from agents.web.pages import MAX_TITLE, clean_text
from console import outbound
from console.database import release_connection
from console.errors import Refusal

SECONDS = 20
MAX_BYTES = 2 * 2**20
MAX_SNIPPET = 600
TAG = re.compile(r"</?(strong|b|em|i|span|mark|p|br)\b[^<>]*>", re.I)
SET_UP = (
    "It needs a search provider. Set KEEPWORD_WEB_SEARCH to brave, with KEEPWORD_WEB_SEARCH_KEY, "
    "or to searxng, with KEEPWORD_WEB_SEARCH_URL."
)


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    snippet: str


class _Entry(BaseModel):
    title: str | None = None
    url: str | None = None
    snippet: str | None = Field(None, validation_alias=AliasChoices("description", "content"))


class _Results(BaseModel):
    results: list[_Entry]
    unresponsive_engines: list[object] = []


class _BraveReply(BaseModel):
    type: str
    web: _Results | None = None


class Provider(ABC):
    label: ClassVar[str]
    default_url: ClassVar[str] = ""
    path: ClassVar[str]
    needs_key: ClassVar[bool] = False

    @abstractmethod
    def _request(self, query: str, count: int) -> tuple[dict[str, str], dict[str, str]]:
        """Return the query parameters and the headers of a search request."""

    @abstractmethod
    def _parse_entries(self, body: bytes) -> list[_Entry]: ...

    @abstractmethod
    def _specific_advice(self, status: int, body: bytes) -> str | None:
        """Return advice for a status that has a special meaning for this provider."""

    @property
    def url(self) -> str:
        return str(settings.WEB_SEARCH_URL or self.default_url)

    def search(self, query: str, count: int) -> list[Hit]:
        status, body = self._get(*self._request(query, count))
        if status != 200:  # The server's own message is left out, since it may quote the key.
            advice = self._specific_advice(status, body) or _general_advice(status)
            raise Refusal(f"{self.label} answered {status}. {advice}")
        try:
            entries = self._parse_entries(body)
        except ValidationError:
            sent = "a web page" if body.lstrip().startswith(b"<") else "something else"
            raise Refusal(
                f"{self.label} sent {sent} in place of results. Check KEEPWORD_WEB_SEARCH_URL."
            ) from None
        return [
            Hit(_plain(hit.title, MAX_TITLE), _redact_key(hit.url), _plain(hit.snippet, MAX_SNIPPET))
            for hit in entries
            if hit.url and len(hit.url) <= MAX_URL and hit.url.startswith(("http://", "https://"))
        ][:count]

    def _get(self, parameters: dict[str, str], headers: dict[str, str]) -> tuple[int, bytes]:
        url = self.url.rstrip("/").removesuffix(self.path) + self.path
        headers = {"Accept": "application/json", **headers}
        release_connection()
        try:
            client = outbound.client(trusted=True)
            with client.stream("GET", url, params=parameters, headers=headers, timeout=SECONDS) as response:
                return response.status_code, first_bytes(response, MAX_BYTES)[0]
        except httpx2.TimeoutException:
            raise Refusal(f"{self.label} did not answer within {SECONDS} seconds. Try again later.") from None
        except httpx2.HTTPError:
            raise Refusal(
                f"{self.label} cannot be reached. Check its address, and that it is running."
            ) from None


class Brave(Provider):
    label = "Brave Search"
    default_url = "https://api.search.brave.com"
    path = "/res/v1/web/search"
    needs_key = True

    def _request(self, query: str, count: int) -> tuple[dict[str, str], dict[str, str]]:
        parameters = {"q": query, "count": str(count), "text_decorations": "false", "result_filter": "web"}
        return parameters, {"X-Subscription-Token": settings.WEB_SEARCH_KEY}

    def _parse_entries(self, body: bytes) -> list[_Entry]:
        web = _BraveReply.model_validate_json(body).web
        return web.results if web else []

    def _specific_advice(self, status: int, body: bytes) -> str | None:
        if status in (401, 403) or b"SUBSCRIPTION_TOKEN_INVALID" in body:  # The last comes with a 422.
            return "It refused the key. Check KEEPWORD_WEB_SEARCH_KEY and its plan."
        return "It refused the query. Try a simpler one." if status == 422 else None


class SearXNG(Provider):
    label = "SearXNG"
    path = "/search"

    def _request(self, query: str, count: int) -> tuple[dict[str, str], dict[str, str]]:
        return {"q": query, "format": "json"}, {}

    def _parse_entries(self, body: bytes) -> list[_Entry]:
        reply = _Results.model_validate_json(body)
        if reply.unresponsive_engines and not reply.results:
            raise Refusal("SearXNG found nothing, but some of its engines did not answer. Try again later.")
        return reply.results

    def _specific_advice(self, status: int, body: bytes) -> str | None:
        return {
            401: "It asks for a sign-in. Let Keepword reach it without one.",
            403: "Its JSON format is probably off. Add json to search.formats in its settings.yml.",
        }.get(status)


PROVIDERS: dict[str, Provider] = {"brave": Brave(), "searxng": SearXNG()}


def configuration_error() -> str | None:
    """Say which setting must be corrected before anyone can search. None if all are right."""
    provider, key = PROVIDERS.get(settings.WEB_SEARCH), settings.WEB_SEARCH_KEY
    if not provider:
        return SET_UP
    if provider.needs_key and not re.fullmatch(r"[!-~]+", key):
        return f"Set KEEPWORD_WEB_SEARCH_KEY to a key for {provider.label}."
    if not provider.url:
        return f"Set KEEPWORD_WEB_SEARCH_URL to the address of your {provider.label}."
    if outbound.url_error(provider.url):
        return "Write KEEPWORD_WEB_SEARCH_URL as http(s)://HOST/PATH, without credentials or a query."
    return None


def search(query: str, count: int) -> list[Hit]:
    return PROVIDERS[settings.WEB_SEARCH].search(query, count)


def _general_advice(status: int) -> str:
    if status in (402, 429):
        return "It is over its rate limit or quota. Try again later."
    return "Try again later." if status >= 500 else "Check KEEPWORD_WEB_SEARCH_URL."


def _plain(text: str | None, most: int) -> str:
    return _redact_key(" ".join(clean_text(html.unescape(TAG.sub("", text or ""))).split()))[:most]


def _redact_key(text: str) -> str:
    return text.replace(settings.WEB_SEARCH_KEY, "…") if settings.WEB_SEARCH_KEY else text
