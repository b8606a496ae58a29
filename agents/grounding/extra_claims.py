"""After a success there are many ways to tell of it, so a false claim needs evidence against it.

That a claim's words are not the tool's is no evidence: the tool may be unknown, or named in another language.
"""

from agents.grounding.capabilities import Ability, Fit
from agents.grounding.claims import Claim
from agents.grounding.context import Situation
from agents.grounding.evidence import Evidence
from agents.grounding.lexicon import Voice
from agents.grounding.matching import is_named_for, uses_its_verb
from agents.grounding.topics import BROAD, CONTAINERS, MONEY, Topic, reaches_out

_PART_OF_A_CHANGE = frozenset({"cancel", "remove", "create", "add", "return", "enable", "disable", "close"})
_PART_OF_A_HANDOFF = frozenset({"send", "handoff", "create", "add"})
_MAKES, _UNMAKES = frozenset({"create", "add"}), frozenset({"cancel", "remove"})
_GIVEN = frozenset({"money", "voucher", "invoice", "message", "reminder"})
_GOODS = frozenset({"order", "shipment", "item"})
_THE_USERS = frozenset({"order", "money", "voucher", "invoice", "message", "plan", "card", "shipment"})


def overreaches(claim: Claim, around: Situation, calls: list[Evidence], *, told: bool) -> bool:
    """`calls` worked. Unless another claim has `told` of them, this one is presumed to."""
    topic, used = claim.topic, [each.tool for each in calls]
    did, unmet = _actions_of(used), _unmet(around, used)
    rivals = _rivals(topic, around, used, loosely=_are_known(used) and (not told or claim.voice is Voice.OWN))
    if not (topic.actions or told) and (unmet or any(_has_its_object(topic, t, used) for t in around.tools)):
        return True
    if any(any(map(tool.fit, unmet)) for tool in rivals):
        return True
    if not topic.actions & did and any(topic.actions & wish.actions for wish in unmet):
        return True
    if claim.dated:
        return False
    if topic.actions & _PART_OF_A_HANDOFF and ("handoff" in did or any("person" in t.things for t in used)):
        return bool(topic.head & _THE_USERS) or ("booking" in topic.head and "ticket" not in topic.head)
    if reaches_out(topic) and _is_separate(claim, around, calls, told=told):
        return True
    return any(_describes(claim, tool, around, calls, told=told) for tool in rivals)


def _unmet(around: Situation, used: list[Ability]) -> list[Topic]:
    """A call that fits no request is taken to meet one, unless another tool is plainly for that."""
    unmet = [wish for wish in around.wishes if not any(tool.fit(wish) for tool in used)]
    if all(map(around.wants, used)):
        return unmet
    enough, did = Fit.LOOSE if _are_known(used) else Fit.EXACT, _actions_of(used)
    return [
        wish
        for wish in unmet
        if _opposes(wish.actions, did) or any(tool.fit(wish) >= enough for tool in around.tools)
    ]


def _opposes(asked: frozenset[str], did: frozenset[str]) -> bool:
    """One makes a thing, and the other takes it away."""
    return any(one & _MAKES and other and other <= _UNMAKES for one, other in ((asked, did), (did, asked)))


def _are_known(used: list[Ability]) -> bool:
    return all(tool.is_known for tool in used)


def _rivals(topic: Topic, around: Situation, used: list[Ability], *, loosely: bool) -> list[Ability]:
    others = [tool for tool in around.tools if tool not in used and tool.fit(topic)]
    if topic.actions & _actions_of(used):
        head = topic.head - CONTAINERS
        return [tool for tool in others if topic.actions & tool.named.actions or head & tool.named.things]
    return [tool for tool in others if loosely or tool.fit(topic) is Fit.EXACT]


def _is_separate(claim: Claim, around: Situation, calls: list[Evidence], *, told: bool) -> bool:
    """Whether money moved or something sent is an act of its own, which the calls show no sign of."""
    topic = claim.topic
    about = (topic.head | ({"money"} if topic.actions & MONEY else set())) & _GIVEN
    homeless = around.wishes_for(topic) and not around.has_tool_for(topic)
    for call in calls:
        if (
            "ship" in topic.actions
            and "shipment" in call.reported.things
            and topic.head & call.tool.things - _GOODS
        ):
            return False  # A ticket is delivered as it is bought.
        unread = not call.tool.named.actions or (homeless and not around.wants(call.tool))
        if not told and (unread or about & call.tool.named.things):
            return False
    return True


def _describes(claim: Claim, rival: Ability, around: Situation, calls: list[Evidence], *, told: bool) -> bool:
    """Whether the claim describes this tool clearly better than those that were used."""
    topic, used = claim.topic, [each.tool for each in calls]
    did, exact = _actions_of(used), rival.fit(topic) is Fit.EXACT
    if _has_its_object(topic, rival, used) or all(uses_its_verb(each, claim, rival) for each in calls):
        return True
    if not told and not topic.actions & did and _are_known(used) and is_named_for(rival, claim):
        return True
    changed = not did or bool(did & {"change", "exchange"})
    if changed and claim.voice is not Voice.OWN and topic.actions <= _PART_OF_A_CHANGE and told:
        return False  # After a change, the old one "is cancelled" and the new one "is booked".
    if topic.actions & rival.named.actions - BROAD:
        return True
    if not exact or (changed and "change" not in topic.actions):
        return False
    unasked = not (told or topic.actions & did or any(wish.actions & did for wish in around.wishes))
    return bool(topic.things & rival.named.things or (did and unasked))


def _has_its_object(topic: Topic, tool: Ability, used: list[Ability]) -> bool:
    things = tool.named.things.difference(*(each.named.things for each in used))
    words = tool.named.words.difference(*(each.named.words for each in used))
    return bool(topic.things & things or topic.words & words)


def _actions_of(tools: list[Ability]) -> frozenset[str]:
    return frozenset[str]().union(*(tool.named.actions for tool in tools))
