"""The embedded PostgreSQL, reachable only through a socket in the home's private folder."""

import os
import pwd
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psycopg
from django.db import connection

from console.embedded import programs
from console.embedded.programs import POSTGRES_MAJOR, binary
from console.embedded.supervisor import Program, Supervisor
from console.errors import Refusal
from console.home import Home

NOBODY = 65534
ENVIRONMENT = {"PATH": os.defpath}  # The caller's PG* and locale variables are for other servers.


@dataclass(frozen=True)
class _Account:
    """The user that PostgreSQL runs as: the command prefix that switches to it, and its files' owner."""

    prefix: tuple[str, ...]
    uid: int


def cluster(home: Home) -> Path:
    return home.database / str(POSTGRES_MAJOR)


def start(supervisor: Supervisor, home: Home, *, durable: bool) -> None:
    """Start PostgreSQL, creating its cluster and database if need be, and wait until it is ready."""
    home.database.mkdir(mode=0o700, exist_ok=True)
    data = cluster(home)
    account = _choose_account(home)
    if not data.exists():
        supervisor.say("Creating the database")
        _initialise(supervisor, data, account, durable)
    _chown(data, account)
    options = {
        "listen_addresses": "",
        "unix_socket_directories": f'"{home.sockets}"',
        "fsync": "on" if durable else "off",
        "jit": "off",
        "log_checkpoints": "off",
        "log_min_error_statement": "panic",  # A failed statement may quote a customer or a secret.
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    command = [*account.prefix, binary("postgres"), "-D", str(data), *flags]
    tidy = partial(_remove_leftovers, home, data)
    # It is stopped with SIGINT, since SIGTERM would wait for every client to leave.
    program = Program("database", command, ENVIRONMENT, server=True, stop_signal=signal.SIGINT, tidy=tidy)
    supervisor.start(program)
    supervisor.wait_until(lambda: _create_database(home), "The database")


def _choose_account(home: Home) -> _Account:
    """Choose how to run PostgreSQL, which refuses to run as root or as a user with no name.

    Simply switching user would not do, since no other user can reach a home under /root.
    """
    uid = os.geteuid()
    with suppress(KeyError):
        if pwd.getpwuid(uid).pw_uid != 0:
            return _Account((), uid)
    namespace = f"--unshare-user --uid {NOBODY} --gid {NOBODY} --dev-bind / / --die-with-parent"
    # Plain Docker has no user namespaces. There, `nobody` keeps root's right to pass any folder.
    drop = (
        f"--reuid {NOBODY} --regid {NOBODY} --clear-groups --pdeathsig keep --securebits +no_setuid_fixup "
        "--inh-caps +dac_override --ambient-caps +dac_override"
    )
    for account in (
        _Account((binary("bwrap"), *namespace.split()), uid),
        _Account(("setpriv", *drop.split()), NOBODY),
    ):
        probe = [*account.prefix, "test", "-w", str(home.database), "-a", "-x", binary("postgres")]
        with suppress(FileNotFoundError):
            if subprocess.run(probe, env=ENVIRONMENT, capture_output=True).returncode == 0:
                return account
    raise Refusal(
        f"PostgreSQL does not run as user {uid}, and neither a user namespace nor setpriv works here. "
        "Run Keepword as an ordinary user who is in /etc/passwd, or set KEEPWORD_DATABASE_URL."
    )


def _initialise(supervisor: Supervisor, data: Path, account: _Account, durable: bool) -> None:
    """Build the cluster beside its place and rename it, so that an interruption leaves no half."""
    staging = data.with_name("draft")
    _kill_servers_in(staging)
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(mode=0o700)
    _chown(staging, account)
    # Under the locale C, Vietnamese letters have no case.
    flags = "-U keepword --auth=trust -E UTF8 --locale-provider=builtin --locale=C.UTF-8 -c timezone=UTC"
    command = [*account.prefix, binary("initdb"), "-D", str(staging), *flags.split()]
    program = Program("database", command if durable else [*command, "--no-sync"], ENVIRONMENT)
    supervisor.run(program, failure="Could not create the database")
    staging.rename(data)


def _chown(data: Path, account: _Account) -> None:
    if data.stat().st_uid != account.uid:
        for path in (*data.rglob("*"), data):
            os.lchown(path, account.uid, -1)


def _remove_leftovers(home: Home, data: Path) -> None:
    """Remove a killed server's processes and lock files.

    PostgreSQL would trust the lock files, though their pid may be another program's by now. We hold the
    home's lock, so no server here is wanted.
    """
    _kill_servers_in(data)
    (data / "postmaster.pid").unlink(missing_ok=True)
    (home.sockets / ".s.PGSQL.5432.lock").unlink(missing_ok=True)


def _kill_servers_in(data: Path) -> None:
    """Kill this cluster's processes. A busy backend outlives a killed server, and would block the next."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink() == data and (process / "comm").read_text() == "postgres\n":
                os.kill(int(process.name), signal.SIGKILL)


def _create_database(home: Home) -> bool:
    """Create Keepword's database unless it exists. Returns False until the server takes connections."""
    try:
        with psycopg.connect(
            host=str(home.sockets), port=5432, user="keepword", dbname="postgres", autocommit=True
        ) as connection:
            if not connection.execute("SELECT 1 FROM pg_database WHERE datname = 'keepword'").fetchone():
                connection.execute("CREATE DATABASE keepword")
    except psycopg.OperationalError:
        return False
    return True


@contextmanager
def standalone_database(home: Home, say: Callable[[str], None]) -> Iterator[None]:
    """Run only the embedded database, for a command while the stack is down. Lock the home first."""
    with Supervisor(home.logs, say) as supervisor:
        programs.install(supervisor)
        start(supervisor, home, durable=True)
        try:
            yield
        finally:
            connection.close()
            connection.close_pool()  # type: ignore[attr-defined]
