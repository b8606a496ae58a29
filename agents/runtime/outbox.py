"""Ends a turn: its reply, the reply's receipt and the end of its wait are one transaction."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from django.urls import reverse
from django.utils import timezone

from agents.base.language import Language, language_of
from agents.base.notices import Notice
from agents.base.proposals import Wording
from agents.base.results import NO_EFFECT, CallStatus, Result
from agents.channels import all_channels
from agents.grounding.cases import FindingKind
from agents.llm.base import ROUTER
from agents.models import Approval, Call, Reply, Step, Turn
from agents.runtime import amendments, approvals, deliveries, guard, logs, receipts, unanswered
from agents.runtime.lease import Lease
from agents.runtime.permissions import offered_tools
from agents.runtime.steps import with_calls
from agents.store.reports import Obstacle, Problem
from agents.tools import find_tool
from agents.tools.base import Tool
from audit.models import Receipt
from console import live, problems
from console.changes import Actor
from console.prepared import insert, update

# A full stop after one letter, a list's number or a capital's abbreviation ends no sentence.
WHOLE_SENTENCES = re.compile(r".*(?:(?:[!?…]|(?<!\b\w)(?<!\b[A-Z]\w)(?<!\n\d\d)\.)(?=\s)|\n)", re.DOTALL)
NOT_AGREED: dict[str, Notice] = {
    Approval.State.DECLINED: Notice.DECLINED,
    Approval.State.WITHDRAWN: Notice.WITHDRAWN,
    Approval.State.EXPIRED: Notice.EXPIRED,
}
OBSTACLES: dict[str, Notice] = {
    Problem.SHIPPED: Notice.TOO_LATE,
    Problem.FULFILLED: Notice.TOO_LATE,
    Problem.CANCELLED: Notice.ALREADY_CANCELLED,
}


def deliver(lease: Lease, turn: Turn, steps: Sequence[Step]) -> None:
    """Replies with the model's words, and Keepword's own line for each thing that was done for the customer.

    If the words were cut off, half a sentence or price is left out.
    """
    step, parts = steps[-1], [steps[-1].text]
    calls = (call for each in steps for call in each.calls.all())
    if step.cut_off:
        whole, language = WHOLE_SENTENCES.match(step.text), _language(turn)
        notice = Notice.CUT_OFF if whole else Notice.TROUBLE
        parts = [whole[0].strip() if whole else "", *_facts(turn, language), notice.say(language)]
    elif step.model != ROUTER and (done := [*_business_done(calls)]):  # The router's words are ours already.
        language = _language(turn)
        lines = (tool.confirmation(result, language) for tool, result in done)
        parts += [line for line in lines if line not in step.text]
    if any(call.intent_id for each in steps for call in each.calls.all()):  # It may have replaced a request.
        parts += _not_done(turn, _language(turn))
    with lease.fenced():
        unanswered.record_if_unanswered(turn, steps)
        _commit(turn, parts)


def own_up(lease: Lease, turn: Turn, fault: FindingKind | None = None) -> None:
    """Replies in the place of a draft: what was done, or else that nothing was, and where to turn."""
    language = _language(turn)
    waited = _business_done(approvals.calls_before_approval(turn))
    confirmations = (tool.confirmation(result, language) for tool, result in waited)
    facts = _unless_nothing_was_done([*confirmations, *_facts(turn, language)], language)
    offered = {tool.name for tool, _ in offered_tools(turn.conversation)}
    offer = Notice.OFFER_PERSON if "transfer_to_human" in offered else Notice.ASK_THE_SHOP
    notices = [Notice.NOTHING_ELSE] * bool(fault) if facts else [Notice.NOT_DONE, offer]
    if fault is FindingKind.ECHO and not facts:
        notices = [Notice.NOTHING_NEW, offer]
    if fault is FindingKind.PRICE:
        notices = [Notice.NO_PRICE, offer]
    with lease.fenced():
        unanswered.record_if_unanswered(turn, list(with_calls(turn.steps.all())))
        still_waits = _still_waits(turn, approvals.open_in_turn(turn))
        _commit(turn, [*facts, still_waits, *(notice.say(language) for notice in notices)])


def leave_to_staff(lease: Lease, turn: Turn) -> None:
    """Sends what a person wrote, or ends a customer's turn in silence, for that person to answer."""
    written = turn.message.value
    with lease.fenced():
        if turn.kind == Turn.Kind.STAFF and "reply" in written:
            approvals.drop_confirmations(turn.conversation)  # Of a turn that was under way at the takeover.
            _end(turn, receipts.record_reply(turn, written["reply"], Actor(written["by"], written["label"])))
        else:
            _end(turn, None)


