"""Carries a draft's changes over to a version that somebody else published meanwhile."""

from dataclasses import dataclass
from typing import Any

from agents.policy.differences import LISTS, PERIODS, SETTINGS
from agents.policy.rules import MAX_ENTRIES, MAX_LIMITS, Rules, ToolRule

_TOOL_PARTS = {
    "mode": "the rule for {}",
    "open_to_customers": "whether {} is open to customers",
    "limits": "the limits on {}",
    **{field: f"the calls of {{}} a {period}" for field, period in PERIODS.items()},
}


@dataclass(frozen=True)
class Merged:
    rules: Rules
    clashes: tuple[str, ...]
    """What both changed, in ways that cannot both hold. There the draft stands."""


def merge(base: Rules, draft: Rules, theirs: Rules) -> Merged:
    clashes: list[str] = []
    versions = (base, draft, theirs)

    def settle(label: str, field: str, owners: tuple[Rules | ToolRule, ...]) -> Any:
        old, mine, other = (getattr(owner, field) for owner in owners)
        if mine == old:
            return other
        if other in (old, mine):
            return mine
        if (joined := _joined(field, old, mine, other)) is not None:
            return joined
        clashes.append(label)
        return mine

    tools = {}
    for name in {**theirs.tools, **draft.tools}:
        rules = tuple(version.tools.get(name, ToolRule()) for version in versions)
        rule = ToolRule(
            **{field: settle(label.format(name), field, rules) for field, label in _TOOL_PARTS.items()}
        )
        if rule != ToolRule():
            tools[name] = rule
    if len(tools) > MAX_ENTRIES:
        tools = draft.tools
        clashes.append("the rules for tools")
    settings = {field: settle(label, field, versions) for field, label in (SETTINGS | LISTS).items()}
    return Merged(Rules(tools=tools, **settings), tuple(clashes))


def _joined(field: str, old: Any, mine: Any, other: Any) -> tuple[Any, ...] | None:
    """Their list, less what the draft removed and with what it added, where that keeps the sense of both."""
    if not all(isinstance(each, tuple) for each in (old, mine, other)):
        return None
    kept = [entry for entry in other if entry in mine or entry not in old]
    joined = (*kept, *(entry for entry in mine if entry not in old and entry not in kept))
    # An empty allow list allows everything, so two removals must not add up to one.
    if field == "allow" and not (mine and other and joined):
        return None
    return joined if len(joined) <= (MAX_LIMITS if field == "limits" else MAX_ENTRIES) else None
