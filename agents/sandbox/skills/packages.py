"""Validates a skill's files, and bundles them into a `Package` that can be installed."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from agents.sandbox.base import File
from agents.sandbox.guest.skills import MANIFEST, MAX_PATH
from agents.sandbox.skills import manifest
from agents.sandbox.skills.manifest import Manifest
from console.errors import Refusal

MAX_FILES = 500
MAX_BYTES = 5 * 2**20
NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(-[a-z0-9]+)*")


@dataclass(frozen=True)
class Package:
    name: str
    manifest: Manifest
    files: tuple[File, ...]
    digest: str
    source: str
    commit: str = ""


def build_package(files: Sequence[File], folder: str, source: str, commit: str = "") -> Package:
    """Validate a skill's files and hash them. `folder` is its name if the frontmatter gives none."""
    check_paths(files)
    data = next((file.data for file in files if file.path == MANIFEST), None)
    if data is None or len(data) > manifest.MAX_BYTES:
        raise Refusal(f"{MANIFEST} has to be a file of {manifest.MAX_BYTES:,} bytes at most.")
    found = manifest.read(data)
    name = found.name or folder
    if not NAME.fullmatch(name):
        raise Refusal(
            f"{name[:80]!a} is no name for a skill. In {MANIFEST}, give it a name of up to 64 lower-case "
            "letters, digits and single hyphens."
        )
    ordered = tuple(sorted(files, key=lambda file: file.path))
    digest = hashlib.sha256()
    for file in ordered:
        digest.update(f"{file.path}\0{file.is_executable:d}\0{len(file.data)}\0".encode() + file.data)
    return Package(name, found, ordered, digest.hexdigest(), source, commit)


def check_paths(files: Sequence[File]) -> None:
    """Refuse unsafe or clashing paths. They may come from a container, and are written to our disk."""
    paths = {file.path for file in files}
    for path in paths:
        is_plain = path.isprintable() and {"", ".", ".."}.isdisjoint(path.split("/"))
        parents = map(str, PurePosixPath(path).parents)
        if not is_plain or len(path.encode()) > MAX_PATH or not paths.isdisjoint(parents):
            raise Refusal(f"{path[:80]!a} is no plain path within the folder. Rename it.")
    if len(paths) < len(files):
        raise Refusal("Two of its files have the same name. Rename one.")
