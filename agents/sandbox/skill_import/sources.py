"""Resolves the source of a skill, which is a folder, a git address or GitHub's `owner/repo`."""

import posixpath
import re
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

import httpx2
from django.conf import settings

from agents.base.container_paths import WORKSPACE
from agents.models import Agent, Container
from agents.sandbox.base import write_files
from agents.sandbox.skill_import import git_checkout
from agents.sandbox.skill_import.folders import Candidate, FolderReader, FolderScan
from agents.sandbox.skills import packages
from agents.sandbox.skills.packages import Package
from console import outbound
from console.errors import Refusal
from console.models import Installation
from console.text import N_

GITHUB = "https://github.com"
MAX_SOURCE = 500
CHECKOUT_SECONDS = 30
NAMES_SHOWN = 30
_SHORTHAND = re.compile(r"[A-Za-z0-9][A-Za-z0-9-]*/(?!\.+\Z)[A-Za-z0-9_.-]+")
_OTHER_SCHEME = re.compile(r"[\w+.-]+(://|::)|[\w.-]+@[\w.-]+:")


@dataclass(frozen=True)
class SourceAccess:
    """The folders and private hosts from which a caller may install."""

    reader: FolderReader
    folder: str
    """The folder against which a relative path is resolved."""
    private_hosts: Collection[str]
    listed_in: str = N_("under System, Private hosts")
    """Where an admin lists those hosts, for error messages."""

    @classmethod
    def for_model(cls, agent: Agent) -> "SourceAccess":
        reader, folder = FolderReader(WORKSPACE, agent), _working_folder(agent)
        return cls(reader, folder, settings.WEB_PRIVATE_HOSTS, "in KEEPWORD_WEB_PRIVATE_HOSTS")

    @classmethod
    def for_operator(cls, agent: Agent) -> "SourceAccess":
        return cls(FolderReader(WORKSPACE, agent), _working_folder(agent), Installation.get().private_hosts)

    @classmethod
    def for_terminal(cls) -> "SourceAccess":
        return cls(FolderReader("/"), str(Path.cwd()), Installation.get().private_hosts)


@dataclass(frozen=True)
class OpenedSource:
    """A source whose files can now be read, and the skills that it holds."""

    address: str
    commit: str
    reader: FolderReader
    scan: FolderScan

    def choose(self, name: str | None) -> Candidate:
        """Return the skill with this name or folder name. Without a name, there must be only one."""
        skills = self.scan.skills
        named = [each for each in skills if each.name == name]
        named = named or [each for each in skills if name in (None, each.folder)]
        if len(named) == 1 or (name and named):
            return named[0]
        if not skills:
            raise Refusal("It has no SKILL.md at its root, in a folder there, or under skills/<name>/.")
        names = ", ".join((each.name or each.folder)[:64] for each in skills[:NAMES_SHOWN])
        names += f" and {len(skills) - NAMES_SHOWN:,} more" * (len(skills) > NAMES_SHOWN)
        problem = N_(f"It has no skill named {name}") if name else N_(f"It holds {len(skills):,} skills")
        raise Refusal(f"{problem}. Give the skill's name, one of: {names}.")

    def package(self, candidate: Candidate) -> Package:
        files = self.reader.files(candidate.path)
        return packages.build_package(files, candidate.folder, self.address, self.commit)


