"""The connection to the container engine: its client, advice on errors, and attached streams."""

import socket
import ssl
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests
from docker import APIClient
from docker.errors import APIError
from docker.transport import UnixHTTPAdapter
from docker.utils.proxy import ProxyConfig

from agents.sandbox import base
from agents.sandbox.base import Unavailable, receive

ENGINE_SECONDS = 30
OLDEST_API = (1, 41)  # The first version with one-shot statistics.
CERTIFICATES = ("ca.pem", "cert.pem", "key.pem")
HEADER = struct.Struct(">BxxxL")
STDOUT = 1


class Client(APIClient):
    """A Docker SDK client that reads no configuration from the host.

    The SDK's own constructor reads ~/.docker/config.json, and passes its proxies on to containers.
    """

    def __init__(self, engine: "Engine", seconds: int) -> None:
        requests.Session.__init__(self)
        self.trust_env, self.timeout = False, seconds
        self._general_configs: dict[str, object] = {}
        self._proxy_configs = ProxyConfig()
        scheme, _, place = engine.url.partition("://")
        if scheme == "unix" and place.startswith("/"):
            self.base_url = "http+docker://localhost"
            self.mount("http+docker://", UnixHTTPAdapter(place, seconds))
        elif scheme == "tcp" and place and "@" not in place:
            self.base_url = f"https://{place.rstrip('/')}"
            authority, certificate, key = _certificates(engine.certificates)
            self.verify, self.cert = authority, (certificate, key)
        else:
            raise Unavailable(
                "KEEPWORD_DOCKER_URL is no engine's address. Give one like unix:///var/run/docker.sock or "
                "tcp://HOST:2376."
            )

    def negotiate_version(self) -> None:
        headers = self.get(f"{self.base_url}/_ping", timeout=self.timeout, allow_redirects=False).headers
        self._version = headers.get("Api-Version", "")
        if tuple(int(part) for part in self._version.split(".") if part.isdecimal()) < OLDEST_API:
            raise Unavailable(
                "What answers at KEEPWORD_DOCKER_URL does not speak the Docker API from 1.41 on. "
                "Name Docker 20.10 or Podman 4.3, or a later one."
            )


@dataclass(frozen=True)
class Engine:
    url: str
    certificates: str = ""
    """The folder that holds the TLS certificates for a tcp:// address."""

    @contextmanager
    def client(self, seconds: int = ENGINE_SECONDS) -> Iterator[Client]:
        """Open a new client, turning its errors into `Unavailable`.

        Clients are not shared, since the SDK closes connection pools that other threads are using.
        """
        try:
            with Client(self, seconds) as client:
                client.negotiate_version()
                yield client
        except APIError as error:
            explanation = str(error.explanation).strip().rstrip(".")
            raise Unavailable(
                f"The container engine refused ({explanation:.400}). Its log says more."
            ) from None
        except OSError as error:
            raise Unavailable(self._advice(error)) from None

    def _advice(self, error: BaseException) -> str:
        while cause := error.__cause__ or error.__context__:
            error = cause
        if isinstance(error, PermissionError):
            return (
                f"This user may not use the container engine at {self.url}. Add the user to the group of "
                "that socket, often docker, and start Keepword again."
            )
        if isinstance(error, ssl.SSLError):
            return (
                f"TLS with the container engine at {self.url} failed ({error.reason or error}). Check the "
                "files in KEEPWORD_DOCKER_CERTS, and that the engine's certificate names this host."
            )
        reason = getattr(error, "strerror", None) or error
        return (
            f"The container engine at {self.url} does not answer ({reason!s:.200}). "
            "Start it, or correct KEEPWORD_DOCKER_URL."
        )


def _certificates(folder: str) -> list[str]:
    paths = [Path(folder, name) for name in CERTIFICATES]
    if not (folder and all(path.is_file() for path in paths)):
        raise Unavailable(
            "An engine at a tcp:// address is reached only over TLS. Name a folder that holds "
            f"{', '.join(CERTIFICATES)} in KEEPWORD_DOCKER_CERTS."
        )
    return [*map(str, paths)]


def exchange(attached: Any, request: bytes, deadline: float) -> bytes:
    """Send one line to an attached process, and return the first line that it prints.

    `attached` is what the SDK calls a socket: a TLS socket, or a file around a plain one.
    """
    connection: socket.socket = getattr(attached, "_sock", attached)
    with closing(attached._response), connection:
        return base.exchange(connection, request, deadline, _stdout_chunks(connection, deadline))


def _stdout_chunks(connection: socket.socket, deadline: float) -> Iterator[bytes]:
    """Yield standard output from the engine's framed stream. The SDK's own reader has no deadline."""
    while len(header := b"".join(receive(connection, deadline, HEADER.size))) == HEADER.size:
        stream, size = HEADER.unpack(header)
        yield from (chunk for chunk in receive(connection, deadline, size) if stream == STDOUT)
