"""Warnings about rules that probably do not do what their author meant."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from agents.policy.commands.programs import reaches_the_network, runs_any_code
from agents.policy.rules import ExecMode, Policy, Rules
from agents.policy.tool_names import KNOWN_ENTRIES, KNOWN_TOOLS, did_you_mean
from agents.policy.visibility import covers, hidden_by_profile, visibility
from console.text import N_


@dataclass(frozen=True)
class Advice:
    layer: str
    """The layer whose rules it is about: "shop" or "agent"."""
    sentence: str


def advise(policy: Policy, installed: Collection[str]) -> list[Advice]:
    """Return every warning about a policy. `installed` names the tools that the shop has."""
    return [
        *(
            Advice(layer, sentence)
            for layer, rules in policy.layers.items()
            for sentence in _list_warnings(policy, rules, installed)
        ),
        *_profile_warnings(policy, installed),
        *_command_warnings(policy),
    ]


def unknown_entry_warning(entry: str, installed: Collection[str]) -> str:
    """Return a warning if the entry matches no installed or known tool, or else an empty string."""
    if any(covers(entry, tool) for tool in (*installed, *KNOWN_TOOLS)):
        return ""
    return N_(f"“{entry}” matches no tool.") + did_you_mean(entry, (*installed, *KNOWN_ENTRIES))


def _list_warnings(policy: Policy, rules: Rules, installed: Collection[str]) -> Iterator[str]:
    for warning, entries in (
        (N_("In allow, {0}"), rules.allow),
        (N_("In alsoAllow, {0}"), rules.also_allow),
        (N_("In deny, {0}"), rules.deny),
    ):
        for entry in dict.fromkeys(entries or ()):
            if sentence := unknown_entry_warning(entry, installed):
                yield warning.format(sentence)
    if rules.allow and rules.also_allow:
        yield N_(
            "allow and alsoAllow are both set, which OpenClaw refuses. Here a tool must still pass allow."
        )
    tools = KNOWN_TOOLS.union(installed)
    for entry in dict.fromkeys(rules.allow):
        covered = [tool for tool in tools if covers(entry, tool)]
        if covered and all(hidden_by_profile(policy, tool) for tool in covered):
            yield N_(
                f"“{entry}” in allow has no effect: the “{policy.profile}” profile has already removed it. "
                "allow only narrows; alsoAllow widens a profile."
            )


def _profile_warnings(policy: Policy, installed: Collection[str]) -> Iterator[Advice]:
    """Warn of installed tools that only the profile hides. Those that a list hides are meant to be."""
    lists_only = Policy(*(rules.model_copy(update={"profile": None}) for rules in policy.layers.values()))
    hidden = sorted(
        tool for tool in installed if hidden_by_profile(policy, tool) and visibility(lists_only, tool).visible
    )
    if hidden:
        yield Advice(
            "agent" if policy.agent.profile else "shop",
            N_(
                f"Installed, but hidden by the “{policy.profile}” profile: {', '.join(hidden)}. "
                "Add to alsoAllow those that the agent needs."
            ),
        )


def _command_warnings(policy: Policy) -> Iterator[Advice]:
    if policy.exec_mode is ExecMode.DENY:
        return
    bins_layer = "shop" if policy.agent.safe_bins is None else "agent"
    has_bins = policy.layers[bins_layer].safe_bins
    mode_layer = "agent" if policy.agent.exec_mode else "shop"
    offered = visibility(policy, "exec")
    if not offered.visible:
        if has_bins or policy.layers[mode_layer].exec_mode:
            sentence = N_(f"Commands are configured, but none can run. {offered.reason}")
            yield Advice(bins_layer if has_bins else mode_layer, sentence)
    elif policy.exec_mode is ExecMode.FULL:
        if has_bins:
            yield Advice(
                mode_layer, N_("Under the exec mode “full”, safeBins has no effect: any program may run.")
            )
    else:
        for test, warning in (
            (runs_any_code, N_("Interpreters in safeBins can run any code, whatever else is listed: {0}.")),
            (
                reaches_the_network,
                N_("Network programs in safeBins can send workspace files elsewhere: {0}."),
            ),
        ):
            if programs := list(filter(test, dict.fromkeys(policy.safe_bins))):
                yield Advice(bins_layer, warning.format(", ".join(programs)))
