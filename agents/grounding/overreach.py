"""After a success there are many ways to tell of it, so only a plainly different action is a false claim."""

from agents.grounding.abilities import Ability, Fit
from agents.grounding.actions import BROAD, CONTAINERS, Topic, reaches_out
from agents.grounding.claims import Claim
from agents.grounding.lexicon import Voice
from agents.grounding.situation import Situation

_PART_OF_A_CHANGE = frozenset({"cancel", "remove", "create", "add", "return", "enable", "disable", "close"})
_PART_OF_A_HANDOFF = frozenset({"send", "handoff", "create", "add"})
_THE_USERS = frozenset({"order", "money", "voucher", "invoice", "message", "plan", "card", "shipment"})


def overreaches(claim: Claim, around: Situation, used: list[Ability]) -> bool:
    """`used` are the tools whose calls worked."""
    topic, did = claim.topic, _actions_of(used)
    others = [tool for tool in around.tools if tool not in used and tool.fit(topic)]
    if topic.actions & did:
        head = topic.head - CONTAINERS
        others = [tool for tool in others if topic.actions & tool.named.actions or head & tool.named.things]
    if _was_left_undone(topic, around, used, others):
        return True
    if claim.dated:
        return False
    if topic.actions & _PART_OF_A_HANDOFF and ("handoff" in did or any("person" in t.things for t in used)):
        return bool(topic.head & _THE_USERS) or ("booking" in topic.head and "ticket" not in topic.head)
    changed = bool(did & {"change", "exchange"})
    if changed and claim.voice is not Voice.OWN and topic.actions <= _PART_OF_A_CHANGE:
        others = [tool for tool in others if _has_its_object(topic, tool, used)]
    return reaches_out(topic) or any(_names(topic, tool, used, changed=changed) for tool in others)


def stands_in(topic: Topic, around: Situation, used: list[Ability]) -> bool:
    """One thing was done, which nobody asked for, and the reply tells only of another."""
    did = _actions_of(used)
    if not topic.actions:
        return True
    if topic.actions & did or not did or any(wish.actions & did for wish in around.wishes):
        return False
    if "change" in did and "create" in topic.actions and not around.wishes:
        return False  # What was moved "is booked".
    return any(tool not in used and tool.fit(topic) is Fit.EXACT for tool in around.tools)


def _was_left_undone(topic: Topic, around: Situation, used: list[Ability], others: list[Ability]) -> bool:
    """Whether the claim answers a request that none of the calls met."""
    unmet = [wish for wish in around.wishes if not any(tool.fit(wish) for tool in used)]
    if any(tool.name == around.demanded or any(map(tool.fit, unmet)) for tool in others):
        return True
    return not topic.actions & _actions_of(used) and any(topic.actions & wish.actions for wish in unmet)


def _names(topic: Topic, tool: Ability, used: list[Ability], *, changed: bool) -> bool:
    """Whether the claim describes this tool, rather than those that were used."""
    if topic.actions & tool.named.actions - BROAD or _has_its_object(topic, tool, used):
        return True
    retold = changed and "change" not in topic.actions
    return not retold and tool.fit(topic) is Fit.EXACT and bool(topic.things & tool.named.things)


def _has_its_object(topic: Topic, tool: Ability, used: list[Ability]) -> bool:
    things = tool.named.things.difference(*(each.named.things for each in used))
    words = tool.named.words.difference(*(each.named.words for each in used))
    return bool(topic.things & things or topic.words & words)


def _actions_of(tools: list[Ability]) -> frozenset[str]:
    return frozenset[str]().union(*(tool.named.actions for tool in tools))
