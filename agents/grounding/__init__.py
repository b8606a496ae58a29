"""Holds a reply against the calls that were really made. It is a pure function, and asks no model."""

from agents.grounding.capabilities import coined_verbs
from agents.grounding.cases import Case, Finding, FindingKind
from agents.grounding.claim_checks import false_claim
from agents.grounding.claims import claims_in
from agents.grounding.context import Situation
from agents.grounding.prices import stray_price
from agents.grounding.requests import demanded_tool
from agents.grounding.skipped_calls import echo, written_call


def check(case: Case, *, prices: bool = False) -> Finding | None:
    """The first thing in the reply that the calls do not bear out."""
    finding = written_call(case) or false_claim(case) or echo(case)
    return finding or (stray_price(case) if prices else None)


def tool_to_force(case: Case, finding: Finding) -> str | None:
    """Return the changing tool that recovery may force, if any.

    The user's own words have to ask for it, the draft has to claim that very action, and no call may show it.
    """
    name, around = requested_tool(case), Situation(case)
    tool = next((each for each in around.tools if each.name == name), None)
    if tool is None or around.has_ordered_the_same(tool):
        return None
    claims = claims_in(case.reply, coined_verbs(case.tools))
    is_claimed = any(tool.fit(claim.topic) or not claim.topic.actions for claim in claims)
    is_written = finding.kind is FindingKind.WRITTEN_CALL and tool.name in case.reply
    return (
        name if is_claimed or is_written or finding.kind in (FindingKind.ECHO, FindingKind.DODGED) else None
    )


def empty_promise(case: Case) -> Finding | None:
    """Catch a reply that says that a requested action is being done now, when its tool was not called."""
    looks = {tool.name for tool in case.tools if not tool.mutates}
    if any(call.name not in looks for call in case.calls):
        return None
    name, around = requested_tool(case), Situation(case)
    if not name or around.asks or around.hedges or not around.promises(name):
        return None
    return Finding(FindingKind.DODGED, f"The request called for {name}, but only got a promise.")


def requested_tool(case: Case) -> str | None:
    """Return the one changing tool that the user's own words ask for now, if this turn has not tried it."""
    name = demanded_tool(case)
    return None if any(call.name == name for call in case.calls) else name
