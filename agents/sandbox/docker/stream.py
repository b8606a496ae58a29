"""Exchanges one line over the connection that the engine attaches to a process."""

import socket
import struct
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from agents.sandbox.base import NoAnswer, first_line

HEADER = struct.Struct(">BxxxL")
STDOUT = 1


def exchange(attached: Any, request: bytes, deadline: float) -> bytes:
    """`attached` is what the SDK calls a socket: a TLS socket, or a file around a plain one."""
    connection: socket.socket = getattr(attached, "_sock", attached)
    with closing(attached._response), connection:
        try:
            connection.settimeout(_left(deadline))
            connection.sendall(request + b"\n")
            return first_line(_output(connection, deadline))
        except OSError:
            raise NoAnswer("The container did not answer in time.") from None


def _output(connection: socket.socket, deadline: float) -> Iterator[bytes]:
    """The SDK's reader of these frames can wait for ever."""
    while len(header := b"".join(_received(connection, HEADER.size, deadline))) == HEADER.size:
        stream, size = HEADER.unpack(header)
        yield from (chunk for chunk in _received(connection, size, deadline) if stream == STDOUT)


def _received(connection: socket.socket, size: int, deadline: float) -> Iterator[bytes]:
    while size:
        connection.settimeout(_left(deadline))
        if not (chunk := connection.recv(min(size, 2**16))):
            return
        size -= len(chunk)
        yield chunk


def _left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left
