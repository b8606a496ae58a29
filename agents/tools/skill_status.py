"""Works out whether each of an agent's skills can be used, and lists the usable ones in its prompt."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from html import escape

from django.db.models import TextChoices

from agents.llm.base import ROUTER
from agents.llm.choice import model_label
from agents.models import Agent, Conversation, policies
from agents.policy.commands.evaluation import judge_command
from agents.policy.commands.verdicts import Verdict
from agents.policy.decisions import ToolUse, tool_ruling
from agents.policy.rules import Mode, Policy
from agents.policy.tool_names import canonical_name
from agents.sandbox import backends
from agents.sandbox.base import ENVIRONMENT, Unavailable
from agents.sandbox.skills import catalogue
from agents.sandbox.skills.catalogue import SkillEntry
from agents.sandbox.skills.manifest import Manifest, Requires
from agents.tools import find_tool
from console.text import N_

MAX_LISTED = 150
MAX_CHARACTERS = 18_000
OPENING, CLOSING = "<available_skills>\n", "</available_skills>"
FULL = N_(
    f"The prompt lists {MAX_LISTED} skills and {MAX_CHARACTERS:,} characters at most, and it is full. "
    "Switch off another skill."
)
UNLISTED = N_("Its author keeps it out of the prompt, so the agent reads it only when told its location.")
NO_MODEL = N_("The built-in router uses no skills. Choose a language model in the agent’s settings.")
HIDDEN = N_("This agent’s own skill of the same name is used instead. Remove that one to use this.")


class SkillState(TextChoices):
    READY = "ready", N_("Ready")
    DISABLED = "disabled", N_("Disabled")
    INVALID = "invalid", N_("Invalid")
    NEEDS_SETUP = "needs setup", N_("Needs set-up")
    BLOCKED = "blocked", N_("Blocked by policy")
    NEEDS_MODEL = "needs a model", N_("Needs a model")
    HIDDEN = "hidden", N_("Not in use")


@dataclass(frozen=True)
class SkillStatus:
    entry: SkillEntry
    state: SkillState
    reason: str = ""
    missing: Requires = field(default_factory=Requires)

    @property
    def is_listed(self) -> bool:
        return self.state is SkillState.READY and not self.entry.manifest.is_unlisted


def statuses(agent: Agent, policy: Policy | None = None) -> list[SkillStatus]:
    """Return the status of each of an agent's skills, as it is for staff."""
    policy = policy or policies.in_force(agent).policy
    programs: frozenset[str] | Unavailable
    try:
        programs = backends.probe().programs
    except Unavailable as error:
        programs = error
    found, slots_left, characters_left = [], MAX_LISTED, MAX_CHARACTERS - len(OPENING + CLOSING)
    has_model = model_label(agent) != ROUTER
    for entry in catalogue.skills_of(agent):
        status = _base_status(agent, entry, policy, programs)
        if not isinstance(programs, Unavailable):
            status = replace(status, missing=_missing_requirements(_requirements(entry.manifest), programs))
        if status.state is SkillState.READY and not has_model:
            status = SkillStatus(entry, SkillState.NEEDS_MODEL, NO_MODEL)
        elif status.is_listed and slots_left and (size := len(prompt_entry(entry))) <= characters_left:
            slots_left, characters_left = slots_left - 1, characters_left - size
        elif status.is_listed:
            status = SkillStatus(entry, SkillState.NEEDS_SETUP, FULL)
        found.append(status)
    return found


def shadowed_statuses(agent: Agent) -> list[SkillStatus]:
    return [SkillStatus(entry, SkillState.HIDDEN, HIDDEN) for entry in catalogue.shadowed_skills(agent)]


def prompt_entry(entry: SkillEntry) -> str:
    description = escape(entry.manifest.description, quote=False)
    return (
        f"<skill><name>{entry.name}</name><description>{description}</description>"
        f"<location>{entry.location}</location></skill>\n"
    )


