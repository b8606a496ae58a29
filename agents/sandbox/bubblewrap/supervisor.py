"""The process that owns the bubblewrap sandboxes, so that they outlive workers.

Run it with `python -m agents.sandbox.bubblewrap.supervisor PROGRAMS_FOLDER HOME`. It has one thread, because
a sandbox dies with the thread that started it. It imports no Django, to stay small.
"""

import json
import signal
import socket
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psutil

from agents.sandbox.base import ContainerSpec, Limits, NoAnswer, Unavailable, first_line, receive
from agents.sandbox.bubblewrap import cgroups
from agents.sandbox.bubblewrap.sandbox import Sandbox
from console.embedded.supervisor import Program, Supervisor
from console.home import Home
from console.text import N_

REQUEST_SECONDS = 2


class SandboxSupervisor:
    """Serves `start`, `stop` and `readings` on a Unix socket, one line of JSON each way."""

    def __init__(self, home: Home, programs: Path) -> None:
        self._home, self._programs = home, programs
        self._sandboxes: dict[str, Sandbox] = {}

    def start(self, name: str, limits: dict[str, Any], **rest: bool) -> object:
        self.stop(name)
        sandbox = Sandbox(self._home, self._programs, ContainerSpec(name, Limits(**limits), **rest))
        self._sandboxes[name] = sandbox
        return asdict(sandbox.enforced)

    def stop(self, name: str) -> None:
        if sandbox := self._sandboxes.pop(name, None):
            sandbox.stop()

    def readings(self, names: list[str]) -> object:
        children: dict[int, list[psutil.Process]] = {}
        for process in psutil.process_iter(["ppid"]):
            children.setdefault(process.info["ppid"], []).append(process)
        found = {name: self._sandboxes[name].reading(children) for name in names if name in self._sandboxes}
        return {name: asdict(reading) for name, reading in found.items() if reading}

    def serve(self) -> None:
        path = self._home.sandbox_socket
        cgroups.remove_leftovers(self._home)
        try:
            with socket.create_server(str(path), family=socket.AF_UNIX) as server:
                while True:
                    with server.accept()[0] as connection, suppress(OSError, NoAnswer):  # The client left.
                        request = first_line(receive(connection, time.monotonic() + REQUEST_SECONDS))
                        connection.sendall(json.dumps(self._dispatch(*json.loads(request))).encode() + b"\n")
        finally:
            path.unlink(missing_ok=True)
            for name in [*self._sandboxes]:
                self.stop(name)

    def _dispatch(self, action: str, arguments: dict[str, Any]) -> object:
        try:
            return {"value": getattr(self, action)(**arguments)}
        except Unavailable as error:
            return {"error": str(error)}
        except OSError as error:
            return {"error": N_(f"The sandbox could not start ({error}). Check that file, and its disk.")}


def start_process(supervisor: Supervisor, home: Home, programs: Path) -> None:
    """Run this module as a supervised process, and wait until it listens."""
    command = [sys.executable, "-P", "-m", __name__, str(programs), str(home.root)]
    path = home.sandbox_socket
    supervisor.start(Program("containers", command, server=True, tidy=lambda: path.unlink(missing_ok=True)))
    supervisor.wait_until(path.exists, "The sandbox supervisor")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    SandboxSupervisor(Home(Path(sys.argv[2])), Path(sys.argv[1])).serve()
