"""The home folder, where an installation keeps its data, sockets and keys."""

import hashlib
import os
import secrets
import socket
import tempfile
from dataclasses import dataclass
from pathlib import Path

from console.errors import Refusal

# A Unix socket's path holds 107 bytes, and PostgreSQL's file name takes 19 of them.
MAX_SOCKET_FOLDER = 85
LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8000


@dataclass(frozen=True)
class Home:
    """The paths inside KEEPWORD_HOME."""

    root: Path

    @classmethod
    def at(cls, path: str) -> "Home":
        """Return the home at this path, or the user's default one if the path is empty."""
        return cls(Path(path or _user_folder("XDG_DATA_HOME", ".local/share")).expanduser().resolve())

    @property
    def sockets(self) -> Path:
        """The folder for Unix sockets. It is in /tmp if the home's path would not work for one."""
        folder = self.root / "run"
        # PostgreSQL reads the folder's name as a list, with commas and quotes.
        if len(bytes(folder)) <= MAX_SOCKET_FOLDER and not {",", '"'} & set(str(folder)):
            return folder
        return Path("/tmp") / f"keepword-{hashlib.sha256(bytes(self.root)).hexdigest()[:16]}"

    @property
    def broker_socket(self) -> Path:
        return self.sockets / "valkey.sock"

    @property
    def sandbox_socket(self) -> Path:
        return self.sockets / "containers.sock"

    @property
    def database(self) -> Path:
        return self.root / "database"

    @property
    def workspaces(self) -> Path:
        return self.root / "workspaces"

    @property
    def skill_copies(self) -> Path:
        """Copies of the skills in the database, for the sandboxes to mount."""
        return self.root / "shelves"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def lock_file(self) -> Path:
        return self.root / "up.lock"

    @property
    def port_file(self) -> Path:
        return self.root / "port"

    @property
    def schedule_file(self) -> Path:
        return self.root / "schedule"

    @property
    def restoring_mark(self) -> Path:
        """A file that exists while a restore is unfinished."""
        return self.root / "restoring"

    @property
    def keys(self) -> Path:
        return self.root / "keys"

    @property
    def secret_key_file(self) -> Path:
        return self.keys / "secret"

    @property
    def signing_key_file(self) -> Path:
        return self.keys / "signing.pem"

    def local_url(self) -> str:
        """Return the loopback address on which this home's stack listens, or last listened."""
        try:
            port = int(self.port_file.read_text())
        except (OSError, ValueError):
            port = DEFAULT_PORT
        return f"http://{LOOPBACK}:{port}"

    @property
    def sign_ins_file(self) -> Path:
        return self.keys / "sign-ins.json"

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
            try:
                os.link(temporary.name, path)
            except FileExistsError:
                return path.read_bytes()
    return path.read_bytes()


def _user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default).absolute() / "keepword"


def is_listening(path: Path | str) -> bool:
    """Whether a server accepts connections on a Unix socket. A killed one leaves the file behind."""
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0
