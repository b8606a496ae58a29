"""The signer, which holds the key and writes every receipt: this process, or a daemon under another user."""

import socket
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from audit.signer.base import TIMEOUT_SECONDS, Entry, SignerDown, receive, send
from audit.signer.local import LocalSigner
from console import throwaway
from console.errors import Refusal
from console.text import N_


@dataclass(frozen=True)
class RemoteSigner:
    """Calls `LocalSigner` in the daemon. A reply to `append` means that the receipt is committed."""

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
                connection.settimeout(TIMEOUT_SECONDS)
                connection.connect(self.path)
                with suppress(BrokenPipeError):  # The daemon refuses other users without reading.
                    send(connection, [method, arguments])
                reply = receive(connection)
        except OSError as error:
            raise SignerDown(
                N_(
                    f"The signer does not answer ({error.strerror or error}), and nothing is done without a "
                    "receipt. Start `keepword signer`, and check KEEPWORD_SIGNER_SOCKET."
                )
            ) from None
        if "value" not in reply:
            raise SignerDown(reply["down"]) if "down" in reply else Refusal(reply["refused"])
        return reply["value"]


def signer() -> LocalSigner | RemoteSigner:
    """Return the daemon's client if KEEPWORD_SIGNER_SOCKET is set, or else the in-process signer."""
    is_remote = settings.SIGNER_SOCKET and not throwaway.is_open()
    return RemoteSigner(settings.SIGNER_SOCKET) if is_remote else LocalSigner()
