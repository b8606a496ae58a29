"""Finds and reads skills in a folder, either in an agent's container or on this machine."""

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
    """A folder that holds a SKILL.md."""

    path: str
    name: str
    """The name in its frontmatter, or an empty string."""

    @property
    def folder(self) -> str:
        return posixpath.basename(self.path)


class FolderScan(BaseModel, frozen=True):
    folder: str | None
    """The folder's real path, or None if it does not exist."""
    skills: Sequence[Candidate] = ()
    git: str | None = None
    """The git folder of the repository that it is in. For a bare one, that is the folder itself."""
    commit: str = Field("", pattern=r"^([0-9a-f]{40})?$")


class Find(PathRequest[FolderScan]):
    function = "skills.find"


class EncodedFile(BaseModel):
    path: str
    data: Base64Bytes
    is_executable: bool


class SkillFiles(BaseModel):
    files: list[EncodedFile] = Field(max_length=packages.MAX_FILES)


class ReadFiles(PathRequest[SkillFiles]):
    function = "skills.read_files"
    max_files: int = packages.MAX_FILES
    max_bytes: int = packages.MAX_BYTES


@dataclass(frozen=True)
class FolderReader:
    """Reads under `root` in the agent's container or, without an agent, on this machine."""

    root: str = WORKSPACE
    agent: Agent | None = None

    def find(self, path: str) -> FolderScan:
        return self._send(Find(path=path, root=self.root))

    def files(self, path: str) -> list[File]:
        answer = self._send(ReadFiles(path=path, root=self.root))
        return [File(each.path, each.data, each.is_executable) for each in answer.files]

    def _send(self, request: PathRequest[Answer]) -> Answer:
        if self.agent:
            return lifecycle.send_request(self.agent, request)
        try:
            return request.read(getattr(guest, request.function.partition(".")[2])(**request.model_dump()))
        except (OSError, ValueError) as error:
            raise RequestFailed(f"{getattr(error, 'strerror', None) or error}.") from None
