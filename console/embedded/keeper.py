"""The process that owns the embedded sandboxes. It is named, since imports run towards this app."""

import sys

from console.embedded import programs
from console.embedded.process import Program
from console.embedded.supervisor import Supervisor
from console.home import Home


def start(supervisor: Supervisor, home: Home) -> None:
    command = [
        sys.executable,
        "-P",
        "-m",
        "agents.sandbox.bubblewrap.supervisor",
        str(programs.folder()),
        str(home.root),
    ]
    supervisor.start(
        Program(
            "containers",
            command,
            server=True,
            tidy=lambda: home.keeper_socket.unlink(missing_ok=True),
        )
    )
    supervisor.wait_until(home.keeper_socket.exists, "The keeper of the sandboxes")
