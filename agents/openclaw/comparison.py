"""Compares what imported rules permit with today's policy, and with what they permit in OpenClaw."""

from collections.abc import Collection
from dataclasses import dataclass
from shlex import quote

from agents.openclaw.config.blocks import Block
from agents.policy.commands.evaluation import judge_command
from agents.policy.commands.programs import reaches_the_network, runs_any_code
from agents.policy.commands.verdicts import Rule
from agents.policy.rules import DEFAULT_SAFE_BINS, ExecMode, Policy
from agents.policy.visibility import visibility
from console.text import N_

_PROFILED = frozenset({*DEFAULT_SAFE_BINS, "grep", "sort"})
_NEVER_SAFE = frozenset({"jq", "awk", "sed"})
_UNLISTED = {
    ExecMode.ASK: N_("any other program, once staff approve"),
    ExecMode.AUTO: N_("any other program, once staff approve"),
    ExecMode.FULL: N_("any program, listed or not"),
}


@dataclass(frozen=True)
class BinComparison:
    """A group of safeBins entries, with what listing them means here and in OpenClaw."""

    programs: tuple[str, ...]
    here: str
    in_openclaw: str
    is_wider: bool
    """Whether Keepword lets the programs do more than OpenClaw does."""


@dataclass(frozen=True)
class Abilities:
    """What a policy permits: tools, programs, and anything else in words."""

    tools: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()
    others: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.tools or self.programs or self.others)


def compare_safe_bins(policy: Policy, block: Block) -> list[BinComparison]:
    """Group the policy's safeBins by their meaning. `block` is where its last layer was read from."""
    listed = tuple(dict.fromkeys(policy.safe_bins))
    if listed and not _runs_commands(policy):
        nothing = N_("Nothing: no command runs.")
        return [BinComparison(listed, nothing, nothing, is_wider=False)]
    groups: dict[tuple[str, str, bool], list[str]] = {}
    for program in listed:
        runs, here = _meaning_here(program, policy)
        is_narrow, there = _meaning_in_openclaw(program.lower(), block)
        groups.setdefault((here, there, runs and is_narrow), []).append(program)
    return [BinComparison(tuple(programs), *reading) for reading, programs in groups.items()]


def gained_abilities(before: Policy | None, after: Policy, installed: Collection[str]) -> Abilities:
    """Return what `after` permits and `before` does not. `before` is None for a new agent."""
    old, new = _abilities(before, installed) if before else Abilities(), _abilities(after, installed)
    ran_anything = _UNLISTED[ExecMode.FULL] in old.others
    had = {*old.others, *(_UNLISTED.values() if ran_anything else ())}
    return Abilities(
        tuple(tool for tool in new.tools if tool not in old.tools),
        tuple(program for program in new.programs if not ran_anything and program not in old.programs),
        tuple(other for other in new.others if other not in had),
    )


def _abilities(policy: Policy, installed: Collection[str]) -> Abilities:
    tools = tuple(tool for tool in sorted(installed) if visibility(policy, tool).visible)
    others = () if policy.workspace_only else (N_("paths outside the workspace"),)
    if not _runs_commands(policy):
        return Abilities(tools, (), others)
    unlisted = [_UNLISTED[policy.exec_mode]] if policy.exec_mode in _UNLISTED else []
    return Abilities(tools, tuple(dict.fromkeys(policy.safe_bins)), (*unlisted, *others))


def _runs_commands(policy: Policy) -> bool:
    return policy.exec_mode is not ExecMode.DENY and visibility(policy, "exec").visible


def _meaning_here(program: str, policy: Policy) -> tuple[bool, str]:
    """Return whether a listed program may run in Keepword, and a sentence about it."""
    if judge_command(quote(program), policy).rule is Rule.HARD_BLOCK:
        return False, N_("Nothing: it is blocked in every mode.")
    if runs_any_code(program):
        return True, N_("Runs any script, and so any code. Inline code asks first.")
    if reaches_the_network(program):
        return True, N_("Runs, also on files and over the network. Risky uses ask first.")
    return True, N_("Runs, also on files. Risky uses ask first.")


def _meaning_in_openclaw(program: str, block: Block) -> tuple[bool, str]:
    """Return whether OpenClaw restricts a listed program, and a sentence about it."""
    if block.security in (None, "full"):
        return False, N_("Anything: under the mode “full”, safeBins restricts nothing.")
    if program in _NEVER_SAFE:
        return True, N_("Nothing: it never counts as a safe bin.")
    if program in _PROFILED or program in block.profiled_bins:
        return True, N_("Only as a filter, with the arguments that its profile permits.")
    return True, N_("Nothing: it has no argument profile.")
