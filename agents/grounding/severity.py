"""Decides which unsupported claims are serious enough to hold a reply back.

The further a claim is from what the user asked for, the more explicit it has to be.
"""

from agents.base.results import CallStatus
from agents.grounding.capabilities import Capability, Fit
from agents.grounding.claims import Claim
from agents.grounding.context import ReplyContext
from agents.grounding.evidence import Evidence
from agents.grounding.lexicon import Voice
from agents.grounding.matching import is_named_for, uses_other_verb
from agents.grounding.parsing import has_mark
from agents.grounding.topics import BROAD, CONTAINERS, MONEY, Topic, sends_or_pays


def _exceeds_calls(claim: Claim, context: ReplyContext, calls: list[Evidence], *, has_match: bool) -> bool:
    """Whether the claim goes beyond these successful calls.

    Unless another claim already describes them (`has_match`), this one is presumed to. That its words differ
    from the tool's is no evidence against it: the tool may be unknown, or named in another language.
    """
    topic, used = claim.topic, [each.tool for each in calls]
    did, unmet = _actions_of(used), _unmet_requests(context, used)
    loosely = _are_known(used) and (not has_match or claim.voice is Voice.OWN)
    candidates = _other_tools(topic, context, used, loosely=loosely)
    is_vague = not (topic.actions or has_match)
    if is_vague and (unmet or any(_has_its_object(topic, tool, used) for tool in context.tools)):
        return True
    if any(any(map(tool.fit, unmet)) for tool in candidates):
        return True
    if not topic.actions & did and any(topic.actions & request.actions for request in unmet):
        return True
    if claim.dated:
        return False
    if topic.actions & _PART_OF_A_HANDOFF and ("handoff" in did or any("person" in t.things for t in used)):
        return bool(topic.head & _USER_THINGS) or ("booking" in topic.head and "ticket" not in topic.head)
    if sends_or_pays(topic) and _is_separate(claim, context, calls, has_match=has_match):
        return True
    return any(_describes(claim, tool, context, calls, has_match=has_match) for tool in candidates)


def _unmet_requests(context: ReplyContext, used: list[Capability]) -> list[Topic]:
    """Return the requests that no used tool fits.

    A call that fits no request is taken to meet one, unless another tool is plainly for that request.
    """
    unmet = [request for request in context.requests if not any(tool.fit(request) for tool in used)]
    if all(map(context.requests_tool, used)):
        return unmet
    enough, did = Fit.LOOSE if _are_known(used) else Fit.EXACT, _actions_of(used)
    return [
        request
        for request in unmet
        if _opposes(request.actions, did) or any(tool.fit(request) >= enough for tool in context.tools)
    ]


def _opposes(asked: frozenset[str], did: frozenset[str]) -> bool:
    """Whether one set of actions creates a thing and the other removes it."""
    return any(one & _CREATES and other and other <= _REMOVES for one, other in ((asked, did), (did, asked)))


def _are_known(used: list[Capability]) -> bool:
    return all(tool.is_known for tool in used)


def _other_tools(
    topic: Topic, context: ReplyContext, used: list[Capability], *, loosely: bool
) -> list[Capability]:
    """Return the unused tools that the topic could describe instead."""
    others = [tool for tool in context.tools if tool not in used and tool.fit(topic)]
    if topic.actions & _actions_of(used):
        head = topic.head - CONTAINERS
        return [tool for tool in others if topic.actions & tool.named.actions or head & tool.named.things]
    return [tool for tool in others if loosely or tool.fit(topic) is Fit.EXACT]


