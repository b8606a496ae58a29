"""A real Mosquitto on loopback, with passwords, TLS, and the access list from the manual."""

import getpass
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from django.conf import settings

from console.embedded import programs
from console.home import cache_folder
from tests.stack import eventually, free_port

VERSION = "2.0.20"
PASSWORD = "a broker's password"
USERS = ("keepword", "SPK-1", "SPK-2", "tv-3")
ROOT = Path(__file__).parents[2]


def installed():
    """Installs Mosquitto from conda-forge, as Keepword does PostgreSQL."""
    folder = cache_folder() / f"mosquitto-{VERSION.replace('.', '-')}"
    if not folder.exists():
        script = Path(programs.__file__).with_name("download.py")
        download = [sys.executable, "-P", script, folder, settings.CONDA_CHANNEL, f"mosquitto=={VERSION}"]
        subprocess.run(download, check=True, timeout=120)
    return folder


@contextmanager
def mosquitto(folder):
    home, plain, tls = installed(), free_port(), free_port()
    making = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=broker -addext subjectAltName=DNS:localhost"
    hush = {"cwd": folder, "capture_output": True, "check": True}
    subprocess.run([*making.split(), "-out", "cert.pem", "-keyout", "key.pem"], **hush)
    (folder / "passwords").write_text("".join(f"{user}:{PASSWORD}\n" for user in USERS))
    subprocess.run([home / "bin/mosquitto_passwd", "-U", "passwords"], **hush)
    (folder / "acl").write_text(
        re.search(r"user keepword\n[^`]+", (ROOT / "docs/developers/services.md").read_text())[0]
    )
    (folder / "conf").write_text(
        f"user {getpass.getuser()}\npassword_file passwords\nacl_file acl\nset_tcp_nodelay true\n"
        f"listener {plain} 127.0.0.1\nlistener {tls} 127.0.0.1\ncertfile cert.pem\nkeyfile key.pem\n"
    )
    with subprocess.Popen(
        [home / "sbin/mosquitto", "-c", "conf"], cwd=folder, stderr=subprocess.DEVNULL
    ) as broker:
        try:
            eventually(lambda: _is_listening(tls), 20)
            yield SimpleNamespace(port=plain, tls_port=tls, certificate=folder / "cert.pem")
        finally:
            broker.terminate()


def _is_listening(port):
    with socket.socket() as line:
        return line.connect_ex(("127.0.0.1", port)) == 0
