"""Notices that the stack has been asked to stop."""

import os
import signal
from pathlib import Path


class StopRequest:
    """A flag and not an exception, so that a signal cannot land between starting a child and noting it."""

    def __init__(self) -> None:
        self._signalled = False
        parent = os.getppid()
        self._make = parent if _status(parent).get("Name") in ("make", "gmake") else None
        signal.signal(signal.SIGINT, self._note)
        signal.signal(signal.SIGTERM, self._note)
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # As it is under nohup.
            signal.signal(signal.SIGHUP, self._note)

    def is_made(self) -> bool:
        return self._signalled or self._make_was_stopped()

    def _note(self, *_: object) -> None:
        self._signalled = True

    def _make_was_stopped(self) -> bool:
        """make passes on only SIGTERM. On SIGINT or SIGHUP it drops its handler and waits for us."""
        if self._make is None:
            return False
        status = _status(self._make)
        handled = int(status.get("SigCgt", "0"), 16) | int(status.get("SigIgn", "0"), 16)
        return os.getppid() != self._make or not all(
            handled >> (number - 1) & 1 for number in (signal.SIGINT, signal.SIGHUP)
        )


def _status(pid: int) -> dict[str, str]:
    try:
        lines = Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines()
    except OSError:
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
