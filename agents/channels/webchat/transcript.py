"""Builds what a visitor sees of their conversation. Templates get only this, and never a turn.

Cards are built from approvals and receipts, so nothing that a model writes can pass for one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from agents.base.language import Language, language_of
from agents.base.notices import Notice
from agents.base.results import CallStatus
from agents.channels.webchat.words import Words
from agents.models import Approval, Call, Conversation, Turn
from agents.runtime.steps import with_details
from agents.tools import find_tool
from audit.models import ERASED

Approver, State = Approval.Approver, Approval.State

SHOWN_TURNS = 100
TURNS_FOR_LANGUAGE = 5
_BADGES: dict[tuple[str, str], tuple[str, Words]] = {
    (Approver.CUSTOMER, State.WAITING): ("open", Words.TO_CONFIRM),
    (Approver.CUSTOMER, State.APPROVED): ("good", Words.CONFIRMED),
    (Approver.CUSTOMER, State.EXPIRED): ("plain", Words.EXPIRED),
    (Approver.STAFF, State.WAITING): ("open", Words.TO_APPROVE),
    (Approver.STAFF, State.APPROVED): ("good", Words.APPROVED),
    (Approver.STAFF, State.DECLINED): ("bad", Words.DECLINED),
    (Approver.STAFF, State.WITHDRAWN): ("plain", Words.WITHDRAWN),
    (Approver.STAFF, State.EXPIRED): ("plain", Words.EXPIRED),
}


@dataclass(frozen=True)
class Card:
    """A box under a reply that shows a completed action or an approval."""

    tone: str
    status: str
    detail: str
    title: str = ""
    note: str = ""
    receipt: str = ""
    approval_id: UUID | None = None
    """The approval that the card's buttons decide."""
    yes: str = ""
    no: str = ""


@dataclass(frozen=True)
class Exchange:
    """One turn as the visitor sees it: their message, the reply and its cards."""

    id: UUID
    text: str
    """The visitor's message. Blank if the turn did not begin with one."""
    answered_at: datetime | None = None
    reply: str = ""
    by_staff: bool = False
    cards: tuple[Card, ...] = ()


@dataclass(frozen=True)
class Transcript:
    exchanges: tuple[Exchange, ...] = ()
    is_typing: bool = False
    with_staff: bool = False


def transcript_of(conversation: Conversation) -> Transcript:
    turns = [*with_details(conversation.turns.order_by("-id"))[:SHOWN_TURNS]][::-1]
    exchanges, recent_texts, confirmations = list[Exchange](), list[str](), list[Approval]()
    for turn in turns:
        # The message of any other kind of turn is a note for the model or for staff.
        exchange = Exchange(turn.uid, turn.text if turn.kind == Turn.Kind.MESSAGE else "")
        if exchange.text:
            recent_texts = [exchange.text, *recent_texts][:TURNS_FOR_LANGUAGE]
        exchanges.append(
            _with_reply(exchange, turn, language_of(recent_texts), confirmations)
            if turn.answered_at
            else exchange
        )
        if asked := [each for each in _asked_in(turn) if each.approver == Approver.CUSTOMER]:
            confirmations = asked
    with_staff = bool(conversation.taken_by)
    return Transcript(
        _with_buttons_last(exchanges), not (with_staff or all(t.answered_at for t in turns)), with_staff
    )


def _with_reply(exchange: Exchange, turn: Turn, language: Language, earlier: list[Approval]) -> Exchange:
    """Add a turn's reply and cards to its exchange.

    The stored reply repeats the cards in words, for channels that have none. Those words are removed here.
    """
    if turn.message.is_erased:
        return exchange
    done = [card for call in turn.calls if (card := _action_card(call, turn.reply.text, language))]
    shown_again = (each for each in earlier if str(each.proposal.wordings[language]) in turn.reply.text)
    is_asking = turn.reply.text.endswith(Notice.CONFIRM.say(language).rpartition("\n")[2])
    asked = _asked_in(turn)
    if is_asking and not any(each.approver == Approver.CUSTOMER for each in asked):
        asked += shown_again
    reply = f"\n\n{turn.reply.text}\n\n"
    for words in (*(card.detail for card in done), *_questions(asked, language)):
        reply = reply.replace(f"\n\n{words}\n\n", "\n\n")
    return replace(
        exchange,
        answered_at=turn.answered_at,
        reply=reply.strip(),
        by_staff=turn.kind == Turn.Kind.STAFF,
        cards=(*done, *(_approval_card(approval, language) for approval in asked)),
    )


def _asked_in(turn: Turn) -> list[Approval]:
    return [call.asks for call in turn.calls if hasattr(call, "asks")]


def _with_buttons_last(exchanges: list[Exchange]) -> tuple[Exchange, ...]:
    """Leave a confirmation's buttons only where it was last shown."""
    last = {card.approval_id: each.id for each in exchanges for card in each.cards}
    return tuple(
        replace(
            each,
            cards=tuple(
                c if last[c.approval_id] == each.id else replace(c, approval_id=None) for c in each.cards
            ),
        )
        for each in exchanges
    )


def _action_card(call: Call, reply: str, language: Language) -> Card | None:
    """Return the card for a call that succeeded. Only tools for customers have wording fit to show them."""
    tool, result = find_tool(call.tool), call.result
    if not (tool and tool.for_customers and call.intent_id and call.outcome and result):
        return None
    if result.status is not CallStatus.SUCCEEDED or result.summary == ERASED:
        return None
    if tool.is_told_by_model and tool.confirmation(result, language) not in reply:
        return None
    return Card(
        "good",
        Words.DONE.say(language),
        tool.confirmation(result, language),
        note=Words.RECEIPT.say(language),
        receipt=call.outcome.urn.rpartition(":")[2],
    )


def _approval_card(approval: Approval, language: Language) -> Card:
    tone, status = _BADGES.get((approval.approver, approval.state), ("plain", Words.NOT_CONFIRMED))
    wording = approval.proposal.wordings[language]
    card = Card(tone, status.say(language), wording.detail, wording.title)
    if status is Words.TO_CONFIRM:
        return replace(
            card, approval_id=approval.uid, yes=Words.CONFIRM.say(language), no=Words.REFUSE.say(language)
        )
    return replace(card, note=Words.TAKE_BACK.say(language)) if status is Words.TO_APPROVE else card


def _questions(asked: list[Approval], language: Language) -> Iterator[str]:
    """Yield the paragraphs in which a reply asks for these approvals."""
    for approver, notice in ((Approver.CUSTOMER, Notice.CONFIRM), (Approver.STAFF, Notice.ASKED_STAFF)):
        if listed := [str(each.proposal.wordings[language]) for each in asked if each.approver == approver]:
            yield notice.say(language, "\n".join(listed))
