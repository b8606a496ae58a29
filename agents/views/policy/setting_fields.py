"""Builds the editor's select boxes and name lists, each with the value that it inherits if unset."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from agents.policy.differences import describe_setting
from agents.policy.rules import ExecMode, Policy, Profile, Rules
from agents.policy.tool_names import KNOWN_ENTRIES
from agents.policy.visibility import covers
from agents.tools.base import Tool
from agents.views.policy.forms import INHERITED_LISTS

CHOICES: dict[str, dict[str | bool, str]] = {
    "profile": {
        Profile.MINIMAL: "minimal: next to nothing",
        Profile.MESSAGING: "messaging: the shop’s tools",
        Profile.CODING: "coding: also files, commands and web",
        Profile.FULL: "full: every tool",
    },
    "workspace_only": {True: "On", False: "Off"},
    "exec_mode": {
        ExecMode.DENY: "deny: nothing runs, listed or not",
        ExecMode.ALLOWLIST: "allowlist: it is refused",
        ExecMode.ASK: "ask: staff decide",
        ExecMode.AUTO: "auto: staff decide, as with ask",
        ExecMode.FULL: "full: it runs",
    },
}
LABELS = {"deny": "Deny list", "allow": "Allow list", "also_allow": "alsoAllow", "safe_bins": "safeBins"}


@dataclass(frozen=True)
class Setting:
    name: str
    value: str
    options: list[tuple[str, str]]


@dataclass(frozen=True)
class NameList:
    name: str
    label: str
    own: tuple[str, ...] | None
    inherited: tuple[str, ...]
    origin: str
    errors: list[str]

    @property
    def inherits(self) -> bool:
        return self.name in INHERITED_LISTS

    @property
    def entries(self) -> tuple[str, ...]:
        return self.inherited if self.own is None else self.own


def settings_of(own: Rules, shop_rules: Rules) -> dict[str, Setting]:
    """Build the select boxes. `shop_rules` is empty when the shop's own layer is being edited."""
    settings = {}
    for name, choices in CHOICES.items():
        value, fallback = getattr(own, name), getattr(Policy(shop_rules), name)
        origin = "by default" if getattr(shop_rules, name) is None else "from the shop"
        unset = f"Not set: {'every tool' if fallback is None else describe_setting(fallback)}, {origin}"
        options = [("", unset), *((str(choice), words) for choice, words in choices.items())]
        settings[name] = Setting(name, "" if value is None else str(value), options)
    return settings


def lists_of(own: Rules, shop_rules: Rules, errors: dict[str, list[str]]) -> dict[str, NameList]:
    lists = {}
    for name, label in LABELS.items():
        if name in INHERITED_LISTS:
            inherited = getattr(Policy(shop_rules), name)
            origin = "By default" if getattr(shop_rules, name) is None else "From the shop"
        else:
            inherited, origin = getattr(shop_rules, name), "The shop’s list binds too"
        lists[name] = NameList(name, label, getattr(own, name), inherited, origin, errors.get(name, []))
    return lists


def tool_names(tools: Mapping[str, Tool[Any]]) -> list[tuple[str, str]]:
    """Return tool and group names for autocompletion, each with a note, installed ones first."""
    notes = {name: tool.label for name, tool in tools.items()}
    counts = {
        entry: sum(covers(entry, tool) for tool in tools) for entry in KNOWN_ENTRIES if entry not in tools
    }
    notes |= {entry: f"{count} installed" for entry, count in counts.items() if count}
    notes |= {entry: "not installed" for entry, count in counts.items() if not count}
    return list(notes.items())
