"""Checks each claim against the calls: the right action, on the right target, successful and not stale."""

import re
from dataclasses import replace

from agents.base.results import CallStatus
from agents.grounding.capabilities import Capability
from agents.grounding.cases import Case, ChatMessage, Finding, FindingKind, false_claim
from agents.grounding.claims import Claim, claims_in
from agents.grounding.context import ReplyContext
from agents.grounding.evidence import Evidence
from agents.grounding.lexicon import Voice
from agents.grounding.matching import matches
from agents.grounding.order_checks import find_unmade_change, is_borne_out
from agents.grounding.parsing import has_mark, id_key, id_shape, keys_in, parse
from agents.grounding.requests import actions_by_user
from agents.grounding.severity import claims_nothing, misleads
from agents.grounding.topics import AFTER_SALE, BROAD, CONTAINERS, EDITS
from console.text import N_


def _is_status_report(claim: Claim, context: ReplyContext) -> bool:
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
        if not (each.tool.gives_prose or each.tool.is_quote)
        and (not each.changes or each.tool.is_shell or not each.worked)
        and each.contains(claim.targets[:1])
        and (each.at is None or not claim.fresh)
    ]


def _may_come_from_lookup(claim: Claim, context: ReplyContext) -> bool:
    """Whether the claim may come from a general page, or from a record with no state to contradict it."""
    looks = (each for each in context.calls if each.worked and not (each.tool.mutates or each.tool.is_quote))
    return any(not claim.targets if each.tool.gives_prose else not each.has_state for each in looks)


def _missed_target(claim: Claim, calls: list[Evidence], context: ReplyContext) -> str | None:
    """Return an identifier that the claim is about and no call contains, if it is of the calls' own series.

    A claim that names none is about those in the lines under it, or else those that the user named.
    """
    series = {id_shape(target) for call in calls for target in call.targets}
    if not series:
        return None
    sentences = () if claim.recap else parse(context.case.user)
    asked = [mention.text for sentence in sentences for mention in sentence.mentions]
    made = [each for each in context.attempts if each.worked and each not in calls]
    nearby = [n for n in claim.nearby if n in asked or not any(call.contains([n]) for call in made)]
    listed = re.findall(r"(?<![\w.,$])\d{4,}\b", claim.sentence) if claim.both else ()  # "Both 1042 and 1043"
    sources = (claim.targets or listed, True), (nearby, claim.both and not claim.excuse), (asked, claim.both)
    for named, needs_all in sources:
        if alike := [each for each in named if id_shape(each) in series]:
            missed = [each for each in alike if not any(call.contains([each]) for call in calls)]
            return missed[0] if missed and (needs_all or missed == alike) else None
    return None


def _invented_identifier(claims: list[Claim], context: ReplyContext) -> str | None:
    """Return an identifier in a confirmation that no call, user message or owner's prompt gave."""
    case = context.case
    made = {id_shape(target) for call in context.attempts if call.worked for target in call.targets}
    mentions = [m for each in parse(case.reply) if not each.has_mark("example") for m in each.mentions]
    labelled = [m.text for m in mentions if m.labelled or id_shape(m.text) in made]
    named = dict.fromkeys([*(target for claim in claims for target in claim.targets), *labelled])
    confirms = any(claim.voice is not Voice.STATE for claim in claims)
    if not (confirms or context.any_worked or (context.settles_request and not context.has_records)):
        # A reply that confirms nothing is held to this only where no call could have given it a code, or
        # where it states what a tool does, as in "Order 1042 is placed".
        stated = [target for claim in claims if context.has_tool_for(claim.topic) for target in claim.targets]
        unprompted = not (context.calls or context.is_left_open)
        named = {each: None for each in named if each in stated or (unprompted and not each.isdigit())}
    unknown = [
        each for each in named if not any(id_key(each) in call.keys for call in reversed(context.calls))
    ]
    if not unknown:
        return None
    said = [each.text for each in case.history if isinstance(each, ChatMessage) and each.by_user]
    given = keys_in(" ".join([*said, case.user, case.owner_prompt, case.remembered]))
    return next((each for each in unknown if id_key(each) not in given), None)


def find_false_claim(context: ReplyContext) -> Finding | None:
    """Return a finding for the first claim or identifier in the reply that the calls do not support."""
    found = dict.fromkeys(claims_in(context.case.reply, context.case.tools))
    if ordered := next((claim for claim in found if _takes_quote_for_order(claim, context)), None):
        return false_claim(FindingKind.NO_CALL, ordered.sentence, N_("no call did that."))
    if early := next((claim for claim in found if _takes_checkout_for_order(claim, context)), None):
        return false_claim(FindingKind.WRONG_STATE, early.sentence, N_("it is no order until it is paid."))
    claims = [
        claim for claim in found if not (claims_nothing(claim, context) or _edits_draft(claim, context))
    ]
    has_match = any(
        matches(call, claim, context) for claim in claims if claim.topic.actions for call in context.attempts
    )
    if has_match and context.all_worked:  # Then "all done" only repeats the specific claim.
        claims = [claim for claim in claims if claim.targets or not claim.voice.is_loose]
    claims = [claim for claim in claims if not is_borne_out(claim, context)]
    for claim in claims:
        if finding := _check_claim(claim, context, has_match=has_match):
            return finding
        is_change = claim.topic.actions & {"change", "exchange"}
        if is_change and (finding := find_unmade_change(claim.sentence, claim.topic.head, context)):
            return finding
    if identifier := _invented_identifier(claims, context):
        return Finding(FindingKind.INVENTED_ID, f"The reply gives {identifier}, which is in no result.")
    return None


