"""Keeps a customer's requests that wait for staff in step with what the customer now wants.

A request can be withdrawn or replaced until it runs, so also after staff have approved it. Everything here
runs while the conversation is locked.
"""

import re
from collections.abc import Sequence

from django.db.models import Q

from agents.language import language_of
from agents.models import Approval, Call, Conversation, Order, Turn
from agents.policy.consent import read_consent
from agents.proposals import Proposal
from agents.router.cancelling import Description, Goods
from agents.router.languages import LEXICONS
from agents.router.reading import Act, cancel_target, read
from agents.runtime import approvals, inbox

State = Approval.State

RECENT_MESSAGES = 3  # A change may take a question or two before its call is made.


def requests_in(conversation: Conversation) -> list[Approval]:
    """Return the requests that staff were asked about and that have not run, oldest first."""
    not_run = Q(state=State.WAITING) | Q(state=State.APPROVED, used_by=None)
    asked_elsewhere = conversation.approvals.exclude(approver__in=approvals.answered_here(conversation))
    return [*asked_elsewhere.filter(not_run).select_related("call__step", "content")]


def withdraw(request: Approval, turn: Turn) -> None:
    approvals.record(request, State.WITHDRAWN, turn.conversation.principal.actor, turn)


def read_withdrawal(turn: Turn, open_approvals: Sequence[Approval]) -> None:
    """Withdraw the request that this message plainly takes back. A doubtful one is left to the agent."""
    conversation = turn.conversation
    if conversation.is_direct or not any(each.approver == Approval.Approver.STAFF for each in open_approvals):
        return
    requests = [each for each in requests_in(conversation) if each.call.step.turn_id != turn.pk]
    if not requests or turn.decisions.exists():
        return
    was_asked = any(each.approver in approvals.answered_here(conversation) for each in open_approvals)
    if meant := _taken_back(turn, requests, was_asked):
        withdraw(meant, turn)


def replace_amended(call: Call, proposal: Proposal) -> None:
    """Withdraw each waiting request that is for the same thing as this call, or that the call corrects."""
    turn, conversation = call.step.turn, call.step.turn.conversation
    if conversation.is_direct or call.approvals:
        return
    for earlier in requests_in(conversation):
        asked = earlier.call
        if asked.tool != call.tool or asked.fingerprint == call.fingerprint or earlier.request == turn:
            continue
        # Staff may well order the same product for two customers.
        is_about_the_same = not conversation.principal.is_staff and _topics(proposal) & _topics(
            earlier.proposal
        )
        if is_about_the_same or _corrects(turn, since=asked.step.turn_id):
            withdraw(earlier, turn)


def puts_off(turn: Turn) -> bool:
    """Drop a decision that was overtaken, or move staff's approval behind messages that may take it back."""
    decisions, conversation = [*turn.decisions.all()], turn.conversation
    later = conversation.turns.filter(pk__gt=turn.pk, kind=Turn.Kind.MESSAGE)
    approved = [
        each for each in decisions if each.state == State.APPROVED and each in requests_in(conversation)
    ]
    if decisions and not (approved and later.exists()):
        return False
    turn.decisions.update(heard_in=None)
    Turn.objects.filter(pk=turn.pk).delete()
    for approval in approved:
        approval.heard_in = inbox.add_turn(conversation, turn.external_id, turn.text, Turn.Kind.DECISION)
        approval.save(update_fields=["heard_in"])
    return True


def _taken_back(turn: Turn, requests: list[Approval], was_asked: bool) -> Approval | None:
    conversation, language = turn.conversation, language_of([turn.text])
    last = conversation.turns.filter(pk__lt=turn.pk).exclude(kind__in=approvals.ASIDES).latest("pk")
    just_made = [each for each in requests if each.call.step.turn_id == last.pk]
    reading, target = read(turn.text, language), cancel_target(turn.text, language)
    if target is None:
        # After a question, or while a person has the conversation, a no is meant for them.
        is_free = not (was_asked or conversation.taken_by or "?" in last.reply.text)
        is_no = reading.act is Act.NO or read_consent(turn.text, "") is False
        return requests[-1] if is_no and (just_made or is_free) and not was_asked else None
    goods = {each: _goods(each) for each in requests}
    placed = conversation.principal.orders.filter(status=Order.Status.PLACED).prefetch_related("lines")
    rivals = {
        each: [Goods(f"{x.product} {x.variant}", x.quantity) for x in each.lines.all()] for each in placed
    }
    if described := Description.of(target.words, target.lexicon):
        meant = described.best_of({**goods, **rivals})
    else:
        meant = [] if was_asked else [*just_made] or [*goods, *rivals]
    match meant:
        case [Approval() as request] if described.names_all_of(goods[request]):
            return request
    return None


def _goods(request: Approval) -> list[Goods]:
    figures = request.proposal.figures
    if "product" not in figures:
        return [Goods(str(request.wording), 0)]
    return [Goods(name, int(figures["quantity"])) for name in figures["product"].split(", ")]


def _topics(proposal: Proposal) -> set[str]:
    """Return the orders, devices and products that a request is about, whatever the variant."""
    products = re.sub(r" \([^()]*\)", "", proposal.figures.get("product", "")).split(", ")
    return {*proposal.subjects} or {*filter(None, products)}


def _corrects(turn: Turn, since: int) -> bool:
    written = turn.conversation.turns.filter(pk__range=(since + 1, turn.pk), kind=Turn.Kind.MESSAGE)
    texts = [each.text for each in written.select_related("message").order_by("-pk")[:RECENT_MESSAGES]]
    return any(
        lexicon.replacing.search(text) and not lexicon.addition.search(text)
        for text in texts
        for lexicon in LEXICONS.values()
    )
