"""Replays last week's calls against a draft and against the current rules, and reports the differences."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from enum import Enum
from typing import Any

from django.db.models import Count, Q, QuerySet, prefetch_related_objects
from django.utils import timezone
from pydantic import JsonValue, ValidationError

from agents.base.results import CallStatus
from agents.models import Agent, Call, Conversation
from agents.models.policies import latest_versions
from agents.policy.decisions import CallDetails, Decision, ToolUse, decide_call
from agents.policy.rules import Mode, Policy, Rules
from agents.policy.tool_names import canonical_name
from agents.tools import shop_tools
from agents.tools.base import Tool
from console.models import Shop

PERIOD = timedelta(days=7)
MAX_CALLS = 2_000
MAX_EXAMPLES = 5


class Effect(Enum):
    STOPPED = "stopped"
    ASKED = "asked about"  # It needs an approval that it did not need before.
    LET_THROUGH = "let through"  # It is no longer refused, or no longer needs an approval.


@dataclass(frozen=True)
class Example:
    tool: str
    conversation: Conversation
    at: datetime
    reason: str


@dataclass(frozen=True)
class Finding:
    effect: Effect
    count: int
    examples: tuple[Example, ...]
    """The latest few calls, newest first."""


@dataclass(frozen=True)
class Replay:
    calls: int
    capped: bool
    """Whether the week had more calls, so that only the latest were replayed."""
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class _Request:
    use: ToolUse
    call_id: int
    values: dict[str, JsonValue]
    conversation: Conversation
    at: datetime
    day: date
    asked_but_not_run: bool
    """Whether the call needed an approval, and never ran."""


@dataclass
class _CallCounts:
    """How often each tool would have run by now, under one set of rules."""

    in_conversation: Counter[tuple[str, int, date]] = field(default_factory=Counter)
    in_day: Counter[tuple[str, int, date]] = field(default_factory=Counter)

    def decide_and_count(self, policy: Policy, request: _Request) -> Decision:
        """Decide a call under a policy, and count it if it would have run."""
        tool, conversation = request.use.tool, request.conversation
        here, today = (tool, conversation.pk, request.day), (tool, conversation.agent_id, request.day)
        command = request.values.get("command") if tool == "exec" else None
        command = command if isinstance(command, str) else None
        details = CallDetails(request.values, command, self.in_conversation[here], self.in_day[today])
        decision = decide_call(policy, request.use, details)
        if decision.strictest.mode is not Mode.DENY and not (decision.asks and request.asked_but_not_run):
            self.in_conversation[here] += 1
            self.in_day[today] += 1
        return decision


def replay(shop: Shop, agent: Agent | None, draft: Rules) -> Replay:
    """Compare a draft with the current rules. Without an agent, it is the shop's, and all calls are used."""
    agents = Q(step__turn__conversation__agent=agent) if agent else Q()
    relevant = Call.objects.filter(agents, step__turn__conversation__agent__shop=shop)
    latest = list(_last_week(relevant)[: MAX_CALLS + 1])
    calls = latest[:MAX_CALLS][::-1]
    requests = _requests(shop, calls)
    before = _counts_before(shop, relevant, requests)
    after = _CallCounts(before.in_conversation.copy(), before.in_day.copy())
    layers = {owner: version.rules for owner, version in latest_versions(shop).items()}
    drafted = layers | {agent.pk if agent else None: draft}
    found: dict[Effect, list[Example]] = {effect: [] for effect in Effect}
    for request in requests:
        owners = None, request.conversation.agent_id
        old, new = (
            counter.decide_and_count(Policy(*(rules.get(owner, Rules()) for owner in owners)), request)
            for counter, rules in ((before, layers), (after, drafted))
        )
        if change := _compare(old, new):
            found[change[0]].append(Example(request.use.tool, request.conversation, request.at, change[1]))
    findings = (
        Finding(effect, len(examples), tuple(examples[::-1][:MAX_EXAMPLES]))
        for effect, examples in found.items()
        if examples
    )
    return Replay(len(calls), len(latest) > MAX_CALLS, tuple(findings))


