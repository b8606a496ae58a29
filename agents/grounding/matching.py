"""Decides whether a tool call, had it worked, did what a claim describes."""

import re

from agents.grounding.capabilities import Capability, Fit, words_of
from agents.grounding.claims import Claim
from agents.grounding.context import ReplyContext
from agents.grounding.evidence import Evidence
from agents.grounding.lexicon import Voice
from agents.grounding.parsing import id_key
from agents.grounding.topics import BROAD, CONSEQUENCES, CONTAINERS, MONEY, MOVES_MONEY

_GENERIC_VERBS = ("updat", "chang", "modif", "creat")  # Tools of every kind have these in their names.


def matches(call: Evidence, claim: Claim, context: ReplyContext) -> bool:
    """Whether the call, had it worked, did what the claim describes, directly or as a side effect."""
    topic, tool = claim.topic, call.tool
    if tool.is_shell or (tool.writes_files and topic.actions & {"create", "add", "change"}):
        things = topic.things - {"file"}
        dedicated = any(each.fit(topic) is Fit.EXACT and each.named.things & things for each in context.tools)
        return not dedicated and (call.changes or not topic.actions or "run" in topic.actions)
    if not tool.mutates:
        return "run" in topic.actions and topic.things <= {"file"}  # "I ran a search."
    fit = tool.fit(topic) or tool.fit(topic, call.seen)
    if not topic.actions and claim.targets and call.contains(claim.targets):
        fit = Fit.LOOSE
    if not topic.actions and context.is_off_topic(tool):
        return False  # "All done" is about what was asked for.
    if not tool.named.actions and fit is Fit.LOOSE and _is_unrequested_extra(call, claim, context):
        fit = Fit.NONE
    if fit and not _fits_another_tool(call, claim, fit, context):
        return True
    return call.worked and is_side_effect(call, claim, context)


def _is_unrequested_extra(call: Evidence, claim: Claim, context: ReplyContext) -> bool:
    """Whether the claim adds a refund or message that nobody asked for.

    A tool whose name says nothing is assumed to do whatever was requested, but not these besides.
    """
    is_extra = call.worked and ("refund" in claim.topic.actions or "message" in claim.topic.head)
    return is_extra and bool(context.requests) and not context.requests_action(claim.topic)


def _fits_another_tool(call: Evidence, claim: Claim, fit: Fit, context: ReplyContext) -> bool:
    """Whether the claim plainly describes another tool, as "bags" does beside a change of flights."""
    topic, own = claim.topic, call.tool
    for other in context.tools:
        if other.name == own.name or (theirs := other.fit(topic)) < fit:
            continue
        failed, demanded = context.only_failed(other), other.name == context.demanded
        if demanded and call.at is not None and not claim.recap:
            return True
        if uses_other_verb(call, claim, other):
            return True
        if theirs > fit and "send" in topic.actions and "message" in topic.things:
            return True
        things = topic.things & other.named.things - own.named.things
        made_instead = (
            "create" in topic.actions and things & topic.head and not topic.things & own.named.things
        )
        if things and not failed and not made_instead:
            things -= own.things | call.given.things
        words = topic.words & other.named.words - own.named.words - own.described.words
        if things or (words and words - call.seen.words):
            scope = topic.head if things & topic.head else topic.things
            if failed or not scope & own.named.things - other.named.things:
                return True
        elif theirs > fit and (failed or demanded or not topic.actions & (BROAD | own.described.actions)):
            return True
    return False


def is_named_for(tool: Capability, claim: Claim) -> bool:
    """Whether the tool's name holds the claim's very verb."""
    verb = claim.verb[:5]
    is_distinctive = bool(claim.topic.actions) and len(verb) == 5 and verb not in _GENERIC_VERBS
    return is_distinctive and any(word.startswith(verb) for word in words_of(tool.name))


