"""Restores a backup into an empty home, either completely or not at all."""

import os
import shutil
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from uuid import uuid4

import psycopg
from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.template.defaultfilters import filesizeformat
from nacl.signing import VerifyKey

from agents.models import Agent
from agents.ops.backup import archive, tables
from agents.ops.backup.archive import Reader
from agents.ops.backup.create import MAX_LISTED, Say, error_summary
from agents.sandbox import backends, workspace_archive
from agents.sandbox.base import Unavailable
from audit import inspection, ledger
from audit.protocol.keys import read_public
from audit.signer import keyring
from console.database import require_database
from console.embedded.locks import lock_home
from console.embedded.postgres import standalone_database
from console.errors import Refusal
from console.home import Home, write_once
from console.models import Installation, Shop

MAX_KEY_BYTES = 2**20
DATABASE_GROWTH = 4  # Rows are written twice, to the log and the tables, and so are their indexes.
SPARE_BYTES = 200 * 2**20


def restore_backup(path: Path, say: Say, *, accept_broken_chains: bool = False) -> None:
    home: Home = settings.HOME
    try:
        with archive.open_reader(path) as backup:
            _check_before_writing(backup, home)
            database = nullcontext() if settings.DATABASE_URL else standalone_database(home, say)
            with _claim_empty_home(home), database:
                _restore_contents(backup, home, say, accept_broken_chains)
    except Refusal as refusal:
        raise Refusal(f"Nothing was restored. {refusal}") from None
    except OSError as error:
        raise Refusal(
            f"Nothing was restored ({error}). Check that file, and the space on its disk."
        ) from None
    except (DatabaseError, psycopg.Error) as error:
        raise Refusal(
            f"Nothing was restored, as the database refused ({error_summary(error)}). Check its disk, that "
            "it has pgvector, that this role may create tables, and that the backup is unchanged."
        ) from None
    say(f"Restored the backup of {backup.manifest.made_at:%Y-%m-%d %H:%M %Z} into {home.root}.")
    if backup.manifest.daemon_keys is not None:
        say(
            "A signer daemon signed its receipts, and a backup holds neither that one's private keys nor the "
            "database's roles. Put keys/signing*.pem in the signer's home, and run `keepword receipts grant`."
        )
    elif settings.SIGNER_SOCKET:
        say(f"Move signing*.pem from {home.keys} to the signer's home, and run `keepword receipts grant`.")
    say("Start it as before, with the KEEPWORD_* variables that it had.")


def _check_before_writing(backup: Reader, home: Home) -> None:
    tables.check_migrations_known(backup)
    _check_disk_space(backup, home)
    backup.check_hashes()
    if backup.size("keys") > MAX_KEY_BYTES:
        raise archive.damaged_error(f"its keys take over {MAX_KEY_BYTES >> 20} MB")
    for name in backup.names("workspaces"):
        try:
            for _ in _entries(backup, name):
                pass
        except (Refusal, tarfile.TarError, ValueError) as error:
            raise archive.damaged_error(str(error)) from None
    given, backed_up = settings.GIVEN_SECRET_KEY.encode(), _keys(backup).get(home.secret_key_file.name)
    if given and backed_up and given != backed_up:
        raise Refusal(
            "KEEPWORD_SECRET_KEY is not the key that sealed this backup's credentials. "
            "Unset it, and the backup's own is used."
        )
    if settings.DATABASE_URL:
        require_database()
        if connection.introspection.table_names():
            raise Refusal("The database already has tables. Name a new, empty one in KEEPWORD_DATABASE_URL.")


def _check_disk_space(backup: Reader, home: Home) -> None:
    needed = SPARE_BYTES
    needed += 0 if settings.DATABASE_URL else DATABASE_GROWTH * backup.size("database")
    needed += 0 if settings.DOCKER_URL else backup.size("workspaces")
    free = shutil.disk_usage(next(each for each in (home.root, *home.root.parents) if each.exists())).free
    if free < needed:
        raise Refusal(
            f"This backup needs {filesizeformat(needed)} in {home.root}, where {filesizeformat(free)} is "
            "free. Make room, or set KEEPWORD_HOME to a folder on another disk."
        )


