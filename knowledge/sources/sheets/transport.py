"""Sends one request to Google, and turns its failures into refusals."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

import httpx2
from django.conf import settings

from console import outbound
from console.errors import Refusal
from console.text import N_
from knowledge.sources import Throttled
from knowledge.tables import MAX_BYTES

TIMEOUT = httpx2.Timeout(60, connect=10)

THROTTLED = N_(
    "Google is limiting how often sheets are read. Nothing is wrong with yours; it will be tried again."
)
SLOW = N_(
    "Google took too long to answer. If that lasts, the sheet may be too large: connect one tab at a time."
)
UNREACHABLE = N_(
    "Google could not be reached, or broke off its answer. "
    "If that lasts, ask your admin to check this server’s connection."
)
TOO_LARGE = N_(
    f"The sheet is larger than {MAX_BYTES // 2**20} MB. "
    "Connect one tab at a time, or take the pictures out of it."
)


class TooLarge(Refusal):
    pass


def send(url: str, *, token: str = "", form: Mapping[str, str] | None = None) -> httpx2.Response:
    """Send a request, following no redirect. Network errors are not quoted: they may name a proxy."""
    if settings.GOOGLE_URL:
        url = f"{settings.GOOGLE_URL}/{url.removeprefix('https://')}"
    client = outbound.client(trusted=bool(settings.GOOGLE_URL), most=MAX_BYTES)
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    method = "POST" if form else "GET"
    try:
        with client.stream(method, url, headers=headers, data=form, timeout=TIMEOUT) as response:
            status = response.status_code
            if status == 429:
                raise Throttled(THROTTLED, _retry_after(response.headers))
            if status >= 500:
                fault = N_(f"Google has a fault of its own (error {status}). It will be tried again.")
                wait = _retry_after(response.headers)
                raise Refusal(fault) if wait is None else Throttled(fault, wait)
            response.read()
            return response
    except outbound.TooLarge:
        raise TooLarge(TOO_LARGE) from None
    except httpx2.ReadTimeout:
        raise Refusal(SLOW) from None
    except httpx2.HTTPError:
        raise Refusal(UNREACHABLE) from None


def _retry_after(headers: httpx2.Headers) -> timedelta | None:
    header = headers.get("Retry-After", "")
    with suppress(ValueError, OverflowError):
        return timedelta(seconds=int(header))
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(header).replace(tzinfo=UTC) - datetime.now(UTC)
    return None
