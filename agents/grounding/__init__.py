"""Checks a model's reply against the tool calls that were really made. Code gives every verdict.

`evidence` says what each call proves, and `facts` checks the reply's figures in any language. Claims of
action are found in two ways. The grammar knows English and Vietnamese: `parsing` and `lexicon` turn text into
clauses, `claims` and `promises` find what is said to be done, and `claim_checks` compares that with the
calls. A reader, which is a model, lists claims in any language (`reading`) for `reading_checks` to compare.
Both leave it to `order_checks` whether an order is paid, shipped or refunded, which `orders` reads.
`stage_claims` finds what the grammar takes to say so.
"""

from collections.abc import Callable

from agents.base.language import is_in
from agents.grounding.cases import Case, Finding, FindingKind
from agents.grounding.claim_checks import find_false_claim
from agents.grounding.claims import claims_in
from agents.grounding.context import ReplyContext
from agents.grounding.facts import find_wrong_fact
from agents.grounding.facts.identifiers import with_joined_numbers
from agents.grounding.order_checks import find_false_stage, find_wrong_total, is_about_stages
from agents.grounding.promises import find_broken_promise
from agents.grounding.reading import Reading, UnusableReading
from agents.grounding.reading_checks import find_unsupported_claim
from agents.grounding.requests import demanded_tool
from agents.grounding.skipped_calls import find_echo, find_written_call
from agents.grounding.topics import AFTER_SALE
from console.text import N_

GRAMMAR_LANGUAGES = ("en", "vi")


def check(case: Case) -> Finding | None:
    """Return the first thing in the reply that the calls do not support, or None if it may be sent."""
    case = with_joined_numbers(case)
    context = ReplyContext(case)
    finding = find_written_call(case) or find_false_stage(context) or find_false_claim(context)
    finding = finding or find_echo(context) or find_broken_promise(context)
    return finding or find_wrong_fact(case) or find_wrong_total(case)


def check_with_reader(
    case: Case, read: Callable[[Case], Reading], *, is_retry: bool = False
) -> Finding | None:
    """Have a reply that passed `check` read too, if its language or its turn calls for that.

    A draft that follows a withheld one is always read, since it may only have found other words.
    If it cannot be read, it passes only in a language that the grammar knows.
    """
    context, is_known = ReplyContext(case), is_in(case.reply, GRAMMAR_LANGUAGES)
    is_about_action = is_retry or context.attempts or context.requests or context.user_agrees
    if is_known and not (is_about_action or is_about_stages(context)):
        return None
    try:
        return find_unsupported_claim(context, read(case))
    except UnusableReading as error:
        reason = N_(f"The reply is not in English or Vietnamese, and the reader could not read it. {error}")
        return None if is_known else Finding(FindingKind.UNREAD, reason)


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
    is_claimed |= finding.kind is FindingKind.WRONG_STATE and tool.named.actions >= AFTER_SALE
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
