"""The requests that a container accepts, and their answers. Answers are untrusted, and so validated."""

import json
from typing import ClassVar, Generic, Literal, TypeVar, cast

from django.conf import settings
from pydantic import Base64Bytes, BaseModel, Field

from agents.base.container_paths import WORKSPACE
from agents.sandbox import guest
from agents.sandbox.base import Backend, NoAnswer
from console.errors import Refusal

MAX_LINES = 2000
MAX_BYTES = 50 * 1024
MAX_WRITTEN_BYTES = 64 * 2**20
GRACE_SECONDS = 10

Answer = TypeVar("Answer", bound=BaseModel)


class RequestFailed(Refusal):
    """The container received the request and could not carry it out."""


class OutsideRoot(RequestFailed):
    """The path leads outside the folder that the request is confined to."""


class Request(BaseModel, Generic[Answer]):
    """A call to `function`, a "module.name" in `guest`, with this model's fields as its arguments."""

    function: ClassVar[str]

    @property
    def seconds(self) -> float:
        """How long to wait for the answer."""
        return 30

    def read(self, value: object) -> Answer:
        """Validate an answer against the type parameter that this request's class declares."""
        (shape,) = cast("type[BaseModel]", type(self).__base__).__pydantic_generic_metadata__["args"]
        return cast("Answer", shape.model_validate(value))


class PathRequest(Request[Answer], Generic[Answer]):
    path: str
    root: str = WORKSPACE


class ShellRequest(Request[Answer], Generic[Answer]):
    shell: str = Field(default_factory=lambda: settings.SHELL)
    fallbacks: list[str] = Field(default_factory=lambda: [settings.CLAWNEO_SHELL, "zsh", "bash", "sh"])


class Text(BaseModel):
    is_picture: bool = False
    text: str = ""
    lines: int = 0
    next_offset: int | None = None
    is_cut: bool = False
    """Whether the text is a single line that was too long, and was truncated."""


class Read(PathRequest[Text]):
    function = "files.read"
    offset: int
    max_lines: int
    max_bytes: int = MAX_BYTES


class Chunk(BaseModel):
    data: Base64Bytes
    size: int
    version: str


class Fetch(PathRequest[Chunk]):
    function = "files.fetch"
    start: int
    length: int = 4 * 2**20


class Written(BaseModel):
    pass


class Write(PathRequest[Written]):
    function = "files.write"
    content: str


class Entry(BaseModel):
    name: str
    kind: Literal["file", "folder", "other"]
    size: int | None = None
    changed: float | None = None


class Listing(BaseModel):
    entries: list[Entry]
    total: int


class List(PathRequest[Listing]):
    function = "files.ls"
    limit: int
    start: int = 0


class Matches(BaseModel):
    lines: list[str]
    matches: int
    is_cut: bool


class Grep(PathRequest[Matches]):
    function = "files.grep"
    pattern: str
    options: list[str]
    glob: str | None
    limit: int
    max_bytes: int = MAX_BYTES


class Size(BaseModel):
    size: int = Field(ge=0, lt=2**63)


class Usage(Request[Size]):
    function = "files.usage"
    root: str = WORKSPACE


class ProbeAnswer(BaseModel):
    programs: frozenset[str]
    shell: str


class Probe(ShellRequest[ProbeAnswer]):
    function = "shell.probe"


class RunResult(BaseModel):
    exit_code: int = Field(ge=0, le=255)
    stdout: str
    stderr: str
    ended_by: Literal["timeout", "output"] | None


class CommandOutcome(BaseModel, frozen=True):
    """A command's result, as it is returned to the caller."""

    exit_code: int
    stdout: str
    stderr: str
    notes: tuple[str, ...] = ()
    """Notes on what Keepword did to the command or its output."""


class Run(ShellRequest[RunResult]):
    function = "shell.run"
    script: str
    folder: str
    makes_folder: bool = True
    timeout: float
    tail_bytes: int = 64 * 1024
    max_output: int = MAX_WRITTEN_BYTES

    @property
    def seconds(self) -> float:
        return self.timeout + GRACE_SECONDS


def send(backend: Backend, name: str, request: Request[Answer]) -> Answer:
    """Send a request to a running container, and return its validated answer."""
    module, _, function = request.function.partition(".")
    call = {"source": guest.source(module), "function": function, "arguments": request.model_dump()}
    line = json.dumps(call)
    try:
        reply = json.loads(backend.exchange(name, line.encode(), request.seconds))
        if "error" in reply:
            raise (OutsideRoot if reply["kind"] == "Outside" else RequestFailed)(f"{reply['error']:.500}.")
        return request.read(reply["value"])
    except (ValueError, TypeError, KeyError, RecursionError):
        raise NoAnswer("The container's answer could not be read.") from None
