"""Searches the web through the installation's provider: Brave or SearXNG."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass

import httpx2
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from agents.web.downloads import MAX_URL, first_bytes
from agents.web.pages import MAX_TITLE, clean_text
from console import outbound
from console.database import release_connection
from console.errors import Refusal
from console.text import N_

SECONDS = 20
MAX_BYTES = 2 * 2**20
MAX_SNIPPET = 600
TAG = re.compile(r"</?(strong|b|em|i|span|mark|p|br)\b[^<>]*>", re.I)
SET_UP = N_(
    "It needs a search provider. Set KEEPWORD_WEB_SEARCH to brave, with KEEPWORD_WEB_SEARCH_KEY, "
    "or to searxng, with KEEPWORD_WEB_SEARCH_URL."
)
BAD_KEY = "It refused the key. Check KEEPWORD_WEB_SEARCH_KEY and its plan."
SIGN_IN = "It asks for a sign-in. Let Keepword reach it without one."
JSON_OFF = "Its JSON format is probably off. Add json to search.formats in its settings.yml."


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


@dataclass(frozen=True)
class Provider:
    label: str
    path: str
    parameters: Callable[[int], dict[str, str]]
    """Returns the query parameters, other than `q`, that ask for so many results."""
    parse: Callable[[bytes], list[_Entry]]
    advice: dict[int, str]
    """What to do about each status that has a special meaning for this provider."""
    default_url: str = ""
    key_header: str = ""


def _parse_brave(body: bytes) -> list[_Entry]:
    web = _BraveReply.model_validate_json(body).web
    return web.results if web else []


def _parse_searxng(body: bytes) -> list[_Entry]:
    reply = _Results.model_validate_json(body)
    if reply.unresponsive_engines and not reply.results:
        raise Refusal("SearXNG found nothing, but some of its engines did not answer. Try again later.")
    return reply.results


PROVIDERS = {
    "brave": Provider(
        "Brave Search",
        "/res/v1/web/search",
        lambda count: {"count": str(count), "text_decorations": "false", "result_filter": "web"},
        _parse_brave,
        {401: BAD_KEY, 403: BAD_KEY, 422: "It refused the query. Try a simpler one."},
        default_url="https://api.search.brave.com",
        key_header="X-Subscription-Token",
    ),
    "searxng": Provider(
        "SearXNG", "/search", lambda count: {"format": "json"}, _parse_searxng, {401: SIGN_IN, 403: JSON_OFF}
    ),
}


def configuration_error(name: str, url: str, key: str) -> str | None:
    """Say which setting must be corrected before anyone can search. None if all are right."""
    if not (provider := PROVIDERS.get(name)):
        return SET_UP
    if provider.key_header and not re.fullmatch(r"[!-~]+", key):
        return N_(f"Set KEEPWORD_WEB_SEARCH_KEY to a key for {provider.label}.")
    if not (url := url or provider.default_url):
        return N_(f"Set KEEPWORD_WEB_SEARCH_URL to the address of your {provider.label}.")
    if outbound.url_error(url):
        return N_("Write KEEPWORD_WEB_SEARCH_URL as http(s)://HOST/PATH, without credentials or a query.")
    return None


def search(name: str, url: str, key: str, query: str, count: int) -> list[Hit]:
    provider = PROVIDERS[name]
    body = _get(provider, url, key, {"q": query, **provider.parameters(count)})
    try:
        entries = provider.parse(body)
    except ValidationError:
        sent = "a web page" if body.lstrip().startswith(b"<") else "something else"
        message = f"{provider.label} sent {sent} in place of results. Check KEEPWORD_WEB_SEARCH_URL."
        raise Refusal(message) from None
    return [
        Hit(_plain(hit.title, key)[:MAX_TITLE], _redact(hit.url, key), _plain(hit.snippet, key)[:MAX_SNIPPET])
        for hit in entries
        if hit.url and len(hit.url) <= MAX_URL and hit.url.startswith(("http://", "https://"))
    ][:count]


def _get(provider: Provider, url: str, key: str, parameters: dict[str, str]) -> bytes:
    url = (url or provider.default_url).rstrip("/").removesuffix(provider.path) + provider.path
    headers = {"Accept": "application/json"} | ({provider.key_header: key} if provider.key_header else {})
    client, label = outbound.client(trusted=True), provider.label
    release_connection()
    try:
        with client.stream("GET", url, params=parameters, headers=headers, timeout=SECONDS) as response:
            status, body = response.status_code, first_bytes(response, MAX_BYTES)[0]
    except httpx2.TimeoutException:
        raise Refusal(f"{label} did not answer within {SECONDS} seconds. Try again later.") from None
    except httpx2.HTTPError:
        raise Refusal(f"{label} cannot be reached. Check its address, and that it is running.") from None
    if status != 200:  # The server's own message is left out, since it may quote the key.
        raise Refusal(f"{label} answered {status}. {_advice(provider, status, body)}")
    return body


def _advice(provider: Provider, status: int, body: bytes) -> str:
    if provider.key_header and b"SUBSCRIPTION_TOKEN_INVALID" in body:  # Brave sends it with a 422.
        return BAD_KEY
    if status in (402, 429):
        return "It is over its rate limit or quota. Try again later."
    return (
        "Try again later." if status >= 500 else provider.advice.get(status, "Check KEEPWORD_WEB_SEARCH_URL.")
    )


def _plain(text: str | None, key: str) -> str:
    return _redact(" ".join(clean_text(html.unescape(TAG.sub("", text or ""))).split()), key)


def _redact(text: str, key: str) -> str:
    return text.replace(key, "…") if key else text
