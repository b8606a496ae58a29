"""Ends a turn: its reply, the reply's receipt and the end of its wait are one transaction."""

import re
from collections.abc import Iterator

from django.urls import reverse
from django.utils import timezone

from agents.language import Language, language_of
from agents.models import Approval, Call, Reply, Step, Turn
from agents.results import CallStatus
from agents.runtime import receipts
from agents.runtime.lease import Lease
from agents.runtime.notices import Notice
from agents.tools import find_tool
from audit import content
from console import live, problems

WHOLE_SENTENCES = re.compile(r".*(?:[.!?…](?=\s)|\n)", re.DOTALL)


def deliver(lease: Lease, turn: Turn, step: Step) -> None:
    """Replies with the model's words. If they were cut off, half a sentence or price is left out."""
    parts = [step.text]
    if step.cut_off:
        whole, language = WHOLE_SENTENCES.match(step.text), _language(turn)
        parts = [whole[0].strip() if whole else "", *_facts(turn, language), Notice.CUT_OFF.say(language)]
    with lease.fenced():
        _commit(turn, parts)
        problems.resolve(turn.conversation.agent.shop, _problem_key(turn))


def report(lease: Lease, turn: Turn) -> None:
    """Replies with the facts alone: what was done, what was not, and what waits for whom."""
    with lease.fenced():
        _commit(turn, list(_facts(turn, _language(turn))))


def apologise(lease: Lease, turn: Turn, notice: Notice, trouble: str = "") -> None:
    """Replies without the model, first owning up to whatever the turn has done already."""
    language, agent = _language(turn), turn.conversation.agent
    with lease.fenced():
        _commit(turn, [*_facts(turn, language), notice.say(language)], trouble)
        if trouble:
            link = reverse("conversation", args=[agent.shop.slug, turn.conversation_id])
            problems.report(agent.shop, _problem_key(turn), f"{agent.name} could not answer", trouble, link)


def _commit(turn: Turn, parts: list[str], trouble: str = "") -> None:
    shop_id = turn.conversation.agent.shop_id
    said = content.store(shop_id, {"text": "\n\n".join(filter(None, parts))})
    Reply.objects.create(turn=turn, content=said, receipt=receipts.reply(turn, said), trouble=trouble)
    turn.answered_at = timezone.now()
    turn.save(update_fields=["answered_at"])
    live.publish(shop_id, turn.topic, turn.conversation.topic, "conversations", "overview")


def _facts(turn: Turn, language: Language) -> Iterator[str]:
    calls = Call.objects.filter(step__turn=turn).select_related("outcome__response")
    for call in calls.filter(intent__isnull=False):
        tool, result = find_tool(call.tool), call.result
        if tool and result and result.status is CallStatus.SUCCEEDED:
            yield tool.confirmation(result, language)
        elif result and result.status in (CallStatus.PENDING, CallStatus.UNKNOWN) and not result.approval:
            yield Notice.UNSURE.say(language)
    for approval in turn.decisions.all():
        if notice := _came_to_nothing(approval):
            yield notice.say(language, approval.proposal.wordings[language])
    waiting = turn.conversation.approvals.filter(
        pk__in=[each.result and each.result.approval for each in calls]
    )
    for approver, notice in (
        (Approval.Approver.STAFF, Notice.ASKED_STAFF),
        (Approval.Approver.CUSTOMER, Notice.CONFIRM),
    ):
        if asked := [str(each.proposal.wordings[language]) for each in waiting if each.approver == approver]:
            yield notice.say(language, "\n".join(asked))


def _came_to_nothing(approval: Approval) -> Notice | None:
    if approval.state == Approval.State.EXPIRED:
        return Notice.EXPIRED
    if approval.state == Approval.State.DECLINED:
        return Notice.DECLINED if approval.approver == Approval.Approver.STAFF else Notice.WITHDRAWN
    result = approval.used_by.result if approval.used_by else None
    if result and result.status in (CallStatus.FAILED, CallStatus.DENIED):
        return Notice.NOT_POSSIBLE
    asked_anew = Approval.objects.filter(call=approval.used_by).exclude(fingerprint=approval.fingerprint)
    return Notice.CHANGED if asked_anew.exists() else None


def _language(turn: Turn) -> Language:
    spoken = turn.conversation.turns.filter(pk__lte=turn.pk, is_decision=False).select_related("message")
    return language_of(each.text for each in spoken.order_by("-id")[:5])


def _problem_key(turn: Turn) -> str:
    return f"agent-{turn.conversation.agent_id}-answers"
