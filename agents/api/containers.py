"""The Status API: reports containers' state, and runs commands in them."""

import shlex
from typing import Annotated

from django.http import HttpResponse
from ninja import Path, Router
from ninja.errors import HttpError
from pydantic import BaseModel, Field, StringConstraints

from agents.api import openclaw_commands
from agents.api.auth import KeyAuth, KeyRequest, Problem, agent_named
from agents.base.results import CallStatus
from agents.llm.base import ToolCall
from agents.models import Agent, Call, Channel, Container
from agents.policy.commands.evaluation import MAX_LENGTH
from agents.runtime import direct_calls, inbox
from agents.sandbox.requests import CommandOutcome
from agents.sandbox.status import CamelCaseModel, ContainerStatus
from agents.tools.exec import DEFAULT_SECONDS, MAX_SECONDS
from console.access import OPERATORS
from console.celery import Queue
from console.changes import Actor
from console.health import read_health

MAX_WORDS = 1000
ERRORS = frozenset({400, 401, 403, 404, 413, 422, 429, 503, 504})

Name = Annotated[str, Path(description="`<shop>-<agent>`, such as `demo-assistant`.")]
Word = Annotated[str, StringConstraints(max_length=MAX_LENGTH, pattern=r"^[^\x00]*$")]


class Command(BaseModel):
    command: list[Word] = Field(
        min_length=1, max_length=MAX_WORDS, description="A program and its arguments. No shell reads them."
    )
    timeout: float = Field(DEFAULT_SECONDS, ge=1, le=MAX_SECONDS, description="In seconds.")


class Ended(CamelCaseModel):
    exit_code: int = Field(description="124 if it timed out.")
    stdout: str
    stderr: str = Field(
        description="Ends with a line from Keepword if it cut the output or ended the command."
    )


router = Router(auth=KeyAuth(OPERATORS), tags=["Status"], by_alias=True)


@router.get("", response={200: list[ContainerStatus], ERRORS: Problem})
@router.get("/", response={200: list[ContainerStatus], ERRORS: Problem}, include_in_schema=False)
def list_containers(request: KeyRequest) -> list[ContainerStatus]:
    """The containers of the key's shop. Asking wakes none."""
    containers = Container.objects.filter(agent__in=request.auth.shop.agents.all()).order_by("agent__slug")
    return [*map(ContainerStatus.of, containers.select_related("agent__shop"))]


@router.get("/{name}", response={200: ContainerStatus, ERRORS: Problem})
def get_container(request: KeyRequest, name: Name) -> ContainerStatus:
    return ContainerStatus.of(agent_named(request.auth, name).container)


@router.post("/{name}/exec", response={200: Ended, ERRORS: Problem})
def run_command(request: KeyRequest, response: HttpResponse, name: Name, body: Command) -> Ended:
    """`openclaw status`, `config get tools` and `skills list` answer from Keepword's state, in text or with
    `--json`. Any other command runs in the container, under the agent's policy. Each gets a receipt."""
    agent, actor = agent_named(request.auth, name), Actor.of(request.auth)
    outcome = openclaw_commands.answer(actor, agent, body.command) or _run_in_container(
        actor, agent, body, response
    )
    stderr = outcome.stderr
    if outcome.notes:
        stderr += "\n" * (stderr[-1:] not in "\n") + f"keepword: {' '.join(outcome.notes)}\n"
    return Ended(exit_code=outcome.exit_code, stdout=outcome.stdout, stderr=stderr)


def _run_in_container(actor: Actor, agent: Agent, body: Command, response: HttpResponse) -> CommandOutcome:
    """Send the command through the gate as an `exec` call, and wait for its outcome."""
    command = shlex.join(body.command)
    if len(command) > MAX_LENGTH:
        raise HttpError(422, f"The command is over {MAX_LENGTH:,} characters. Put it in a script file.")
    if not read_health().workers[Queue.TURNS]:
        raise HttpError(503, "No worker is running, so the command was not run. Try again shortly.")
    principal = inbox.principal_of(agent, actor.id, actor.label, is_staff=True)
    call = ToolCall("", "exec", {"command": command, "timeout": body.timeout})
    turn = direct_calls.accept(agent, Channel.STATUS, principal, call, command)
    response["Keepword-Chain"] = turn.conversation.chain.name
    inbox.wait_for_reply(turn, direct_calls.ABANDONED_AFTER.total_seconds())
    result = Call.objects.get(step__turn=turn).result
    if result is None or result.status is CallStatus.UNKNOWN:
        raise HttpError(504, "The command may or may not have run. Check before you send it again.")
    if not result.data:
        raise HttpError(403 if result.status is CallStatus.DENIED else 503, result.summary)
    return CommandOutcome.model_validate(result.data)