@contextmanager
def _claim_empty_home(home: Home) -> Iterator[None]:
    """Lock an empty home, and empty it again if the block fails.

    If the process is killed, a marker file tells the next attempt to empty it.
    """
    folders = (home.database, home.keys, home.workspaces)

    def clear() -> None:
        for folder in filter(Path.exists, folders):
            for each in folder.iterdir():  # The folder itself may be a mount.
                shutil.rmtree(each) if each.is_dir() else each.unlink()

    with lock_home(home, restoring=True):
        if home.restoring_mark.exists():
            clear()
        elif used := next((each for each in folders if each.exists() and any(each.iterdir())), None):
            raise Refusal(f"{used} is not empty. Set KEEPWORD_HOME to a new folder, or move this one away.")
        home.restoring_mark.touch()
        try:
            yield
        except BaseException:
            clear()
            home.restoring_mark.unlink()
            raise
        home.restoring_mark.unlink()
        os.sync()


def _restore_contents(backup: Reader, home: Home, say: Say, accept_broken_chains: bool) -> None:
    """Restore keys, tables and workspaces. The database commits last, so a failure leaves it empty."""
    with ExitStack() as undo:
        with transaction.atomic():
            say("Restoring the keys and the tables")
            for name, data in _keys(backup).items():
                if not (home.keys / name == home.secret_key_file and settings.GIVEN_SECRET_KEY):
                    write_once(home.keys / name, data)
            if applied := tables.load(backup):
                say(f"Updated the tables to this release. Migrations applied: {applied}.")
            _verify_chains(backup, say, accept_broken_chains)
            # A new id, so that on a shared engine the copy leaves the original's containers alone.
            Installation.objects.update(uuid=uuid4())
            _restore_workspaces(backup, say, undo)
            os.sync()
        undo.pop_all()


def _verify_chains(backup: Reader, say: Say, accept_broken: bool) -> None:
    shops = Shop.objects.filter(chains__length__gt=0).distinct()
    keys = _public_keys(backup) if shops else []
    found = [inspection.inspect(shop, keys=keys) for shop in shops]
    faults = [f"{name}: {finding}" for each in found for name, finding in each.findings.items()]
    for fault in faults[:MAX_LISTED]:
        say(fault)
    if faults and not accept_broken:
        raise Refusal(
            f"Receipt chains that do not verify: {len(faults):,}. Use another backup, or, if they were "
            "broken before it was made, add --accept-broken-chains."
        )
    receipts, chains = sum(each.receipts for each in found), sum(each.chains for each in found)
    verdict = f"Faulty chains: {len(faults):,}." if faults else "Every chain verifies."
    say(f"Checked {receipts:,} receipts in {chains:,} chains. {verdict}")


def _public_keys(backup: Reader) -> list[VerifyKey]:
    daemon_public_keys = backup.manifest.daemon_keys
    if daemon_public_keys is None:
        return [key.verify_key for key in keyring.signing_keys()]
    if not (daemon_public_keys or settings.SIGNER_SOCKET):
        raise Refusal(
            "The backup has no keys to verify with. Start its signer, and set KEEPWORD_SIGNER_SOCKET."
        )
    try:
        return [*map(read_public, daemon_public_keys)] or ledger.public_keys()
    except ValueError:
        raise archive.damaged_error("its public keys cannot be read") from None


def _restore_workspaces(backup: Reader, say: Say, undo: ExitStack) -> None:
    names = backup.names("workspaces")
    if not set(names) <= {agent.full_name for agent in Agent.objects.select_related("shop")}:
        raise archive.damaged_error("it has a workspace that is no agent's")
    backend = backends.get_backend()

    def discard(name: str) -> None:
        with suppress(Unavailable):  # No supervisor is running. Its folders are cleared with the home.
            backend.discard(name)

    for name in names:
        say(f"Restoring the workspace of {name}")
        undo.callback(discard, name)
        backend.write_workspace(name, _entries(backup, name))


def _entries(backup: Reader, name: str) -> Iterator[workspace_archive.ArchiveEntry]:
    with backup.open("workspaces", name) as tar:
        yield from workspace_archive.sanitize(workspace_archive.read_tar(tar))


def _keys(backup: Reader) -> dict[str, bytes]:
    return {name: backup.open("keys", name).read() for name in backup.names("keys")}
