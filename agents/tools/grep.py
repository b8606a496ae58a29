"""Searches the text of files in the agent's container."""

from pydantic import AliasChoices, BaseModel, Field

from agents.base.results import Result
from agents.sandbox import requests
from agents.tools.base import Context
from agents.tools.container_tool import ContainerTool, ShortText, ask, path_arguments

DEFAULT_MATCHES = 100
MAX_CONTEXT = 100


class Search(BaseModel, frozen=True):
    pattern: ShortText = Field(description="A regular expression, unless literal is true")
    path: ShortText | None = Field(None, description="A file or folder; leave out for the working folder")
    glob: ShortText | None = Field(
        None,
        description="Only files like this, such as *.py or docs/**/*.md",
        validation_alias=AliasChoices("glob", "include"),
    )
    ignore_case: bool | None = Field(None, validation_alias=AliasChoices("ignoreCase", "ignore_case"))
    literal: bool | None = None
    context: int | None = Field(None, ge=0, le=MAX_CONTEXT, description="Lines to show around each match")
    limit: int | None = Field(
        None, ge=0, description=f"How many matches at most; {DEFAULT_MATCHES} if left out"
    )


class Grep(ContainerTool[Search]):
    name = "grep"
    label = "Search in files"
    description = "Find lines in files, as path:line: text. Hidden files count; those in .gitignore do not."
    arguments = Search
    changes = False
    action = "filesystem.file.read"

    def work(self, context: Context, arguments: Search) -> Result:
        options = {
            "--ignore-case": arguments.ignore_case,
            "--fixed-strings": arguments.literal,
            f"--context={arguments.context}": arguments.context,
        }
        request = requests.Grep(
            **path_arguments(context, arguments.path or "."),
            pattern=arguments.pattern,
            options=[option for option, wanted in options.items() if wanted],
            glob=arguments.glob,
            limit=arguments.limit or DEFAULT_MATCHES,
        )
        found = ask(context, request)
        summary = f"Found {found.matches or 'no'} {'match' if found.matches == 1 else 'matches'}."
        if found.is_cut:
            summary += " The list is cut, and there are more: narrow the search, or raise limit."
        return Result.succeeded(summary, data={"text": "\n".join(found.lines)})


TOOL = Grep()
