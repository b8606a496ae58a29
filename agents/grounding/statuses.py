"""Claims that need no call of their own, because they only tell how things stand."""

from agents.grounding.abilities import coined_verbs
from agents.grounding.actions import BROAD
from agents.grounding.claims import Claim, claims_in
from agents.grounding.evidence import Evidence
from agents.grounding.lexicon import Voice
from agents.grounding.situation import Situation


def is_idle(claim: Claim, around: Situation) -> bool:
    """Words such as "all set" or "we have added a new blend" claim nothing where nothing was asked for."""
    if claim.voice is Voice.HINT:
        return not around.settles_request
    if claim.voice is Voice.VAGUE:
        return not around.expects_action
    topic = claim.topic
    if claim.personal or claim.targets or around.tried:
        return False
    faint = topic.actions & BROAD or claim.voice is Voice.STATE
    general = (
        (faint or claim.voice is Voice.PASSIVE) and not (claim.fresh or around.wishes) and around.curious
    )
    if not general and (topic.things or not faint):
        return False
    return not (around.wishes_for(topic) or around.urged or around.answered)


def is_status(claim: Claim, around: Situation) -> bool:
    """Whether a look-up, or the user's own account, bears it out. Neither shows that "I just did it"."""
    topic = claim.topic
    if claim.voice is Voice.OWN and (claim.fresh or not (claim.recap or "ship" in topic.actions)):
        return False
    able = [tool for tool in around.tools if tool.fit(topic) and not tool.is_shell]
    awaited = (
        bool(able)
        and not claim.excuse
        and (
            any(map(around.wants, able))
            or any(each.tool in able for each in around.tried)
            or around.urged
            or (claim.fragment and around.agreed)
        )
    )
    records = _records(claim, around)
    shown = topic.actions - BROAD if awaited else topic.actions  # Every record was once "created".
    if any(shown & each.reported.actions for each in records if each.worked or claim.excuse):
        return True
    if claim.voice is Voice.OWN:
        return False
    found = [each for each in records if each.worked]
    if claim.voice in (Voice.VAGUE, Voice.HINT):
        return bool(found) and not (awaited or around.tried or around.wishes)
    if not awaited and _user_told_of(claim, around):
        return True
    if not topic.actions or topic.actions & {"create", "confirm", "pay"}:
        if found and not claim.fresh and (claim.recap or not awaited):
            return True  # The record is there, so it was made.
        if claim.excuse and not (claim.personal or claim.targets or around.tried):
            return True  # "Sorry, every room has been booked."
    if claim.voice is Voice.PASSIVE:
        unasked = not (able or claim.fresh or around.tried or around.agreed)
        return unasked and any(not each.has_state for each in found)
    if not able:
        glosses_over = around.tried and not around.acted and not around.hedges
        return claim.excuse or not (around.wishes_for(topic) or glosses_over)
    plausible = claim.excuse and (bool(records) or not around.wishes_for(topic))
    return not awaited and (claim.fragment or plausible or _may_have_read_it(claim, around))


def _records(claim: Claim, around: Situation) -> list[Evidence]:
    """Look-ups of the claim's target, and refusals, which often say how it stands."""
    return [
        each
        for each in around.calls
        if not each.tool.gives_prose
        and (not each.changes or each.tool.is_shell or not each.worked)
        and each.holds(claim.targets[:1])
        and (each.at is None or not claim.fresh)
    ]


def _user_told_of(claim: Claim, around: Situation) -> bool:
    told = claims_in(around.case.user, coined_verbs(around.case.tools))
    theirs = (each for each in told if each.voice is not Voice.PASSIVE)  # Not a confirmation pasted back.
    return not claim.targets and any(each.topic.actions & claim.topic.actions for each in theirs)


def _may_have_read_it(claim: Claim, around: Situation) -> bool:
    """In a page that speaks of orders in general, or in a record with no state to say otherwise."""
    looks = (each for each in around.calls if each.worked and not each.tool.mutates)
    return any(not claim.targets if each.tool.gives_prose else not each.has_state for each in looks)
