"""Answers `keepword policy check` without a running stack: for one tool, one command, or a file of cases."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import JsonValue

from agents.openclaw.config.blocks import read_block
from agents.openclaw.config.reader import MAX_BYTES
from agents.openclaw.config.sections import Finding, Report, Section
from agents.openclaw.config.syntax import SPACE, Source, parse
from agents.policy.commands.evaluation import judge_command
from agents.policy.commands.verdicts import Verdict
from agents.policy.decisions import staff_ruling
from agents.policy.rules import Mode, Policy
from agents.policy.visibility import visibility
from console.errors import Refusal

MAX_BATCH_BYTES = 50 * 2**20


@dataclass(frozen=True)
class Answer:
    fields: dict[str, JsonValue]
    """What is printed, as one line of JSON."""
    findings: tuple[Finding, ...] = ()
    error: str = ""


def check_tool(policy: Policy, tool: str, plugin: str | None = None) -> Answer:
    if not tool.strip():
        raise Refusal("The tool's name is empty. Give one, such as exec.")
    offered = visibility(policy, tool, plugin)
    return Answer({"visible": offered.visible, "reason": offered.reason})


def check_command(policy: Policy, command: str) -> Answer:
    """Judge a command as the gate would for staff."""
    offered = visibility(policy, "exec")
    if not offered.visible:
        return Answer({"verdict": Verdict.DENY, "reason": f"No command runs. {offered.reason}"})
    judgement = judge_command(command, policy)
    ruling = staff_ruling(policy, "exec")
    if judgement.verdict is Verdict.ALLOW and ruling.mode is not Mode.ALLOW:
        return Answer({"verdict": Verdict.CONFIRM, "reason": ruling.reason})
    return Answer({"verdict": judgement.verdict, "reason": judgement.reason})


def check_batch(data: bytes, default: Policy) -> Iterator[Answer]:
    """Answer each line that is not blank or a comment. A line that cannot be read is answered with a no."""
    if len(data) > MAX_BATCH_BYTES:
        raise Refusal("The batch file is over 50 MB. Split it.")
    text = Source.decode(data).text
    if re.fullmatch(r"\[\s*\{.*\}\s*\]", text.strip(SPACE), re.DOTALL):
        raise Refusal(
            "The batch file is one JSON list. Write one case on each line, with no list around them."
        )
    for number, raw_line in enumerate(io.StringIO(text, newline=None), start=1):
        line = raw_line.removesuffix("\n")
        if not line.strip(SPACE) or line.lstrip(SPACE).startswith("//"):
            continue
        try:
            yield _check_line(line, number, default)
        except Refusal as refusal:
            reason = str(refusal)
            yield Answer(
                {"visible": False, "verdict": Verdict.DENY, "reason": reason, "error": True}, error=reason
            )


def _check_line(line: str, number: int, default: Policy) -> Answer:
    if len(line) > MAX_BYTES:
        raise Refusal(f"Line {number} is over 1 MB. Put each case on a line of its own.")
    report = Report(line, number)
    case = Section(report, parse(line, number))
    shop = read_block(case.section("tools")) if case.node.get("tools") else None
    agent = read_block(case.section("agent_tools"), shop) if case.node.get("agent_tools") else None
    policy = Policy(shop.rules) if shop else default
    if agent:
        policy = Policy(policy.shop, agent.rules)
    if command := case.node.get("command"):
        if not isinstance(command.value, str):
            case.refuse("command", "must be text, in quotes.")
        answer = check_command(policy, command.value)
    elif tool := case.text("tool"):
        answer = check_tool(policy, tool, case.text("plugin"))
    else:
        raise Refusal(f'Line {number} asks nothing. Write it like {{"tool": "exec"}} or {{"command": "ls"}}.')
    return Answer(answer.fields, tuple(report.findings))
