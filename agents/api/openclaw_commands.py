"""Answers the `openclaw` commands that operators' scripts send, from Keepword's own state."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from uuid import uuid4

from django.conf import settings
from django.db.models import Count, Max, Min, Q
from pydantic import JsonValue

from agents.api import skill_report
from agents.channels.base import Condition
from agents.channels.links import standings
from agents.llm.choice import model_label
from agents.models import Agent, Channel, Turn, conversations, policies
from agents.openclaw.config.writer import tools_block
from agents.policy.commands import grammar
from agents.policy.commands.words import Word
from agents.sandbox import backends
from agents.sandbox.backends import EMULATED_PROGRAMS
from agents.sandbox.requests import CommandOutcome
from agents.sandbox.status import ContainerStatus
from agents.tools import skill_status, tools_of
from audit import actions, ledger
from audit.protocol.receipts import Risk, Statement, Status
from console import problems
from console.changes import Actor
from console.health import read_health

# All there is is always shown.
IDLE_FLAGS = {"--json", "--no-color", "--all", "--deep", "--verbose", "-v"}
UNANSWERED = CommandOutcome(
    exit_code=127,
    stdout="",
    stderr="Keepword answers only `openclaw status`, `config get tools` and `skills list`.\n",
)
CHANNEL_COLUMNS = ("Channel", "State", "Last message", "Detail")
REPLAY = ("/bin/sh", "-c", 'printf %s "$1"; printf %s "$2" >&2; exit "$3"', "openclaw")


@dataclass(frozen=True)
class Report:
    data: JsonValue
    text: str

    def printed(self, *, as_json: bool) -> str:
        return _json(self.data) if as_json else self.text


def answer(actor: Actor, agent: Agent, argv: Sequence[str]) -> CommandOutcome | None:
    """None for any other command. These need neither a worker nor a container, so they can diagnose both."""
    if outcome := _reported(agent, argv):
        _record(actor, agent, argv, outcome)
    return outcome


def inline_answers(agent: Agent, script: str) -> str:
    """A judged script, in which each `openclaw` only prints its answer. So pipes and redirects work on it."""
    commands = grammar.parse(script)
    asking = [command for command in commands if command.words and command.words[0].text in EMULATED_PROGRAMS]
    for command in asking:
        argv = [word.text for word in command.words]
        outcome = _reported(agent, argv)
        if outcome or argv[0] not in backends.probe().programs:
            said = outcome or UNANSWERED
            command.words = [*map(Word.literal, (*REPLAY, said.stdout, said.stderr, str(said.exit_code)))]
    return grammar.write(commands) if asking else script


def _reported(agent: Agent, argv: Sequence[str]) -> CommandOutcome | None:
    words = [word for word in argv[1:] if word not in IDLE_FLAGS]
    reporter = _reporter(words) if argv[0] in EMULATED_PROGRAMS else None
    if reporter is None:
        return None
    try:
        printed = reporter(agent).printed(as_json="--json" in argv)
    except LookupError as missing:
        return CommandOutcome(exit_code=1, stdout="", stderr=f"Config path not found: {missing.args[0]}\n")
    return CommandOutcome(exit_code=0, stdout=f"{printed}\n", stderr="")


def _reporter(words: list[str]) -> Callable[[Agent], Report] | None:
    match words:
        case ["status"]:
            return _status
        case ["config", "get", path] if path.partition(".")[0] == "tools":
            return lambda agent: _config(agent, path)
        case ["skills"] | ["skills", "list"]:
            return skills
        case ["skills", "list", "--eligible"]:
            return lambda agent: skills(agent, only_ready=True)
    return None


def _status(agent: Agent) -> Report:
    health, container = read_health(), ContainerStatus.of(agent.container)
    turns = Turn.objects.filter(conversation__agent=agent, kind=Turn.Kind.MESSAGE)
    talk = turns.aggregate(
        sessions=Count("conversation", distinct=True),
        oldest_waiting=Min("received_at", filter=Q(answered_at=None)),
    )
    replies = conversations.turns_with_reply(Turn.objects.filter(conversation__agent=agent))
    overview: dict[str, JsonValue] = {
        "keepword": version("keepword"),
        "dashboard": settings.PUBLIC_URL,
        "gateway": "ready" if health.ready else "degraded",
        "agent": agent.full_name,
        "state": "paused" if agent.paused else "active",
        "model": model_label(agent),
        "policy": policies.in_force(agent).versions,
        "sandbox": backends.unavailable_reason() or backends.get_backend().label,
        "sessions": talk["sessions"],
        "lastReply": _time(replies.aggregate(last=Max("answered_at"))["last"]),
        "oldestWaiting": _time(talk["oldest_waiting"]),
    }
    calls = Turn.objects.filter(
        conversation__agent=agent, conversation__channel=Channel.MCP, kind=Turn.Kind.CALL
    )
    heard = dict((turns | calls).values_list("conversation__channel").annotate(Max("received_at")))
    state = "paused" if agent.paused else "connected" if health.ready else "waiting for a worker"
    channels = _channels(agent, state, heard)
    titles = [problem.title for problem in problems.concerning(agent.shop)]
    rows = [(_spelled_out(name), value) for name, value in overview.items()]
    sections = [
        _table("Overview", ("Item", "Value"), [*rows, ("Container", _in_words(container))]),
        _table("Channels", CHANNEL_COLUMNS, [[*each.values()] for each in channels]),
        "\n".join(["Problems", *(titles or ["None"])]),
    ]
    details: dict[str, JsonValue] = {
        "container": container.model_dump(mode="json"),
        "channels": [*channels],
        "problems": [*titles],
    }
    return Report(overview | details, "\n\n".join(sections))


def _channels(agent: Agent, working: str, heard: dict[str, datetime]) -> list[dict[str, JsonValue]]:
    """`working` is the state of a channel that has no trouble of its own."""
    rows = [(Channel.API, working, ""), (Channel.CONSOLE, working, "")]
    rows += [(Channel.MCP, working, "")] * (Channel.MCP in heard)
    for each in standings(agent.links.all()):
        state = working if each.state.condition == Condition.CONNECTED else each.state.condition.value
        rows.append((each.channel.kind, state, each.state.detail))
    return [
        {
            "name": str(kind.label),
            "state": state,
            "lastMessage": _time(heard.get(kind)),
            "detail": detail or None,
        }
        for kind, state, detail in rows
    ]


def _config(agent: Agent, path: str) -> Report:
    value = tools_block(policies.in_force(agent).policy, tools_of(agent))
    for key in path.split(".")[1:]:
        if not (isinstance(value, dict) and key in value):
            raise LookupError(path)
        value = value[key]
    return Report(value, value if isinstance(value, str) else _json(value))


def skills(agent: Agent, *, only_ready: bool = False) -> Report:
    shown = [
        each
        for each in skill_status.statuses(agent)
        if each.state is skill_status.SkillState.READY or not only_ready
    ]
    table = _table(skill_report.title(shown), skill_report.COLUMNS, [*map(skill_report.row, shown)])
    reasons = [f"{each.entry.name}: {each.reason}" for each in shown if each.reason]
    reasons += [
        f"{each.entry.name} (the shop's): {each.reason}" for each in skill_status.shadowed_statuses(agent)
    ]
    return Report(skill_report.document(shown), "\n".join([table, "", *reasons]).rstrip())


def _record(actor: Actor, agent: Agent, argv: Sequence[str], outcome: CommandOutcome) -> None:
    statement = Statement(
        principal=actions.principal_id(actor),
        action="data.api.read",
        risk=Risk.LOW,
        status=Status.FAILURE if outcome.exit_code else Status.SUCCESS,
        target="status_api",
        subjects=(f"agent:{agent.slug}",),
    )
    summary = f"{actor.label} asked {agent.full_name} for “{' '.join(argv)}”"
    said: dict[str, JsonValue] = {"summary": summary, "data": outcome.model_dump(exclude={"notes"})}
    ledger.append(
        ledger.shop_chain(agent.shop, actions.STATUS), uuid4().hex, statement, {"command": [*argv]}, said
    )


def _in_words(container: ContainerStatus) -> str:
    parts = [container.state.value + " (not measured lately)" * container.stale]
    if container.memory_bytes is not None:
        parts += [
            f"up {container.uptime_seconds:,} s",
            f"CPU {container.cpu_percent}%",
            f"memory {container.memory_bytes / 2**20:,.0f} MB",
            f"processes {container.processes}",
        ]
    return ", ".join([*parts, f"restarts {container.restarts}"])


def _table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [["-" if cell is None else str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return "\n".join([title, *lines])


def _spelled_out(name: str) -> str:
    return "".join(f" {letter}" if letter.isupper() else letter for letter in name).capitalize()


def _time(at: datetime | None) -> str | None:
    return at.isoformat(timespec="seconds") if at else None


def _json(value: JsonValue) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)