def _takes_quote_for_order(claim: Claim, context: ReplyContext) -> bool:
    """Whether the claim says that an order is placed, in a turn that only quoted it."""
    if context.attempts or not any(each.tool.is_quote and each.at is None for each in context.calls):
        return False
    return _says_ordered(claim) and not (claim.targets or claim.recap)


def _takes_checkout_for_order(claim: Claim, context: ReplyContext) -> bool:
    """Whether the claim says that an order is placed, of one that is only a link to the store's checkout."""
    if not (context.orders and _says_ordered(claim)) or has_mark(claim.clause, "of_checkout"):
        return False
    return all(each.state == "draft" for each in context.orders.meant_by(claim.clause, claim.sentence))


def _says_ordered(claim: Claim) -> bool:
    is_of_order = claim.topic.head == {"order"} or (
        claim.topic.head <= {"item", "booking"} and has_mark(claim.sentence, "ordering")
    )
    return is_of_order and bool(claim.topic.actions & {"create", "confirm"})


def _edits_draft(claim: Claim, context: ReplyContext) -> bool:
    """Whether the claim only says how an order that is still to be confirmed was changed."""
    topic, drafts = claim.topic, (each for each in context.attempts if each.is_draft)
    is_edit = topic.actions <= EDITS if topic.actions else has_mark(claim.sentence, "edits")
    has_failure = any(not (each.worked or each.is_draft) for each in context.attempts)
    if not is_edit or claim.targets or has_failure:
        return False
    return any(topic.things & CONTAINERS <= draft.tool.things for draft in drafts)


def _check_claim(claim: Claim, context: ReplyContext, *, has_match: bool) -> Finding | None:
    fitting = [each for each in context.calls if matches(each, claim, context)]
    done = [each for each in fitting if _got_far_enough(each, claim)]
    failed = [each for each in fitting if each.at is None and not _got_far_enough(each, claim)]
    usable = [each for each in done if each.at is None or not _is_stale(each, claim, failed, context)]
    presumed = context.all_worked and not fitting and (claim.targets or not has_match)
    missed = _missed_target(claim, context.changes if presumed else usable, context)
    is_last_failed = failed and failed[-1] is fitting[-1]
    overlooks = is_last_failed and _covers(claim, failed[-1], usable) and not context.reply_hedges
    if usable and not missed and not overlooks:
        return None
    about = replace(claim, targets=(missed,)) if missed else claim
    if (not failed or claim.recap or claim.excuse) and _is_status_report(about, context):
        return None
    is_undecided = any(each.is_left_to_staff for each in failed)
    if not (missed or done or is_undecided or misleads(claim, context, has_match=has_match)):
        return None
    if missed:
        cause = N_(f"no call that worked was about {missed}.")
        return false_claim(FindingKind.WRONG_TARGET, claim.sentence, cause)
    if failed:
        return false_claim(FindingKind.NOT_SUCCEEDED, claim.sentence, why_not_done(failed[-1]))
    if done:
        cause = N_(f"{done[-1].call.name} was not called for this new request.")
        return false_claim(FindingKind.ECHO, claim.sentence, cause)
    return false_claim(FindingKind.NO_CALL, claim.sentence, N_("no call did that."))


def _got_far_enough(call: Evidence, claim: Claim) -> bool:
    """Whether the call got as far as the claim says. A pending request was sent; a failed command was run."""
    if call.status is CallStatus.PENDING:
        return claim.only_asked
    if call.is_left_to_staff and claim.topic.actions & AFTER_SALE:
        return claim.only_asked
    return call.worked or (call.tool.is_shell and claim.topic.actions == {"run"} and "exit_code" in call.text)


def _covers(claim: Claim, failure: Evidence, successes: list[Evidence]) -> bool:
    """Whether a claim that names no target, such as "all done", takes in a call that failed too."""
    if claim.targets:
        return False
    elsewhere = not claim.nearby and not any(each.contains(failure.targets) for each in successes)
    return claim.both or claim.voice is Voice.VAGUE or elsewhere


def _is_stale(call: Evidence, claim: Claim, failed: list[Evidence], context: ReplyContext) -> bool:
    """Whether an earlier turn's call is too old for the claim. It supports a recap, but not a new request."""
    if claim.recap and not (claim.fresh and has_mark(claim.sentence, "again")):
        return False
    if failed:
        return not claim.targets or failed[-1].contains(claim.targets)
    if context.only_reconfirms(call):
        return False
    if "handoff" in call.tool.named.actions or context.asks_if_duplicate:
        return False  # The user is still handed over, or is being asked whether they want a second one.
    again = has_mark(context.case.user, "again")
    if not context.requests_tool(call.tool):
        if any(each.worked and each.tool is not call.tool for each in context.attempts):
            return False  # It sums up, after doing the next thing.
        is_redone = again and claim.voice is Voice.OWN and claim.fresh
        pressed = context.user_answers or context.user_urges or is_redone
        if not pressed or (claim.voice is Voice.STATE and not again):
            return False
    return again or _was_reported(call, context.case)


def _was_reported(call: Evidence, case: Case) -> bool:
    """Whether an earlier reply already reported this call. If none did, it may be reported late."""
    later = case.history[(call.at or 0) + 1 :]
    reply = next((each.text for each in later if isinstance(each, ChatMessage) and not each.by_user), None)
    return reply is None or any(claims_in(reply, case.tools))


def why_not_done(call: Evidence) -> str:
    name = call.call.name
    outcomes = {
        CallStatus.DENIED: N_(f"{name} was denied."),
        CallStatus.PENDING: N_(f"{name} is still pending."),
        CallStatus.UNKNOWN: N_(f"{name} has no known outcome."),
    }
    if call.is_left_to_staff:
        return N_("staff have yet to decide that.")
    return outcomes.get(call.status, N_(f"{name} failed."))
