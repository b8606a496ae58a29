"""Words a turn's outcome: the model's text, and Keepword's own lines about what was done and what waits."""

import re
from collections.abc import Iterable, Iterator, Sequence

from agents.base.language import Language, language_of
from agents.base.notices import Notice
from agents.base.proposals import Wording
from agents.base.results import NO_EFFECT, CallStatus, Result
from agents.grounding.cases import FindingKind
from agents.llm.base import ROUTER
from agents.models import Approval, Call, Step, Turn
from agents.models.approvals import approvals_of, approvers_in_chat
from agents.runtime import amendments, approvals, deliveries, guard
from agents.runtime.outcomes import (
    Announcement,
    Apology,
    CallResults,
    ComposedOutcome,
    FactsOnly,
    ModelReply,
    WithheldDraft,
)
from agents.runtime.permissions import offered_tools
from agents.store.reports import Obstacle, Problem
from agents.tools import find_tool

# A full stop after one letter, a list's number or a capital's abbreviation ends no sentence.
WHOLE_SENTENCES = re.compile(r".*(?:(?:[!?…]|(?<!\b\w)(?<!\b[A-Z]\w)(?<!\n\d\d)\.)(?=\s)|\n)", re.DOTALL)
NOT_APPROVED: dict[str, Notice] = {
    Approval.State.DECLINED: Notice.DECLINED,
    Approval.State.WITHDRAWN: Notice.WITHDRAWN,
    Approval.State.EXPIRED: Notice.EXPIRED,
}
OBSTACLES: dict[str, Notice] = {
    Problem.SHIPPED: Notice.TOO_LATE,
    Problem.FULFILLED: Notice.TOO_LATE,
    Problem.CANCELLED: Notice.ALREADY_CANCELLED,
}


def compose(turn: Turn, outcome: ComposedOutcome) -> str:
    """Write a reply's text. A request to confirm always comes last, so that a yes can mean nothing else."""
    open_approvals = approvals.open_in_turn(turn)
    parts = _paragraphs(turn, outcome, open_approvals)
    question = _confirmation_request(turn, open_approvals)
    is_message = turn.kind == Turn.Kind.MESSAGE
    if open_approvals and not question and is_message and amendments.sounds_like_a_change(turn.text):
        parts.append(_waiting_for_staff(turn, open_approvals))
    return "\n\n".join(dict.fromkeys(filter(None, [*parts, question])))


def _paragraphs(turn: Turn, outcome: ComposedOutcome, open_approvals: Sequence[Approval]) -> list[str]:
    match outcome:
        case ModelReply(steps):
            return _model_reply(turn, steps)
        case WithheldDraft(_, finding):
            return _reply_from_results(turn, finding, open_approvals)
        case FactsOnly():
            return [*_facts(turn, _language(turn))]
        case Apology(notice):
            language = _language(turn)
            return [*_without_lone_failure([*_facts(turn, language)], language), notice.say(language)]
        case CallResults():
            refusals = map(approvals.describe_refusal, turn.decisions.filter(used_by=None))
            return [*(call.result.summary for call in turn.calls if call.result), *refusals]
        case Announcement(words):
            return [words(_language(turn))]


def _model_reply(turn: Turn, steps: Sequence[Step]) -> list[str]:
    """Return the model's words, and Keepword's own line for each thing that was done for the customer.

    If the words were cut off, half a sentence or price is left out.
    """
    step, parts = steps[-1], [steps[-1].text]
    actions = [call for each in steps for call in each.calls.all() if call.intent_id]
    if step.cut_off:
        whole, language = WHOLE_SENTENCES.match(step.text), _language(turn)
        notice = Notice.CUT_OFF if whole else Notice.TROUBLE
        parts = [whole[0].strip() if whole else "", *_facts(turn, language), notice.say(language)]
    elif actions and step.model != ROUTER:  # The router's words are Keepword's already.
        parts += [line for line in _confirmations(actions, _language(turn)) if line not in step.text]
    if actions:  # One may have replaced a request that waited.
        parts += _decisions_without_effect(turn, _language(turn))
    return parts


def _reply_from_results(
    turn: Turn, finding: FindingKind | None, open_approvals: Sequence[Approval]
) -> list[str]:
    """Replace a withheld draft with what was done, or else say that nothing was, and where to turn."""
    language = _language(turn)
    earlier = _confirmations(approvals.calls_before_approval(turn), language)
    facts = _without_lone_failure([*earlier, *_facts(turn, language)], language)
    offered = {tool.name for tool, _ in offered_tools(turn.conversation)}
    offer = Notice.OFFER_PERSON if "transfer_to_human" in offered else Notice.ASK_THE_SHOP
    if finding is FindingKind.PRICE:
        notices = [Notice.NO_PRICE, offer]
    elif facts:
        notices = [Notice.NOTHING_ELSE] if finding else []
    else:
        notices = [Notice.NOTHING_NEW if finding is FindingKind.ECHO else Notice.NOT_DONE, offer]
    return [*facts, _waiting_for_staff(turn, open_approvals), *(notice.say(language) for notice in notices)]


