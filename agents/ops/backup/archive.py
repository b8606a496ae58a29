"""The backup file's format: a ZIP of tables, keys and workspaces, with a manifest of their hashes."""

import hashlib
import os
import re
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import AwareDatetime, BaseModel, ValidationError

from console.errors import Refusal

FORMAT = 1
MANIFEST = "keepword-backup.json"
MAX_MANIFEST_BYTES = 16 * 2**20
Part = Literal["database", "keys", "workspaces"]
MEMBER = re.compile(r"(database|keys|workspaces)/(?!\.\.?\Z)[^/\0]{1,255}")
UNREADABLE = (BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)


class Header(BaseModel):
    """The fields that the manifest will have in every version of the format."""

    format: int
    release: str


class Layout(BaseModel):
    """The database's schema at backup time, so that a later release can recreate and then migrate it."""

    migrations: list[tuple[str, str]]
    columns: dict[str, list[str]]
    sequences: dict[str, int]


class Manifest(Header):
    made_at: AwareDatetime
    layout: Layout
    daemon_keys: list[str] | None = None
    """The signer daemon's public keys: None if there was none, and empty if it did not answer."""
    hashes: dict[str, str] = {}


class Writer:
    def __init__(self, zipped: ZipFile) -> None:
        self._zipped, self._hashes = zipped, dict[str, str]()

    def add(self, part: Part, name: str, chunks: Iterable[bytes | memoryview]) -> None:
        digest = hashlib.sha256()
        with self._zipped.open(f"{part}/{name}", "w", force_zip64=True) as member:
            for chunk in chunks:
                digest.update(chunk)
                member.write(chunk)
        self._hashes[f"{part}/{name}"] = digest.hexdigest()

    def finish(self, manifest: Manifest) -> None:
        complete = manifest.model_copy(update={"hashes": self._hashes})
        self._zipped.writestr(MANIFEST, complete.model_dump_json(indent=1))


class Reader:
    def __init__(self, zipped: ZipFile, manifest: Manifest) -> None:
        self._zipped, self.manifest = zipped, manifest

    def names(self, part: Part) -> list[str]:
        return [name.partition("/")[2] for name in self.manifest.hashes if name.startswith(f"{part}/")]

    def open(self, part: Part, name: str) -> IO[bytes]:
        return self._zipped.open(f"{part}/{name}")

    def size(self, part: Part) -> int:
        """Return a part's unpacked size. `zipfile` never unpacks more than a member declares."""
        return sum(self._zipped.getinfo(f"{part}/{name}").file_size for name in self.names(part))

    def check_hashes(self) -> None:
        for name, expected in self.manifest.hashes.items():
            try:
                with self._zipped.open(name) as member:
                    is_intact = hashlib.file_digest(member, "sha256").hexdigest() == expected  # type: ignore[call-overload]
            except UNREADABLE:
                is_intact = False
            if not is_intact:
                raise damaged_error(f"{name!r} is not as it was written")


def damaged_error(detail: str) -> Refusal:
    return Refusal(f"The backup is damaged or was changed: {detail}. Use another copy of it.")


@contextmanager
def open_writer(path: Path) -> Iterator[Writer]:
    """Write a backup that only its owner can read. It appears at `path` once complete and on disk."""
    _refuse_existing(path)
    with tempfile.TemporaryDirectory(".partial", ".keepword-", path.parent) as folder:
        draft = Path(folder, "backup")
        draft.touch(0o600)
        with draft.open("wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as zipped:
                yield Writer(zipped)
            file.flush()
            os.fsync(file.fileno())
        try:
            path.hardlink_to(draft)
        except OSError:  # The path was created meanwhile, or the file system has no hard links.
            _refuse_existing(path)
            draft.rename(path)


@contextmanager
def open_reader(path: Path) -> Iterator[Reader]:
    """Open a backup, and check that it holds exactly the members that its manifest lists."""
    if not path.is_file():
        raise Refusal(f"There is no file {path}. Name one that `keepword backup` wrote.")
    with path.open("rb") as file, ExitStack() as stack:
        try:
            zipped = stack.enter_context(ZipFile(file))
            if any(each.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for each in zipped.infolist()):
                raise BadZipFile  # With other methods, the unpacked size is unbounded.
            with zipped.open(MANIFEST) as member:
                manifest = _parse(member.read(MAX_MANIFEST_BYTES))
        except (*UNREADABLE, KeyError):
            raise Refusal(
                f"{path} is not a Keepword backup, or is cut short. Give a whole file from `keepword backup`."
            ) from None
        if sorted(zipped.namelist()) != sorted([MANIFEST, *manifest.hashes]):
            raise damaged_error("it does not hold what its manifest lists")
        if stray := next((name for name in manifest.hashes if not MEMBER.fullmatch(name)), None):
            raise damaged_error(f"{stray!r:.200} has no place in one")
        yield Reader(zipped, manifest)


def too_new_error(header: Header) -> Refusal:
    return Refusal(
        f"A later Keepword made this backup (release {header.release!r:.40}, format {header.format}). "
        "Restore it with that release or a newer one."
    )


def _parse(text: bytes) -> Manifest:
    try:
        if (header := Header.model_validate_json(text)).format > FORMAT:
            raise too_new_error(header)
        return Manifest.model_validate_json(text)
    except ValidationError:
        raise damaged_error("its manifest cannot be read") from None


def _refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise Refusal(f"{path} exists, and a backup replaces nothing. Give the name of a new file.")
