"""Whether a policy offers a tool to the model, by OpenClaw's precedence, and the rule that decides."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from agents.policy.rules import Mode, Policy
from agents.policy.tool_names import ALL_PLUGINS, GROUPS, OPENCLAW_NAMES, PROFILES, canonical_name, plugin_of


@dataclass(frozen=True)
class Visibility:
    visible: bool
    reason: str


@dataclass(frozen=True)
class _Tool:
    name: str
    spellings: tuple[str, ...]
    """What a wildcard is tried against: never an alias, a group or a plugin id."""
    handles: frozenset[str]
    """Every plain entry that covers the tool."""


def visibility(policy: Policy, tool: str, plugin: str | None = None) -> Visibility:
    """A tool must escape both deny lists, be in the profile or `alsoAllow`, and pass both allow lists."""
    subject = _describe(tool, plugin)
    for layer, rules in policy.layers.items():
        if entry := _covering(rules.deny, subject):
            return Visibility(False, f"{subject.name} is hidden by “{entry}” in the {layer}'s deny list.")
    if subject.name == "search_products" and (denier := _denier(policy, "search_knowledge")):
        return Visibility(
            False,
            f"search_products is hidden because the {denier} denies search_knowledge, and so the catalogue.",
        )
    profile = _by_profile(policy, subject)
    if profile and not profile.visible:
        return profile
    allowed = None
    for layer, rules in policy.layers.items():
        if not rules.allow:
            continue
        entry = _admitting(rules.allow, subject)
        if entry is None:
            return Visibility(
                False, f"{subject.name} is hidden because the {layer}'s allow list leaves it out."
            )
        allowed = Visibility(True, f"{subject.name} is allowed by “{entry}” in the {layer}'s allow list.")
    return (
        allowed or profile or Visibility(True, f"No profile, allow list or deny entry hides {subject.name}.")
    )


def hidden_by_profile(policy: Policy, tool: str, plugin: str | None = None) -> bool:
    """Whether the profile, widened by `alsoAllow`, leaves the tool out, whatever the other lists say."""
    profile = _by_profile(policy, _describe(tool, plugin))
    return profile is not None and not profile.visible


def covers(entry: str, tool: str, plugin: str | None = None) -> bool:
    """Whether one entry (a name, alias, group, plugin id or wildcard) stands for the tool."""
    return _covering((entry,), _describe(tool, plugin)) is not None


def _denier(policy: Policy, tool: str) -> str | None:
    """The layer that denies a tool, in its deny list or in the tool's own rule."""
    for layer, rules in policy.layers.items():
        modes = [rule.mode for name, rule in rules.tools.items() if canonical_name(name) == tool]
        if Mode.DENY in modes or _covering(rules.deny, _describe(tool, None)):
            return layer
    return None


def _by_profile(policy: Policy, tool: _Tool) -> Visibility | None:
    if policy.profile is None:
        return None
    layer = "agent" if policy.agent.profile else "shop"
    profile = f"the {layer}'s “{policy.profile}” profile"
    members = PROFILES.get(policy.profile)
    if members is None or not members.isdisjoint(tool.handles):
        return Visibility(True, f"{tool.name} is in {profile}.")
    if entry := _admitting(policy.also_allow, tool):
        layer = "shop" if policy.agent.also_allow is None else "agent"
        return Visibility(True, f"{tool.name} is added to {profile} by “{entry}” in the {layer}'s alsoAllow.")
    return Visibility(False, f"{tool.name} is hidden by {profile}. Add it to alsoAllow to offer it.")


@lru_cache(maxsize=4096)
def _describe(tool: str, plugin: str | None) -> _Tool:
    name = canonical_name(tool)
    spellings = (name, OPENCLAW_NAMES[name]) if name in OPENCLAW_NAMES else (name,)
    handles = {*spellings, *(group for group, members in GROUPS.items() if name in members)}
    if owner := canonical_name(plugin or "") or plugin_of(name):
        handles |= {owner, ALL_PLUGINS}
    return _Tool(name, spellings, frozenset(handles))


def _admitting(entries: tuple[str, ...], tool: _Tool) -> str | None:
    """Allowing `write` admits `apply_patch`. Denying it does not."""
    entry = _covering(entries, tool)
    if entry is None and tool.name == "apply_patch":
        return _covering(entries, _describe("write", None))
    return entry


def _covering(entries: Iterable[str], tool: _Tool) -> str | None:
    for entry in entries:
        name = canonical_name(entry)
        if name in tool.handles or ("*" in name and any(_fits(name, text) for text in tool.spellings)):
            return entry
    return None


def _fits(pattern: str, text: str) -> bool:
    """Takes each piece at its first place. A regular expression would backtrack on `*a*a*a*b`."""
    first, *middle, last = pattern.split("*")
    start, end = len(first), len(text) - len(last)
    if start > end or not text.startswith(first) or not text.endswith(last):
        return False
    for piece in middle:
        start = text.find(piece, start, end)
        if start < 0:
            return False
        start += len(piece)
    return True
