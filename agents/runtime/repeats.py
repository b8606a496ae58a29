"""Keeps a model that retries after a withheld draft from doing the same thing twice."""

from collections.abc import Iterable

from agents.base.results import NO_EFFECT
from agents.models import Call, Intervention
from agents.runtime import approvals


def would_repeat(call: Call) -> bool:
    """Whether a retry after a withheld draft would run again a tool that already took effect."""
    withheld = Intervention.objects.filter(step__turn=call.step.turn).order_by("-pk").first()
    if withheld is None:
        return False
    before = Call.objects.filter(step__turn=call.step.turn, step__lt=withheld.step_id, tool=call.tool)
    waited = [each for each in approvals.calls_before_approval(call.step.turn) if each.tool == call.tool]
    return may_have_changed_something([*waited, *before])


def may_have_changed_something(calls: Iterable[Call]) -> bool:
    """Whether any call changed something, counting those whose outcome is unknown."""
    return any(call.intent_id and call.result and call.result.status not in NO_EFFECT for call in calls)
