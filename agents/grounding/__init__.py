"""Holds a reply against the calls that were really made. It is a pure function, and asks no model."""

from agents.grounding.cases import Case, Finding, Kind
from agents.grounding.mimicry import echo, written_call
from agents.grounding.prices import stray_price
from agents.grounding.requests import demanded_tool
from agents.grounding.situation import Situation
from agents.grounding.support import false_claim


def check(case: Case, *, prices: bool = False) -> Finding | None:
    """The first thing in the reply that the calls do not bear out."""
    finding = written_call(case) or false_claim(case) or echo(case)
    return finding or (stray_price(case) if prices else None)


def requested_tool(case: Case) -> str | None:
    """The one changing tool that the user's own words ask for now, and that this turn has not tried."""
    name = demanded_tool(case)
    return None if any(call.name == name for call in case.calls) else name


def dodge(case: Case) -> Finding | None:
    """Whether a request to act was answered with a search, or with a promise, in place of its tool."""
    looks = {tool.name for tool in case.tools if not tool.mutates}
    if any(call.name not in looks for call in case.calls):
        return None
    name, around = requested_tool(case), Situation(case)
    if not name or around.asks or around.hedges or not (case.calls or around.promises(name)):
        return None
    got = "a look-up" if case.calls else "a promise"
    return Finding(Kind.DODGED, f"The request called for {name}, but only got {got}.")
