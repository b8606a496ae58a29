"""Detects a reply that claims more than the successful calls did.

A success can be described in many ways, so a claim is flagged only with evidence against it. That its words
differ from the tool's is no evidence: the tool may be unknown, or named in another language.
"""

from agents.grounding.capabilities import Capability, Fit
from agents.grounding.claims import Claim
from agents.grounding.context import ReplyContext
from agents.grounding.evidence import Evidence
from agents.grounding.lexicon import Voice
from agents.grounding.matching import is_named_for, uses_other_verb
from agents.grounding.topics import BROAD, CONTAINERS, MONEY, Topic, sends_or_pays

_PART_OF_A_CHANGE = frozenset({"cancel", "remove", "create", "add", "return", "enable", "disable", "close"})
_PART_OF_A_HANDOFF = frozenset({"send", "handoff", "create", "add"})
_CREATES, _REMOVES = frozenset({"create", "add"}), frozenset({"cancel", "remove"})
_SENT_THINGS = frozenset({"money", "voucher", "invoice", "message", "reminder"})
_GOODS = frozenset({"order", "shipment", "item"})
_USER_THINGS = frozenset({"order", "money", "voucher", "invoice", "message", "plan", "card", "shipment"})


def exceeds_calls(claim: Claim, context: ReplyContext, calls: list[Evidence], *, has_match: bool) -> bool:
    """Whether the claim goes beyond these successful calls.

    Unless another claim already describes them (`has_match`), this one is presumed to.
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
