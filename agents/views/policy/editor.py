"""The editor for one policy layer. Each of its forms posts to the same URL, and names its action."""

from typing import Any

from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import render

from agents.models import Agent, PolicyVersion
from agents.policy.advice import advise
from agents.policy.commands.evaluation import judge_command
from agents.policy.commands.programs import KNOWN_PROGRAMS
from agents.policy.commands.verdicts import Verdict
from agents.policy.decisions import COMPARISON_LABELS, MODE_LABELS, staff_ruling
from agents.policy.differences import differences
from agents.policy.presets import PRESETS
from agents.policy.rules import ExecMode, Mode, Policy, Rules
from agents.policy.visibility import visibility
from agents.sandbox import backends
from agents.sandbox.backends import missing_bins
from agents.sandbox.base import Unavailable
from agents.tools import all_tools
from agents.views.policy import publishing, setting_fields, tool_rows
from agents.views.policy.forms import DraftForm
from agents.views.policy.layers import Layer
from console.access import OPERATORS, ShopRequest, shop_view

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


@shop_view(OPERATORS)
def editor(request: ShopRequest, agent: str | None = None) -> HttpResponse:
    layer = Layer.at(request, agent)
    if request.method != "POST":
        context = _context(request, layer, layer.current, layer.current.rules, {})
        context["tool_names"] = setting_fields.tool_names(layer.tools)
        context["program_names"] = sorted(KNOWN_PROGRAMS)
        return render(request, "agents/policy/editor.html", context)
    base, action = layer.version(request.POST.get("based_on")), request.POST.get("do")
    if action == "publish":
        return publishing.publish(request, layer, base)
    draft = DraftForm(request.POST)
    if "preset" in request.POST:
        context = _context(request, layer, base, _apply_preset(request.POST["preset"], draft.rules), {})
    elif action == "preview":
        context = _context(request, layer, base, draft.rules, draft.errors)
    else:
        return publishing.review(request, layer, base, draft)
    return render(request, "agents/policy/draft.html", context)


def _context(
    request: ShopRequest, layer: Layer, base: PolicyVersion, rules: Rules, errors: dict[str, list[str]]
) -> dict[str, Any]:
    policy, shop_rules = layer.policy(rules), layer.shop_rules if layer.agent else Rules()
    agent, error_count = layer.agent or Agent(shop=layer.shop), sum(map(len, errors.values()))
    command = request.POST.get("command", "").replace("\r\n", "\n")
    warnings = [
        f"From the shop’s rules: {each.sentence}" if layer.agent and each.layer == "shop" else each.sentence
        for each in advise(policy, layer.tools)
    ]
    return {
        **CHOICES,
        "layer": layer,
        "base": base,
        "groups": tool_rows.tool_groups(agent, policy, rules, shop_rules, errors),
        "kept": tool_rows.uninstalled_rules(rules, layer.tools),
        "absent": tool_rows.absent_tools(policy),
        "settings": setting_fields.settings_of(rules, shop_rules),
        "lists": setting_fields.lists_of(rules, shop_rules, errors),
        "command": command,
        "command_check": _check_command(command, policy) if command.strip() else None,
        "warnings": warnings + _missing_program_warnings(policy),
        "changes": len(differences(base.rules, rules)),
        "error_label": f"{error_count} to mend" if error_count else "",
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
    return [f"In safeBins, but not installed in the container: {', '.join(missing)}."] if missing else []
