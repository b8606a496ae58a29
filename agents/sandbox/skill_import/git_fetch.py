"""Downloads a repository's latest commit, making every request through `console.outbound`."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import httpx2
from dulwich.client import AbstractHttpGitClient
from dulwich.refs import HEADREF
from dulwich.repo import MemoryRepo

from agents.web import downloads
from console import outbound
from console.database import release_connection
from console.errors import Refusal
from console.text import N_

MAX_BYTES = 50 * 2**20
NO_REPOSITORY = N_("No public git repository answers there. Give the address that `git clone` takes.")


@dataclass
class _Response:
    """The parts of an HTTP response that dulwich reads."""

    content_type: str
    redirect_location: str

    def close(self) -> None:
        pass


class _Client(AbstractHttpGitClient):
    def __init__(self, url: str, http: httpx2.Client) -> None:
        super().__init__(url, thin_packs=False, quiet=True)
        self._http, self._bytes_left = http, MAX_BYTES

    def _get_url(self, path: str | bytes) -> str:
        return self._base_url

    def _http_request(
        self,
        url: str,
        headers: dict[str, str] | None = None,
        data: bytes | Iterator[bytes] | None = None,
        raise_for_status: bool = True,
    ) -> tuple[Any, Callable[[int], bytes]]:
        headers = {**(headers or {}), "User-Agent": "git/keepword", "Accept-Encoding": "gzip"}
        address, method = httpx2.URL(url), "GET" if data is None else "POST"
        for redirects in range(downloads.MAX_REDIRECTS + 1):
            downloads.check_url(address)
            with self._http.stream(method, address, headers=headers, content=data) as response:
                if not response.next_request:
                    kind, body = response.headers.get("content-type", ""), self._body(response)
                    return _Response(kind, str(address) if redirects else ""), BytesIO(body).read
                address = response.next_request.url
        raise Refusal(f"It redirected more than {downloads.MAX_REDIRECTS} times. Try another address.")

    def _body(self, response: httpx2.Response) -> bytes:
        if response.is_server_error or response.status_code == httpx2.codes.TOO_MANY_REQUESTS:
            raise Refusal(f"The site answered {response.status_code}. Try again later.")
        is_git = response.headers.get("content-type", "").startswith("application/x-git")
        if not (response.is_success and is_git):
            raise Refusal(NO_REPOSITORY)
        body, is_cut = downloads.first_bytes(response, self._bytes_left)
        if is_cut:
            raise Refusal(f"It is over {MAX_BYTES >> 20} MB. Install from a copy of the skill's own folder.")
        self._bytes_left -= len(body)
        return body


def download(url: str, listed: Collection[str], pack: Path) -> str:
    """Write the latest commit's pack and return its id. Only the `listed` private hosts may be reached."""
    release_connection()
    try:
        with outbound.visit(downloads.SECONDS, listed) as http, pack.open("wb") as file:
            fetched = _Client(url, http).fetch_pack(
                "",
                lambda refs, depth=None: [refs[HEADREF]] if HEADREF in refs else [],
                MemoryRepo().get_graph_walker(),
                file.write,
                depth=1,
                ref_prefix=[HEADREF],
            )
    except Refusal:
        raise
    except httpx2.HTTPError as error:
        raise Refusal(downloads.describe_error(error)) from None
    except Exception as error:  # dulwich raises many kinds of error for a malformed answer.
        raise Refusal(NO_REPOSITORY) from error
    return (fetched.refs.get(HEADREF) or b"").decode(errors="replace")
