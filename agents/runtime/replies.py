"""Words a turn's outcome: the model's text, and Keepword's own lines about what was done and what waits."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from django.utils import timezone

from agents.base.attachments import AttachmentKind
from agents.base.messages import Message, Moment, Text
from agents.base.notices import Notice
from agents.base.results import NO_EFFECT, CallStatus, Result
from agents.base.voice import Voice
from agents.grounding.cases import FindingKind
from agents.llm.base import ROUTER
from agents.models import Approval, Call, Conversation, Step, Turn
from agents.models.approvals import approvals_of, approvers_in_chat
from agents.models.voices import voice_of
from agents.runtime import amendments, approvals, attachments, deliveries, repeats
from agents.runtime.outcomes import (
    Announcement,
    Apology,
    CallResults,
    ComposedOutcome,
    ModelReply,
    NothingToRead,
    SystemReply,
    WithheldDraft,
)
from agents.runtime.permissions import offered_tools
from agents.store.reports import Obstacle, Problem
from agents.store.terms import terms_of
from agents.tools import find_tool

# A full stop after one letter, a list's number or a capital's abbreviation ends no sentence.
WHOLE_SENTENCES = re.compile(r".*(?:(?:[!?…]|(?<!\b\w)(?<!\b[A-Z]\w)(?<!\n\d\d)\.)(?=\s)|\n)", re.DOTALL)
NOT_APPROVED: dict[str, Notice] = {
    Approval.State.DECLINED: Notice.DECLINED,
    Approval.State.WITHDRAWN: Notice.WITHDRAWN,
    Approval.State.EXPIRED: Notice.EXPIRED,
}
UNCONFIRMED: dict[FindingKind | None, Notice] = {
    FindingKind.PRICE: Notice.NO_PRICE,
    FindingKind.WRONG_FACT: Notice.NO_DETAILS,
    FindingKind.WRONG_STATE: Notice.NO_DETAILS,
}
OBSTACLES: dict[str, Notice] = {
    Problem.SHIPPED: Notice.TOO_LATE,
    Problem.FULFILLED: Notice.TOO_LATE,
    Problem.CANCELLED: Notice.ALREADY_CANCELLED,
}


@dataclass(frozen=True)
class OwnLines:
    """What Keepword itself says about a turn's calls, on either side of the model's words."""

    before: list[str]
    """The results of the decisions that began the turn."""
    after: list[str]

    @property
    def all(self) -> list[str]:
        return [*self.before, *self.after]


def compose(turn: Turn, outcome: ComposedOutcome) -> str:
    """Write a reply's text. A request to confirm always comes last, so that a yes can mean nothing else."""
    open_approvals = approvals.open_in_turn(turn)
    parts = [*_about_attachments(turn, outcome), *_paragraphs(turn, outcome, open_approvals)]
    question = _confirmation_request(turn, open_approvals)
    is_message = turn.kind == Turn.Kind.MESSAGE
    if open_approvals and not question and is_message and amendments.sounds_like_a_change(turn.text):
        parts.append(_waiting_for_staff(turn, open_approvals))
    return "\n\n".join(dict.fromkeys(filter(None, [*parts, question])))


def shown_with_reply(turn: Turn, steps: Sequence[Step]) -> OwnLines:
    """Return what the customer will read around the model's next words, so that the model can be told."""
    lines = _own_lines(turn, _voice(turn), beside_model=True)
    question = _confirmation_request(turn, approvals.open_in_turn(turn))
    before, after = [*lines.before, *_words_beside_waiting_calls(steps)], [*lines.after, question]
    return OwnLines([*filter(None, before)], [*filter(None, after)])


def _about_attachments(turn: Turn, outcome: ComposedOutcome) -> list[str]:
    """Say which attachments could not be used. A sticker is answered only when it came alone."""
    notices = [] if isinstance(outcome, Apology) else attachments.notices(turn)
    if isinstance(outcome, NothingToRead) and not notices:
        is_sticker = all(each.kind is AttachmentKind.STICKER for each in turn.attachments)
        notices = [(Notice.STICKER if is_sticker else Notice.PHOTO_NOT_FETCHED).message()]
    return [*map(_voice(turn).say, notices)] if notices else []


def _paragraphs(turn: Turn, outcome: ComposedOutcome, open_approvals: Sequence[Approval]) -> list[str]:
    match outcome:
        case ModelReply(steps):
            return _model_reply(turn, steps)
        case WithheldDraft(_, finding):
            return _reply_from_results(turn, finding, open_approvals)
        case SystemReply(steps):
            lines = _own_lines(turn, _voice(turn))
            return [*lines.before, *_words_beside_waiting_calls(steps), *lines.after]
        case Apology(notice, _, offers_person):
            voice = _voice(turn)
            notices = [notice, _way_to_a_person(turn, open_approvals)] if offers_person else [notice]
            facts = _without_lone_failure(_own_lines(turn, voice).all, voice)
            return [*facts, *(each.say(voice) for each in notices)]
        case NothingToRead():
            is_for_a_person = any(each.hash or each.kind is AttachmentKind.FILE for each in turn.attachments)
            return [_way_to_a_person(turn, open_approvals).say(_voice(turn))] if is_for_a_person else []
        case CallResults():
            refusals = map(approvals.describe_refusal, turn.decisions.filter(used_by=None))
            return [*(call.result.summary for call in turn.calls if call.result), *refusals]
        case Announcement(words):
            return [_voice(turn).say(words)]


