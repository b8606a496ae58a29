"""Writes a backup, whether or not Keepword is running."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import psycopg
from django.conf import settings
from django.db import DatabaseError
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from agents.models import Agent
from agents.ops.backup import archive, tables
from agents.sandbox import backends, workspace_archive
from audit.models import Receipt
from audit.signer import keyring, signer
from audit.signer.base import SignerDown
from console.cli import version
from console.database import require_database
from console.embedded import postgres
from console.embedded.locks import lock_home
from console.embedded.postgres import standalone_database
from console.errors import Refusal
from console.home import Home
from console.models import KeyPrint
from console.shared_keys import check_secret_key

Say = Callable[[str], None]
MAX_LISTED = 20


def create_backup(path: Path, say: Say) -> None:
    home: Home = settings.HOME
    if path.resolve().is_relative_to(home.workspaces) or path.resolve().is_relative_to(home.keys):
        raise Refusal(f"{path} would be part of what is backed up. Name a file outside {home.root}.")
    try:
        with archive.open_writer(path) as writer, _running_database(home, say):
            _write(writer, home, say)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise Refusal(
            f"No backup was made ({error.strerror}). Check that you can read {home.root}, and that "
            f"{path.absolute().parent} is a folder that you can write to, with room."
        ) from None
    except (DatabaseError, psycopg.Error) as error:
        raise Refusal(
            f"No backup was made, as the database failed ({error_summary(error)}). See `keepword doctor`."
        ) from None
    say(f"Wrote {path} ({filesizeformat(path.stat().st_size)}), with the SHA-256 {digest}")
    say("It is not encrypted, and holds keys and customers' data. Keep it as safe as the server.")


def error_summary(error: Exception) -> str:
    """Return the first line of a database error. The later lines may quote rows."""
    return str(error).partition("\n")[0][:200]


@contextmanager
def _running_database(home: Home, say: Say) -> Iterator[None]:
    """Use the running database, or start the home's own for the duration."""
    try:
        require_database()
    except Refusal:
        if settings.DATABASE_URL:
            raise
    else:
        yield
        return
    if not postgres.cluster(home).exists():
        raise Refusal(
            f"{home.root} holds no database. Set KEEPWORD_HOME to the home that you want to back up."
        )
    with lock_home(home), standalone_database(home, say):
        yield


def _write(writer: archive.Writer, home: Home, say: Say) -> None:
    with tables.snapshot():
        made_at, layout = timezone.now(), tables.save(writer)
        agents = [f"{shop}-{slug}" for shop, slug in Agent.objects.values_list("shop__slug", "slug")]
        receipts = Receipt.objects.count()
        if KeyPrint._meta.db_table in layout.columns:
            check_secret_key()
    if receipts and not (settings.SIGNER_SOCKET or keyring.exists()):
        raise Refusal(
            f"The key that signed the receipts is not in {home.root}. "
            "Give this command the KEEPWORD_HOME and KEEPWORD_SIGNER_SOCKET that Keepword runs with."
        )
    keys = _write_keys(writer, home, say)  # After the rows, so that a rotation meanwhile loses no key.
    workspaces = sum(_write_workspace(writer, name, say) for name in agents)
    daemon_keys = _daemon_keys(say) if settings.SIGNER_SOCKET else None
    manifest = archive.Manifest(
        format=archive.FORMAT, release=version(), made_at=made_at, layout=layout, daemon_keys=daemon_keys
    )
    writer.finish(manifest)
    say(f"Receipts: {receipts:,}. Key files: {keys}. Workspaces: {workspaces:,}.")


def _write_keys(writer: archive.Writer, home: Home, say: Say) -> int:
    found = home.keys.iterdir() if home.keys.exists() else ()
    files = {path.name: path.read_bytes() for path in found if path.is_file()}
    if settings.GIVEN_SECRET_KEY:
        files[home.secret_key_file.name] = settings.GIVEN_SECRET_KEY.encode()
        say("The backup includes KEEPWORD_SECRET_KEY, without which no stored credential opens.")
    for name, data in files.items():
        writer.add("keys", name, [data])
    return len(files)


def _write_workspace(writer: archive.Writer, name: str, say: Say) -> bool:
    """Add an agent's workspace to the backup. Returns whether it had one."""
    skipped: list[tuple[str, str]] = []
    entries = backends.get_backend().read_workspace(name, lambda path, why: skipped.append((path, why)))
    if first := next(entries, None):
        writer.add("workspaces", name, workspace_archive.stream_tar(chain([first], entries)))
    for path, why in skipped[:MAX_LISTED]:
        say(f"Left out of {name}'s workspace: {path!r:.200} ({why})")
    if len(skipped) > MAX_LISTED:
        say(f"Left out of {name}'s workspace: {len(skipped) - MAX_LISTED:,} more")
    return first is not None


def _daemon_keys(say: Say) -> list[str]:
    say("The signer daemon's private keys are out of reach. Copy keys/signing*.pem from its home yourself.")
    try:
        return signer().public_keys()
    except SignerDown:
        say("It does not answer, so its public keys are left out too. It will have to run during a restore.")
        return []