def stand_by(lease: Lease, turn: Turn, signed: Receipt) -> None:
    """Sends an earlier attempt's reply. Going on instead could do what those words do not tell."""
    with lease.fenced():
        _end(turn, signed)


def remind(turn: Turn, words: Callable[[Language], str]) -> None:
    """The caller is fenced. As in any reply, a question that waits is put again, so "ok" has one meaning."""
    _commit(turn, [words(_language(turn))])


def send_notice(lease: Lease, turn: Turn) -> None:
    with lease.fenced():
        _commit(turn, [turn.message.value[_language(turn).value]])


def report(lease: Lease, turn: Turn) -> None:
    """Replies with the facts alone: what was done, what was not, and what waits for whom."""
    with lease.fenced():
        _commit(turn, list(_facts(turn, _language(turn))))


def summarise(lease: Lease, turn: Turn) -> None:
    """Ends a turn that was only a program's call. The program reads the call's result itself."""
    with lease.fenced():
        refusals = map(approvals.describe_refusal, turn.decisions.filter(used_by=None))
        _commit(turn, [*(call.result.summary for call in turn.calls if call.result), *refusals])


def apologise(lease: Lease, turn: Turn, notice: Notice, trouble: str = "") -> None:
    """Replies without the model, first owning up to whatever the turn has done already."""
    language = _language(turn)
    with lease.fenced():
        facts = _unless_nothing_was_done([*_facts(turn, language)], language)
        _commit(turn, [*facts, notice.say(language)], trouble)


def report_model_warnings(turn: Turn, warnings: Sequence[str]) -> None:
    """Show on the Overview what is amiss with a model that answered. With no warning, clear its problem."""
    agent = turn.conversation.agent
    if warnings:
        _report_problem(turn, f"{agent.name}’s model needs attention", " ".join(warnings))
    else:
        problems.resolve(agent.shop, _problem_key(turn))


def _commit(turn: Turn, parts: list[str], trouble: str = "") -> None:
    """An earlier attempt's words stand, if they have a receipt."""
    open_approvals = approvals.open_in_turn(turn)
    question = _question(turn, open_approvals)
    if (
        open_approvals
        and not question
        and turn.kind == Turn.Kind.MESSAGE
        and amendments.sounds_like_a_change(turn.text)
    ):
        parts = [*parts, _still_waits(turn, open_approvals)]
    distinct = dict.fromkeys(filter(None, [*parts, question]))
    _end(turn, receipts.record_reply(turn, "\n\n".join(distinct), trouble=trouble))


def _end(turn: Turn, receipt: Receipt | None) -> None:
    """An apology's cause is read from its receipt, which is all that an interrupted attempt leaves."""
    said = receipt and receipt.parameters
    trouble = said.value.get("trouble", "") if said else ""
    deliveries.queue(insert(Reply(turn=turn, receipt=receipt, trouble=trouble)))
    turn.answered_at = timezone.now()
    update(turn, "answered_at")
    logs.turn_ended(turn, replied=receipt is not None, troubled=bool(trouble))
    conversation, agent = turn.conversation, turn.conversation.agent
    if trouble:
        _report_problem(turn, f"{agent.name} could not answer", trouble)
    live.publish(agent.shop_id, turn.topic, conversation.topic, "conversations", "overview")


def _business_done(calls: Iterable[Call]) -> Iterator[tuple[Tool[Any], Result]]:
    for call in (call for call in calls if call.intent_id):
        tool, result = find_tool(call.tool, call.step.turn.conversation.agent), call.result
        if tool and tool.is_business and result and result.status is CallStatus.SUCCEEDED:
            yield tool, result


