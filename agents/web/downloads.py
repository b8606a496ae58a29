"""Downloads from an address that a model chose."""

import ssl
from collections.abc import Callable, Collection
from dataclasses import dataclass

import httpx2

from console import outbound
from console.database import release_connection
from console.errors import Refusal

SECONDS = 30
MAX_REDIRECTS = 5
MAX_URL = 2000
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Keepword)", "Accept-Encoding": "gzip"}


class Forbidden(Refusal):
    """The address is one that agents may not visit."""


@dataclass(frozen=True)
class Download:
    url: str
    """The address at which the redirects ended."""
    media_type: str
    charset: str | None
    data: bytes
    is_cut: bool


def download(
    url: str, private_hosts: Collection[str], most: int, check_type: Callable[[str], None]
) -> Download:
    """Fetch at most `most` bytes, or raise Refusal. `check_type` may refuse before any is read."""
    release_connection()
    try:
        with outbound.visit(SECONDS, private_hosts) as client:
            return _follow_redirects(client, httpx2.URL(url), most, check_type)
    except outbound.PrivateAddress as error:
        raise Forbidden(f"{error} An admin can allow it in KEEPWORD_WEB_PRIVATE_HOSTS.") from None
    except (httpx2.InvalidURL, UnicodeError):
        raise Refusal("The address is not valid. Check its spelling.") from None
    except httpx2.HTTPError as error:
        raise Refusal(describe_error(error)) from None


def first_bytes(response: httpx2.Response, most: int) -> tuple[bytes, bool]:
    """Read at most `most` bytes, counted after decompression, and say whether there were more."""
    data = bytearray()
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) > most:
            break
    return bytes(data[:most]), len(data) > most


def _follow_redirects(
    client: httpx2.Client, url: httpx2.URL, most: int, check_type: Callable[[str], None]
) -> Download:
    for _ in range(MAX_REDIRECTS + 1):
        check_url(url)
        with client.stream("GET", url, headers=HEADERS) as response:
            if response.next_request:
                url = response.next_request.url
                continue
            if not response.is_success:
                status = f"{response.status_code} {httpx2.codes.get_reason_phrase(response.status_code)}"
                raise Refusal(f"The site answered {status.strip()}. Check the address, or try another site.")
            media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()[:100]
            check_type(media_type)
            return Download(str(url), media_type, response.charset_encoding, *first_bytes(response, most))
    raise Refusal(f"The site redirected more than {MAX_REDIRECTS} times. Try another address.")


def check_url(url: httpx2.URL) -> None:
    if url.scheme not in ("http", "https"):
        raise Forbidden("Only addresses that start with http:// or https:// can be fetched.")
    if url.userinfo:
        raise Forbidden("An address may not hold a user name or password.")
    if not (url.host and 0 < (url.port or 80) < 65536) or len(str(url)) > MAX_URL:
        raise Refusal(f"The address needs a valid host and port, and {MAX_URL:,} characters at most.")


def describe_error(error: httpx2.HTTPError) -> str:
    """Say why a request failed and what to try next."""
    if isinstance(error, httpx2.TimeoutException):
        return f"The site did not answer in time ({SECONDS:g} seconds at most). Try again later."
    if not isinstance(error, httpx2.ConnectError):
        return "The site's answer was broken. Try again later."
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if cause:
        return "The site has no secure connection that can be trusted. Try another site."
    return "The site cannot be reached. Check the address."
