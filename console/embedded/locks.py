"""Locks a home and reserves a port for one stack. The kernel frees both however the process ends."""

import errno
import fcntl
import os
import socket
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from console.errors import Refusal
from console.home import LOOPBACK, Home


def parse_port(text: str) -> int:
    with suppress(ValueError):
        if 1 <= int(text) <= 65535:
            return int(text)
    raise Refusal(f"{text!r} is not a port. Give a number from 1 to 65535, such as 8000.")


@contextmanager
def lock_home(home: Home, *, restoring: bool = False) -> Iterator[None]:
    """Create the home if need be and lock it, or raise `Refusal` if it is in use or unusable."""
    with ExitStack() as stack:
        try:
            home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Root could write in another user's home, but would leave files that they cannot read.
            if home.lock_file.exists() and home.lock_file.stat().st_uid != os.geteuid():
                raise Refusal(
                    f"{home.root} holds another user's Keepword. "
                    "Run it as that user, or set KEEPWORD_HOME to another folder."
                )
            fcntl.flock(stack.enter_context(home.lock_file.open("a")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            if home.restoring_mark.exists() and not restoring:
                raise Refusal(f"A restore into {home.root} was cut short. Run `keepword restore FILE` again.")
            _make_private(home.logs)
            _make_private(home.sockets)
        except BlockingIOError:
            if home.restoring_mark.exists():
                raise Refusal(f"A restore into {home.root} is under way. Wait until it has ended.") from None
            raise Refusal(
                f"Keepword is already running from {home.root}, at {home.local_url()}. "
                "Stop it first, or set KEEPWORD_HOME to another folder."
            ) from None
        except OSError as error:
            raise Refusal(
                f"Cannot write to {home.root} ({error.strerror}). "
                "Set KEEPWORD_HOME to a folder that you can write to."
            ) from None
        try:
            yield
        finally:
            with suppress(OSError):  # It may lie in /tmp. Sockets are left in it only by a killed server.
                home.sockets.rmdir()


@contextmanager
def reserve_port(port: int) -> Iterator[None]:
    """Keep other stacks off a free port, with an abstract socket, since the web server binds it last."""
    with socket.socket(socket.AF_UNIX) as reservation:
        try:
            reservation.bind(f"\0keepword-port-{port}")
            socket.create_server((LOOPBACK, port)).close()
        except OSError as error:
            state = "is in use" if error.errno == errno.EADDRINUSE else "is not open to this user"
            raise Refusal(
                f"Port {port} {state}. Choose another with `keepword up --port N` or `make run PORT=N`."
            ) from None
        yield


def _make_private(folder: Path) -> None:
    """Make sure of a folder that only this user can enter.

    Whoever can enter the sockets' folder controls the database, and in /tmp anyone could have created it.
    """
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid():
        raise Refusal(f"{folder} is not a folder of your own. Remove it, or choose another KEEPWORD_HOME.")
    folder.chmod(0o700)
