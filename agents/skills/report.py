"""An agent's skills, in the shape of `openclaw skills list`."""

from collections.abc import Sequence
from textwrap import shorten

from pydantic import JsonValue

from agents.skills.catalogue import Scope
from agents.skills.readiness import State, Status

COLUMNS = ("Status", "Skill", "Description", "Source")
DESCRIPTION_WIDTH = 70


def title(statuses: Sequence[Status]) -> str:
    return f"Skills ({sum(each.state is State.READY for each in statuses)}/{len(statuses)} ready)"


def row(status: Status) -> tuple[str, ...]:
    entry = status.entry
    description = shorten(entry.manifest.description, DESCRIPTION_WIDTH, placeholder="…")
    return status.state.value, entry.name, description or "-", entry.scope.value


def data(status: Status) -> JsonValue:
    entry, systems = status.entry, status.entry.manifest.gating.os
    missing = status.missing.model_dump(mode="json", by_alias=True)
    return {
        "name": entry.name,
        "description": entry.manifest.description,
        "eligible": status.state is State.READY,
        "disabled": not entry.is_on,
        "blockedByAllowlist": status.state is State.BLOCKED,
        "source": entry.scope.value,
        "bundled": entry.scope is Scope.BUNDLED,
        "missing": missing | {"os": [] if "linux" in systems else [*systems]},
        "status": status.state.value,
        "reason": status.reason,
        "location": entry.location,
    }
