"""Downloads the pinned programs from conda-forge, says where they are installed, and starts Valkey."""

import hashlib
import sys
from pathlib import Path

from django.conf import settings

from console.embedded.supervisor import Program, Supervisor
from console.home import Home, cache_folder, is_listening

POSTGRES_MAJOR = 18
PINS = (
    *(f"postgresql=={POSTGRES_MAJOR}.6", "pgvector==0.8.1", "valkey-server==9.1.0"),
    *("bubblewrap==0.11.1", "ripgrep==15.2.0", "tmux==3.6a", "jq==1.8.2"),  # For the agents' sandboxes.
)


def binary(name: str) -> str:
    return str(folder() / "bin" / name)


def install(supervisor: Supervisor) -> None:
    if folder().exists():
        return
    supervisor.say("Downloading PostgreSQL, pgvector, Valkey and the sandbox's tools (about 60 MB, once)")
    script = str(Path(__file__).with_name("download.py"))
    supervisor.run(
        Program("download", [sys.executable, "-P", script, str(folder()), settings.CONDA_CHANNEL, *PINS]),
        failure="Could not download PostgreSQL and Valkey. Check the network and the space in "
        f"{cache_folder()}, or name a mirror in KEEPWORD_CONDA_CHANNEL, and try again",
    )


def folder() -> Path:
    """Return the programs' folder. Its name hashes the pins, so versions of Keepword can share the cache."""
    return cache_folder() / f"programs-{hashlib.sha256(' '.join(PINS).encode()).hexdigest()[:12]}"


def start_broker(supervisor: Supervisor, home: Home) -> None:
    """Start the embedded Valkey. It saves nothing, since the broker only wakes workers."""
    options = {"port": "0", "unixsocket": str(home.broker_socket), "dir": str(home.sockets), "save": ""}
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    supervisor.start(Program("broker", [binary("valkey-server"), *flags], {}, server=True))
    supervisor.wait_until(lambda: is_listening(home.broker_socket), "The broker")
