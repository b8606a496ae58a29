"""Decides whether a policy offers a tool to the model, by OpenClaw's precedence, and says by which rule."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from agents.policy.rules import Mode, Policy
from agents.policy.tool_names import ALL_PLUGINS, GROUPS, OPENCLAW_NAMES, PROFILES, canonical_name, plugin_of
from console.text import N_


@dataclass(frozen=True)
class Visibility:
    visible: bool
    reason: str


@dataclass(frozen=True)
class _ToolNames:
    name: str
    spellings: tuple[str, ...]
    """The names that a wildcard is matched against: never an alias, a group or a plugin id."""
    literals: frozenset[str]
    """Every entry without a wildcard that covers the tool: its names, groups and plugin."""


def visibility(policy: Policy, tool: str, plugin: str | None = None) -> Visibility:
    """Return whether the tool is offered, and why.

    It must be in neither deny list, be in the profile or `alsoAllow`, and pass both allow lists.
    """
    subject = _names_of(tool, plugin)
    for layer, rules in policy.layers.items():
        if entry := _covering_entry(rules.deny, subject):
            return Visibility(False, N_(f"{subject.name} is hidden by “{entry}” in the {layer}'s deny list."))
    if subject.name == "search_products" and (denier := _denying_layer(policy, "search_knowledge")):
        return Visibility(
            False,
            N_(
                f"search_products is hidden because the {denier} denies search_knowledge, "
                "and so the catalogue."
            ),
        )
    profile = _profile_visibility(policy, subject)
    if profile and not profile.visible:
        return profile
    allowed = None
    for layer, rules in policy.layers.items():
        if not rules.allow:
            continue
        entry = _allowing_entry(rules.allow, subject)
        if entry is None:
            return Visibility(
                False, N_(f"{subject.name} is hidden because the {layer}'s allow list leaves it out.")
            )
        allowed = Visibility(True, N_(f"{subject.name} is allowed by “{entry}” in the {layer}'s allow list."))
    return (
        allowed
        or profile
        or Visibility(True, N_(f"No profile, allow list or deny entry hides {subject.name}."))
    )


def hidden_by_profile(policy: Policy, tool: str) -> bool:
    """Whether the profile, widened by `alsoAllow`, leaves the tool out, whatever the other lists say."""
    profile = _profile_visibility(policy, _names_of(tool, None))
    return profile is not None and not profile.visible


def covers(entry: str, tool: str) -> bool:
    """Whether one entry (a name, alias, group, plugin id or wildcard) stands for the tool."""
    return _covering_entry((entry,), _names_of(tool, None)) is not None


def _denying_layer(policy: Policy, tool: str) -> str | None:
    """Return the layer that denies a tool, in its deny list or in the tool's own rule."""
    for layer, rules in policy.layers.items():
        modes = [rule.mode for name, rule in rules.tools.items() if canonical_name(name) == tool]
        if Mode.DENY in modes or _covering_entry(rules.deny, _names_of(tool, None)):
            return layer
    return None


def _profile_visibility(policy: Policy, tool: _ToolNames) -> Visibility | None:
    """Return what the profile and `alsoAllow` say of a tool, or None if no profile is set."""
    if policy.profile is None:
        return None
    layer = "agent" if policy.agent.profile else "shop"
    profile = N_(f"the {layer}'s “{policy.profile}” profile")
    members = PROFILES.get(policy.profile)
    if members is None or not members.isdisjoint(tool.literals):
        return Visibility(True, N_(f"{tool.name} is in the {layer}'s “{policy.profile}” profile."))
    if entry := _allowing_entry(policy.also_allow, tool):
        layer = "shop" if policy.agent.also_allow is None else "agent"
        return Visibility(
            True, N_(f"{tool.name} is added to {profile} by “{entry}” in the {layer}'s alsoAllow.")
        )
    return Visibility(False, N_(f"{tool.name} is hidden by {profile}. Add it to alsoAllow to offer it."))


@lru_cache(maxsize=4096)
def _names_of(tool: str, plugin: str | None) -> _ToolNames:
    name = canonical_name(tool)
    spellings = (name, OPENCLAW_NAMES[name]) if name in OPENCLAW_NAMES else (name,)
    literals = {*spellings, *(group for group, members in GROUPS.items() if name in members)}
    if owner := canonical_name(plugin or "") or plugin_of(name):
        literals |= {owner, ALL_PLUGINS}
    return _ToolNames(name, spellings, frozenset(literals))


def _allowing_entry(entries: tuple[str, ...], tool: _ToolNames) -> str | None:
    """Return the entry that allows a tool. `write` allows `apply_patch`, but does not deny it."""
    entry = _covering_entry(entries, tool)
    if entry is None and tool.name == "apply_patch":
        return _covering_entry(entries, _names_of("write", None))
    return entry


def _covering_entry(entries: Iterable[str], tool: _ToolNames) -> str | None:
    for entry in entries:
        name = canonical_name(entry)
        if name in tool.literals or ("*" in name and any(_matches(name, text) for text in tool.spellings)):
            return entry
    return None


def _matches(pattern: str, text: str) -> bool:
    """Match a pattern with `*` in it, taking each piece at the first place where it fits.

    A regular expression would backtrack on `*a*a*a*b`.
    """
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
