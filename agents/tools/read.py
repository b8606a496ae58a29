"""Reads a file in the agent's container."""

from pydantic import BaseModel, Field

from agents.base.results import Result
from agents.sandbox import lifecycle, requests
from agents.sandbox.requests import MAX_BYTES, MAX_LINES
from agents.tools import pictures
from agents.tools.base import Context
from agents.tools.container_tool import PATH_NAMES, ContainerTool, ShortText, ask, path_arguments


class Passage(BaseModel, frozen=True):
    path: ShortText = Field(
        description="Relative to the working folder, or absolute", validation_alias=PATH_NAMES
    )
    offset: int | None = Field(None, ge=0, description="The first line to read, from 1")
    limit: int | None = Field(None, ge=0, description="How many lines at most")


class Read(ContainerTool[Passage]):
    name = "read"
    label = "Read files"
    description = (
        f"Read a text file, up to {MAX_LINES} lines or {MAX_BYTES >> 10} KB at a time. "
        "A jpg, png, gif or webp picture is attached for you to see."
    )
    arguments = Passage
    changes = False
    action = "filesystem.file.read"

    def work(self, context: Context, arguments: Passage) -> Result:
        first, most = arguments.offset or 1, min(arguments.limit or MAX_LINES, MAX_LINES)
        place = path_arguments(context, arguments.path)
        text = ask(context, requests.Read(**place, offset=first, max_lines=most))
        if text.is_picture:
            data = lifecycle.read_file(context.conversation.agent, max_bytes=pictures.MAX_FILE_BYTES, **place)
            picture, words = pictures.prepare(data)
            return Result.succeeded(f"Read {arguments.path}, {words}.", picture=picture)
        sentences = [f"Read lines {first} to {first + text.lines - 1} of {arguments.path}."]
        if not text.lines:
            sentences = [f"{arguments.path} is empty."]
        if text.is_cut:
            sentences.append(f"Line {first} is cut at {MAX_BYTES >> 10} KB; a command can read the rest.")
        if text.next_offset:
            sentences.append(f"There is more: use offset={text.next_offset} to go on.")
        return Result.succeeded(
            " ".join(sentences), data=text.model_dump(include={"text", "next_offset"}, exclude_none=True)
        )


TOOL = Read()
