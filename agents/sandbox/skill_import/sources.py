"""Turns what somebody typed into skills: a folder, a git repository, or `owner/repo`."""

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

GITHUB = "https://github.com"
MAX_SOURCE = 500
CHECKOUT_SECONDS = 30
NAMES_SHOWN = 30
_SHORTHAND = re.compile(r"[A-Za-z0-9][A-Za-z0-9-]*/(?!\.+\Z)[A-Za-z0-9_.-]+")
_OTHER_SCHEME = re.compile(r"[\w+.-]+(://|::)|[\w.-]+@[\w.-]+:")


@dataclass(frozen=True)
class SourceAccess:
    """Where somebody may install from."""

    disk: FolderReader
    folder: str
    """What a path is relative to."""
    private_hosts: Collection[str]
    listed_in: str

    @classmethod
    def for_model(cls, agent: Agent) -> "SourceAccess":
        hosts = settings.WEB_PRIVATE_HOSTS
        return cls(
            FolderReader(WORKSPACE, agent), _working_folder(agent), hosts, "in KEEPWORD_WEB_PRIVATE_HOSTS"
        )

    @classmethod
    def for_operator(cls, agent: Agent) -> "SourceAccess":
        hosts = Installation.get().private_hosts
        return cls(
            FolderReader(WORKSPACE, agent), _working_folder(agent), hosts, "under System, Private hosts"
        )

    @classmethod
    def for_terminal(cls) -> "SourceAccess":
        return cls(
            FolderReader("/"),
            str(Path.cwd()),
            Installation.get().private_hosts,
            "under System, Private hosts",
        )


@dataclass(frozen=True)
class OpenedSource:
    """The skills that a source holds."""

    address: str
    commit: str
    disk: FolderReader
    found: FolderScan

    def choose(self, name: str | None) -> Candidate:
        skills = self.found.skills
        named = [each for each in skills if each.name == name] or [
            each for each in skills if name in (None, each.folder)
        ]
        if len(named) == 1 or (name and named):
            return named[0]
        if not skills:
            raise Refusal("It has no SKILL.md at its root, in a folder there, or under skills/<name>/.")
        names = ", ".join((each.name or each.folder)[:64] for each in skills[:NAMES_SHOWN])
        names += f" and {len(skills) - NAMES_SHOWN:,} more" * (len(skills) > NAMES_SHOWN)
        problem = f"It has no skill named {name}" if name else f"It holds {len(skills):,} skills"
        raise Refusal(f"{problem}. Give the skill's name, one of: {names}.")

    def package(self, candidate: Candidate) -> Package:
        return packages.build_package(
            self.disk.files(candidate.path), candidate.folder, self.address, self.commit
        )


@dataclass(frozen=True)
class Source:
    address: str
    reach: SourceAccess
    found: FolderScan | None = None
    """None for one on the network."""
    is_committed: bool = False
    """Then its latest commit is taken, and not the files as they stand."""

    def package(self, name: str | None) -> Package:
        with self.opened() as offer:
            return offer.package(offer.choose(name))

    @contextmanager
    def opened(self) -> Iterator[OpenedSource]:
        if self.found and not self.is_committed:
            yield OpenedSource(self.address, self.found.commit, self.reach.disk, self.found)
            return
        with TemporaryDirectory(prefix="keepword-skill-") as temporary:
            scratch = Path(temporary).resolve()
            name = re.sub(r"(/?\.git)?/*\Z", "", self.address).rpartition("/")[2].lower()
            tree = scratch / "tree" / (name if packages.NAME.fullmatch(name) else "its repository")
            tree.parent.mkdir()
            commit = self._copy(self.found, scratch, tree) if self.found else self._clone(scratch, tree)
            disk = FolderReader(str(tree))
            yield OpenedSource(self.address, commit, disk, disk.find(str(tree)))

    def _copy(self, found: FolderScan, scratch: Path, tree: Path) -> str:
        objects = f"{found.git}/objects"
        if self.reach.disk.agent:
            # Without info/, which could name other folders of objects, and here those would be the server's.
            files = [each for each in self.reach.disk.files(objects) if not each.path.startswith("info/")]
            packages.check_paths(files)
            write_files(scratch / "objects", files)
            objects = str(scratch / "objects")
        return _check_out(objects, found.commit, tree)

    def _clone(self, scratch: Path, tree: Path) -> str:
        from agents.sandbox.skill_import import git_fetch  # Only an installation pays for dulwich's import.

        (scratch / "objects" / "pack").mkdir(parents=True)
        try:
            commit = git_fetch.download(self.address, self.reach.private_hosts, scratch / "pack")
        except outbound.PrivateAddress as error:
            raise outbound.PrivateAddress(f"{error} An admin can allow it {self.reach.listed_in}.") from None
        return _check_out(str(scratch / "objects"), commit, tree, str(scratch / "pack"))


def locate(typed: str, reach: SourceAccess) -> Source:
    """Asks nothing of the network. A folder that exists comes before `owner/repo`."""
    if not (0 < len(typed) <= MAX_SOURCE and typed.isprintable()):
        raise Refusal(f"Give a folder, owner/repo or a git address, in {MAX_SOURCE} characters at most.")
    if typed.startswith(("http://", "https://")):
        return Source(_checked(typed), reach)
    is_url = typed.startswith("file://")
    if not is_url and _OTHER_SCHEME.match(typed):
        raise Refusal("Repositories are fetched only over https:// or http://. Give that address.")
    path = posixpath.join(reach.folder, unquote(typed.removeprefix("file://")) if is_url else typed)
    found = reach.disk.find(path)
    if found.folder is None and _SHORTHAND.fullmatch(typed):
        return Source(f"{GITHUB}/{typed.removesuffix('.git')}.git", reach)
    if found.folder is None:
        raise Refusal(f"There is no folder {typed}. Check its spelling.")
    is_committed = found.git == found.folder or (is_url and found.git == f"{found.folder}/.git")
    return Source(posixpath.normpath(path), reach, found, is_committed)


def _checked(url: str) -> str:
    if re.match(r"https?://[^/]*@", url):
        raise Refusal("Leave credentials out of the address. Install a private repository from a clone.")
    if outbound.url_error(url):
        raise Refusal("That is no repository's address. Give one like https://example.com/owner/repo.git.")
    return str(httpx2.URL(url))


def _working_folder(agent: Agent) -> str:
    return Container.objects.values_list("folder", flat=True).get(agent=agent)


def _check_out(objects: str, commit: str, tree: Path, *pack: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{40}", commit):
        raise Refusal("The repository has no commit on its default branch. Commit the skill first.")
    command = [sys.executable, "-P", git_checkout.__file__, objects, commit, str(tree), *pack]
    try:
        code = subprocess.run(command, capture_output=True, timeout=CHECKOUT_SECONDS, env={}).returncode
    except subprocess.TimeoutExpired:
        code = git_checkout.REFUSED
    if code == git_checkout.REFUSED:
        raise Refusal(
            f"The repository is too large: it may unpack to {git_checkout.MAX_BYTES >> 20} MB and "
            f"{git_checkout.MAX_ENTRIES:,} files, in {CHECKOUT_SECONDS} seconds. Install from a copy of the "
            "skill's own folder."
        )
    if code:
        raise Refusal("The repository's latest commit cannot be read. Check it with `git fsck`.")
    return commit
