"""Outbound connections. An address that a shop can set reaches only public hosts, or listed ones."""

import re
import socket
import ssl
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ipaddress import IPv6Address, IPv6Network, ip_address
from typing import Any

import httpcore2
import httpx2

from console.database import release_connection
from console.errors import Refusal
from console.models import Installation
from console.text import N_

CONNECT_SECONDS = 10
TIMEOUT = httpx2.Timeout(30, connect=CONNECT_SECONDS)
MAX_RESPONSE_BYTES = 64 * 1024 * 1024
ENCODING_HEADERS = (b"content-encoding", b"content-length")
ALLOW_ADVICE = " An admin can allow it under System, Private hosts."
NAT64 = IPv6Network("64:ff9b::/96")


class PrivateAddress(Refusal):
    """A host has a private address, and is not listed as allowed."""


class TooLarge(httpx2.ReadError):
    """A response is over the client's size limit."""


@cache
def client(*, trusted: bool = False, most: int | None = None) -> httpx2.Client:
    """Return the HTTP client that every shop shares, which follows no redirects and keeps no cookies.

    `trusted` allows private hosts, and is for URLs in KEEPWORD_* variables, which are the admin's own. `most`
    lowers the limit on a response's bytes: parsed JSON can take 25 times its size.
    """
    return httpx2.Client(transport=_transport(None if trusted else _PublicOnlyBackend(), most), **_options())


def async_client(*, trusted: bool, listed: Collection[str], most: int) -> httpx2.AsyncClient:
    """Return a client with `client`'s rules, for an asynchronous library that is run on the caller's thread.

    Its requests block, so it works in any thread's own event loop, and must never run in a shared one. Django
    allows no query inside a loop, so the caller reads the admin's private hosts and passes them as `listed`.
    """
    transport = _transport(None if trusted else _PublicOnlyBackend(listed, ALLOW_ADVICE), most)
    return httpx2.AsyncClient(transport=_BlockingTransport(transport), **_options())


def _transport(backend: "_PublicOnlyBackend | None", most: int | None) -> "_BoundedTransport":
    transport = _BoundedTransport(verify=default_tls_context(), limits=httpx2.Limits(max_connections=None))
    transport.most = most
    if backend:
        transport._pool._network_backend = backend  # The transport takes no argument for it.
    return transport


def _options() -> dict[str, Any]:
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    return {"timeout": TIMEOUT, "trust_env": False, "cookies": no_cookies}


@contextmanager
def visit(seconds: float, listed: Collection[str]) -> Iterator[httpx2.Client]:
    """Yield a client for addresses that a model chose. All its requests together end within `seconds`.

    The only private hosts that it reaches are those in `listed`, so it shares no connection with `client`.
    """
    transport = _BoundedTransport(verify=default_tls_context())
    transport._pool._network_backend = backend = _DeadlineBackend(seconds, listed)
    try:
        with httpx2.Client(transport=transport, timeout=seconds, trust_env=False) as session:
            yield session
    except httpx2.HTTPError:
        backend.time_left()
        raise
    finally:
        backend.close()
    backend.time_left()  # A body without a stated length looks complete when the deadline cuts it off.


@cache
def default_tls_context() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def url_error(url: str) -> str | None:
    """Return what is wrong with a base URL that someone typed, or None."""
    if not re.fullmatch(r"https?://[^\s/?#]+[^\s?#]*", url):
        return N_("Write a whole address, such as https://models.example/v1.")
    try:
        parts = httpx2.URL(url)
        is_valid = bool(parts.host) and (parts.port is None or 0 < parts.port < 65536)
    except (httpx2.InvalidURL, UnicodeError):  # A bad xn-- name shows only once the host is read.
        is_valid = False
    if not is_valid:
        return N_("The host or port in this address is not valid.")
    return N_("Leave credentials out of the address; the key has its own place.") if parts.userinfo else None


