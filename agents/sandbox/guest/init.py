"""A container's init process, which reaps orphans and cannot be killed from inside.

Under bubblewrap it is also given a listening socket, and starts the loader for each connection.
"""

import ctypes
import json
import os
import resource
import signal
import socket
import sys
from contextlib import suppress

PR_SET_DUMPABLE = 4


def reap(*_: object) -> None:
    """Wait for exited children. Unlike ignoring SIGCHLD, this keeps their CPU time in our total."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def serve(listener: int, loader: "list[str]", limits: "dict[str, int]") -> None:
    for name, value in limits.items():
        with suppress(ValueError):  # The limit is already lower.
            resource.setrlimit(getattr(resource, name), (value, value))
    server = socket.socket(fileno=listener)
    server.set_inheritable(False)
    print("ready", flush=True)
    for stream in (1, 2):
        os.dup2(0, stream)
    while True:
        with server.accept()[0] as connection, suppress(OSError):  # The process limit is reached.
            streams = [(os.POSIX_SPAWN_DUP2, connection.fileno(), stream) for stream in (0, 1)]
            os.posix_spawnp(loader[0], loader, os.environ, file_actions=streams)


if __name__ == "__main__":
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Init receives only the signals that it handles.
    signal.signal(signal.SIGCHLD, reap)
    if sys.argv[1:]:
        serve(**json.loads(sys.argv[1]))
    while True:
        signal.pause()