def _facts(turn: Turn, language: Language) -> Iterator[str]:
    calls = list(Call.objects.filter(step__turn=turn).select_related("outcome__response", "approval"))
    for call in calls:
        tool, result = find_tool(call.tool, turn.conversation.agent), call.result
        if not (tool and tool.changes and result):
            continue
        if result.status is CallStatus.DENIED and not call.approvals and guard.would_repeat(call):
            continue  # The model asked for that twice, and the customer must not be told to.
        if call.intent_id and result.status is CallStatus.SUCCEEDED:
            yield tool.confirmation(result, language)
        elif call.intent_id and result.status not in NO_EFFECT and not result.approval:
            yield (Notice.ACCEPTED if result.status is CallStatus.PENDING else Notice.UNSURE).say(language)
        elif result.status in NO_EFFECT and call.step_id == calls[-1].step_id and not call.approvals:
            yield Notice.PARTLY.say(language)
    yield from _not_done(turn, language)
    awaited = [call.result.approval for call in calls if call.result and call.result.approval]
    elsewhere = turn.conversation.approvals.exclude(
        approver__in=approvals.approvers_in_chat(turn.conversation)
    )
    if of_staff := elsewhere.filter(pk__in=awaited):
        yield Notice.ASKED_STAFF.say(language, _listed(of_staff, language))


def _unless_nothing_was_done(facts: list[str], language: Language) -> list[str]:
    """Drop a lone “part could not be done”, which would suggest that another part was."""
    return [] if {*facts} == {Notice.PARTLY.say(language)} else facts


def _still_waits(turn: Turn, open_approvals: Sequence[Approval]) -> str:
    """Remind the customer of earlier requests that staff have yet to decide."""
    theirs = approvals.approvers_in_chat(turn.conversation)
    of_staff = (each for each in open_approvals if each.approver not in theirs)
    earlier = [
        each
        for each in of_staff
        if each.state == Approval.State.WAITING and each.call.step.turn_id != turn.pk
    ]
    return Notice.STILL_WAITS.say(language := _language(turn), _listed(earlier, language)) if earlier else ""


def _question(turn: Turn, open_approvals: Sequence[Approval]) -> str:
    """What the customer has yet to confirm. It comes last, so that a yes can mean nothing else."""
    theirs = approvals.approvers_in_chat(turn.conversation)
    asked = [
        each
        for each in open_approvals
        if each.approver in theirs
        and (each.state == Approval.State.WAITING or each.call.step.turn_id == turn.pk)
    ]
    if not asked:
        return ""
    language = _language(turn)
    return Notice.CONFIRM.say(language, _listed(asked, language))


def _listed(asked: Iterable[Approval], language: Language) -> str:
    return "\n".join(_worded(each, language) for each in asked)


def _worded(approval: Approval, language: Language) -> str:
    wording, channel = approval.proposal.wordings[language], all_channels().get(approval.conversation.channel)
    return channel.show_command(wording) if channel and approval.proposal.command else str(wording)


def _not_done(turn: Turn, language: Language) -> Iterator[str]:
    """Say why each decision that this turn heard came to nothing, if it did."""
    for approval in turn.decisions.all():
        wording, ran = approval.proposal.wordings[language], approval.used_by
        if ran is None:
            is_elsewhere = approval.approver not in approvals.approvers_in_chat(turn.conversation)
            is_taken_back = is_elsewhere and approval.state == Approval.State.WITHDRAWN
            yield (Notice.TAKEN_BACK if is_taken_back else NOT_AGREED[approval.state]).say(language, wording)
        elif ran.result and ran.result.status in NO_EFFECT:
            yield _why_not_possible(ran.result, wording, language)
        elif Approval.objects.filter(call=ran).exclude(fingerprint=approval.fingerprint).exists():
            yield Notice.CHANGED.say(language)


def _why_not_possible(result: Result, wording: Wording, language: Language) -> str:
    problem = str(result.data.get("problem"))
    if problem == Problem.STOCK and (about := Obstacle.model_validate(result.data).about):
        name = " ".join(filter(None, [about.name or about.product, about.variant and f"({about.variant})"]))
        few = about.model_copy(update={"product": name})
        return Notice.FEW_LEFT.say(language, few) if about.stock else Notice.SOLD_OUT.say(language, name)
    return OBSTACLES.get(problem, Notice.NOT_POSSIBLE).say(language, wording)


def _language(turn: Turn) -> Language:
    spoken = turn.conversation.turns.filter(pk__lte=turn.pk, kind=Turn.Kind.MESSAGE).select_related("message")
    return language_of(each.text for each in spoken.order_by("-id")[:5])


def _report_problem(turn: Turn, title: str, detail: str) -> None:
    """Erasure finds the problem by its link, as a provider's words may quote the customer's."""
    shop = turn.conversation.agent.shop
    link = reverse("conversation", args=[shop.slug, turn.conversation_id])
    problems.report(shop, _problem_key(turn), title, detail, link)


def _problem_key(turn: Turn) -> str:
    return f"agent-{turn.conversation.agent_id}-answers"
