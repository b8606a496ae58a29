"""Warns of rules that probably do not do what their author meant."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from agents.policy.commands.programs import reaches_the_network, runs_any_code
from agents.policy.rules import ExecMode, Policy, Rules
from agents.policy.tool_names import KNOWN_ENTRIES, KNOWN_TOOLS, suggestion
from agents.policy.visibility import covers, hidden_by_profile, visibility


@dataclass(frozen=True)
class Advice:
    layer: str
    """Whose rules it is about: "shop" or "agent"."""
    sentence: str


def advise(policy: Policy, installed: Collection[str]) -> list[Advice]:
    return [
        *(
            Advice(layer, sentence)
            for layer, rules in policy.layers.items()
            for sentence in _about_lists(policy, rules, installed)
        ),
        *_about_the_profile(policy, installed),
        *_about_commands(policy),
    ]


def unmatched(entry: str, installed: Collection[str]) -> str:
    """What to say of an entry that stands for no tool, installed or known. Otherwise empty."""
    if any(covers(entry, tool) for tool in (*installed, *KNOWN_TOOLS)):
        return ""
    return f"“{entry}” matches no tool.{suggestion(entry, (*installed, *KNOWN_ENTRIES))}"


def _about_lists(policy: Policy, rules: Rules, installed: Collection[str]) -> Iterator[str]:
    for key, entries in (("allow", rules.allow), ("alsoAllow", rules.also_allow), ("deny", rules.deny)):
        for entry in dict.fromkeys(entries or ()):
            if sentence := unmatched(entry, installed):
                yield f"In {key}, {sentence}"
    if rules.allow and rules.also_allow:
        yield "allow and alsoAllow are both set, which OpenClaw refuses. Here a tool must still pass allow."
    tools = KNOWN_TOOLS.union(installed)
    for entry in dict.fromkeys(rules.allow):
        covered = [tool for tool in tools if covers(entry, tool)]
        if covered and all(hidden_by_profile(policy, tool) for tool in covered):
            yield (
                f"“{entry}” in allow has no effect: the “{policy.profile}” profile has already removed it. "
                "allow only narrows; alsoAllow widens a profile."
            )


def _about_the_profile(policy: Policy, installed: Collection[str]) -> Iterator[Advice]:
    """Leaves out the tools that a list hides as well: those are meant to be hidden."""
    lists_only = Policy(*(rules.model_copy(update={"profile": None}) for rules in policy.layers.values()))
    hidden = sorted(
        tool for tool in installed if hidden_by_profile(policy, tool) and visibility(lists_only, tool).visible
    )
    if hidden:
        yield Advice(
            "agent" if policy.agent.profile else "shop",
            f"Installed, but hidden by the “{policy.profile}” profile: {', '.join(hidden)}. "
            "Add to alsoAllow those that the agent needs.",
        )


def _about_commands(policy: Policy) -> Iterator[Advice]:
    if policy.exec_mode is ExecMode.DENY:
        return
    lists_bins = "shop" if policy.agent.safe_bins is None else "agent"
    has_bins = policy.layers[lists_bins].safe_bins
    sets_mode = "agent" if policy.agent.exec_mode else "shop"
    seen = visibility(policy, "exec")
    if not seen.visible:
        if has_bins or policy.layers[sets_mode].exec_mode:
            sentence = f"Commands are configured, but none can run. {seen.reason}"
            yield Advice(lists_bins if has_bins else sets_mode, sentence)
    elif policy.exec_mode is ExecMode.FULL:
        if has_bins:
            yield Advice(
                sets_mode, "Under the exec mode “full”, safeBins has no effect: any program may run."
            )
    else:
        for test, warning in (
            (runs_any_code, "Interpreters in safeBins can run any code, whatever else is listed"),
            (reaches_the_network, "Network programs in safeBins can send workspace files elsewhere"),
        ):
            if programs := list(filter(test, dict.fromkeys(policy.safe_bins))):
                yield Advice(lists_bins, f"{warning}: {', '.join(programs)}.")
