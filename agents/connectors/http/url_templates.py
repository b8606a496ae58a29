"""Validates and fills URLs with {placeholders}. No value can change the host, or escape its path segment."""

import json
import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, quote, urlencode

import httpx2
from pydantic import JsonValue

from console import outbound
from console.errors import Refusal
from console.text import N_

CALL_ID = "call_id"
MAX_URL = 8000
_PLACEHOLDER = re.compile(r"\{([A-Za-z_][A-Za-z0-9_-]*)\}")
_ORIGIN = re.compile(r"https?://[^/?]*")


def template_error(template: str) -> str | None:
    if not (origin := _ORIGIN.match(template)):
        return N_("Write a whole URL, such as https://api.example.com/loans/{loan_id}.")
    if "{" in origin[0]:
        return N_("A placeholder may stand in the path or the query, but never in the host.")
    if re.search(r"[{}#\\\s\x00-\x1f\x7f]|%(?![0-9A-Fa-f]{2})", _PLACEHOLDER.sub("x", template)):
        return N_("Write a placeholder as {name}, and leave out spaces, # and any % that encodes nothing.")
    if any(placeholders(name) for name in query_names(template)):
        return N_("A placeholder may be a query parameter's value, but not its name.")
    return outbound.url_error(origin[0])


def origin_of(template: str) -> tuple[str, str, int]:
    url = httpx2.URL(_PLACEHOLDER.sub("x", template))
    return url.scheme, url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80)


def placeholders(template: str) -> set[str]:
    return set(_PLACEHOLDER.findall(template))


def query_names(template: str) -> set[str]:
    return {name for name, _ in parse_qsl(template.partition("?")[2], keep_blank_values=True)}


def fill(template: str, values: Mapping[str, JsonValue]) -> str:
    path, mark, query = template.partition("?")
    path = _PLACEHOLDER.sub(lambda found: _segment(found[1], values.get(found[1])), path)
    return path + mark + _PLACEHOLDER.sub(lambda found: quote(_text(values.get(found[1])), safe=""), query)


def with_query(url: str, values: Mapping[str, JsonValue]) -> str:
    """Append values to a URL's query. A list repeats its name, and None is left out."""
    pairs = [
        (name, _text(each))
        for name, value in values.items()
        for each in (value if isinstance(value, list) else [value])
        if each is not None
    ]
    return f"{url}{'&' if '?' in url else '?'}{urlencode(pairs, quote_via=quote)}" if pairs else url


def _segment(name: str, value: JsonValue) -> str:
    """Encode a value as one path segment, refusing any that could escape it.

    Percent-encoding is not enough, since some servers decode a path before they route it.
    """
    text = _text(value) if type(value) in (str, int) else ""
    if not text.strip(". ") or re.search(r"[/\\%\x00-\x1f\x7f]|\.\.", text):
        raise Refusal(
            f"{name} goes into the URL, so it is a word or a whole number without /, \\, % or two dots."
        )
    return quote(text, safe="")


def _text(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
