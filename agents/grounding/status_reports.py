"""Recognises claims that need no call of their own, because they only report a current state."""

from agents.grounding.capabilities import Capability
from agents.grounding.claims import Claim
from agents.grounding.context import ReplyContext
from agents.grounding.evidence import Evidence
from agents.grounding.lexicon import Voice
from agents.grounding.requests import actions_by_user
from agents.grounding.topics import BROAD


def is_status_report(claim: Claim, context: ReplyContext) -> bool:
    """Whether a look-up, or the user's own account, supports the claim. Neither supports "I just did it"."""
    topic = claim.topic
    is_about_past = claim.recap or "ship" in topic.actions or context.user_inquires or context.is_lookup_only
    if claim.voice is Voice.OWN and (claim.fresh or not is_about_past):
        return False
    able = [tool for tool in context.tools if tool.fit(topic) and not tool.is_shell]
    awaited = bool(able) and not claim.excuse and _is_awaited(claim, able, context)
    records = _records(claim, context)
    shown = topic.actions - BROAD if awaited else topic.actions  # Every record was once "created".
    if any(shown & each.reported.actions for each in records if each.worked or claim.excuse):
        return True
    if claim.voice is Voice.OWN:
        return False
    found = [each for each in records if each.worked]
    if claim.only_asked and any(shown & each.begun for each in found):
        return True
    if claim.voice.is_loose:
        return bool(found) and not (awaited or context.attempts or context.requests)
    # "We have moved" does not change the address.
    ours = "change" in topic.actions and any(topic.things & tool.named.things for tool in able)
    if not (awaited or ours) and topic.actions & actions_by_user(context.case):
        return True
    if not topic.actions or topic.actions & {"create", "confirm", "pay"}:
        if found and not claim.fresh and (claim.recap or not awaited):
            return True  # The record is there, so it was made.
        if claim.excuse and not (claim.personal or claim.targets or context.attempts):
            return True  # "Sorry, every room has been booked."
    if claim.voice is Voice.PASSIVE:
        unasked = not (able or claim.fresh or context.attempts or context.user_agrees)
        return unasked and any(not each.has_state for each in found)
    if not able:
        return claim.excuse or not (context.requests_action(topic) or context.hides_failure)
    plausible = claim.excuse and (bool(records) or not context.requests_action(topic))
    label = claim.fragment and bool(context.calls)
    return not awaited and (label or plausible or _may_come_from_lookup(claim, context))


def _is_awaited(claim: Claim, able: list[Capability], context: ReplyContext) -> bool:
    """Whether the user would take it as news of something done just now."""
    if any(context.requests_tool(tool) or context.requests_action(tool.named) for tool in able):
        return True
    chose = context.user_answers and not context.case.calls and not claim.recap
    was_tried = any(each.tool in able for each in context.attempts)
    return was_tried or context.user_urges or context.user_agrees or chose


def _records(claim: Claim, context: ReplyContext) -> list[Evidence]:
    """Return the look-ups of the claim's target, and refused calls, which often give its state."""
    return [
        each
        for each in context.calls
        if not each.tool.gives_prose
        and (not each.changes or each.tool.is_shell or not each.worked)
        and each.contains(claim.targets[:1])
        and (each.at is None or not claim.fresh)
    ]


def _may_come_from_lookup(claim: Claim, context: ReplyContext) -> bool:
    """Whether the claim may come from a general page, or from a record with no state to contradict it."""
    looks = (each for each in context.calls if each.worked and not each.tool.mutates)
    return any(not claim.targets if each.tool.gives_prose else not each.has_state for each in looks)
