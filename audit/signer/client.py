"""The client of the signer daemon. A reply to `append` means that the receipt is committed."""

import socket
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from audit.signer import base
from audit.signer.base import Entry, SignerDown
from console.errors import Refusal


@dataclass(frozen=True)
class RemoteSigner:
    path: str

    def append(self, entry: Entry) -> int:
        return int(self._call("append", entry=entry.model_dump(mode="json")))

    def seal(self, shop_id: int, slug: str) -> str:
        return str(self._call("seal", shop_id=shop_id, slug=slug))

    def checkpoint(self, shop_id: int, slug: str, chains: list[str] | None) -> str:
        return str(self._call("checkpoint", shop_id=shop_id, slug=slug, chains=chains))

    def public_keys(self) -> list[str]:
        return list(self._call("public_keys"))

    def _call(self, method: str, **arguments: object) -> Any:
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(base.TIMEOUT_SECONDS)
                connection.connect(self.path)
                with suppress(BrokenPipeError):  # The daemon refuses other users without reading.
                    base.send(connection, [method, arguments])
                reply = base.receive(connection)
        except OSError as error:
            raise SignerDown(
                f"The signer does not answer ({error.strerror or error}), and nothing is done without a "
                "receipt. Start `keepword signer`, and check KEEPWORD_SIGNER_SOCKET."
            ) from None
        if "value" not in reply:
            raise SignerDown(reply["down"]) if "down" in reply else Refusal(reply["refused"])
        return reply["value"]
