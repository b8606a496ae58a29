"""The daemon's frames: a length in four bytes, and then that much JSON."""

import json
import socket
from typing import Any

MAX_FRAME_BYTES = 128 * 2**20  # A checkpoint of 700,000 chains.
TIMEOUT_SECONDS = 60


def send(connection: socket.socket, value: object) -> None:
    data = json.dumps(value).encode()
    connection.sendall(len(data).to_bytes(4) + data)


def receive(connection: socket.socket) -> Any:
    with connection.makefile("rb") as stream:
        size = int.from_bytes(stream.read(4))
        if not 0 < size <= MAX_FRAME_BYTES or len(data := stream.read(size)) < size:
            raise ConnectionError("the frame is missing, cut off or too long")
    return json.loads(data)
