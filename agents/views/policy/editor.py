"""The editor for one policy layer. Each of its forms posts to the same URL, and names its action."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from agents.models import Agent, PolicyVersion
from agents.policy.advice import advise
from agents.policy.commands.evaluation import judge_command
from agents.policy.commands.programs import KNOWN_PROGRAMS
from agents.policy.commands.verdicts import Verdict
from agents.policy.decisions import COMPARISON_LABELS, MODE_LABELS, staff_ruling
from agents.policy.differences import describe_setting, differences
from agents.policy.presets import PRESETS
from agents.policy.rules import ExecMode, Mode, Policy, Profile, Rules
from agents.policy.tool_names import KNOWN_ENTRIES
from agents.policy.visibility import covers, visibility
from agents.sandbox import backends
from agents.sandbox.backends import missing_bins
from agents.sandbox.base import Unavailable
from agents.tools import all_tools
from agents.tools.base import Tool
from agents.views.policy import publishing, tool_rows
from agents.views.policy.forms import INHERITED_LISTS, DraftForm, PublishForm
from agents.views.policy.layers import Layer
from console.access import OPERATORS, ShopRequest, shop_view
from console.text import N_
from console.translation import localize

VERDICTS = {
    Verdict.ALLOW: ("good", "circle-check"),
    Verdict.CONFIRM: ("warn", "triangle-alert"),
    Verdict.DENY: ("bad", "circle-x"),
}
CHOICES = {
    "modes": MODE_LABELS.items(),
    "consequences": [(mode, MODE_LABELS[mode]) for mode in (Mode.ASK_STAFF, Mode.ASK_CUSTOMER, Mode.DENY)],
    "comparisons": COMPARISON_LABELS.items(),
    "presets": PRESETS.items(),
}
SETTING_CHOICES: dict[str, dict[str | bool, str]] = {
    "profile": {
        Profile.MINIMAL: N_("minimal: next to nothing"),
        Profile.MESSAGING: N_("messaging: the shop’s tools"),
        Profile.CODING: N_("coding: also files, commands and web"),
        Profile.FULL: N_("full: every tool"),
    },
    "workspace_only": {True: N_("On"), False: N_("Off")},
    "exec_mode": {
        ExecMode.DENY: N_("deny: nothing runs, listed or not"),
        ExecMode.ALLOWLIST: N_("allowlist: it is refused"),
        ExecMode.ASK: N_("ask: staff decide"),
        ExecMode.AUTO: N_("auto: staff decide, as with ask"),
        ExecMode.FULL: N_("full: it runs"),
    },
}
LIST_NAMES = {
    "deny": N_("Deny list"),
    "allow": N_("Allow list"),
    "also_allow": "alsoAllow",
    "safe_bins": "safeBins",
}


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


@shop_view(OPERATORS)
def editor(request: ShopRequest, agent: str | None = None) -> HttpResponse:
    layer = Layer.at(request, agent)
    if request.method != "POST":
        context = _context(request, layer, layer.current, layer.current.rules, {})
        context["tool_names"] = _tool_names(layer.tools)
        context["program_names"] = sorted(KNOWN_PROGRAMS)
        return render(request, "agents/policy/editor.html", context)
    base, action = layer.version(request.POST.get("based_on")), request.POST.get("do")
    if action in ("publish", "compare"):
        return publishing.publish(request, layer, base)
    draft = DraftForm(request.POST)
    if "preset" in request.POST:
        context = _context(request, layer, base, _apply_preset(request.POST["preset"], draft.rules), {})
    elif action == "preview":
        context = _context(request, layer, base, draft.rules, draft.errors)
    elif draft.errors:
        return render(request, "agents/policy/review.html", {"errors": dict(draft.errors)})
    else:
        return publishing.review(request, layer, base, draft.rules, PublishForm())
    return render(request, "agents/policy/draft.html", context)


def _context(
    request: ShopRequest, layer: Layer, base: PolicyVersion, rules: Rules, errors: dict[str, list[str]]
) -> dict[str, Any]:
    policy, shop_rules = layer.policy(rules), layer.shop_rules if layer.agent else Rules()
    agent, error_count = layer.agent or Agent(shop=layer.shop), sum(map(len, errors.values()))
    command = request.POST.get("command", "").replace("\r\n", "\n")
    warnings = [
        N_(f"From the shop’s rules: {each.sentence}")
        if layer.agent and each.layer == "shop"
        else each.sentence
        for each in advise(policy, layer.tools)
    ]
    return {
        **CHOICES,
        "layer": layer,
        "base": base,
        "groups": tool_rows.tool_groups(agent, policy, rules, shop_rules, errors),
        "kept": tool_rows.uninstalled_rules(rules, layer.tools),
        "absent": tool_rows.absent_tools(policy),
        "settings": _settings(rules, shop_rules),
        "lists": _lists(rules, shop_rules, errors),
        "command": command,
        "command_check": _check_command(command, policy) if command.strip() else None,
        "warnings": warnings + _missing_program_warnings(policy),
        "changes": len(differences(base.rules, rules)),
        "error_label": _("%(number)s to mend") % {"number": error_count} if error_count else "",
    }


def _apply_preset(name: str, draft: Rules) -> Rules:
    """Return a preset's rules, keeping the draft's rules for tools that are not built in.

    Those belong to a connection, which may be only temporarily unavailable.
    """
    if name not in PRESETS:
        raise BadRequest("There is no such preset.")
    rules = PRESETS[name].rules
    kept = {tool: rule for tool, rule in draft.tools.items() if tool not in all_tools()}
    return rules.model_copy(update={"tools": rules.tools | kept})


def _check_command(command: str, policy: Policy) -> dict[str, str]:
    """Judge a command under the draft. `caveat` is what would block or delay even an allowed one."""
    judged, tool = judge_command(command, policy), staff_ruling(policy, "exec")
    tone, icon = VERDICTS[judged.verdict]
    caveat = tool.reason if tool.mode is not Mode.ALLOW else ""
    return {"tone": tone, "icon": icon, "reason": judged.reason, "caveat": caveat}


def _missing_program_warnings(policy: Policy) -> list[str]:
    if policy.exec_mode in (ExecMode.DENY, ExecMode.FULL) or not visibility(policy, "exec").visible:
        return []
    try:
        missing = missing_bins(policy, backends.probe())
    except Unavailable:  # The exec tool's row already reports this.
        return []
    return [N_(f"In safeBins, but not installed in the container: {', '.join(missing)}.")] if missing else []


def _settings(own: Rules, shop_rules: Rules) -> dict[str, Setting]:
    """Build the select boxes. `shop_rules` is empty when the shop's own layer is being edited."""
    settings = {}
    for name, choices in SETTING_CHOICES.items():
        value, fallback = getattr(own, name), getattr(Policy(shop_rules), name)
        is_default = getattr(shop_rules, name) is None
        unset = _("Not set: %(value)s, by default") if is_default else _("Not set: %(value)s, from the shop")
        unset %= {"value": _("every tool") if fallback is None else localize(describe_setting(fallback))}
        options = [("", unset), *((str(choice), localize(words)) for choice, words in choices.items())]
        settings[name] = Setting(name, "" if value is None else str(value), options)
    return settings


def _lists(own: Rules, shop_rules: Rules, errors: dict[str, list[str]]) -> dict[str, NameList]:
    lists = {}
    for name, label in LIST_NAMES.items():
        if name in INHERITED_LISTS:
            inherited = getattr(Policy(shop_rules), name)
            origin = _("By default") if getattr(shop_rules, name) is None else _("From the shop")
        else:
            inherited, origin = getattr(shop_rules, name), _("The shop’s list binds too")
        lists[name] = NameList(
            name, localize(label), getattr(own, name), inherited, origin, errors.get(name, [])
        )
    return lists


def _tool_names(tools: Mapping[str, Tool[Any]]) -> list[tuple[str, str]]:
    """Return tool and group names for autocompletion, each with a note, installed ones first."""
    notes = {name: localize(tool.label) for name, tool in tools.items()}
    counts = {
        entry: sum(covers(entry, tool) for tool in tools) for entry in KNOWN_ENTRIES if entry not in tools
    }
    notes |= {
        entry: _("%(number)s installed") % {"number": count} for entry, count in counts.items() if count
    }
    notes |= {entry: _("not installed") for entry, count in counts.items() if not count}
    return list(notes.items())
