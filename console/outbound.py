"""The one HTTP client. Addresses that a shop can set reach only public hosts, or ones the admin lists."""

import socket
from collections.abc import Collection
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ipaddress import IPv6Address, IPv6Network, ip_address
from typing import Any

import httpcore2
import httpx2

from console.database import release_connection
from console.errors import Refusal
from console.models import Installation

TIMEOUT = httpx2.Timeout(30, connect=10)
NAT64 = IPv6Network("64:ff9b::/96")


class PrivateAddress(Refusal):
    pass


@cache
def client(*, trusted: bool = False) -> httpx2.Client:
    """`trusted` is for URLs in KEEPWORD_* variables, which are the admin's own.

    Redirects are not followed, and cookies are not kept: every shop shares this client.
    """
    transport = httpx2.HTTPTransport(limits=httpx2.Limits(max_connections=None))
    if not trusted:
        transport._pool._network_backend = _PublicOnly()  # The transport takes no argument for it.
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    return httpx2.Client(transport=transport, timeout=TIMEOUT, trust_env=False, cookies=no_cookies)


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        translated = ip_address(ip.packed[-4:]) if ip in NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


def is_listed(host: str, port: int, listed: Collection[str]) -> bool:
    """An entry is a host, which opens all its ports, or host:port."""
    name = f"[{host}]" if ":" in host else host.lower()
    return name in listed or f"{name}:{port}" in listed


class _PublicOnly(httpcore2.SyncBackend):
    """Connects to the very address that it checked, so a name cannot change its answer in between."""

    def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> httpcore2.NetworkStream:
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            raise httpcore2.ConnectError(f"{host} was not found") from error
        *others, last = addresses = [str(each[4][0]) for each in found]
        if not all(map(is_public, addresses)):
            listed = Installation.get().private_hosts
            release_connection()
            if not is_listed(host, port, listed):
                raise PrivateAddress(
                    f"{host}:{port} is a private address. An admin can allow it under System, Private hosts."
                )
        for address in others:
            try:
                return super().connect_tcp(address, port, *args, **kwargs)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                continue
        return super().connect_tcp(last, port, *args, **kwargs)
