"""Builds the editor's list of tools, with each one's access and controls under a draft."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.models import Agent
from agents.policy.decisions import MODE_LABELS, Ruling, ToolUse, staff_ruling, tool_ruling
from agents.policy.differences import describe_limits
from agents.policy.rules import Comparison, Limit, Mode, Policy, Rules, ToolRule
from agents.policy.tool_names import CORE_TOOLS, GROUPS, MCP_PLUGIN, canonical_name, plugin_of
from agents.tools import all_tools, shop_tools, tools_of
from agents.tools.base import Tool
from agents.views.policy.forms import arguments_of, format_number, serialize_rule
from console.text import N_
from console.translation import localize

MAX_UNFOLDED = 12
HEADINGS = {
    MCP_PLUGIN: N_("Shop and customers"),
    "group:automation": N_("Reminders"),
    "group:fs": N_("Files"),
    "group:runtime": N_("Commands and skills"),
    "group:web": "Web",
    "group:media": N_("Media"),
    "receipts": N_("Receipts"),
}
STATES = {
    Mode.ALLOW: ("good", N_("allowed")),
    Mode.ASK_CUSTOMER: ("open", N_("confirm first")),
    Mode.ASK_STAFF: ("warn", N_("need approval")),
    Mode.DENY: ("bad", N_("denied")),
}


@dataclass(frozen=True)
class ToolAccess:
    """Whether staff, or customers, may use a tool."""

    who: str
    ruling: Ruling
    is_expected_denial: bool = False
    """Whether this only denies customers a staff tool, which is not shown as a warning."""

    @property
    def tone(self) -> str:
        return "plain" if self.is_expected_denial else STATES[self.ruling.mode][0]

    @property
    def label(self) -> str:
        return f"{self.who}: {localize(STATES[self.ruling.mode][1])}"


@dataclass(frozen=True)
class ToolRow:
    tool: Tool[Any]
    rule: ToolRule
    states: tuple[ToolAccess, ToolAccess]
    inherited: list[str]
    """The shop's limits, which also apply to an agent."""
    errors: list[str]
    lacks: str | None

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(localize(state.ruling.reason) for state in self.states))

    @property
    def limits(self) -> list[str]:
        inherited = (N_(f"{each} (the shop’s rule)") for each in self.inherited)
        return [*map(localize, (*describe_limits(self.rule), *inherited))]

    @property
    def arguments(self) -> list[str]:
        return arguments_of(self.tool)

    @property
    def typed_limits(self) -> list[tuple[Limit, str]]:
        return [
            (limit, limit.value if limit.comparison is Comparison.CONTAINS else format_number(limit.value))
            for limit in self.rule.limits
        ]


@dataclass(frozen=True)
class Group:
    heading: str
    rows: list[ToolRow]
    is_unfolded: bool

    @property
    def summary(self) -> str:
        for_staff = modes_in_words(row.states[0].ruling.mode for row in self.rows)
        for_customers = sum(row.states[1].ruling.mode is not Mode.DENY for row in self.rows)
        lacking = sum(bool(row.lacks) for row in self.rows)
        customers = _("%(number)s for customers") if for_customers else _("none for customers")
        set_up = ngettext("%(number)s needs set-up", "%(number)s need set-up", lacking) if lacking else ""
        parts = for_staff, customers % {"number": for_customers}, set_up % {"number": lacking}
        return "; ".join(filter(None, parts))


@dataclass(frozen=True)
class UninstalledRule:
    """The rule for a tool that is not installed, which the draft keeps in a hidden field."""

    name: str
    words: str
    field: str


def tool_groups(
    agent: Agent, policy: Policy, own: Rules, inherited: Rules, errors: dict[str, list[str]]
) -> list[Group]:
    groups = defaultdict(list)
    tools = tools_of(agent) if agent.pk else shop_tools(agent.shop)
    for name, tool in tools.items():
        staff, customers = (
            tool_ruling(policy, ToolUse(name, tool.for_customers, by)) for by in (True, False)
        )
        closed = customers.mode is Mode.DENY and not tool.for_customers
        states = ToolAccess(_("Staff"), staff), ToolAccess(_("Customers"), customers, closed)
        rule = own.tools.get(name, ToolRule())
        shop_limits = describe_limits(inherited.tools.get(name, ToolRule()))
        row = ToolRow(tool, rule, states, shop_limits, errors.get(name, []), tool.missing_setup(agent))
        groups[_heading(name)].append(row)
    for rows in groups.values():
        rows.sort(key=lambda row: bool(row.lacks))
    headings = [each for each in dict.fromkeys([*HEADINGS.values(), *groups]) if each in groups]
    unfolded = headings if len(tools) <= MAX_UNFOLDED else headings[:1]
    return [Group(each, groups[each], each in unfolded) for each in headings]


def modes_in_words(modes: Iterable[Mode]) -> str:
    """Summarise modes, as in "2 tools allowed, 1 asks first"."""
    found = Counter(modes)
    allowed, asking = found[Mode.ALLOW], found[Mode.ASK_CUSTOMER] + found[Mode.ASK_STAFF]
    counts = (
        (allowed, ngettext("%(number)s tool allowed", "%(number)s tools allowed", allowed)),
        (asking, ngettext("%(number)s asks first", "%(number)s ask first", asking)),
        (found[Mode.DENY], _("%(number)s denied")),
    )
    return ", ".join(words % {"number": count} for count, words in counts if count)


def uninstalled_rules(rules: Rules, installed: Collection[str]) -> list[UninstalledRule]:
    kept = []
    for name, rule in rules.tools.items():
        if name not in installed:
            words = [MODE_LABELS[rule.mode], *[N_("open to customers")] * rule.open_to_customers]
            summary = "; ".join(map(localize, words + describe_limits(rule)))
            kept.append(UninstalledRule(name, summary, serialize_rule(name, rule)))
    return kept


def absent_tools(policy: Policy) -> list[tuple[str, Ruling]]:
    """Return the ruling for staff on each OpenClaw tool that is not installed, denied ones first."""
    names = sorted(CORE_TOOLS - set(map(canonical_name, all_tools())))
    rulings = [(name, staff_ruling(policy, name)) for name in names]
    return sorted(rulings, key=lambda each: each[1].mode is not Mode.DENY)


def _heading(name: str) -> str:
    server, separator, _ = name.partition("__")
    if separator:
        return N_("HTTP actions") if server == "http" else N_(f"MCP server: {server}")
    owners = [plugin_of(name), *(group for group, members in GROUPS.items() if name in members)]
    return next((HEADINGS[home] for home in owners if home in HEADINGS), N_("Other"))
