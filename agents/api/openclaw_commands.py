"""Answers the `openclaw` commands that operators' scripts send, from Keepword's own state."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from textwrap import shorten
from uuid import uuid4

from django.conf import settings
from django.db.models import Count, Max, Min, Q
from pydantic import JsonValue

from agents.base.container_paths import SKILLS, WORKSPACE
from agents.channels.base import Condition
from agents.channels.links import summarize
from agents.llm.choice import model_label
from agents.models import Agent, Channel, Turn, policies
from agents.models.conversations import CHANNEL_LABELS
from agents.models.turns import turns_with_reply
from agents.openclaw.config.writer import tools_block
from agents.policy.commands import grammar
from agents.policy.commands.words import Word
from agents.sandbox import backends
from agents.sandbox.backends import EMULATED_PROGRAMS
from agents.sandbox.requests import CommandOutcome
from agents.sandbox.skills.catalogue import Scope
from agents.sandbox.status import ContainerStatus
from agents.tools import skill_status, tools_of
from agents.tools.skill_status import SkillState, SkillStatus
from audit import actions, ledger
from audit.protocol.receipts import Risk, Statement, Status
from console import problems
from console.changes import Actor
from console.health import read_health

# Accepted and ignored, since a report always shows everything.
IGNORED_FLAGS = {"--json", "--no-color", "--all", "--deep", "--verbose", "-v"}
UNSUPPORTED = CommandOutcome(
    exit_code=127,
    stdout="",
    stderr="Keepword answers only `openclaw status`, `config get tools` and `skills list`.\n",
)
CHANNEL_COLUMNS = ("Channel", "State", "Last message", "Detail")
SKILL_COLUMNS = ("Status", "Skill", "Description", "Source")
DESCRIPTION_WIDTH = 70
SOURCES = {
    Scope.BUNDLED: "openclaw-bundled",
    Scope.SHOP: "openclaw-managed",
    Scope.AGENT: "openclaw-workspace",
}
# Prints its first argument to stdout and its second to stderr, and exits with its third.
PRINT_OUTCOME = ("/bin/sh", "-c", 'printf %s "$1"; printf %s "$2" >&2; exit "$3"', "openclaw")


@dataclass(frozen=True)
class Report:
    data: JsonValue
    text: str

    def render(self, *, as_json: bool) -> str:
        return _format_json(self.data) if as_json else self.text


def answer(actor: Actor, agent: Agent, argv: Sequence[str]) -> CommandOutcome | None:
    """Answer a supported `openclaw` command and write its receipt. Returns None for any other command.

    It needs neither a worker nor a container, so it can diagnose both.
    """
    if not (outcome := _outcome_of(agent, argv)):
        return None
    statement = Statement(
        principal=actions.principal_id(actor),
        action="data.api.read",
        risk=Risk.LOW,
        status=Status.FAILURE if outcome.exit_code else Status.SUCCESS,
        target="status_api",
        subjects=(f"agent:{agent.slug}",),
    )
    summary = f"{actor.label} asked {agent.full_name} for “{' '.join(argv)}”"
    response: dict[str, JsonValue] = {"summary": summary, "data": outcome.model_dump(exclude={"notes"})}
    ledger.append(
        ledger.shop_chain(agent.shop, actions.STATUS), uuid4().hex, statement, {"command": [*argv]}, response
    )
    return outcome


def inline_answers(agent: Agent, script: str) -> str:
    """Replace each `openclaw` command in a judged script with one that prints its answer.

    Pipes and redirects then work on the answer. An unsupported command is left alone if the container has a
    real program of that name.
    """
    commands = grammar.parse(script)
    openclaw_calls = [
        command for command in commands if command.words and command.words[0].text in EMULATED_PROGRAMS
    ]
    for command in openclaw_calls:
        argv = [word.text for word in command.words]
        outcome = _outcome_of(agent, argv)
        if outcome or argv[0] not in backends.probe().programs:
            result = outcome or UNSUPPORTED
            command.words = [
                *map(Word.literal, (*PRINT_OUTCOME, result.stdout, result.stderr, str(result.exit_code)))
            ]
    return grammar.write(commands) if openclaw_calls else script


def _outcome_of(agent: Agent, argv: Sequence[str]) -> CommandOutcome | None:
    if argv[0] not in EMULATED_PROGRAMS:
        return None
    try:
        match [word for word in argv[1:] if word not in IGNORED_FLAGS]:
            case ["status"]:
                report = _status_report(agent)
            case ["config", "get", path] if path.partition(".")[0] == "tools":
                report = _config_report(agent, path)
            case ["skills"] | ["skills", "list"]:
                report = skills_report(agent)
            case ["skills", "list", "--eligible"]:
                report = skills_report(agent, only_ready=True)
            case _:
                return None
    except LookupError as missing:
        return CommandOutcome(exit_code=1, stdout="", stderr=f"Config path not found: {missing.args[0]}\n")
    return CommandOutcome(exit_code=0, stdout=report.render(as_json="--json" in argv) + "\n", stderr="")


def _status_report(agent: Agent) -> Report:
    health, container = read_health(), ContainerStatus.of(agent.container)
    turns = Turn.objects.filter(conversation__agent=agent, kind=Turn.Kind.MESSAGE)
    totals = turns.aggregate(
        sessions=Count("conversation", distinct=True),
        oldest_waiting=Min("received_at", filter=Q(answered_at=None)),
    )
    replies = turns_with_reply(Turn.objects.filter(conversation__agent=agent))
    overview: dict[str, JsonValue] = {
        "keepword": version("keepword"),
        "dashboard": settings.PUBLIC_URL,
        "gateway": "ready" if health.ready else "degraded",
        "agent": agent.full_name,
        "state": "paused" if agent.paused else "active",
        "model": model_label(agent),
        "policy": policies.in_force(agent).versions,
        "sandbox": backends.unavailable_reason() or backends.get_backend().label,
        "sessions": totals["sessions"],
        "lastReply": _format_time(replies.aggregate(last=Max("answered_at"))["last"]),
        "oldestWaiting": _format_time(totals["oldest_waiting"]),
    }
    calls = Turn.objects.filter(
        conversation__agent=agent, conversation__channel=Channel.MCP, kind=Turn.Kind.CALL
    )
    last_message_at = dict((turns | calls).values_list("conversation__channel").annotate(Max("received_at")))
    state = "paused" if agent.paused else "connected" if health.ready else "waiting for a worker"
    channels = _channel_rows(agent, state, last_message_at)
    titles = [problem.title for problem in problems.concerning(agent.shop)]
    rows = [(_camel_case_to_label(name), value) for name, value in overview.items()]
    sections = [
        _format_table("Overview", ("Item", "Value"), [*rows, ("Container", _describe_container(container))]),
        _format_table("Channels", CHANNEL_COLUMNS, [[*each.values()] for each in channels]),
        "\n".join(["Problems", *(titles or ["None"])]),
    ]
    details: dict[str, JsonValue] = {
        "container": container.model_dump(mode="json"),
        "channels": [*channels],
        "problems": [*titles],
    }
    return Report(overview | details, "\n\n".join(sections))


def _channel_rows(
    agent: Agent, default_state: str, last_message_at: dict[str, datetime]
) -> list[dict[str, JsonValue]]:
    """Describe each channel. `default_state` is shown for one that has no trouble of its own."""
    rows: list[tuple[str, str, str]] = [
        (Channel.API, default_state, ""),
        (Channel.CONSOLE, default_state, ""),
    ]
    rows += [(Channel.MCP, default_state, "")] * (Channel.MCP in last_message_at)
    for each in summarize(agent.links.all()):
        state = default_state if each.state.condition == Condition.CONNECTED else each.state.condition.value
        rows.append((each.channel.kind, state, each.state.detail))
    return [
        {
            "name": CHANNEL_LABELS[kind],
            "state": state,
            "lastMessage": _format_time(last_message_at.get(kind)),
            "detail": detail or None,
        }
        for kind, state, detail in rows
    ]


def _config_report(agent: Agent, path: str) -> Report:
    value = tools_block(policies.in_force(agent).policy, tools_of(agent))
    for key in path.split(".")[1:]:
        if not (isinstance(value, dict) and key in value):
            raise LookupError(path)
        value = value[key]
    return Report(value, value if isinstance(value, str) else _format_json(value))


def skills_report(agent: Agent, *, only_ready: bool = False) -> Report:
    shown = [
        each for each in skill_status.statuses(agent) if each.state is SkillState.READY or not only_ready
    ]
    title = f"Skills ({sum(each.state is SkillState.READY for each in shown)}/{len(shown)} ready)"
    if any(each.state is SkillState.NEEDS_MODEL for each in shown):
        title = f"Skills (0/{len(shown)} ready): they need a language model"
    table = _format_table(title, SKILL_COLUMNS, [*map(_skill_row, shown)])
    reasons = [f"{each.entry.name}: {each.reason}" for each in shown if each.reason]
    reasons += [
        f"{each.entry.name} (the shop's): {each.reason}" for each in skill_status.shadowed_statuses(agent)
    ]
    return Report(
        {"workspaceDir": WORKSPACE, "managedSkillsDir": SKILLS, "skills": [*map(_skill_json, shown)]},
        "\n".join([table, "", *reasons]).rstrip(),
    )


def _skill_row(status: SkillStatus) -> tuple[str, ...]:
    description = shorten(status.entry.manifest.description, DESCRIPTION_WIDTH, placeholder="…")
    return status.state.value, status.entry.name, description or "-", status.entry.scope.value


def _skill_json(status: SkillStatus) -> JsonValue:
    """Return OpenClaw's fields for a skill, followed by Keepword's own from `scope` on."""
    entry, systems = status.entry, status.entry.manifest.gating.os
    missing = status.missing.model_dump(mode="json", by_alias=True)
    return {
        "name": entry.name,
        "description": entry.manifest.description,
        "eligible": status.state is SkillState.READY,
        "disabled": not entry.is_on,
        "blockedByAllowlist": status.state is SkillState.BLOCKED,
        "blockedByAgentFilter": False,  # An agent has no list of permitted skills here,
        "userInvocable": False,  # and a skill is no slash command.
        "commandVisible": False,
        "modelVisible": status.is_listed,
        "source": SOURCES[entry.scope],
        "bundled": entry.scope is Scope.BUNDLED,
        **entry.manifest.labels,
        "missing": missing | {"os": [] if "linux" in systems else [*systems]},
        "scope": entry.scope.value,
        "status": status.state.value,
        "reason": status.reason,
        "location": entry.location,
    }


def _describe_container(container: ContainerStatus) -> str:
    parts = [container.state.value + " (not measured lately)" * container.stale]
    if container.memory_bytes is not None:
        parts += [
            f"up {container.uptime_seconds:,} s",
            f"CPU {container.cpu_percent}%",
            f"memory {container.memory_bytes / 2**20:,.0f} MB",
            f"processes {container.processes}",
        ]
    return ", ".join([*parts, f"restarts {container.restarts}"])


def _format_table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [["-" if cell is None else str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return "\n".join([title, *lines])


def _camel_case_to_label(name: str) -> str:
    return "".join(f" {letter}" if letter.isupper() else letter for letter in name).capitalize()


def _format_time(at: datetime | None) -> str | None:
    return at.isoformat(timespec="seconds") if at else None


def _format_json(value: JsonValue) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)
