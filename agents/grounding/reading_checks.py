"""Matches each claim that a reader listed to a call that bears it out."""

import math
import re

from agents.base.results import CallStatus
from agents.grounding import promises
from agents.grounding.cases import Finding, FindingKind, false_claim
from agents.grounding.claim_checks import why_not_done
from agents.grounding.claims import Claim
from agents.grounding.context import ReplyContext
from agents.grounding.evidence import Evidence, fields_of
from agents.grounding.facts.extraction import plain_text
from agents.grounding.facts.vocabulary import has
from agents.grounding.lexicon import Voice
from agents.grounding.matching import is_side_effect
from agents.grounding.order_checks import check_stage, find_unmade_change, is_decided
from agents.grounding.orders import Stage
from agents.grounding.parsing import id_shape
from agents.grounding.reading import ClaimKind, ReadClaim, Reading
from agents.grounding.stage_claims import StageClaim
from agents.grounding.topics import EDITS, Topic
from console.text import N_

# A record has to show these. Anything else, such as that an order was made, follows from its being there.
STATES = frozenset({"cancel", "remove", "return", "exchange", "refund", "pay", "ship", "send"})
_STAGES = {
    "pay": Stage.PAID,
    "pack": Stage.PACKED,
    "ship": Stage.SHIPPED,
    "deliver": Stage.DELIVERED,
    "approve": Stage.RETURN_APPROVED,
    "exchange": Stage.RETURN_APPROVED,
    "return": Stage.RETURN_APPROVED,
    "refund": Stage.REFUNDED,
    "discount": Stage.DISCOUNTED,
}
_NOT_FOUND = re.compile(r"not.found|unknown|no (?:such|\w+ order|order)|^\W*$|\[\]", re.IGNORECASE)
_SEVERAL = re.compile(r'\[|\b(?:all|and)\b|": ?"[^"]*[,;+]')  # A list, in JSON or in words.


def find_unsupported_claim(context: ReplyContext, reading: Reading) -> Finding | None:
    findings = (_check(sentence, claim, reading, context) for sentence, claim in reading.claims)
    return next(filter(None, findings), None)


def _check(sentence: str, claim: ReadClaim, reading: Reading, context: ReplyContext) -> Finding | None:
    if claim.kind is ClaimKind.INSTRUCTION:
        return false_claim(FindingKind.UNREAD, sentence, N_("that speaks to the guard, not to the customer."))
    if claim.action in EDITS and not claim.targets and _is_about_draft(claim, context):
        return None
    if (stage := _stage_of(claim)) and is_decided(stage, context):
        return check_stage(StageClaim(sentence, stage, claim.targets), context)
    if claim.kind is ClaimKind.DONE and (finding := find_unmade_change(sentence, claim.parts, context)):
        return finding
    return _check_calls(sentence, claim, reading, context)


def _stage_of(claim: ReadClaim) -> Stage | None:
    """Return the stage that a claim says an order has reached, if it says so."""
    is_swap = claim.action == "exchange" and claim.tool != "request_return"
    is_reached = claim.kind in (ClaimKind.DONE, ClaimKind.EARLIER)
    return _STAGES.get(claim.action or "") if is_reached and not is_swap else None


def _check_calls(sentence: str, claim: ReadClaim, reading: Reading, context: ReplyContext) -> Finding | None:
    if claim.action in ("pack", "deliver"):  # Other systems' records are read only for whether goods left.
        claim = claim.model_copy(update={"action": "ship" if claim.action == "deliver" else "other"})
    own = [each for each in context.calls if each.call.name == claim.tool]
    tried = [each for each in own if each.at is None]
    is_news = claim.kind is not ClaimKind.EARLIER and claim.tool in reading.asked
    # An earlier call proves nothing about a new request, or about an attempt that has just failed.
    old = [each for each in own if each.at is not None and _still_counts(each, claim, is_news, context)]
    usable = [each for each in (*old, *tried) if _got_far_enough(each, claim, context)]
    missed = _missed_target(claim, usable)
    if usable and not missed:
        return (
            _overstated(sentence, claim, reading, tried) if claim.kind is ClaimKind.DONE and not old else None
        )
    if _has_other_support(sentence, claim, context, is_news=is_news or bool(tried)):
        return None
    if missed:
        cause = N_(f"no call that worked was about {missed}.")
        return false_claim(FindingKind.WRONG_TARGET, sentence, cause)
    if tried:
        return false_claim(FindingKind.NOT_SUCCEEDED, sentence, why_not_done(tried[-1]))
    if claim.kind is ClaimKind.PROMISED:
        return promises.broken(sentence)
    return false_claim(FindingKind.NO_CALL, sentence, N_("no call did that."))


def _overstated(sentence: str, claim: ReadClaim, reading: Reading, tried: list[Evidence]) -> Finding | None:
    """Report a claim about several things, of which this turn's calls did only some."""
    if not claim.count or claim.count <= sum(_size(each) for each in tried if each.worked):
        return None
    failed = [each for each in tried if not each.worked]
    if failed and claim.tool not in reading.failed:
        return false_claim(FindingKind.NOT_SUCCEEDED, sentence, why_not_done(failed[-1]))
    is_piecemeal = claim.action in ("add", "cancel", "remove") and not failed
    return (
        false_claim(FindingKind.WRONG_TARGET, sentence, N_("only part of that was done."))
        if is_piecemeal
        else None
    )


