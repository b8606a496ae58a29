"""Checks a model's reply against the tool calls that were really made. It uses rules, and asks no model.

`parsing` and `lexicon` turn text into clauses. From those, `claims` finds what the reply says was done, and
`requests` what the user asked for. `evidence` says what each call proves. `claim_checks` compares them.
`facts` checks the reply's figures, whatever its language.
"""

from agents.grounding.cases import Case, Finding, FindingKind
from agents.grounding.claim_checks import find_false_claim
from agents.grounding.claims import claims_in
from agents.grounding.context import ReplyContext
from agents.grounding.facts import find_wrong_fact
from agents.grounding.requests import demanded_tool
from agents.grounding.skipped_calls import find_echo, find_written_call


def check(case: Case) -> Finding | None:
    """Return the first thing in the reply that the calls do not support, or None if it may be sent."""
    context = ReplyContext(case)
    return find_written_call(case) or find_false_claim(context) or find_echo(context) or find_wrong_fact(case)


def tool_to_force(case: Case, finding: Finding) -> str | None:
    """Return the changing tool that recovery may force, if any.

    The user's own words have to ask for it, the draft has to claim that very action, and no call may show it.
    """
    name, context = requested_tool(case), ReplyContext(case)
    tool = next((each for each in context.tools if each.name == name), None)
    if tool is None or context.has_same_order(tool):
        return None
    claims = claims_in(case.reply, case.tools)
    is_claimed = any(tool.fit(claim.topic) or not claim.topic.actions for claim in claims)
    is_written = finding.kind is FindingKind.WRITTEN_CALL and tool.name in case.reply
    is_skipped = finding.kind in (FindingKind.ECHO, FindingKind.DODGED)
    return name if is_claimed or is_written or is_skipped else None


def empty_promise(case: Case) -> Finding | None:
    """Find a reply that says that a requested action is being done now, though its tool was not called."""
    read_only = {tool.name for tool in case.tools if not tool.mutates}
    if any(call.name not in read_only for call in case.calls):
        return None
    name, context = requested_tool(case), ReplyContext(case)
    if not name or context.is_left_open or not context.promises(name):
        return None
    return Finding(FindingKind.DODGED, f"The request called for {name}, but only got a promise.")


def requested_tool(case: Case) -> str | None:
    """Return the one changing tool that the user's own words ask for now, if this turn has not tried it."""
    name = demanded_tool(case)
    return None if any(call.name == name for call in case.calls) else name
