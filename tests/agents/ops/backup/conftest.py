import hashlib
import json
import zipfile
from contextlib import contextmanager

import pytest
from django.db import connection, transaction

from agents.ops.backup.archive import MANIFEST
from agents.sandbox import backends
from console.home import Home


@pytest.fixture
def home(settings, tmp_path, transactional_db):
    """A new home for keys and workspaces, with the usual database. Request it before any shop."""
    settings.HOME = Home(tmp_path / "original")
    backends._bubblewrap.cache_clear()
    yield settings.HOME
    backends._bubblewrap.cache_clear()


@pytest.fixture
def empty_installation(home, settings, tmp_path):
    """A context manager that gives an empty home and an empty external database, then rolls back."""

    @contextmanager
    def empty_installation():
        settings.HOME, settings.DATABASE_URL = Home(tmp_path / "new"), "external"
        backends._bubblewrap.cache_clear()
        with transaction.atomic():
            connection.cursor().execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
            yield settings.HOME
            transaction.set_rollback(True)

    return empty_installation


@pytest.fixture
def edit_backup(tmp_path):
    """Copies a backup with some members replaced. The manifest's hashes match unless `rehash` is false."""

    def edit_backup(path, members=None, rehash=True, **fields):
        with zipfile.ZipFile(path) as zipped:
            held = {name: zipped.read(name) for name in zipped.namelist()} | (members or {})
        manifest = json.loads(held.pop(MANIFEST)) | fields
        if rehash:
            manifest["hashes"] = {name: hashlib.sha256(data).hexdigest() for name, data in held.items()}
        with zipfile.ZipFile(tmp_path / "edited.zip", "w") as zipped:
            for name, data in (held | {MANIFEST: json.dumps(manifest)}).items():
                zipped.writestr(name, data)
        return tmp_path / "edited.zip"

    return edit_backup
