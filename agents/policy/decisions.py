"""Decides whether a tool call runs, needs approval or is refused. Every answer names the rule behind it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal, InvalidOperation

from pydantic import JsonValue

from agents.base.container_paths import WORKSPACE
from agents.policy.commands.evaluation import judge_command
from agents.policy.commands.verdicts import Verdict
from agents.policy.rules import Comparison, Limit, Mode, Policy, ToolRule
from agents.policy.tool_names import canonical_name
from agents.policy.visibility import visibility
from console.text import N_, unaccented

STRICTNESS = list(Mode)
MODE_LABELS = {
    Mode.ALLOW: N_("allow"),
    Mode.ASK_CUSTOMER: N_("ask the customer"),
    Mode.ASK_STAFF: N_("ask staff"),
    Mode.DENY: N_("deny"),
}
COMPARISON_LABELS = {
    Comparison.ABOVE: N_("exceeds"),
    Comparison.BELOW: N_("is under"),
    Comparison.CONTAINS: N_("contains"),
}
OFFERED_WITH = {"quote_order": "create_order", "change_order": "create_order"}
"""A tool here is denied wherever the other is."""
ALSO_RULED_BY = {"change_order": "create_order"}
"""A tool here obeys the other's approvals and limits too, or a change could get round them.

A cap on the other's calls is not shared, since a change makes no new order.
"""
PERIOD_LABELS = {"per_conversation": N_("conversation each day"), "per_day": N_("day")}


@dataclass(frozen=True)
class ToolUse:
    """A tool, and whether staff or a customer would be using it."""

    tool: str
    for_customers: bool
    """Whether the tool itself is meant for customers."""
    by_staff: bool


@dataclass(frozen=True)
class CallDetails:
    """What limits and command rules need to know about one call."""

    values: Mapping[str, JsonValue] = field(default_factory=dict)
    """The call's arguments, and the figures that its tool works out, such as an order's total."""
    command: str | None = None
    used_in_conversation: int = 0
    used_today: int = 0


@dataclass(frozen=True)
class Ruling:
    """What one rule says about a call, with a sentence that names the rule."""

    mode: Mode
    reason: str


@dataclass(frozen=True)
class Decision:
    """The rulings of every rule that applies. The strictest one decides."""

    rulings: tuple[Ruling, ...]

    @property
    def strictest(self) -> Ruling:
        return max(self.rulings, key=lambda ruling: STRICTNESS.index(ruling.mode))

    @property
    def asks(self) -> list[Ruling]:
        """The approvals needed, the customer's first, so that staff are not asked about what nobody wants."""
        first = {ruling.mode: ruling for ruling in reversed(self.rulings)}
        return [first[mode] for mode in (Mode.ASK_CUSTOMER, Mode.ASK_STAFF) if mode in first]


def tool_ruling(policy: Policy, use: ToolUse) -> Ruling:
    """Return the strictest ruling on a tool, whatever its arguments. A denied tool is not offered."""
    return decide_tool(policy, use).strictest


def staff_ruling(policy: Policy, tool: str) -> Ruling:
    return tool_ruling(policy, ToolUse(tool, for_customers=False, by_staff=True))


def decide_tool(policy: Policy, use: ToolUse) -> Decision:
    """Apply the rules that do not depend on a call's arguments."""
    offered, rules = visibility(policy, use.tool), _tool_rules(policy, use.tool)
    rulings = [Ruling(Mode.ALLOW if offered.visible else Mode.DENY, offered.reason)]
    if other := OFFERED_WITH.get(use.tool):
        rulings += (
            each for each in decide_tool(policy, replace(use, tool=other)).rulings if each.mode is Mode.DENY
        )
    if not (use.by_staff or use.for_customers or any(rule.open_to_customers for *_, rule in rules)):
        rulings.append(
            Ruling(Mode.DENY, N_(f"{use.tool} is only for staff, and no rule opens it to customers."))
        )
    for layer, tool, rule in rules:
        if rule.mode is not Mode.ALLOW:
            reason = N_(f"The {layer}'s rule for {tool} is to {MODE_LABELS[rule.mode]}.")
            rulings.append(Ruling(rule.mode, reason))
    return Decision(tuple(rulings))


def decide_call(policy: Policy, use: ToolUse, call: CallDetails) -> Decision:
    """Apply every rule to one call: the tool's own, its limits, and those for shell commands."""
    return Decision((*decide_tool(policy, use).rulings, *_call_rulings(policy, use.tool, call)))


def has_count_limit(policy: Policy, tool: str) -> bool:
    """Whether any rule limits how often the tool may be called."""
    own = (rule for _, ruled, rule in _tool_rules(policy, tool) if ruled == tool)
    return any((rule.per_conversation, rule.per_day) != (None, None) for rule in own)


def describe_limit(limit: Limit) -> str:
    value = f"“{limit.value}”" if limit.comparison is Comparison.CONTAINS else f"{Decimal(limit.value):,}"
    then, argument = MODE_LABELS[limit.then], limit.argument
    return {
        Comparison.ABOVE: N_(f"{then} when the {argument} exceeds {value}"),
        Comparison.BELOW: N_(f"{then} when the {argument} is under {value}"),
        Comparison.CONTAINS: N_(f"{then} when the {argument} contains {value}"),
    }[limit.comparison]


def _call_rulings(policy: Policy, called: str, call: CallDetails) -> Iterator[Ruling]:
    for layer, tool, rule in _tool_rules(policy, called):
        for limit in rule.limits:
            if _is_met(limit, call.values.get(limit.argument)):
                yield Ruling(limit.then, N_(f"The {layer}'s rule for {tool} is to {describe_limit(limit)}."))
        for maximum, used, period in (
            (rule.per_conversation, call.used_in_conversation, PERIOD_LABELS["per_conversation"]),
            (rule.per_day, call.used_today, PERIOD_LABELS["per_day"]),
        ):
            if maximum is not None and used >= maximum and tool == called:
                s = "s" * (maximum != 1)
                yield Ruling(
                    Mode.DENY,
                    N_(f"The {layer}'s rule allows {maximum:,} call{s} of {tool} a {period}, and no more."),
                )
    if call.command is not None:
        # The tool reports the folder where the command would start among its figures.
        judgement = judge_command(call.command, policy, str(call.values.get("folder", WORKSPACE)))
        if judgement.verdict is not Verdict.ALLOW:
            yield Ruling(Mode.DENY if judgement.verdict is Verdict.DENY else Mode.ASK_STAFF, judgement.reason)


def _tool_rules(policy: Policy, tool: str) -> list[tuple[str, str, ToolRule]]:
    """Return the rules that bind a tool, each with its layer and the tool that it is written for."""
    return [
        (layer, ruled, rule)
        for ruled in filter(None, [tool, ALSO_RULED_BY.get(tool)])
        for layer, rules in policy.layers.items()
        for name, rule in rules.tools.items()
        if canonical_name(name) == canonical_name(ruled)
    ]


def _is_met(limit: Limit, value: JsonValue) -> bool:
    """Whether a value triggers the limit. One that should be a number and is not does, to be safe."""
    if value is None:
        return False
    if limit.comparison is Comparison.CONTAINS:
        return unaccented(limit.value) in unaccented(str(value))
    try:
        number, bound = Decimal(str(value)), Decimal(limit.value)
        return number > bound if limit.comparison is Comparison.ABOVE else number < bound
    except InvalidOperation:
        return True