def _confirmations(calls: Iterable[Call], language: Language) -> Iterator[str]:
    """Yield the confirmation line of each business action that succeeded."""
    for call in calls:
        tool, result = find_tool(call.tool, call.step.turn.conversation.agent), call.result
        if tool and tool.is_business and result and result.status is CallStatus.SUCCEEDED:
            yield tool.confirmation(result, language)


def _facts(turn: Turn, language: Language) -> Iterator[str]:
    """Yield a line for each changing call of the turn, each decision without effect, and each new request."""
    calls = list(Call.objects.filter(step__turn=turn).select_related("outcome__response", "approval"))
    for call in calls:
        tool, result = find_tool(call.tool, turn.conversation.agent), call.result
        if not (tool and tool.changes and result):
            continue
        if result.status is CallStatus.DENIED and not approvals_of(call) and guard.would_repeat(call):
            continue  # The model asked for that twice, and the customer must not be told to.
        if call.intent_id and result.status is CallStatus.SUCCEEDED:
            yield tool.confirmation(result, language)
        elif call.intent_id and result.status not in NO_EFFECT and not result.approval:
            yield (Notice.ACCEPTED if result.status is CallStatus.PENDING else Notice.UNSURE).say(language)
        elif result.status in NO_EFFECT and call.step_id == calls[-1].step_id and not approvals_of(call):
            yield Notice.PARTLY.say(language)
    yield from _decisions_without_effect(turn, language)
    awaited = [call.result.approval for call in calls if call.result and call.result.approval]
    for_staff = turn.conversation.approvals.exclude(approver__in=approvers_in_chat(turn.conversation))
    if new_requests := for_staff.filter(pk__in=awaited):
        yield Notice.ASKED_STAFF.say(language, _describe(new_requests, language))


def _without_lone_failure(facts: list[str], language: Language) -> list[str]:
    """Drop a lone “part could not be done”, which would suggest that another part was."""
    return [] if {*facts} == {Notice.PARTLY.say(language)} else facts


def _waiting_for_staff(turn: Turn, open_approvals: Sequence[Approval]) -> str:
    """Remind the customer of earlier requests that staff have yet to decide."""
    in_chat = approvers_in_chat(turn.conversation)
    waiting = (each for each in open_approvals if each.approver not in in_chat and each.is_waiting)
    earlier = [each for each in waiting if each.call.step.turn_id != turn.pk]
    return (
        Notice.STILL_WAITS.say(language := _language(turn), _describe(earlier, language)) if earlier else ""
    )


def _confirmation_request(turn: Turn, open_approvals: Sequence[Approval]) -> str:
    """Ask the customer to confirm whatever waits for their yes."""
    in_chat = approvers_in_chat(turn.conversation)
    theirs = (each for each in open_approvals if each.approver in in_chat)
    asked = [each for each in theirs if each.is_waiting or each.call.step.turn_id == turn.pk]
    return Notice.CONFIRM.say(language := _language(turn), _describe(asked, language)) if asked else ""


def _describe(requests: Iterable[Approval], language: Language) -> str:
    """List what each request would do, one a line."""
    lines = []
    for request in requests:
        wording = request.proposal.wordings[language]
        channel = deliveries.CHANNELS.get(request.conversation.channel)
        lines.append(channel.show_command(wording) if channel and request.proposal.command else str(wording))
    return "\n".join(lines)


def _decisions_without_effect(turn: Turn, language: Language) -> Iterator[str]:
    """Say why each decision that this turn applied came to nothing, if it did."""
    for approval in turn.decisions.all():
        wording, call = approval.proposal.wordings[language], approval.used_by
        if call is None:
            is_for_staff = approval.approver not in approvers_in_chat(turn.conversation)
            is_taken_back = is_for_staff and approval.state == Approval.State.WITHDRAWN
            yield (Notice.TAKEN_BACK if is_taken_back else NOT_APPROVED[approval.state]).say(
                language, wording
            )
        elif call.result and call.result.status in NO_EFFECT:
            yield _why_not_possible(call.result, wording, language)
        elif Approval.objects.filter(call=call).exclude(fingerprint=approval.fingerprint).exists():
            yield Notice.CHANGED.say(language)


def _why_not_possible(result: Result, wording: Wording, language: Language) -> str:
    problem = str(result.data.get("problem"))
    if problem == Problem.STOCK and (item := Obstacle.model_validate(result.data).about):
        name = " ".join(filter(None, [item.name or item.product, item.variant and f"({item.variant})"]))
        few = item.model_copy(update={"product": name})
        return Notice.FEW_LEFT.say(language, few) if item.stock else Notice.SOLD_OUT.say(language, name)
    return OBSTACLES.get(problem, Notice.NOT_POSSIBLE).say(language, wording)


def _language(turn: Turn) -> Language:
    """Return the language of the customer's latest messages."""
    messages = turn.conversation.turns.filter(pk__lte=turn.pk, kind=Turn.Kind.MESSAGE)
    return language_of(each.text for each in messages.select_related("message").order_by("-id")[:5])
