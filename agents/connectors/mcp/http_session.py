"""The session with an MCP server over streamable HTTP or SSE.

Every request goes to the server's own origin, at an IP address that has been checked.
"""

from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio.to_thread
import httpcore2
import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from agents.connectors.errors import Broken, Rejected, Throttled, Unreachable
from agents.connectors.mcp.session import Session
from console import outbound
from console.text import N_

MAX_BYTES = 4 * 2**20


class HttpSession(Session):
    advice = N_("Check its address, and whether it speaks streamable HTTP or SSE.")

    def __init__(self, url: str, headers: Mapping[str, str], listed: Collection[str], *, sse: bool) -> None:
        super().__init__()
        self.url, self.listed, self.sse = url, listed, sse
        self._headers = httpx2.Headers({**headers, "Accept-Encoding": "identity"})
        self.mode = "legacy" if sse else "auto"

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        if self.sse:
            async with sse_client(
                self.url, httpx_client_factory=lambda *_, **__: self._client(), max_sse_event_size=None
            ) as streams:
                yield streams
        else:
            async with (
                self._client() as client,
                streamable_http_client(self.url, http_client=client, max_sse_event_size=None) as streams,
            ):
                yield streams

    def _client(self) -> httpx2.AsyncClient:
        transport = _SameOriginTransport(self)
        return httpx2.AsyncClient(transport=transport, headers=self._headers, timeout=None, trust_env=False)


class _SameOriginTransport(httpx2.AsyncHTTPTransport):
    """A transport that refuses other origins, and reports HTTP errors in more detail than the SDK."""

    def __init__(self, session: HttpSession) -> None:
        super().__init__(verify=outbound.default_tls_context())
        self._pool._network_backend = _CheckedBackend(session)  # The transport takes no argument for it.
        self._session, self._origin = session, _origin(httpx2.URL(session.url))

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if _origin(request.url) != self._origin:
            self._session.break_off(N_("The server pointed to another address, which gets no credentials."))
            raise httpx2.ConnectError("Another origin")
        if request.method == "GET" and not self._session.sse and "last-event-id" not in request.headers:
            return httpx2.Response(405)  # The session is too short to listen for notifications.
        response = await super().handle_async_request(request)
        self._check_status(response.status_code)
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        if response.headers.pop("content-encoding", "identity") != "identity":
            self._session.break_off(N_("The server compressed its answer, though it was asked not to."))
        response.stream = _LimitedStream(response.stream, self._session)
        return response

    def _check_status(self, status: int) -> None:
        session = self._session
        if status in (401, 403) and not session.is_open:
            session.fail(Broken(f"The server refused the credentials (HTTP {status}). Check the headers."))
        elif status == 429:
            session.fail(Throttled("The server is limiting requests (HTTP 429). Try again later."))
        elif status in (401, 403, 413) and session.is_open:
            session.fail(Rejected(f"The server refused the request (HTTP {status})."))
        elif status >= 400 and (session.sse or (status >= 500 and session.is_open)):
            session.break_off(N_(f"The server answered HTTP {status}."))


class _CheckedBackend(httpcore2.AnyIOBackend):
    """A network back end that connects to the very address that it checked, which stops DNS rebinding."""

    def __init__(self, session: HttpSession) -> None:
        self._session = session

    async def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore2.AsyncNetworkStream:
        addresses = []
        try:
            addresses = await anyio.to_thread.run_sync(
                outbound.addresses_of, host, port, self._session.listed
            )
        except outbound.PrivateAddress as refusal:
            self._refuse(Broken(f"{refusal} An admin can allow it under System, Private hosts."))
        except (OSError, UnicodeError):
            self._refuse(Unreachable(f"{host} was not found. Check the address."))
        for address in addresses:
            with suppress(httpcore2.ConnectError, httpcore2.ConnectTimeout):
                return await super().connect_tcp(address, port, outbound.CONNECT_SECONDS / len(addresses))
        self._refuse(Unreachable(f"{host}:{port} does not answer. Check that the server is running."))
        raise httpcore2.ConnectError(host)

    def _refuse(self, refusal: Rejected) -> None:
        """End the session. If it is open, a call may already have been sent, so the outcome is unknown."""
        if self._session.is_open:
            self._session.break_off(str(refusal))
        else:
            self._session.fail(refusal)


class _LimitedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, session: Session) -> None:
        self._stream, self._session = stream, session

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_BYTES:
                self._session.break_off(N_(f"The server's answer is over {MAX_BYTES >> 20} MB."))
                raise httpx2.ReadError("Too large")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def _origin(url: httpx2.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port
