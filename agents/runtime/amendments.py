"""Withdraws or replaces a request that waits for staff, when the customer changes their mind.

That is possible until the request runs, so also after staff have approved it. Everything here runs while the
conversation is locked.
"""

import re
from collections.abc import Sequence

from agents.base.language import language_of
from agents.base.notices import Notice
from agents.base.proposals import Proposal
from agents.grounding import parsing
from agents.llm.router.intents import Intent, cancel_target, is_asking, parse_message
from agents.llm.router.languages import LEXICONS, lexicon_of
from agents.llm.router.order_matching import OrderDescription
from agents.llm.router.text import without
from agents.models import Approval, Call, Order, Turn
from agents.models.approvals import approvals_of, approvers_in_chat, staff_requests
from agents.policy.consent import read_consent
from agents.runtime import approvals, inbox
from agents.store.proposals import CHANGE
from agents.tools.ordered_goods import goods_in_order, goods_in_request

State = Approval.State

RECENT_MESSAGES = 3  # A change may take a question or two before its call is made.


def withdraw(request: Approval, turn: Turn) -> None:
    approvals.record_decision(request, State.WITHDRAWN, turn.conversation.principal.actor, turn)


def apply_withdrawal(turn: Turn, open_approvals: Sequence[Approval]) -> None:
    """Withdraw the request that this message plainly takes back. An unclear one is left to the agent."""
    conversation = turn.conversation
    if conversation.is_tool_calls_only or not any(
        each.approver == Approval.Approver.STAFF for each in open_approvals
    ):
        return
    requests = [each for each in staff_requests(conversation) if each.call.step.turn_id != turn.pk]
    if not requests or turn.decisions.exists():
        return
    was_asked = any(each.approver in approvers_in_chat(conversation) for each in open_approvals)
    if meant := _request_taken_back(turn, requests, was_asked):
        withdraw(meant, turn)


def replace_amended(call: Call, proposal: Proposal) -> Proposal:
    """Withdraw each waiting request that this call changes: one for the same thing, or one that it corrects.

    If the customer asked for more of the same, both stand, and the returned proposal says so.
    """
    turn, conversation = call.step.turn, call.step.turn.conversation
    if conversation.is_tool_calls_only or approvals_of(call):
        return proposal
    for earlier in staff_requests(conversation):
        asked = earlier.call
        if asked.tool != call.tool or asked.fingerprint == call.fingerprint or earlier.origin_turn == turn:
            continue
        if CHANGE in proposal.figures:  # A new address leaves a request for another size standing.
            if _changed_parts(proposal) & _changed_parts(earlier.proposal):
                withdraw(earlier, turn)
            continue
        written = _messages_since(turn, asked.step.turn_id)
        # Staff may well order the same product for two customers.
        is_alike = not conversation.principal.is_staff and _topics(proposal) & _topics(earlier.proposal)
        if is_alike and _asks_for_more(turn.text, proposal, earlier.proposal):
            words = Notice.BESIDE_WAITING.message(request=earlier.proposal.detail)
            proposal = proposal.with_warning("A request like it waits for staff.", words)
        elif is_alike or any(_replaces_request(text, earlier) for text in written):
            withdraw(earlier, turn)
    return proposal


def sounds_like_a_change(text: str) -> bool:
    """Whether a message sounds like a refusal or a change."""
    marks = (each for x in LEXICONS.values() for each in (x.cancel, x.unwanted, x.replacing, x.correction))
    return read_consent(text, "", language_of([text])) is False or any(each.search(text) for each in marks)


def changes_their_mind(text: str, language: str) -> bool:
    """Whether a message refuses or changes what is being confirmed. "Can I cancel later?" only asks.

    A bare no counts only in the conversation's `language`: "k" refuses in Vietnamese, and not in English.
    """
    parsed = parse_message(text, language_of([text]))
    lexicon = parsed.lexicon
    rest = without(text, lexicon.correction, lexicon.opener)  # "Wait" may also open a question.
    asks = is_asking(text, lexicon) or is_asking(rest, lexicon)
    is_no = parsed.intent is Intent.NO and lexicon is lexicon_of(language)
    return is_no or (sounds_like_a_change(text) and not asks)


