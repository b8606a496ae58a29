"""Exchanges one line with a sandbox or with the supervisor, over a Unix socket."""

import hashlib
import socket
import time
from collections.abc import Iterator
from pathlib import Path

from agents.sandbox.base import NoAnswer, NotRunning, first_line
from console.home import Home


def sandbox_socket(home: Home, name: str) -> Path:
    """Return the path of a sandbox's socket. The name is hashed, since socket paths must be short."""
    return home.sockets / f"c-{hashlib.sha256(name.encode()).hexdigest()[:18]}"


def exchange(path: Path, request: bytes, timeout: float) -> bytes:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(timeout)
        try:
            connection.connect(str(path))
        except OSError:
            raise NotRunning("The container is not running.") from None
        try:
            connection.sendall(request + b"\n")
            return first_line(receive_chunks(connection, time.monotonic() + timeout))
        except OSError:
            raise NoAnswer("The container did not answer in time.") from None


def receive_chunks(connection: socket.socket, deadline: float) -> Iterator[bytes]:
    while (left := deadline - time.monotonic()) > 0:
        connection.settimeout(left)
        if not (chunk := connection.recv(2**16)):
            return
        yield chunk
