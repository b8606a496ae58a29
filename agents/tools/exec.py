"""Runs a shell command in the agent's container."""

from collections.abc import Callable

from pydantic import AliasChoices, BaseModel, Field

from agents.base.messages import phrase
from agents.base.proposals import Proposal
from agents.base.results import CallStatus, Result
from agents.models import Agent
from agents.policy.commands.evaluation import judge_command
from agents.sandbox import requests
from agents.sandbox.controls import resolve_folder
from agents.sandbox.requests import MAX_BYTES, MAX_LINES, MAX_WRITTEN_BYTES, CommandOutcome, RunResult
from agents.tools.base import Context
from agents.tools.container_tool import ContainerTool, ask, working_folder
from audit.protocol.receipts import Risk

DEFAULT_SECONDS = 30
MAX_SECONDS = 60
TIMED_OUT = 124  # The exit code that timeout(1) gives.

STAFF_SCRIPT_REWRITERS: list[Callable[[Agent, str], str]] = []
"""Applied to a staff member's script once it is judged. The API registers its `openclaw` answers here."""


class Command(BaseModel, frozen=True):
    command: str
    timeout: float | None = Field(
        None,
        allow_inf_nan=False,
        description=f"Seconds; {DEFAULT_SECONDS} if left out, and {MAX_SECONDS} at most",
        validation_alias=AliasChoices("timeout", "timeoutSeconds"),
    )
    workdir: str | None = Field(
        None,
        description="Where it starts; leave out for the working folder",
        validation_alias=AliasChoices("workdir", "cwd"),
    )


class Exec(ContainerTool[Command]):
    name = "exec"
    label = "Run commands"
    description = (
        "Run a shell command in your container. Pipes, && and redirects work; variables, $(…), loops and & "
        "do not, so put those in a script. Use tmux for what has to keep running."
    )
    arguments = Command
    changes = True
    figures = {"folder": str}
    action = "system.command.execute"
    risk = Risk.HIGH

    def propose(self, context: Context, arguments: Command) -> Proposal:
        folder, command = resolve_folder(working_folder(context), arguments.workdir or ""), arguments.command
        title = phrase("Run a command in {folder}", folder=folder)
        return Proposal(title=title, detail=command, figures={"folder": folder}, command=command)

    def work(self, context: Context, arguments: Command) -> Result:
        assert context.proposal
        folder = context.proposal.figures["folder"]
        seconds = min(max(arguments.timeout or DEFAULT_SECONDS, 1), MAX_SECONDS)
        script = judge_command(arguments.command, context.policy, folder).script  # Never the text as typed.
        if context.principal.is_staff:
            for rewrite in STAFF_SCRIPT_REWRITERS:
                script = rewrite(context.conversation.agent, script)
        run = requests.Run(script=script, folder=folder, makes_folder=not arguments.workdir, timeout=seconds)
        outcome = _outcome(ask(context, run), seconds)
        return Result(
            status=CallStatus.FAILED if outcome.exit_code else CallStatus.SUCCEEDED,
            summary=" ".join([f"The command ended with exit code {outcome.exit_code}.", *outcome.notes]),
            data=outcome.model_dump(mode="json", exclude_defaults=True),
        )


def _outcome(ran: RunResult, seconds: float) -> CommandOutcome:
    """Cut a command's output to the limits. Errors get a fifth of them, or all that the output leaves."""
    stdout = _tail(ran.stdout, beside=_tail(ran.stderr, share=0.2))
    stderr = _tail(ran.stderr, beside=stdout)
    notes = []
    if ran.ended_by == "timeout":
        notes.append(f"It timed out after {seconds:g} s, and was ended with all that it had started.")
    if ran.ended_by == "output":
        notes.append(f"It was ended for writing over {MAX_WRITTEN_BYTES >> 20} MB of output.")
    if (stdout, stderr) != (ran.stdout, ran.stderr):
        notes.append(f"Its output is cut to the last {MAX_LINES:,} lines or {MAX_BYTES >> 10} KB.")
    code = TIMED_OUT if ran.ended_by == "timeout" else ran.exit_code or int(bool(ran.ended_by))
    return CommandOutcome(exit_code=code, stdout=stdout, stderr=stderr, notes=tuple(notes))


def _tail(text: str, *, beside: str = "", share: float = 1) -> str:
    lines = int(MAX_LINES * share) - len(beside.encode().splitlines())
    size = int(MAX_BYTES * share) - len(beside.encode())
    if min(lines, size) <= 0:
        return ""
    return b"".join(text.encode().splitlines(keepends=True)[-lines:])[-size:].decode(errors="ignore")


TOOL = Exec()