@dataclass(frozen=True)
class Source:
    address: str
    access: SourceAccess
    scan: FolderScan | None = None
    """What the source's folder holds, or None for a remote repository."""
    is_committed: bool = False
    """Whether to take its latest commit rather than its working files."""

    def package(self, name: str | None) -> Package:
        with self.opened() as opened_source:
            return opened_source.package(opened_source.choose(name))

    @contextmanager
    def opened(self) -> Iterator[OpenedSource]:
        """Make the source readable, checking a repository out into a temporary folder."""
        if self.scan and not self.is_committed:
            yield OpenedSource(self.address, self.scan.commit, self.access.reader, self.scan)
            return
        with TemporaryDirectory(prefix="keepword-skill-") as temporary:
            scratch = Path(temporary).resolve()
            name = re.sub(r"(/?\.git)?/*\Z", "", self.address).rpartition("/")[2].lower()
            tree = scratch / "tree" / (name if packages.NAME.fullmatch(name) else "its repository")
            tree.parent.mkdir()
            commit = self._copy(self.scan, scratch, tree) if self.scan else self._clone(scratch, tree)
            reader = FolderReader(str(tree))
            yield OpenedSource(self.address, commit, reader, reader.find(str(tree)))

    def _copy(self, scan: FolderScan, scratch: Path, tree: Path) -> str:
        objects = f"{scan.git}/objects"
        if self.access.reader.agent:
            # Skip info/, which could point git at other object folders on the server.
            files = [each for each in self.access.reader.files(objects) if not each.path.startswith("info/")]
            packages.check_paths(files)
            write_files(scratch / "objects", files)
            objects = str(scratch / "objects")
        return _check_out(objects, scan.commit, tree)

    def _clone(self, scratch: Path, tree: Path) -> str:
        from agents.sandbox.skill_import import git_fetch  # dulwich is slow to import.

        (scratch / "objects" / "pack").mkdir(parents=True)
        try:
            commit = git_fetch.download(self.address, self.access.private_hosts, scratch / "pack")
        except outbound.PrivateAddress as error:
            raise outbound.PrivateAddress(
                N_(f"{error} An admin can allow it {self.access.listed_in}.")
            ) from None
        return _check_out(str(scratch / "objects"), commit, tree, str(scratch / "pack"))


def locate(address: str, access: SourceAccess) -> Source:
    """Resolve a source without using the network. An existing folder wins over `owner/repo`."""
    if not (0 < len(address) <= MAX_SOURCE and address.isprintable()):
        raise Refusal(f"Give a folder, owner/repo or a git address, in {MAX_SOURCE} characters at most.")
    if address.startswith(("http://", "https://")):
        if re.match(r"https?://[^/]*@", address):
            raise Refusal("Leave credentials out of the address. Install a private repository from a clone.")
        if outbound.url_error(address):
            raise Refusal(
                "That is no repository's address. Give one like https://example.com/owner/repo.git."
            )
        return Source(str(httpx2.URL(address)), access)
    is_url = address.startswith("file://")
    if not is_url and _OTHER_SCHEME.match(address):
        raise Refusal("Repositories are fetched only over https:// or http://. Give that address.")
    path = posixpath.join(access.folder, unquote(address.removeprefix("file://")) if is_url else address)
    scan = access.reader.find(path)
    if scan.folder is None and _SHORTHAND.fullmatch(address):
        return Source(f"{GITHUB}/{address.removesuffix('.git')}.git", access)
    if scan.folder is None:
        raise Refusal(f"There is no folder {address}. Check its spelling.")
    is_committed = scan.git == scan.folder or (is_url and scan.git == f"{scan.folder}/.git")
    return Source(posixpath.normpath(path), access, scan, is_committed)


def _working_folder(agent: Agent) -> str:
    return Container.objects.values_list("folder", flat=True).get(agent=agent)


def _check_out(objects: str, commit: str, tree: Path, *pack: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{40}", commit):
        raise Refusal("The repository has no commit on its default branch. Commit the skill first.")
    command = [sys.executable, "-P", git_checkout.__file__, objects, commit, str(tree), *pack]
    try:
        code = subprocess.run(command, capture_output=True, timeout=CHECKOUT_SECONDS, env={}).returncode
    except subprocess.TimeoutExpired:
        code = git_checkout.EXIT_TOO_LARGE
    if code == git_checkout.EXIT_TOO_LARGE:
        raise Refusal(
            f"The repository is too large: it may unpack to {git_checkout.MAX_BYTES >> 20} MB and "
            f"{git_checkout.MAX_ENTRIES:,} files, in {CHECKOUT_SECONDS} seconds. Install from a copy of the "
            "skill's own folder."
        )
    if code:
        raise Refusal("The repository's latest commit cannot be read. Check it with `git fsck`.")
    return commit
