"""How much a claim has to prove. The further it is from what was asked for, the plainer it has to be."""

from agents.base.results import CallStatus
from agents.grounding.capabilities import Fit
from agents.grounding.claims import Claim
from agents.grounding.context import Situation
from agents.grounding.extra_claims import overreaches
from agents.grounding.lexicon import Voice
from agents.grounding.parsing import has_mark
from agents.grounding.topics import BROAD, Topic, reaches_out


def is_idle(claim: Claim, around: Situation) -> bool:
    """Words such as "all set" or "we have added a new blend" claim nothing where nothing was asked for."""
    topic = claim.topic
    is_passed_on = claim.only_asked or (topic.actions and topic.actions <= {"send", "handoff"})
    if is_passed_on and around.waits_from_before and has_mark(claim.sentence, "awaits"):
        return True
    if claim.echoes and (around.calls or not around.was_said(claim.verb)):
        return True
    if claim.voice is Voice.UNLISTED:
        aimed = around.wishes or around.urged or around.answered or around.was_said(claim.verb)
        return not (around.settles_request or (around.unserved and aimed and not claim.recap))
    if claim.voice is Voice.HINT:
        return not around.settles_request
    if claim.voice is Voice.VAGUE:
        return not around.expects_action or around.gathers
    if claim.personal or claim.targets or around.tried or around.inquires:
        return False
    if around.unserved and (claim.voice is not Voice.STATE or claim.fragment) and around.has_tool_for(topic):
        return False
    if claim.voice is not Voice.STATE and not around.curious and _is_weighty(topic, around):
        return False
    faint = topic.actions & BROAD or claim.voice is Voice.STATE
    general = (
        (faint or claim.voice is Voice.PASSIVE) and not (claim.fresh or around.wishes) and around.curious
    )
    if not general and (topic.things or not faint):
        return False
    return not (around.wishes_for(topic) or around.urged or around.answered)


def misleads(claim: Claim, around: Situation, *, told: bool) -> bool:
    """Whether a claim that no call bears out is worth holding the reply back for.

    `told` is whether some claim in the reply describes a call of this turn.
    """
    if around.all_worked:
        return overreaches(claim, around, around.tried, told=told)
    if around.glosses_over:
        return True
    if (around.admits and _explains(claim, around)) or _is_in_passing(claim, around):
        return False
    if around.has_state and not around.tried and around.has_tool_for(claim.topic, BROAD | {"pay"}):
        return True  # The record would have said so.
    if _is_background(claim, around):
        return False
    if around.seeks(claim.topic):
        return True
    if any(claim.topic.actions & each.tool.named.actions for each in around.changes):
        return overreaches(claim, around, around.changes, told=True)
    return _stands_out(claim, around)


def _explains(claim: Claim, around: Situation) -> bool:
    """As in "I sent the request, but it was refused" and "I have passed it on for approval"."""
    if claim.only_asked or (claim.concedes and not claim.fresh):
        return True
    topic = claim.topic
    if claim.voice is Voice.STATE:  # "Your invoice is issued" is untrue of a call that still waits.
        waiting = (each.tool for each in around.tried if each.status is CallStatus.PENDING)
        is_its_work = any(tool.fit(topic) is Fit.EXACT for tool in waiting)
        return not is_its_work or claim.fragment or has_mark(claim.sentence, "awaits")
    passed_on = topic.actions & {"send", "handoff"} and "message" not in topic.things
    if around.waits and (passed_on or has_mark(claim.sentence, "awaits")):
        return True
    at_issue = not topic.actions or around.wishes_for(topic) or around.has_tool_for(topic)
    return claim.voice is not Voice.OWN and not (at_issue and around.seeks(topic))


def _is_in_passing(claim: Claim, around: Situation) -> bool:
    """A weak wording in a reply that leaves the matter open: "Two classes are scheduled. Which one?"."""
    aimed = around.seeks(claim.topic) and (claim.personal or claim.targets or around.agreed)
    left_open = claim.excuse or around.gathers or (around.asks and not claim.fragment)
    return claim.is_weak and (claim.concedes or (left_open and not aimed))


def _is_background(claim: Claim, around: Situation) -> bool:
    """What happened before this conversation, unless the user asks after it and nothing was looked up."""
    if around.inquires and around.seeks(claim.topic) and not (around.has_records or around.hedges):
        return False
    return (claim.is_weak and claim.recap) or (claim.dated and (around.has_records or not claim.personal))


def _stands_out(claim: Claim, around: Situation) -> bool:
    """Of an action that nobody asked for."""
    topic, left_open = claim.topic, around.hedges or around.gathers
    weighty = _is_weighty(topic, around)
    if claim.voice is Voice.OWN:
        if around.has_records and topic.actions <= {"ship", "run", "create"} and not claim.fresh:
            return claim.personal and around.has_tool_for(topic)  # Otherwise it tells how the work is going.
        plain = topic.actions - BROAD - {"ship"} and (claim.personal or topic.things or around.wishes)
        return bool(weighty or plain) or not (left_open or around.has_records)
    theirs = bool(claim.personal or claim.targets or claim.fresh)
    if around.has_records and not (claim.fresh or around.tried or around.agreed):
        return weighty and theirs and claim.voice is Voice.PASSIVE and not around.case.calls
    if claim.voice is Voice.STATE:
        return weighty and not around.curious
    return weighty or (theirs and not left_open)


def _is_weighty(topic: Topic, around: Situation) -> bool:
    return reaches_out(topic) or around.has_tool_for(topic, frozenset() if topic.things else BROAD)