def postpone_decision(turn: Turn) -> bool:
    """Move staff's approval behind later messages, which may take it back. Returns whether the turn is gone.

    A decision turn whose approval was withdrawn meanwhile is deleted too.
    """
    decisions, conversation = [*turn.decisions.all()], turn.conversation
    later = conversation.turns.filter(pk__gt=turn.pk, kind=Turn.Kind.MESSAGE)
    approved = [
        each for each in decisions if each.state == State.APPROVED and each in staff_requests(conversation)
    ]
    if decisions and not (approved and later.exists()):
        return False
    turn.decisions.update(applied_in=None)
    Turn.objects.filter(pk=turn.pk).delete()
    for approval in approved:
        approval.applied_in = inbox.add_turn(conversation, turn.external_id, turn.text, Turn.Kind.DECISION)
        approval.save(update_fields=["applied_in"])
    return True


def _request_taken_back(turn: Turn, requests: list[Approval], was_asked: bool) -> Approval | None:
    """Return the request that a message cancels unambiguously, if there is one."""
    conversation, language = turn.conversation, language_of([turn.text])
    last = conversation.turns.filter(pk__lt=turn.pk).exclude(kind__in=approvals.UNPROMPTED_TURNS).latest("pk")
    just_made = [each for each in requests if each.call.step.turn_id == last.pk]
    if (target := cancel_target(turn.text, language)) is None:
        # A later no may be meant for a question, an offer or a person, or repeat the no before it.
        has_no_other_meaning = just_made or not (
            last.decisions.exists() or _invites_an_answer(last.reply.text)
        )
        is_no = _is_only_a_no(turn.text, with_thanks=bool(just_made))
        return (
            requests[-1]
            if is_no and has_no_other_meaning and not (was_asked or conversation.taken_by)
            else None
        )
    goods = {each: goods_in_request(each) for each in requests}
    placed = conversation.principal.orders.filter(status__in=Order.OPEN).prefetch_related("lines")
    rivals = {each: goods_in_order(each) for each in placed}
    if described := OrderDescription.of(target.words, target.lexicon):
        meant = described.best_of({**goods, **rivals})
    else:
        meant = [] if was_asked else [*goods, *([] if just_made else rivals)]
    match meant:
        case [Approval() as request] if described.names_all_of(goods[request]):
            return None if CHANGE in request.proposal.figures else request  # They may mean the order itself.
    return None


def _is_only_a_no(text: str, *, with_thanks: bool) -> bool:
    return any(
        each.takes_back.search(text)
        and (with_thanks or not each.thanks.search(text))
        and each.says_nothing(without(text, each.takes_back))
        and "?" not in text
        for each in LEXICONS.values()
    )


def _invites_an_answer(reply: str) -> bool:
    return any(
        each.is_question or each.has_mark("offers") or each.has_mark("condition")
        for each in parsing.parse(reply)
    )


def _topics(proposal: Proposal) -> set[str]:
    """Return the orders, devices and products that a request is about, whatever the variant."""
    products = re.sub(r" \([^()]*\)", "", proposal.figures.get("product", "")).split(", ")
    return {*proposal.subjects} or {*filter(None, products)}


def _changed_parts(proposal: Proposal) -> set[tuple[str, str]]:
    return {(order, part) for order in proposal.subjects for part in proposal.figures[CHANGE].split(", ")}


def _messages_since(turn: Turn, earlier_turn_id: int) -> list[str]:
    written = turn.conversation.turns.filter(pk__range=(earlier_turn_id + 1, turn.pk), kind=Turn.Kind.MESSAGE)
    return [each.text for each in written.select_related("message").order_by("-pk")[:RECENT_MESSAGES]]


def _replaces_request(text: str, request: Approval) -> bool:
    """Whether a message puts something in a request's place. "Instead of my home" is about no request."""
    for lexicon in LEXICONS.values():
        unwanted = " ".join(each[0] for each in lexicon.instead_of.finditer(text))
        if OrderDescription(unwanted, None).best_of({request: goods_in_request(request)}):
            return True
        if lexicon.replacing.search(without(text, lexicon.instead_of)) and not lexicon.addition.search(text):
            return True
    return False


def _asks_for_more(text: str, proposal: Proposal, earlier: Proposal) -> bool:
    """Whether a call is for the extra ones that a message asks for, and not for the new total."""
    if "quantity" not in proposal.figures or not any(
        each.addition.search(text) for each in LEXICONS.values()
    ):
        return False
    quantity, before = (each.figures["quantity"] for each in (proposal, earlier))
    is_extra = int(quantity) <= int(before) or quantity in re.findall(r"\d+", text)
    return is_extra and not any(each.replacing.search(text) for each in LEXICONS.values())
