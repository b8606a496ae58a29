"""Serves the signer on a Unix socket, to the users that it is told to trust."""

import logging
import socket
import socketserver
import struct
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import DatabaseError, DataError, connection
from pydantic import validate_call

from audit.signer import base
from audit.signer.local import LocalSigner
from console.errors import Outage, Refusal
from console.health import touch_heartbeat_file
from console.home import is_listening

METHODS = ("append", "seal", "checkpoint", "public_keys")
VALIDATED_METHODS = {name: validate_call(getattr(LocalSigner, name)) for name in METHODS}

log = logging.getLogger(__name__)


class Daemon(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, path: Path, user_ids: Collection[int]) -> None:
        self.user_ids, self._path = user_ids, path
        try:
            if path.is_socket():
                if is_listening(path):
                    raise Refusal(f"A signer already listens at {path}. Stop it first.")
                path.unlink()  # A killed daemon left it.
            path.parent.mkdir(parents=True, exist_ok=True)
            super().__init__(str(path), _Handler)
        except OSError as error:
            raise Refusal(
                f"Cannot listen at {path} ({error.strerror or error}). Set KEEPWORD_SIGNER_SOCKET to a short "
                "path in a folder that only this user can write to."
            ) from None
        path.chmod(0o666)  # Access is decided by the peer's user id, which the kernel reports.

    def service_actions(self) -> None:
        touch_heartbeat_file()

    def __exit__(self, *_: object) -> None:
        self.server_close()
        self._path.unlink(missing_ok=True)


class _Handler(socketserver.BaseRequestHandler):
    server: Daemon

    def handle(self) -> None:
        self.request.settimeout(base.TIMEOUT_SECONDS)
        credentials = self.request.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        pid, uid, gid = struct.unpack("iII", credentials)
        with suppress(OSError):  # The client left. It is safe for it to ask again.
            if uid not in self.server.user_ids:
                log.warning("User %s, process %s, was turned away", uid, pid)
                refusal = f"The signer does not serve user {uid}. Start it with `--allow {uid}`."
                return base.send(self.request, {"down": refusal})
            peer: dict[str, int | str] = {"platform": sys.platform, "pid": pid, "uid": uid, "gid": gid}
            return base.send(self.request, self._answer(LocalSigner(peer)))
        return None

    def _answer(self, signer: LocalSigner) -> dict[str, Any]:
        try:
            method, arguments = base.receive(self.request)
            return {"value": VALIDATED_METHODS[method](signer, **arguments)}
        except Refusal as refusal:
            return {"down" if isinstance(refusal, Outage) else "refused": str(refusal)}
        except (ValueError, KeyError, TypeError, RecursionError, ObjectDoesNotExist, DataError) as error:
            # The error's own message may quote a customer.
            return {"refused": f"The signer cannot do that ({type(error).__name__}). Run the same version."}
        except DatabaseError as error:
            log.warning("The database failed: %s", error)
            return {"down": "The signer cannot use the database. Check its log and KEEPWORD_DATABASE_URL."}
        finally:
            connection.close()
