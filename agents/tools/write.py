"""Writes a whole file in the agent's container, atomically."""

from contextlib import suppress

from pydantic import BaseModel, Field

from agents.base.results import Result
from agents.sandbox import requests
from agents.tools.base import Context
from agents.tools.container_tool import PATH_NAMES, ContainerTool, ShortText, ask, path_arguments
from audit.protocol.receipts import Risk
from console.errors import Refusal


class File(BaseModel, frozen=True):
    path: ShortText = Field(
        description="Relative to the working folder, or absolute", validation_alias=PATH_NAMES
    )
    content: str


class Write(ContainerTool[File]):
    name = "write"
    label = "Write files"
    description = "Create a text file, or replace all of one. Missing folders are made."
    arguments = File
    changes = True
    action = "filesystem.file.create"
    risk = Risk.LOW

    def work(self, context: Context, arguments: File) -> Result:
        ask(context, requests.Write(**path_arguments(context, arguments.path), content=arguments.content))
        return _written(arguments)

    def read_back(self, context: Context, arguments: File) -> Result | None:
        """Check whether the file has the new text.

        Other text proves nothing, as it may have changed since.
        """
        wanted = arguments.content.encode()
        with suppress(Refusal):
            fetch = requests.Fetch(**path_arguments(context, arguments.path), start=0, length=len(wanted) + 1)
            if ask(context, fetch).data == wanted:
                return _written(arguments)
        return self.unknown_result()


def _written(file: File) -> Result:
    summary = f"Wrote {len(file.content.encode()):,} bytes to {file.path}."
    return Result.succeeded(summary)


TOOL = Write()