def uses_other_verb(call: Evidence, claim: Claim, other: Capability) -> bool:
    """Whether the claim has the other tool's verb and object, and details that this call does not have."""
    topic, verb = claim.topic, claim.verb[:5]
    known = topic.words & (call.seen.words | call.tool.described.words)
    if known or is_named_for(call.tool, claim) or not is_named_for(other, claim):
        return False
    if topic.actions & call.tool.named.actions:
        return bool(topic.words and topic.things & other.named.things)
    return claim.voice is Voice.OWN and not (topic.things & call.tool.things or verb in call.text.lower())


def is_side_effect(call: Evidence, claim: Claim, context: ReplyContext) -> bool:
    """Whether the claim describes something that came with the call, as a refund with a cancellation."""
    topic = claim.topic
    dedicated = [each for each in context.tools if each is not call.tool and each.fit(topic) is Fit.EXACT]
    if any(map(context.only_failed, dedicated)):
        return False
    if topic.actions and topic.actions <= {"change", "exchange"} and _replaces_cancelled(call, context):
        return not claim.targets
    if dedicated and call.tool.named.things & {"ticket", "note", "reminder"} and "send" not in topic.actions:
        return False  # Writing a note about an action does not perform it.
    reported = topic.actions & (call.reported.actions | call.given.actions)
    if reported - BROAD - {"pay"}:
        return True
    touches = topic.head <= {"message"} or topic.things & (call.seen.things | call.tool.things)
    if reported and touches and (not dedicated or "send" in reported):
        return True
    if topic.actions & MONEY or ("money" in topic.head and topic.actions <= BROAD):
        has_own_tool = any(each.named.actions & topic.actions & MONEY for each in dedicated)
        return not has_own_tool and _moved_money(call, claim, context)
    has_own_tool = any(
        not topic.words or context.requests_tool(each) or is_named_for(each, claim) for each in dedicated
    )
    return call.at is None and _is_consequence(call, claim, has_own_tool=has_own_tool)


def _replaces_cancelled(call: Evidence, context: ReplyContext) -> bool:
    """Whether this turn's call made anew what the change before it cancelled, which amounts to a swap."""
    before = [each for each in context.calls if each.changes and each.worked and each is not call]
    if not (before and call.at is None and "create" in call.tool.named.actions):
        return False
    undone = before[-1].tool.named
    return "cancel" in undone.actions and bool(undone.things & call.tool.named.things)


def _is_consequence(call: Evidence, claim: Claim, *, has_own_tool: bool) -> bool:
    """Whether the claim states a consequence of the call as if it were a second action."""
    topic, did = claim.topic, call.tool.named
    if "exchange" in did.actions and topic.actions & {"add", "remove"} and not topic.things & CONTAINERS:
        return True  # An exchange removes one thing and adds another.
    if "handoff" in did.actions and topic.actions <= {"send"} and topic.things <= {"ticket"}:
        return not claim.personal  # A hand-off does send staff the conversation.
    if claim.voice is Voice.OWN:
        return False
    if "change" in did.actions and "create" in topic.actions:
        return not topic.things or bool(topic.things & did.things - CONTAINERS)  # What was moved "is booked".
    # After a restart, "the connection is restored".
    return not has_own_tool and not topic.things and bool(topic.actions & CONSEQUENCES)


def _moved_money(call: Evidence, claim: Claim, context: ReplyContext) -> bool:
    """Whether the call may have moved money.

    It may only if the system deals in payments, or the result gives the sum as something other than a price.
    """
    if call.tool.named.actions and not call.tool.named.actions & MOVES_MONEY:
        return False
    figures = {id_key(figure) for figure in re.findall(r"(?<![\w#-])\d[\d.,]*\d", claim.sentence)}
    if figures & call.keys - call.price_keys - {id_key(target) for target in call.targets}:
        return True
    if claim.voice is not Voice.OWN and any("payment" in tool.things for tool in context.tools):
        return True
    return any("payment" in each.seen.things for each in context.calls if not each.tool.gives_prose)
