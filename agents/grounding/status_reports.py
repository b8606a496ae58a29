"""Claims that need no call of their own, because they only tell how things stand."""

from agents.grounding.capabilities import Ability
from agents.grounding.claims import Claim
from agents.grounding.context import Situation
from agents.grounding.evidence import Evidence
from agents.grounding.lexicon import Voice
from agents.grounding.requests import reported
from agents.grounding.topics import BROAD


def is_status(claim: Claim, around: Situation) -> bool:
    """Whether a look-up, or the user's own account, bears it out. Neither shows that "I just did it"."""
    topic = claim.topic
    told_of_old = claim.recap or "ship" in topic.actions or around.inquires or around.only_looks
    if claim.voice is Voice.OWN and (claim.fresh or not told_of_old):
        return False
    able = [tool for tool in around.tools if tool.fit(topic) and not tool.is_shell]
    awaited = bool(able) and not claim.excuse and _is_awaited(claim, able, around)
    records = _records(claim, around)
    shown = topic.actions - BROAD if awaited else topic.actions  # Every record was once "created".
    if any(shown & each.reported.actions for each in records if each.worked or claim.excuse):
        return True
    if claim.voice is Voice.OWN:
        return False
    found = [each for each in records if each.worked]
    if claim.only_asked and any(shown & each.begun for each in found):
        return True
    if claim.voice.is_loose:
        return bool(found) and not (awaited or around.tried or around.wishes)
    # "We have moved" does not change the address.
    ours = "change" in topic.actions and any(topic.things & tool.named.things for tool in able)
    if not (awaited or ours) and topic.actions & reported(around.case):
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
        return claim.excuse or not (around.wishes_for(topic) or around.glosses_over)
    plausible = claim.excuse and (bool(records) or not around.wishes_for(topic))
    label = claim.fragment and bool(around.calls)
    return not awaited and (label or plausible or _may_have_read_it(claim, around))


def _is_awaited(claim: Claim, able: list[Ability], around: Situation) -> bool:
    """Whether the user would take it as news of something done just now."""
    if any(around.wants(tool) or around.wishes_for(tool.named) for tool in able):
        return True
    chose = around.answered and not around.case.calls and not claim.recap
    return any(each.tool in able for each in around.tried) or around.urged or around.agreed or chose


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


def _may_have_read_it(claim: Claim, around: Situation) -> bool:
    """In a page that speaks of orders in general, or in a record with no state to say otherwise."""
    looks = (each for each in around.calls if each.worked and not each.tool.mutates)
    return any(not claim.targets if each.tool.gives_prose else not each.has_state for each in looks)