def _model_reply(turn: Turn, steps: Sequence[Step]) -> list[str]:
    """Return the model's words, and Keepword's own line for each thing that was done for the customer."""
    step, earlier_words = steps[-1], _words_beside_waiting_calls(steps)
    if step.cut_off:
        words, voice = words_to_send(step), _voice(turn)
        lines, notice = _own_lines(turn, voice), Notice.CUT_OFF if words else Notice.TROUBLE
        return [*lines.before, *earlier_words, words, *lines.after, notice.say(voice)]
    if not has_own_lines(turn, steps):
        return [step.text]
    lines = _own_lines(turn, _voice(turn), beside_model=True)
    before, after = ([line for line in part if line not in step.text] for part in (lines.before, lines.after))
    return [*before, *earlier_words, step.text, *after]


def words_to_send(step: Step) -> str:
    """Return a step's words. If they were cut off, half a sentence or price is left out."""
    if not step.cut_off:
        return step.text
    whole = WHOLE_SENTENCES.match(step.text)
    return whole[0].strip() if whole else ""


def has_own_lines(turn: Turn, steps: Sequence[Step]) -> bool:
    """Whether Keepword may have something to say about a turn. It costs no query, unlike finding out what."""
    has_acted = any(call.intent_id for step in steps for call in step.calls.all())
    has_requests = any(step.awaits_approval or step.model == approvals.RESUMED for step in steps)
    return turn.is_decision or has_acted or has_requests


def _words_beside_waiting_calls(steps: Sequence[Step]) -> list[str]:
    """Return what the model wrote beside calls that wait for approval, unless the guard withheld it."""
    drafts = (step for step in steps if step.said_id and step.awaits_approval)
    return [
        step.text for step in drafts if not (step.guard_intervention and step.guard_intervention.withholds)
    ]


def _reply_from_results(
    turn: Turn, finding: FindingKind | None, open_approvals: Sequence[Approval]
) -> list[str]:
    """Replace a withheld draft with what was done, or else say that nothing was, and where to turn."""
    voice = _voice(turn)
    earlier = _confirmations(approvals.calls_before_approval(turn), voice)
    facts = _without_lone_failure([*earlier, *_own_lines(turn, voice).all], voice)
    offer = _way_to_a_person(turn, open_approvals)
    if finding in UNCONFIRMED:
        notices = [UNCONFIRMED[finding], offer]
    elif facts:
        notices = [Notice.NOTHING_ELSE] if finding else []
    elif finding is FindingKind.UNREAD:
        notices = [Notice.TROUBLE, offer]
    else:
        notices = [Notice.NOTHING_NEW if finding is FindingKind.ECHO else Notice.NOT_DONE, offer]
    return [*facts, _waiting_for_staff(turn, open_approvals), *(notice.say(voice) for notice in notices)]


def _way_to_a_person(turn: Turn, open_approvals: Sequence[Approval]) -> Notice:
    offered = {tool.name for tool, _ in offered_tools(turn.conversation)}
    # Beside a request to confirm, a yes to the offer would be taken for the other.
    may_offer = "transfer_to_human" in offered and not _confirmation_request(turn, open_approvals)
    return Notice.OFFER_PERSON if may_offer else Notice.ASK_THE_SHOP


def _confirmations(calls: Iterable[Call], voice: Voice) -> Iterator[str]:
    """Yield the confirmation line of each business action that succeeded."""
    for call in calls:
        tool, result = find_tool(call.tool, call.step.turn.conversation.agent), call.result
        if tool and tool.is_business and result and result.status is CallStatus.SUCCEEDED:
            yield voice.say(tool.confirmation(result))


