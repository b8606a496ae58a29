"""Lists a folder in the agent's container."""

from itertools import accumulate

from pydantic import BaseModel, Field

from agents.base.results import Result
from agents.sandbox import requests
from agents.tools.base import Context
from agents.tools.container_tool import ContainerTool, ShortText, ask, path_arguments

DEFAULT_ENTRIES = 500
MAX_ENTRIES = 5000


class Folder(BaseModel, frozen=True):
    path: ShortText | None = Field(None, description="Leave out for the working folder")
    limit: int | None = Field(
        None, ge=0, description=f"How many entries at most; {DEFAULT_ENTRIES} if left out"
    )


class List(ContainerTool[Folder]):
    name = "ls"
    label = "List folders"
    description = "List a folder in alphabetical order, dotfiles included. A folder's name ends with /."
    arguments = Folder
    changes = False
    action = "filesystem.file.read"

    def work(self, context: Context, arguments: Folder) -> Result:
        path, most = arguments.path or ".", min(arguments.limit or DEFAULT_ENTRIES, MAX_ENTRIES)
        listing = ask(context, requests.List(**path_arguments(context, path), limit=most))
        names = [entry.name + "/" * (entry.kind == "folder") for entry in listing.entries]
        sizes = accumulate(len(name.encode()) + 1 for name in names)
        shown = names[: sum(size <= requests.MAX_BYTES for size in sizes)]
        summary = f"{path} has {listing.total:,} {'entry' if listing.total == 1 else 'entries'}."
        if len(shown) < listing.total:
            summary += f" The list is cut after {len(shown):,}. Raise limit, or list less with a command."
        return Result.succeeded(summary, data={"entries": [*shown]})


TOOL = List()
