"""The requests that a signer takes, and the frames in which its daemon is spoken to."""

import json
import socket
from typing import Any

from pydantic import BaseModel, JsonValue

from audit.protocol.receipts import Statement
from console.errors import Outage

MAX_FRAME_BYTES = 128 * 2**20  # A checkpoint of 700,000 chains.
TIMEOUT_SECONDS = 60


class SignerDown(Outage):
    """The signer cannot be reached, or has no usable key."""


class ShopChain(BaseModel, frozen=True):
    """Identifies a shop's own chain. The signer opens it, as the shop may not be committed yet."""

    shop_id: int
    slug: str
    purpose: str

    @property
    def name(self) -> str:
        return f"chain_keepword_{self.slug}_{self.purpose}"


class Entry(BaseModel, frozen=True):
    """A request for one receipt."""

    chain: int | ShopChain
    request_id: str
    statement: Statement
    parameters: int | dict[str, JsonValue] | None = None
    """The id of content that is committed already, or a value for the signer to store."""
    response: int | dict[str, JsonValue] | None = None


def send(connection: socket.socket, value: object) -> None:
    """Send one frame: a length in four bytes, and then that much JSON."""
    data = json.dumps(value).encode()
    connection.sendall(len(data).to_bytes(4) + data)


def receive(connection: socket.socket) -> Any:
    with connection.makefile("rb") as stream:
        size = int.from_bytes(stream.read(4))
        if not 0 < size <= MAX_FRAME_BYTES or len(data := stream.read(size)) < size:
            raise ConnectionError("the frame is missing, cut off or too long")
    return json.loads(data)
