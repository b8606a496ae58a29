"""What a sandbox can see: the host's programs, read-only, and its own skills and workspace."""

import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from agents.base.container_paths import WORKSPACE
from agents.sandbox.base import HOME, SCRATCH_BYTES, USER_ID
from console.home import Home

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
BUNDLE, BUNDLED_BIN = "/opt/keepword", "/opt/bin"
BUNDLED = ("rg", "tmux", "jq")
ENVIRONMENT = {"PATH": f"{SYSTEM_PATH}:{BUNDLED_BIN}", "TERMINFO_DIRS": f":{BUNDLE}/share/terminfo"}
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# Never the whole of /etc, /etc/ssl or /etc/pki, which hold private keys.
SHARED_FROM_ETC = (
    "alternatives ld.so.cache terminfo ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates pki/ca-trust "
    "pki/tls/certs pki/tls/cert.pem crypto-policies"
)
# Folders under /usr that often hold applications and their settings.
HIDDEN = ("/usr/src", "/usr/local/src", "/usr/local/etc", "/usr/local/var")
FILES = {
    "/etc/passwd": f"agent:x:{USER_ID}:{USER_ID}::{HOME}:/bin/sh\n",
    "/etc/group": f"agent:x:{USER_ID}:\n",
    "/etc/gitconfig": "[user]\nname = Agent\nemail = agent@localhost\n",  # git needs it to commit.
    "/etc/hosts": "127.0.0.1 localhost\n::1 localhost\n",
}


def mount_options(
    home: Home, programs: Path, workspace: Path | None, network: bool
) -> Iterator[tuple[object, ...]]:
    """Yield bubblewrap's mount options, each as a tuple of the flag and its values."""
    shared = [path for path in map(Path, SYSTEM) if path.is_dir() and not path.is_symlink()]
    yield from (("--symlink", path.readlink(), path) for path in map(Path, SYSTEM) if path.is_symlink())
    yield from (("--proc", "/proc"), ("--dev", "/dev"))
    for scratch in ("/tmp", "/dev/shm", HOME, *([] if workspace else [WORKSPACE])):
        yield "--size", SCRATCH_BYTES, "--tmpfs", scratch
    if not shutil.which("python3", path=SYSTEM_PATH):  # The guest programs need Python, so mount ours.
        python = Path(sys.executable).resolve()
        shared += [python, Path(sysconfig.get_path("stdlib")).parent]
        yield "--symlink", python, f"{BUNDLED_BIN}/python3"
    yield from (("--ro-bind", path, path) for path in shared)
    for private in (*map(Path, HIDDEN), home.root):
        if private.is_dir() and any(map(private.is_relative_to, shared)):
            yield "--tmpfs", private, "--remount-ro", private
    for name in [*SHARED_FROM_ETC.split(), *["resolv.conf"] * network]:
        yield "--ro-bind-try", f"/etc/{name}", f"/etc/{name}"
    yield "--ro-bind", programs, BUNDLE
    yield from (("--symlink", f"{BUNDLE}/bin/{name}", f"{BUNDLED_BIN}/{name}") for name in BUNDLED)
    if workspace:
        yield "--bind", workspace, WORKSPACE