def _own_lines(turn: Turn, voice: Voice, *, beside_model: bool = False) -> OwnLines:
    """Word each changing call of the turn, each decision without effect, and each new request for staff.

    `beside_model` leaves out what the model has seen and says better itself, such as why a call failed.
    """
    related = ("step", "outcome__response", "approval")
    calls = list(Call.objects.filter(step__turn=turn).select_related(*related))
    lines, needs_staff = OwnLines([], []), False
    for call in calls:
        tool, result = find_tool(call.tool, turn.conversation.agent), call.result
        is_approved = bool(approvals_of(call))
        if not (tool and tool.changes and result) or result.approval:
            continue
        is_done = bool(call.intent_id) and result.status is CallStatus.SUCCEEDED
        needs_staff |= is_done and tool.waits_for_staff
        is_shown = is_done and not tool.is_told_by_model and call.step.model != ROUTER
        if beside_model and not (tool.is_business and (is_approved or is_shown)):
            continue
        if is_done:
            line = voice.say(tool.confirmation(result))
        elif call.intent_id and result.status not in NO_EFFECT:
            line = (Notice.ACCEPTED if result.status is CallStatus.PENDING else Notice.UNSURE).say(voice)
        elif is_approved or result.status not in NO_EFFECT or call.step_id != calls[-1].step_id:
            continue
        elif result.status is CallStatus.DENIED and repeats.would_repeat(call):
            continue  # The model asked for that twice, and the customer must not be told to.
        else:
            line = Notice.PARTLY.say(voice)
        (lines.before if is_approved else lines.after).append(line)
    lines.before.extend(_decisions_without_effect(turn, voice))
    awaited = [call.result.approval for call in calls if call.result and call.result.approval]
    for_staff = turn.conversation.approvals.exclude(approver__in=approvers_in_chat(turn.conversation))
    if new_requests := for_staff.filter(pk__in=awaited):
        lines.after.append(Notice.ASKED_STAFF.say(voice, request=_describe(new_requests, voice)))
    if needs_staff or new_requests or _was_handed_off_by(calls, turn):
        lines.after.extend(_closed_notice(turn.conversation, voice))
    return lines


def _was_handed_off_by(calls: Sequence[Call], turn: Turn) -> bool:
    """Whether a call of this turn asked for a person by the way, as cancelling a paid order does."""
    since = turn.conversation.handed_off_at
    return bool(since and since >= turn.received_at and any(call.intent_id for call in calls))


def _closed_notice(conversation: Conversation, voice: Voice) -> Iterator[str]:
    """Tell a customer who waits for a person when the shop opens, if its hours say that it is closed."""
    if conversation.taken_by or conversation.principal.is_staff:
        return
    shop = conversation.agent.shop
    if opens := terms_of(shop).next_opening(timezone.localtime(timezone=shop.zone)):
        yield Notice.CLOSED.say(voice, time=Moment(at=opens, zone=shop.time_zone))


def _without_lone_failure(facts: list[str], voice: Voice) -> list[str]:
    """Drop a lone “part could not be done”, which would suggest that another part was."""
    return [] if {*facts} == {Notice.PARTLY.say(voice)} else facts


def _waiting_for_staff(turn: Turn, open_approvals: Sequence[Approval]) -> str:
    """Remind the customer of earlier requests that staff have yet to decide."""
    in_chat = approvers_in_chat(turn.conversation)
    waiting = (each for each in open_approvals if each.approver not in in_chat and each.is_waiting)
    earlier = [each for each in waiting if each.call.step.turn_id != turn.pk]
    return Notice.STILL_WAITS.say(voice := _voice(turn), request=_describe(earlier, voice)) if earlier else ""


def _confirmation_request(turn: Turn, open_approvals: Sequence[Approval]) -> str:
    """Ask the customer to confirm whatever waits for their yes."""
    in_chat = approvers_in_chat(turn.conversation)
    theirs = (each for each in open_approvals if each.approver in in_chat)
    asked = [each for each in theirs if each.is_waiting or each.call.step.turn_id == turn.pk]
    return Notice.CONFIRM.say(voice := _voice(turn), request=_describe(asked, voice)) if asked else ""


def _describe(requests: Iterable[Approval], voice: Voice) -> str:
    """List what each request would do, one a line."""
    lines = []
    for request in requests:
        proposal, channel = request.proposal, deliveries.CHANNELS.get(request.conversation.channel)
        if channel and proposal.command:
            lines.append(channel.show_command(proposal.wording(voice)))
        else:
            lines.append(voice.say(proposal.text))
    return "\n".join(lines)


def _decisions_without_effect(turn: Turn, voice: Voice) -> Iterator[str]:
    """Say why each decision that this turn applied came to nothing, if it did."""
    for approval in turn.decisions.all():
        request, call = approval.proposal.headline, approval.used_by
        if call is None:
            is_for_staff = approval.approver not in approvers_in_chat(turn.conversation)
            is_taken_back = is_for_staff and approval.state == Approval.State.WITHDRAWN
            notice = Notice.TAKEN_BACK if is_taken_back else NOT_APPROVED[approval.state]
            yield notice.say(voice, request=request)
        elif call.result and call.result.status in NO_EFFECT:
            yield voice.say(_why_not_possible(call.result, request))
        elif Approval.objects.filter(call=call).exclude(fingerprint=approval.fingerprint).exists():
            yield Notice.CHANGED.say(voice)


def _why_not_possible(result: Result, request: Text) -> Message:
    problem = str(result.data.get("problem"))
    if problem == Problem.STOCK and (item := Obstacle.model_validate(result.data).about):
        name = " ".join(filter(None, [item.name or item.product, item.variant and f"({item.variant})"]))
        notice = Notice.FEW_LEFT if item.stock else Notice.SOLD_OUT
        return notice.message(product=name, stock=item.stock or 0)
    return OBSTACLES.get(problem, Notice.NOT_POSSIBLE).message(request=request)


def _voice(turn: Turn) -> Voice:
    return voice_of(turn.conversation, turn)