def is_public(address: str) -> bool:
    """Whether an IP address is a public one, judging an IPv6 address by any IPv4 one embedded in it."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        translated = ip_address(ip.packed[-4:]) if ip in NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


def is_listed(host: str, port: int, listed: Collection[str]) -> bool:
    """Whether the list allows this host and port. An entry is host:port, or a host with all its ports."""
    name = f"[{host}]" if ":" in host else host.lower()
    return name in listed or f"{name}:{port}" in listed


def addresses_of(host: str, port: int, listed: Collection[str] | None = None, advice: str = "") -> list[str]:
    """Resolve a host, and raise `PrivateAddress` unless it is public or allowed.

    Connect to the addresses returned, so that DNS cannot change its answer after the check. A private host
    must be in `listed`, or without that in the admin's list. An unknown name raises `OSError`.
    """
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise OSError(f"{host} was not found") from error
    addresses = [str(each[4][0]) for each in found]
    if all(map(is_public, addresses)):
        return addresses
    if listed is None:
        listed, advice = Installation.get().private_hosts, ALLOW_ADVICE
        release_connection()
    if not is_listed(host, port, listed):
        raise PrivateAddress(f"{host}:{port} is a private address.{advice}")
    return addresses


def connect(host: str, port: int, seconds: float, *, tls: ssl.SSLContext | None = None) -> socket.socket:
    """Open a socket for another protocol, under `client`'s rule. With `tls`, the name is verified."""
    *others, last = addresses_of(host, port)
    release_connection()
    for address in others:
        with suppress(OSError):
            sock = socket.create_connection((address, port), seconds)
            break
    else:
        sock = socket.create_connection((last, port), seconds)
    return tls.wrap_socket(sock, server_hostname=host) if tls else sock


class _PublicOnlyBackend(httpcore2.SyncBackend):
    """Connects only to the addresses that `addresses_of` allows."""

    def __init__(self, listed: Collection[str] | None = None, advice: str = "") -> None:
        self._listed, self._advice = listed, advice

    def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> httpcore2.NetworkStream:
        try:
            *others, last = addresses_of(host, port, self._listed, self._advice)
        except OSError as error:
            raise httpcore2.ConnectError(str(error)) from error
        for address in others:
            with suppress(httpcore2.ConnectError, httpcore2.ConnectTimeout):
                return self._connect(address, port, *args, **kwargs)
        return self._connect(last, port, *args, **kwargs)

    def _connect(self, address: str, port: int, *args: Any, **kwargs: Any) -> httpcore2.NetworkStream:
        return super().connect_tcp(address, port, *args, **kwargs)


class _DeadlineBackend(_PublicOnlyBackend):
    """Shuts its connections down at a deadline. No timeout stops a server that drips its headers."""

    def __init__(self, seconds: float, listed: Collection[str]) -> None:
        super().__init__(listed)
        self._deadline = time.monotonic() + seconds
        self._watched: list[tuple[threading.Timer, socket.socket]] = []

    def time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise httpx2.ReadTimeout("The visit took too long")
        return left

    def close(self) -> None:
        for timer, sock in self._watched:
            timer.cancel()
            timer.join()
            sock.close()

    def _connect(self, address: str, port: int, *args: Any, **kwargs: Any) -> httpcore2.NetworkStream:
        stream = super()._connect(address, port, min(self.time_left(), CONNECT_SECONDS))
        sock = stream.get_extra_info("socket").dup()  # TLS takes the original over.
        timer = threading.Timer(self._deadline - time.monotonic(), _shut_down, [sock])
        timer.start()
        self._watched.append((timer, sock))
        return stream


def _shut_down(sock: socket.socket) -> None:
    with suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)


class _BoundedTransport(httpx2.HTTPTransport):
    """Limits a response's size and its whole time, or a server could hold a worker by dripping bytes."""

    most: int | None = None

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        deadline = time.monotonic() + request.extensions["timeout"]["read"]
        most, encoded = self.most or MAX_RESPONSE_BYTES, super().handle_request(request)
        assert isinstance(encoded.stream, httpx2.SyncByteStream)
        encoded.stream = _BoundedStream(encoded.stream, encoded.stream.close, most, deadline)
        if "content-encoding" not in encoded.headers:
            return encoded
        # Decompress here, where the bytes can be counted: a megabyte of gzip may hold a gigabyte.
        headers = [each for each in encoded.headers.raw if each[0].lower() not in ENCODING_HEADERS]
        stream = _BoundedStream(encoded.iter_bytes(), encoded.close, most, deadline)
        return httpx2.Response(
            encoded.status_code, headers=headers, stream=stream, extensions=encoded.extensions
        )


class _BlockingTransport(httpx2.AsyncBaseTransport):
    """Serves an asynchronous client from a synchronous transport."""

    def __init__(self, transport: httpx2.BaseTransport) -> None:
        self._transport = transport

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        await request.aread()
        with closing(self._transport.handle_request(request)) as response:
            body = httpx2.ByteStream(response.read())
        return httpx2.Response(response.status_code, headers=response.headers, stream=body)


class _BoundedStream(httpx2.SyncByteStream):
    def __init__(
        self, chunks: Iterable[bytes], close: Callable[[], None], most: int, deadline: float
    ) -> None:
        self._chunks, self._close, self._most, self._deadline = chunks, close, most, deadline

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._chunks:
            size += len(chunk)
            if size > self._most:
                raise TooLarge(f"The response is over {self._most >> 20} MB")
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("The response took too long")
            yield chunk

    def close(self) -> None:
        self._close()
