"""All that a visitor is shown of their conversation. Templates get only this, and never a turn.

Cards come from approvals and receipts, so nothing that a model writes can pass for one.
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
_STATES: dict[tuple[str, str], tuple[str, Words]] = {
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
    tone: str
    status: str
    detail: str
    title: str = ""
    note: str = ""
    receipt: str = ""
    asks: UUID | None = None
    """The approval that its buttons decide."""
    yes: str = ""
    no: str = ""


@dataclass(frozen=True)
class Exchange:
    id: UUID
    said: str
    """By the visitor."""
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
    exchanges, spoken = [], list[str]()
    for turn in turns:
        # The message of any other kind of turn is a note for the model or for staff.
        exchange = Exchange(turn.uid, turn.text if turn.kind == Turn.Kind.MESSAGE else "")
        if exchange.said:
            spoken = [exchange.said, *spoken][:TURNS_FOR_LANGUAGE]
        exchanges.append(_answered(exchange, turn, language_of(spoken)) if turn.answered_at else exchange)
    with_staff = bool(conversation.taken_by)
    return Transcript(tuple(exchanges), not (with_staff or all(t.answered_at for t in turns)), with_staff)


def _answered(exchange: Exchange, turn: Turn, language: Language) -> Exchange:
    """The reply says in words what the cards show, for channels without them. Those words are left out."""
    if turn.message.is_erased:
        return exchange
    done = [card for call in turn.calls if (card := _done(call, language))]
    asked: list[Approval] = [call.asks for call in turn.calls if hasattr(call, "asks")]
    reply = f"\n\n{turn.reply.text}\n\n"
    for words in (*(card.detail for card in done), *_questions(asked, language)):
        reply = reply.replace(f"\n\n{words}\n\n", "\n\n")
    return replace(
        exchange,
        answered_at=turn.answered_at,
        reply=reply.strip(),
        by_staff=turn.kind == Turn.Kind.STAFF,
        cards=(*done, *(_asking(approval, language) for approval in asked)),
    )


def _done(call: Call, language: Language) -> Card | None:
    """Only a tool for customers has words for them. Another's summary is a trace."""
    tool, result = find_tool(call.tool), call.result
    if not (tool and tool.for_customers and call.intent_id and call.outcome and result):
        return None
    if result.status is not CallStatus.SUCCEEDED or result.summary == ERASED:
        return None
    return Card(
        "good",
        Words.DONE.say(language),
        tool.confirmation(result, language),
        note=Words.RECEIPT.say(language),
        receipt=call.outcome.urn.rpartition(":")[2],
    )


def _asking(approval: Approval, language: Language) -> Card:
    tone, status = _STATES.get((approval.approver, approval.state), ("plain", Words.NOT_CONFIRMED))
    wording = approval.proposal.wordings[language]
    card = Card(tone, status.say(language), wording.detail, wording.title)
    if status is Words.TO_CONFIRM:
        return replace(
            card, asks=approval.uid, yes=Words.CONFIRM.say(language), no=Words.REFUSE.say(language)
        )
    return replace(card, note=Words.TAKE_BACK.say(language)) if status is Words.TO_APPROVE else card


def _questions(asked: list[Approval], language: Language) -> Iterator[str]:
    for approver, notice in ((Approver.CUSTOMER, Notice.CONFIRM), (Approver.STAFF, Notice.ASKED_STAFF)):
        if listed := [str(each.proposal.wordings[language]) for each in asked if each.approver == approver]:
            yield notice.say(language, "\n".join(listed))
