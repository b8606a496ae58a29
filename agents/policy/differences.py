"""Compares two versions of a layer's rules in plain sentences, and merges edits made at the same time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from agents.policy.decisions import MODE_LABELS, PERIOD_LABELS, describe_limit
from agents.policy.rules import MAX_ENTRIES, MAX_LIMITS, Rules, ToolRule
from console.text import N_

Setting = str | bool | tuple[str, ...]

SETTING_LABELS = {
    "profile": N_("the profile"),
    "workspace_only": "workspaceOnly",
    "exec_mode": N_("the exec mode"),
}
LIST_LABELS = {
    "allow": N_("the allow list"),
    "also_allow": "alsoAllow",
    "deny": N_("the deny list"),
    "safe_bins": "safeBins",
}
_TOOL_LABELS = {
    "mode": N_("the rule for {0}"),
    "open_to_customers": N_("whether {0} is open to customers"),
    "limits": N_("the limits on {0}"),
    "per_conversation": N_("the calls of {0} a conversation each day"),
    "per_day": N_("the calls of {0} a day"),
}


class Kind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"


@dataclass(frozen=True)
class Difference:
    kind: Kind
    sentence: str


def differences(before: Rules, after: Rules) -> list[Difference]:
    """List what changed between two versions. The order of a list decides nothing, so it is ignored."""
    found: list[Difference] = []
    for name in sorted({*before.tools, *after.tools}):
        found += _compare_tool(name, before.tools.get(name, ToolRule()), after.tools.get(name, ToolRule()))
    for field, label in (SETTING_LABELS | LIST_LABELS).items():
        found += _compare_setting(label, getattr(before, field), getattr(after, field))
    if bool(before.allow) != bool(after.allow):
        hides = N_("The allow list now hides every tool that it leaves out.")
        is_empty = N_("The allow list is empty, so it hides nothing.")
        found.append(Difference(Kind.CHANGED, hides if after.allow else is_empty))
    return found


def describe_limits(rule: ToolRule) -> list[str]:
    """Return a phrase for each of a tool's limits, such as "at most 3 calls a day"."""
    counts = ((getattr(rule, field), period) for field, period in PERIOD_LABELS.items())
    return [
        *map(describe_limit, rule.limits),
        *(N_(f"at most {n:,} call{'s' * (n != 1)} a {period}") for n, period in counts if n is not None),
    ]


def describe_setting(value: str | bool) -> str:
    return (N_("on") if value else N_("off")) if isinstance(value, bool) else str(value)


def _compare_tool(name: str, before: ToolRule, after: ToolRule) -> Iterator[Difference]:
    if before.mode is not after.mode:
        was, now = MODE_LABELS[before.mode], MODE_LABELS[after.mode]
        yield Difference(Kind.CHANGED, N_(f"Changes {name} from “{was}” to “{now}”."))
    if after.open_to_customers and not before.open_to_customers:
        yield Difference(Kind.ADDED, N_(f"Opens {name} to customers."))
    if before.open_to_customers and not after.open_to_customers:
        yield Difference(Kind.REMOVED, N_(f"No longer opens {name} to customers."))
    old, new = describe_limits(before), describe_limits(after)
    for limit in _only_in(old, new):
        yield Difference(Kind.REMOVED, N_(f"Removes a limit from {name}: {limit}."))
    for limit in _only_in(new, old):
        yield Difference(Kind.ADDED, N_(f"Adds a limit to {name}: {limit}."))


def _compare_setting(label: str, before: Setting | None, after: Setting | None) -> Iterator[Difference]:
    if isinstance(before, tuple) and isinstance(after, tuple):
        if added := _only_in(after, before):
            yield Difference(Kind.ADDED, N_(f"Adds {_quoted(added)} to {label}."))
        if removed := _only_in(before, after):
            yield Difference(Kind.REMOVED, N_(f"Removes {_quoted(removed)} from {label}."))
    elif before is None:
        if after is not None:
            yield Difference(Kind.ADDED, N_(f"Sets {label} to {_quoted(after)}."))
    elif after is None:
        yield Difference(Kind.REMOVED, N_(f"No longer sets {label} here. It was {_quoted(before)}."))
    elif before != after:
        yield Difference(Kind.CHANGED, N_(f"Changes {label} from {_quoted(before)} to {_quoted(after)}."))


def _only_in(these: Iterable[str], those: Iterable[str]) -> tuple[str, ...]:
    others = set(those)
    return tuple(each for each in dict.fromkeys(these) if each not in others)


def _quoted(value: Setting) -> str:
    if value == ():
        return N_("an empty list")
    *first, last = value if isinstance(value, tuple) else [describe_setting(value)]
    return N_(f"“{'”, “'.join(first)}” and “{last}”") if first else f"“{last}”"


@dataclass(frozen=True)
class MergeResult:
    rules: Rules
    clashes: tuple[str, ...]
    """Labels of the settings that both changed in conflicting ways. For those, the draft's value is kept."""


def merge(base: Rules, draft: Rules, theirs: Rules) -> MergeResult:
    """Apply the changes from `base` to `draft` on top of `theirs`, which somebody published meanwhile."""
    clashes: list[str] = []
    versions = (base, draft, theirs)

    def merge_field(label: str, field: str, owners: tuple[Rules | ToolRule, ...]) -> Any:
        old, mine, other = (getattr(owner, field) for owner in owners)
        if mine == old:
            return other
        if other in (old, mine):
            return mine
        if (joined := _merge_lists(field, old, mine, other)) is not None:
            return joined
        clashes.append(label)
        return mine

    tools = {}
    for name in {**theirs.tools, **draft.tools}:
        rules = tuple(version.tools.get(name, ToolRule()) for version in versions)
        fields = {key: merge_field(label.format(name), key, rules) for key, label in _TOOL_LABELS.items()}
        if (rule := ToolRule(**fields)) != ToolRule():
            tools[name] = rule
    if len(tools) > MAX_ENTRIES:
        tools = draft.tools
        clashes.append(N_("the rules for tools"))
    settings = {
        field: merge_field(label, field, versions) for field, label in (SETTING_LABELS | LIST_LABELS).items()
    }
    return MergeResult(Rules(tools=tools, **settings), tuple(clashes))


def _merge_lists(field: str, old: Any, mine: Any, other: Any) -> tuple[Any, ...] | None:
    """Apply the draft's removals and additions to the other list. Returns None if that is a conflict."""
    if not all(isinstance(each, tuple) for each in (old, mine, other)):
        return None
    kept = [entry for entry in other if entry in mine or entry not in old]
    joined = (*kept, *(entry for entry in mine if entry not in old and entry not in kept))
    # An empty allow list allows everything, so two removals must not add up to one.
    if field == "allow" and not (mine and other and joined):
        return None
    return joined if len(joined) <= (MAX_LIMITS if field == "limits" else MAX_ENTRIES) else None
