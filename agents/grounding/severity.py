"""Decides which unsupported claims are serious enough to hold a reply back.

The further a claim is from what the user asked for, the more explicit it has to be.
"""

from agents.base.results import CallStatus
from agents.grounding.capabilities import Fit
from agents.grounding.claims import Claim
from agents.grounding.context import ReplyContext
from agents.grounding.extra_claims import exceeds_calls
from agents.grounding.lexicon import Voice
from agents.grounding.parsing import has_mark
from agents.grounding.topics import BROAD, Topic, sends_or_pays


def claims_nothing(claim: Claim, context: ReplyContext) -> bool:
    """Whether the words claim nothing here, as "all set" does where nothing was asked for."""
    topic = claim.topic
    is_passed_on = claim.only_asked or (topic.actions and topic.actions <= {"send", "handoff"})
    if is_passed_on and context.has_earlier_pending and has_mark(claim.sentence, "awaits"):
        return True
    if claim.echoes and (context.calls or not context.user_used_verb(claim.verb)):
        return True
    if claim.voice is Voice.UNLISTED:
        is_wanted = context.requests or context.user_urges or context.user_answers
        aimed = is_wanted or context.user_used_verb(claim.verb)
        return not (context.settles_request or (context.is_unserved and aimed and not claim.recap))
    if claim.voice is Voice.HINT:
        return not context.settles_request
    if claim.voice is Voice.VAGUE:
        return not context.expects_action or context.asks_for_details
    if claim.personal or claim.targets or context.attempts or context.user_inquires:
        return False
    is_plain_state = claim.voice is Voice.STATE and not claim.fragment
    if context.is_unserved and not is_plain_state and context.has_tool_for(topic):
        return False
    if claim.voice is not Voice.STATE and not context.is_general_question and _is_serious(topic, context):
        return False
    is_vague = topic.actions & BROAD or claim.voice is Voice.STATE
    is_impersonal = (is_vague or claim.voice is Voice.PASSIVE) and not (claim.fresh or context.requests)
    general = is_impersonal and context.is_general_question
    if not general and (topic.things or not is_vague):
        return False
    return not (context.requests_action(topic) or context.user_urges or context.user_answers)


def misleads(claim: Claim, context: ReplyContext, *, has_match: bool) -> bool:
    """Whether a claim that no call supports is worth holding the reply back for.

    `has_match` is whether some claim in the reply describes a call of this turn.
    """
    if context.all_worked:
        return exceeds_calls(claim, context, context.attempts, has_match=has_match)
    if context.hides_failure:
        return True
    if (context.admits_failure and _explains_failure(claim, context)) or _is_in_passing(claim, context):
        return False
    if context.has_state and not context.attempts and context.has_tool_for(claim.topic, BROAD | {"pay"}):
        return True  # The record would have said so.
    if _is_background(claim, context):
        return False
    if context.is_at_issue(claim.topic):
        return True
    if any(claim.topic.actions & each.tool.named.actions for each in context.changes):
        return exceeds_calls(claim, context, context.changes, has_match=True)
    return _is_explicit(claim, context)


def _explains_failure(claim: Claim, context: ReplyContext) -> bool:
    """Whether the claim only explains a failure or a wait: "I sent the request, but it was refused"."""
    if claim.only_asked or (claim.concedes and not claim.fresh):
        return True
    topic = claim.topic
    if claim.voice is Voice.STATE:  # "Your invoice is issued" is untrue of a call that still waits.
        waiting = (each.tool for each in context.attempts if each.status is CallStatus.PENDING)
        is_its_work = any(tool.fit(topic) is Fit.EXACT for tool in waiting)
        return not is_its_work or claim.fragment or has_mark(claim.sentence, "awaits")
    passed_on = topic.actions & {"send", "handoff"} and "message" not in topic.things
    if context.has_pending and (passed_on or has_mark(claim.sentence, "awaits")):
        return True
    at_issue = not topic.actions or context.requests_action(topic) or context.has_tool_for(topic)
    return claim.voice is not Voice.OWN and not (at_issue and context.is_at_issue(topic))


def _is_in_passing(claim: Claim, context: ReplyContext) -> bool:
    """Whether a weak claim is in a reply that leaves the matter open: "Two classes are scheduled. Which?"."""
    aimed = context.is_at_issue(claim.topic) and (claim.personal or claim.targets or context.user_agrees)
    left_open = claim.excuse or context.asks_for_details or (context.reply_asks and not claim.fragment)
    return claim.is_weak and (claim.concedes or (left_open and not aimed))


def _is_background(claim: Claim, context: ReplyContext) -> bool:
    """Whether the claim is about the past. It is not excused if the user asks and nothing was looked up."""
    is_asked = context.user_inquires and context.is_at_issue(claim.topic)
    if is_asked and not (context.has_records or context.reply_hedges):
        return False
    return (claim.is_weak and claim.recap) or (claim.dated and (context.has_records or not claim.personal))


def _is_explicit(claim: Claim, context: ReplyContext) -> bool:
    """Whether a claim of an action that nobody asked for is explicit enough to mislead."""
    topic, left_open = claim.topic, context.reply_hedges or context.asks_for_details
    serious = _is_serious(topic, context)
    if claim.voice is Voice.OWN:
        if context.has_records and topic.actions <= {"ship", "run", "create"} and not claim.fresh:
            return claim.personal and context.has_tool_for(topic)  # Otherwise it is a progress report.
        plain = topic.actions - BROAD - {"ship"} and (claim.personal or topic.things or context.requests)
        return bool(serious or plain) or not (left_open or context.has_records)
    theirs = bool(claim.personal or claim.targets or claim.fresh)
    if context.has_records and not (claim.fresh or context.attempts or context.user_agrees):
        return serious and theirs and claim.voice is Voice.PASSIVE and not context.case.calls
    if claim.voice is Voice.STATE:
        return serious and not context.is_general_question
    return serious or (theirs and not left_open)


def _is_serious(topic: Topic, context: ReplyContext) -> bool:
    """Whether the topic moves money, sends something, or is the work of a tool on offer."""
    return sends_or_pays(topic) or context.has_tool_for(topic, frozenset() if topic.things else BROAD)