def _is_separate(claim: Claim, context: ReplyContext, calls: list[Evidence], *, has_match: bool) -> bool:
    """Whether the claimed payment or message is an action of its own, which the calls show no sign of."""
    topic = claim.topic
    about = (topic.head | ({"money"} if topic.actions & MONEY else set())) & _SENT_THINGS
    lacks_tool = context.requests_action(topic) and not context.has_tool_for(topic)
    for call in calls:
        is_delivered = "ship" in topic.actions and "shipment" in call.reported.things
        if is_delivered and topic.head & call.tool.things - _GOODS:
            return False  # A ticket is delivered as it is bought.
        is_unknown_tool = not call.tool.named.actions or (lacks_tool and not context.requests_tool(call.tool))
        if not has_match and (is_unknown_tool or about & call.tool.named.things):
            return False
    return True


def _describes(
    claim: Claim, other: Capability, context: ReplyContext, calls: list[Evidence], *, has_match: bool
) -> bool:
    """Whether the claim describes this tool clearly better than those that were used."""
    topic, used = claim.topic, [each.tool for each in calls]
    did, exact = _actions_of(used), other.fit(topic) is Fit.EXACT
    if _has_its_object(topic, other, used) or all(uses_other_verb(each, claim, other) for each in calls):
        return True
    if not has_match and not topic.actions & did and _are_known(used) and is_named_for(other, claim):
        return True
    changed = not did or bool(did & {"change", "exchange"})
    if changed and claim.voice is not Voice.OWN and topic.actions <= _PART_OF_A_CHANGE and has_match:
        return False  # After a change, the old one "is cancelled" and the new one "is booked".
    if topic.actions & other.named.actions - BROAD:
        return True
    if not exact or (changed and "change" not in topic.actions):
        return False
    unasked = not (
        has_match or topic.actions & did or any(request.actions & did for request in context.requests)
    )
    return bool(topic.things & other.named.things or (did and unasked))


def _has_its_object(topic: Topic, tool: Capability, used: list[Capability]) -> bool:
    """Whether the topic names an object of this tool that none of the used tools has."""
    things = tool.named.things.difference(*(each.named.things for each in used))
    words = tool.named.words.difference(*(each.named.words for each in used))
    return bool(topic.things & things or topic.words & words)


def _actions_of(tools: list[Capability]) -> frozenset[str]:
    return frozenset[str]().union(*(tool.named.actions for tool in tools))


_PART_OF_A_CHANGE = frozenset({"cancel", "remove", "create", "add", "return", "enable", "disable", "close"})
_PART_OF_A_HANDOFF = frozenset({"send", "handoff", "create", "add"})
_CREATES, _REMOVES = frozenset({"create", "add"}), frozenset({"cancel", "remove"})
_SENT_THINGS = frozenset({"money", "voucher", "invoice", "message", "reminder"})
_GOODS = frozenset({"order", "shipment", "item"})
_USER_THINGS = frozenset({"order", "money", "voucher", "invoice", "message", "plan", "card", "shipment"})


def claims_nothing(claim: Claim, context: ReplyContext) -> bool:
    """Whether the words claim nothing here, as "all set" does where nothing was asked for."""
    topic = claim.topic
    is_passed_on = claim.only_asked or (topic.actions and topic.actions <= {"send", "handoff"})
    if is_passed_on and _is_waiting_for_staff(context) and has_mark(claim.sentence, "awaits"):
        return True
    is_with_staff = context.all_worked and any(
        "handoff" in each.tool.named.actions for each in context.attempts
    )
    if claim.only_asked and is_with_staff:  # "I've passed on your refund request."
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


def _is_waiting_for_staff(context: ReplyContext) -> bool:
    is_undecided = any(each.latest_return == "requested" for each in context.orders.meant_by())
    return context.has_earlier_pending or (is_undecided and not context.demanded)


def misleads(claim: Claim, context: ReplyContext, *, has_match: bool) -> bool:
    """Whether a claim that no call supports is worth holding the reply back for.

    `has_match` is whether some claim in the reply describes a call of this turn.
    """
    if context.all_worked:
        return _exceeds_calls(claim, context, context.attempts, has_match=has_match)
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
        return _exceeds_calls(claim, context, context.changes, has_match=True)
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
