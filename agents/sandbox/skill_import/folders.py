"""Reads skills out of a folder, in a container or on this machine, by the same two requests."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Base64Bytes, BaseModel, Field

from agents.base.container_paths import WORKSPACE
from agents.models import Agent
from agents.sandbox import lifecycle
from agents.sandbox.base import File
from agents.sandbox.guest import skills as guest
from agents.sandbox.requests import Answer, PathRequest, RequestFailed
from agents.sandbox.skills import packages


class Candidate(BaseModel, frozen=True):
    path: str
    name: str
    """From its frontmatter, if that has one."""

    @property
    def folder(self) -> str:
        return posixpath.basename(self.path)


class FolderScan(BaseModel, frozen=True):
    folder: str | None
    """None if there is no such folder."""
    skills: Sequence[Candidate] = ()
    git: str | None = None
    """The git folder of the repository that it is in. For a bare one, that is the folder itself."""
    commit: str = Field("", pattern=r"^([0-9a-f]{40})?$")


class Find(PathRequest[FolderScan]):
    function = "skills.find"


class Encoded(BaseModel):
    path: str
    data: Base64Bytes
    is_executable: bool


class Gathered(BaseModel):
    files: list[Encoded] = Field(max_length=packages.MAX_FILES)


class Gather(PathRequest[Gathered]):
    function = "skills.gather"
    most_files: int = packages.MAX_FILES
    most_bytes: int = packages.MAX_BYTES


@dataclass(frozen=True)
class FolderReader:
    """All that is under `root`: in the agent's container or, without an agent, on this machine."""

    root: str = WORKSPACE
    agent: Agent | None = None

    def find(self, path: str) -> FolderScan:
        return self._ask(Find(path=path, root=self.root))

    def files(self, path: str) -> list[File]:
        gathered = self._ask(Gather(path=path, root=self.root))
        return [File(each.path, each.data, each.is_executable) for each in gathered.files]

    def _ask(self, request: PathRequest[Answer]) -> Answer:
        if self.agent:
            return lifecycle.send_request(self.agent, request)
        try:
            return request.read(getattr(guest, request.function.partition(".")[2])(**request.model_dump()))
        except (OSError, ValueError) as error:
            raise RequestFailed(f"{getattr(error, 'strerror', None) or error}.") from None