def _compare(old: Decision, new: Decision) -> tuple[Effect, str] | None:
    """Return how the draft changes a call's decision and the reason, or None if it does not."""
    was_refused, is_refused = (each.strictest.mode is Mode.DENY for each in (old, new))
    if is_refused:
        return None if was_refused else (Effect.STOPPED, new.strictest.reason)
    asked = set() if was_refused else {ruling.mode for ruling in old.asks}
    asking = {ruling.mode for ruling in new.asks}
    for ruling in new.asks:
        if ruling.mode not in asked:
            return Effect.ASKED, ruling.reason
    for ruling in [old.strictest] if was_refused else old.asks:
        if ruling.mode not in asking:
            return Effect.LET_THROUGH, ruling.reason
    return None


def _last_week(calls: QuerySet[Call]) -> QuerySet[Call]:
    """Return last week's finished calls, newest first, without the repeats that resume an approval."""
    requests = calls.filter(step__turn__received_at__gte=timezone.now() - PERIOD, approval=None)
    return (
        requests.exclude(outcome=None)
        .exclude(arguments__data=b"")  # Erased, so there is nothing left to judge.
        .select_related(
            "arguments",
            "step__turn__conversation__principal",
            "requested_approval__used_by__requested_approval__used_by",
        )
        .order_by("-pk")
    )


def _requests(shop: Shop, calls: list[Call]) -> list[_Request]:
    """Prepare calls for replay, skipping those that no rule decided: unknown tools and invalid arguments."""
    prefetch_related_objects([call for call in calls if not call.admitted_at], "outcome__response")
    requests, tools = [], shop_tools(shop)
    for call in calls:
        name, turn = canonical_name(call.tool), call.step.turn
        tool, asked = tools.get(name), hasattr(call, "requested_approval")
        if call.admitted_at or asked or (tool and call.result and call.result.status is CallStatus.DENIED):
            use = ToolUse(name, bool(tool and tool.for_customers), turn.conversation.principal.is_staff)
            at = call.admitted_at or turn.received_at
            day, asked_but_not_run = at.astimezone(shop.zone).date(), asked and not _ran(call)
            values = _limit_values(tool, call)
            requests.append(_Request(use, call.pk, values, turn.conversation, at, day, asked_but_not_run))
    return requests


def _limit_values(tool: Tool[Any] | None, call: Call) -> dict[str, JsonValue]:
    """Return the values that limits test. As in the gate, arguments are validated and given defaults."""
    given = call.arguments.value if isinstance(call.arguments.value, dict) else {}
    with suppress(ValidationError):
        given = tool.arguments.model_validate(given).model_dump(mode="json") if tool else given
    return {**given, **call.figures}


def _ran(call: Call) -> bool:
    """Whether a call ran, either directly or when its approval was resumed."""
    if call.admitted_at or not hasattr(call, "requested_approval"):
        return bool(call.admitted_at)
    return bool(call.requested_approval.used_by and _ran(call.requested_approval.used_by))


def _counts_before(shop: Shop, calls: QuerySet[Call], requests: list[_Request]) -> _CallCounts:
    """Count the calls that had already run that day, before the first replayed one."""
    counter = _CallCounts()
    if not requests:
        return counter
    first, conversation = requests[0], "step__turn__conversation"
    earlier = calls.filter(pk__lt=first.call_id, admitted_at__isnull=False).order_by()
    midnight = shop.start_of(first.day)
    that_day = earlier.filter(admitted_at__range=(midnight, midnight + timedelta(days=1)))
    counts = that_day.values_list("tool", conversation, f"{conversation}__agent").annotate(Count("pk"))
    for tool, where, agent, count in counts:
        counter.in_conversation[canonical_name(tool), where, first.day] += count
        counter.in_day[canonical_name(tool), agent, first.day] += count
    return counter