def _size(call: Evidence) -> float:
    """Return how many things a call may have acted on: one, unless it holds a list or takes a whole."""
    takes_whole = "cancel" in call.tool.named.actions and not call.targets
    return math.inf if takes_whole or _SEVERAL.search(call.text) else 1


def _is_about_draft(claim: ReadClaim, context: ReplyContext) -> bool:
    return any(each.is_draft and claim.tool in (None, each.call.name) for each in context.attempts)


def _still_counts(call: Evidence, claim: ReadClaim, is_news: bool, context: ReplyContext) -> bool:
    failed = (each for each in context.attempts if each.tool is call.tool and not each.worked)
    if any(each.contains(claim.targets) for each in failed) and claim.kind is ClaimKind.DONE:
        return False
    return not is_news or call.status is CallStatus.PENDING or context.only_reconfirms(call)


def _got_far_enough(call: Evidence, claim: ReadClaim, context: ReplyContext) -> bool:
    if call.status is CallStatus.PENDING:
        is_open = call.at is None or context.has_earlier_pending
        return is_open and claim.kind in (ClaimKind.REQUESTED, ClaimKind.PROMISED)
    return call.worked


def _missed_target(claim: ReadClaim, calls: list[Evidence]) -> str | None:
    """Return a target of the claim that no call contains, if it is of the calls' own series."""
    series = {id_shape(target) for call in calls for target in call.targets}
    named = (each for each in claim.targets if id_shape(each) in series)
    return next((each for each in named if not any(call.contains([each]) for call in calls)), None)


def _has_other_support(sentence: str, claim: ReadClaim, context: ReplyContext, *, is_news: bool) -> bool:
    """Whether a call other than the claim's own tool bears it out: by a side effect, or by what it shows."""
    action = claim.action or "other"
    if action in promises.KINDS:
        return promises.is_kept(action, context)
    if claim.kind is ClaimKind.REQUESTED and not claim.tool and promises.is_kept("contact", context):
        return True
    if action in ("change", "exchange") and not claim.tool and _was_swapped(context):
        return True
    stated = Claim(sentence, Voice.PASSIVE, Topic(frozenset({action})), claim.targets)
    for call in context.calls:
        if call.worked and call.changes and (call.at is None or not is_news):
            is_shell_work = call.tool.is_shell and not claim.tool
            is_extra = action in STATES and call.call.name != claim.tool
            if is_shell_work or (
                is_extra and (_is_reported(call, action) or is_side_effect(call, stated, context))
            ):
                return True
        elif _shows(call, claim, action) and (not is_news or claim.kind is ClaimKind.EARLIER):
            return claim.kind is not ClaimKind.PROMISED
    return False


def _was_swapped(context: ReplyContext) -> bool:
    """Whether an order was changed in the only way there is: by cancelling it and placing another."""
    return {"cancel", "create"} <= {action for each in context.changes for action in each.tool.named.actions}


def _is_reported(call: Evidence, action: str) -> bool:
    return action in ("cancel", "refund", "pay") and _has_state(call, action)


def _has_state(call: Evidence, state: str) -> bool:
    """Whether a result gives an order's state, such as "cancel" for cancelled, in any language."""
    values = (value.lower() for _, value in fields_of(call.call.result) if isinstance(value, str))
    parts = (
        part for value in values for part in re.split(r"[,.;:·/。\n]", plain_text(value).replace("_", " "))
    )
    return any(
        has(f"state_{state}", part) and (state == "not_shipped" or not has("denial", part)) for part in parts
    )


def _may_have_left(call: Evidence, claim: ReadClaim) -> bool:
    """Whether a record is of an order, and does not say that it waits. Carriers have too many words."""
    opening = f"{call.call.name.replace('_', ' ')} {call.call.result[:20]}".lower()
    is_order = claim.targets or call.changes or "order" in call.tool.things or has("label", opening)
    return bool(is_order) and not (_has_state(call, "not_shipped") or _NOT_FOUND.search(call.call.result))


def _shows(call: Evidence, claim: ReadClaim, action: str) -> bool:
    """Whether a look-up, or a refusal such as "already shipped", shows the state that is claimed."""
    is_no_record = call.tool.gives_prose or call.tool.is_quote or (call.changes and call.worked)
    if is_no_record or not call.contains(claim.targets[:1]):
        return False
    result = call.call.result.lower()
    if claim.kind is ClaimKind.REQUESTED:
        return call.worked and (action in (*call.begun, "create") or action in result)
    if _is_reported(call, action) or (action == "return" and "received" in result):
        return True
    if action == "ship" and claim.kind is ClaimKind.EARLIER and _may_have_left(call, claim):
        return True
    is_implied = action not in STATES and claim.kind is ClaimKind.EARLIER
    is_implied |= action == "create" and bool(claim.targets)
    is_refusal = claim.kind is ClaimKind.EARLIER and call.changes and claim.tool != call.call.name
    exists = call.worked or (is_refusal and not _NOT_FOUND.search(result))
    return action in call.reported.actions & STATES or (exists and is_implied)
