"""The home folder, where an installation keeps its data, sockets and keys."""

import hashlib
import os
import secrets
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

from console.errors import Refusal

# A Unix socket's path holds 107 bytes, and PostgreSQL's file name takes 19 of them.
MAX_SOCKET_FOLDER = 85
LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8000


class Home:
    """The paths inside KEEPWORD_HOME."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.database = root / "database"
        self.workspaces = root / "workspaces"
        self.skill_copies = root / "shelves"  # Of the skills in the database, for the sandboxes to mount.
        self.logs = root / "logs"
        self.lock_file = root / "up.lock"
        self.port_file = root / "port"
        self.schedule_file = root / "schedule"
        self.restoring_mark = root / "restoring"  # It exists while a restore is unfinished.

        self.keys = root / "keys"
        self.secret_key_file = self.keys / "secret"
        self.signing_key_file = self.keys / "signing.pem"
        self.sign_ins_file = self.keys / "sign-ins.json"

        self.sockets = root / "run"
        # PostgreSQL reads the folder's name as a list, with commas and quotes.
        if len(bytes(self.sockets)) > MAX_SOCKET_FOLDER or {",", '"'} & set(str(root)):
            self.sockets = Path("/tmp") / f"keepword-{hashlib.sha256(bytes(root)).hexdigest()[:16]}"
        self.broker_socket = self.sockets / "valkey.sock"
        self.sandbox_socket = self.sockets / "containers.sock"

    @classmethod
    def at(cls, path: str) -> "Home":
        """Return the home at this path, or the user's default one if the path is empty."""
        return cls(Path(path or _user_folder("XDG_DATA_HOME", ".local/share")).expanduser().resolve())

    def local_url(self) -> str:
        """Return the loopback address on which this home's stack listens, or last listened."""
        try:
            port = int(self.port_file.read_text())
        except (OSError, ValueError):
            port = DEFAULT_PORT
        return f"http://{LOOPBACK}:{port}"

    def secret_key(self) -> str:
        """Return the key that signs sessions and encrypts credentials, creating it on first use."""
        return write_once(self.secret_key_file, secrets.token_urlsafe(48).encode()).decode()

    def existing_secret_key(self) -> str:
        """Return the secret key, or raise `Refusal` if there is none yet."""
        if not self.secret_key_file.exists():
            raise Refusal(
                "There is no secret key here. Set KEEPWORD_SECRET_KEY to the one that the other machines "
                "have, or run `keepword setup` if this is the first."
            )
        return self.secret_key()


def cache_folder() -> Path:
    """Return the folder for downloaded programs and models, which all of this user's homes share."""
    return _user_folder("XDG_CACHE_HOME", ".cache")


def write_once(path: Path, data: bytes) -> bytes:
    """Write a private file unless it exists, and return what it holds. Safe between processes."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent) as temporary:
            temporary.write(data)
            temporary.flush()
            os.fsync(temporary.fileno())
            with suppress(FileExistsError):
                os.link(temporary.name, path)
    return path.read_bytes()


def _user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default).absolute() / "keepword"


def is_listening(path: Path | str) -> bool:
    """Whether a server accepts connections on a Unix socket. A killed one leaves the file behind."""
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0