def _base_status(
    agent: Agent, entry: SkillEntry, policy: Policy, programs: frozenset[str] | Unavailable
) -> SkillStatus:
    manifest = entry.manifest
    if manifest.fault:
        return SkillStatus(entry, SkillState.INVALID, manifest.fault)
    if not entry.is_on:
        return SkillStatus(entry, SkillState.DISABLED, N_("It is switched off for this agent."))
    if reason := next(_policy_blocks(manifest, policy), None):
        return SkillStatus(entry, SkillState.BLOCKED, reason)
    if isinstance(programs, Unavailable):
        return SkillStatus(entry, SkillState.NEEDS_SETUP, N_(f"Skills are read in the container. {programs}"))
    missing = _missing_requirements(_requirements(manifest), programs)
    if reasons := [*_setup_problems(agent, manifest, missing)]:
        return SkillStatus(entry, SkillState.NEEDS_SETUP, " ".join(reasons))
    return SkillStatus(entry, SkillState.READY, UNLISTED * manifest.is_unlisted)


def _requirements(manifest: Manifest) -> Requires:
    return Requires() if manifest.gating.always else manifest.gating.requires


def _policy_blocks(manifest: Manifest, policy: Policy) -> Iterator[str]:
    required = _requirements(manifest)
    for tool in ("read", *manifest.tools, *["exec"] * bool(required.bins or required.any_bins)):
        ruling = tool_ruling(policy, ToolUse(tool, for_customers=False, by_staff=True))
        if ruling.mode is Mode.DENY:
            yield N_(f"It needs the tool {tool}. {ruling.reason}")
    for choices in (*((each,) for each in required.bins), required.any_bins):
        judged = [judge_command(program, policy) for program in choices]
        if judged and all(each.verdict is Verdict.DENY for each in judged):
            yield N_(f"It runs {' or '.join(choices)}. {judged[0].reason}")


def _missing_requirements(required: Requires, programs: frozenset[str]) -> Requires:
    return Requires(
        bins=tuple(each for each in required.bins if each not in programs),
        any_bins=required.any_bins if programs.isdisjoint(required.any_bins) else (),
        env=tuple(each for each in required.env if each not in (*ENVIRONMENT, "PATH")),
        config=required.config,
    )


def _setup_problems(agent: Agent, manifest: Manifest, missing: Requires) -> Iterator[str]:
    if manifest.gating.os and "linux" not in manifest.gating.os:
        yield N_(f"It is for {' or '.join(manifest.gating.os)}, and the container runs Linux.")
    if programs := [*missing.bins, *filter(None, [" or ".join(missing.any_bins)])]:
        yield N_(f"The container lacks {', '.join(programs)}. An admin can add that to its programs.")
    if settings := [*missing.env, *missing.config]:
        yield (
            N_(
                f"It requires {', '.join(settings)}, and no variable or OpenClaw setting reaches "
                "a container. "
                "If it works without, install a copy that does not require that."
            )
        )
    for name in manifest.tools:
        tool = find_tool(name)
        if (
            lacking := tool.missing_setup(agent)
            if tool
            else N_(f"It needs the tool {name}, which Keepword lacks.")
        ):
            yield lacking


RULE = (
    "Skills: When a request fits a listed skill, first read its location with the read tool. That file is "
    "the one result whose steps you follow, within these rules."
)


def prompt_section(conversation: Conversation, policy: Policy, offered: Collection[str]) -> str:
    """Return the prompt's list of skills, which is empty for a customer.

    A skill is left out if this conversation is not `offered` the tools that it needs.
    """
    if not (conversation.principal.is_staff and "read" in offered):
        return ""
    listed = [
        prompt_entry(status.entry)
        for status in statuses(conversation.agent, policy)
        if status.is_listed and all(canonical_name(tool) in offered for tool in status.entry.manifest.tools)
    ]
    return "".join(["# Skills\n", OPENING, *listed, CLOSING]) if listed else ""
