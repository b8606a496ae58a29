"""Asks whether a Unix socket has a server behind it."""

import socket
from pathlib import Path


def listens(path: Path | str) -> bool:
    """That the file exists says nothing, since a killed server leaves it behind."""
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0
