"""The base class of tools that work in the agent's container."""

import posixpath
from abc import abstractmethod
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, Field

from agents.base.container_paths import SKILLS, WORKSPACE
from agents.base.results import Result
from agents.models import Agent, Container
from agents.policy.commands.paths import expand_home, is_in_skills
from agents.sandbox import backends, lifecycle
from agents.sandbox.base import NoAnswer, Unavailable
from agents.sandbox.requests import Answer, OutsideRoot, Request, RequestFailed
from agents.tools.base import Arguments, Context, Tool


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("it cannot hold a NUL character")
    return text


ShortText = Annotated[str, Field(max_length=4096), AfterValidator(_without_nul)]
PATH_NAMES = AliasChoices("path", "file_path", "filePath")  # Models know these from other runtimes.


class ContainerTool(Tool[Arguments]):
    @abstractmethod
    def work(self, context: Context, arguments: Arguments) -> Result: ...

    def missing_setup(self, agent: Agent) -> str | None:
        return backends.unavailable_reason()

    def run(self, context: Context, arguments: Arguments) -> Result:
        about = f"{self.name} {path}" if (path := getattr(arguments, "path", None)) else self.name
        try:
            return self.work(context, arguments)
        except OutsideRoot as error:
            return Result.denied(f"{about} was refused (workspaceOnly). {error}")
        except (RequestFailed, Unavailable) as error:
            return Result.failed(f"{about} failed. {error}")
        except NoAnswer as error:
            if self.changes:
                return self.unknown_result()
            return Result.failed(f"{about} failed. {error}")


def ask(context: Context, request: Request[Answer]) -> Answer:
    return lifecycle.send_request(context.conversation.agent, request)


def working_folder(context: Context) -> str:
    return Container.objects.values_list("folder", flat=True).get(agent=context.conversation.agent)


def path_arguments(context: Context, path: str) -> dict[str, Any]:
    """Return a request's `path` and `root`. The container resolves the path, since only it sees the links."""
    path = posixpath.join(working_folder(context), expand_home(path))
    confined = SKILLS if is_in_skills(posixpath.normpath(path)) else WORKSPACE
    return {"path": path, "root": confined if context.policy.workspace_only else "/"}
