"""Formats an agent's skills as `openclaw skills list` does."""

from collections.abc import Sequence
from textwrap import shorten

from pydantic import JsonValue

from agents.base.container_paths import SKILLS, WORKSPACE
from agents.sandbox.skills.catalogue import Scope
from agents.tools.skill_status import SkillState, SkillStatus

COLUMNS = ("Status", "Skill", "Description", "Source")
DESCRIPTION_WIDTH = 70
SOURCES = {
    Scope.BUNDLED: "openclaw-bundled",
    Scope.SHOP: "openclaw-managed",
    Scope.AGENT: "openclaw-workspace",
}


def title_of(statuses: Sequence[SkillStatus]) -> str:
    if any(each.state is SkillState.NEEDS_MODEL for each in statuses):
        return f"Skills (0/{len(statuses)} ready): they need a language model"
    return f"Skills ({sum(each.state is SkillState.READY for each in statuses)}/{len(statuses)} ready)"


def row_of(status: SkillStatus) -> tuple[str, ...]:
    entry = status.entry
    description = shorten(entry.manifest.description, DESCRIPTION_WIDTH, placeholder="…")
    return status.state.value, entry.name, description or "-", entry.scope.value


def json_report(statuses: Sequence[SkillStatus]) -> JsonValue:
    return {"workspaceDir": WORKSPACE, "managedSkillsDir": SKILLS, "skills": [*map(_skill_json, statuses)]}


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
