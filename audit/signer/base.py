"""All that can be asked of a signer. None of it signs what is not committed, or changes what is."""

import json
import socket
from typing import Any, Protocol

from pydantic import BaseModel, JsonValue

from audit.protocol.receipts import Statement
from console.errors import Outage


class SignerDown(Outage):
    pass


class ShopChain(BaseModel, frozen=True):
    """A shop's one chain for a purpose. The signer opens it, as the shop may not be committed yet."""

    shop_id: int
    slug: str
    purpose: str

    @property
    def name(self) -> str:
        return f"chain_keepword_{self.slug}_{self.purpose}"


class Entry(BaseModel, frozen=True):
    chain: int | ShopChain
    request_id: str
    statement: Statement
    parameters: int | dict[str, JsonValue] | None = None
    """The id of content that is committed already, or a value for the signer to store."""
    response: int | dict[str, JsonValue] | None = None


class Signer(Protocol):
    def append(self, entry: Entry) -> int:
        """Returns the id of the receipt, which is the earlier one if the request is a repeat."""

    def seal(self, shop_id: int, slug: str) -> str:
        """Lists the heads of the shop's changed chains in its ledger, and returns that one's checkpoint."""

    def checkpoint(self, shop_id: int, slug: str, chains: list[str] | None) -> str:
        """The same, with the sealed heads of these chains, or of all."""

    def public_keys(self) -> list[str]:
        """As PEM, oldest first."""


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
