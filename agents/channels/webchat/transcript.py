"""Builds what a visitor sees of their conversation. Templates get only this, and never a turn.

Cards are built from approvals and receipts, so nothing that a model writes can pass for one.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from agents.base.attachments import AttachmentRecord
from agents.base.voice import IN_ENGLISH, Voice
from agents.channels.formatting import PLAIN
from agents.channels.payment import PaymentCard, orders_to_pay, payment_card, words_of_card
from agents.channels.products import ProductCard, product_cards, without_listing
from agents.channels.words import Words
from agents.models import Approval, Call, Conversation, Turn
from agents.models.voices import shop_voice
from agents.runtime import cards, ratings
from agents.runtime.steps import with_details

Approver, State = Approval.Approver, Approval.State

SHOWN_TURNS = 100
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
    photos: tuple[AttachmentRecord, ...] = ()
    answered_at: datetime | None = None
    reply: str = ""
    by_staff: bool = False
    products: tuple[ProductCard, ...] = ()
    cards: tuple[Card, ...] = ()
    payment: PaymentCard | None = None


@dataclass(frozen=True)
class Transcript:
    exchanges: tuple[Exchange, ...] = ()
    is_typing: bool = False
    with_staff: bool = False
    to_rate: UUID | None = None
    """The last turn, if its reply asks for a rating."""
    is_rated: bool = False


def transcript_of(conversation: Conversation) -> Transcript:
    turns = [*with_details(conversation.turns.order_by("-id"))[:SHOWN_TURNS]][::-1]
    asked = {each.pk: each for turn in turns for each in cards.asked_in(turn.calls)}
    shops_own, exchanges = shop_voice(conversation.agent.shop), list[Exchange]()
    to_pay = orders_to_pay(conversation.agent.shop_id, turns)
    for turn in turns:
        # The message of any other kind of turn is a note for the model or for staff.
        is_theirs = turn.kind == Turn.Kind.MESSAGE
        exchanges.append(
            Exchange(turn.uid, turn.text, (*turn.attachments,)) if is_theirs else Exchange(turn.uid, "")
        )
        if turn.answered_at and not turn.message.is_erased:
            exchanges[-1] = _with_reply(exchanges[-1], turn, _layout(turn, exchanges), shops_own, asked)
            if order := to_pay.get(turn.uid):
                voice = shops_own.speaking(_layout(turn, exchanges).language)
                exchanges[-1] = replace(exchanges[-1], payment=payment_card(order, voice))
    with_staff = bool(conversation.taken_by)
    is_typing = not (with_staff or all(turn.answered_at for turn in turns))
    transcript = Transcript(_with_buttons_last(exchanges), is_typing, with_staff)
    if turns and turns[-1].answered_at and ratings.is_asked_in(turns[-1]) and not conversation.handed_off_at:
        return replace(transcript, to_rate=turns[-1].uid, is_rated=hasattr(turns[-1], "rating"))
    return transcript


def _layout(turn: Turn, exchanges: list[Exchange]) -> cards.Layout:
    """Return a reply's layout. Version 1 stored none, and had no default language or forms of address."""
    if turn.reply.layout:
        return cards.Layout.model_validate(turn.reply.layout)
    voice = IN_ENGLISH.answering(each.text for each in reversed(exchanges))
    return cards.find_layout(turn.reply.text, voice, turn.calls)


def _with_reply(
    exchange: Exchange, turn: Turn, layout: cards.Layout, shops_own: Voice, asked: dict[int, Approval]
) -> Exchange:
    """Add a turn's reply and cards to its exchange.

    The stored reply repeats the cards in words, for channels that have none. Those words are removed here.
    """
    voice = shops_own.speaking(layout.language)
    done = [card for call in turn.calls if call.pk in layout.calls and (card := _action_card(call, voice))]
    reply = layout.without_cards(turn.reply.text)
    products = () if layout.calls or layout.approvals else product_cards(reply, turn.calls, voice)
    return replace(
        exchange,
        answered_at=turn.answered_at,
        reply=PLAIN.render(without_listing(reply, turn.calls, voice) if products else reply),
        by_staff=turn.kind == Turn.Kind.STAFF,
        products=products,
        cards=(*done, *(_approval_card(asked[pk], voice) for pk in layout.approvals if pk in asked)),
    )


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


def _action_card(call: Call, voice: Voice) -> Card | None:
    if not (call.outcome and (done := cards.confirmation_of(call))):
        return None
    receipt = call.outcome.urn.rpartition(":")[2]
    detail = voice.say(done).removesuffix(words_of_card(call, voice))
    return Card("good", Words.DONE.say(voice), detail, note=Words.RECEIPT.say(voice), receipt=receipt)


def _approval_card(approval: Approval, voice: Voice) -> Card:
    tone, status = _BADGES.get((approval.approver, approval.state), ("plain", Words.NOT_CONFIRMED))
    wording = approval.proposal.wording(voice)
    card = Card(tone, status.say(voice), wording.detail, wording.title)
    if status is Words.TO_CONFIRM:
        return replace(
            card, approval_id=approval.uid, yes=Words.CONFIRM.say(voice), no=Words.REFUSE.say(voice)
        )
    return replace(card, note=Words.TAKE_BACK.say(voice)) if status is Words.TO_APPROVE else card
