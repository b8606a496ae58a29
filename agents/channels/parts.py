"""Turns a reply into the messages that a channel can show: text, buttons for consent, and cards."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta

from django.conf import settings

from agents.base.outgoing import Button, Card, Part
from agents.base.voice import Voice
from agents.channels import consent, formatting, splitting
from agents.channels.payment import PayWords, orders_to_pay, payment_card
from agents.channels.products import product_cards
from agents.channels.words import Words
from agents.models import Turn
from agents.models.voices import shop_voice
from agents.policy.consent import stated_words
from agents.runtime import ratings
from agents.runtime.cards import Layout
from agents.store import vietqr

MAX_CARD_MESSAGES = 3
MAX_LABEL = 20  # What the strictest service allows on a button.


@dataclass(frozen=True)
class Capabilities:
    """What a channel can show, and when."""

    longest: int
    """The most that one message's text may have, in UTF-16 units or else in bytes."""
    counts_bytes: bool = False
    markup: formatting.Markup = formatting.PLAIN
    longest_with_buttons: int = 0
    """0 if the channel has no buttons."""
    cards_per_message: int = 0
    """0 if the channel shows no pictures."""
    window: timedelta | None = None
    """How long after the customer last wrote a reply may be sent."""
    has_echoes: bool = False
    """Whether the service reports each message that was sent, which settles a send whose answer was lost."""
    is_free: bool = False
    """Whether the service charges for no message, so that one may be sent only to ask for a rating."""


def parts_of(turn: Turn, can: Capabilities) -> list[Part]:
    """Return a reply's messages. Only the last can come or go between calls: what is due may be paid."""
    reply, place = turn.reply, turn.conversation.name
    if not reply.layout:
        parts = [Part(place, text, "") for text in _texts(reply.text, can, can.longest)]
    else:
        layout = Layout.model_validate(reply.layout)
        voice = shop_voice(turn.conversation.agent.shop).speaking(layout.language)
        parts = _with_buttons(turn, _markdown(reply.text, layout), can, voice)
        if can.cards_per_message:
            parts += [Part(place, "", "", cards=cards) for cards in _cards(turn, layout, can, voice)]
    return [replace(part, key=f"{turn.uid} {number}") for number, part in enumerate(parts)]


def _markdown(reply: str, layout: Layout) -> str:
    """Escape what Keepword wrote itself, such as an order's summary, in which a star is only a star."""
    for start, end in sorted(layout.spans, reverse=True):
        reply = reply[:start] + formatting.escape_markdown(reply[start:end]) + reply[end:]
    return reply


def _with_buttons(turn: Turn, markdown: str, can: Capabilities, voice: Voice) -> list[Part]:
    """Split a reply's text. Its last message gets the buttons to confirm, or to rate if they fit as it is."""
    asks = bool(can.longest_with_buttons and consent.asked_in(turn))
    texts = _texts(markdown, can, can.longest_with_buttons if asks else can.longest)
    parts = [Part(turn.conversation.name, text, "") for text in texts]
    if asks:
        # The text says to reply “yes” or “no”, so the buttons have those very words.
        labels = stated_words(voice.language) or [Words.CONFIRM.say(voice), Words.REFUSE.say(voice)]
        yes = Button(labels[0].capitalize()[:MAX_LABEL], consent.payload(turn, "yes"))
        no = Button(labels[1].capitalize()[:MAX_LABEL], consent.payload(turn, "no"))
        parts[-1] = replace(parts[-1], buttons=(yes, no))
    elif ratings.is_asked_in(turn) and texts and splitting.fits(texts[-1], can.longest_with_buttons):
        good = Button(Words.GOOD.say(voice)[:MAX_LABEL], consent.payload(turn, "good"))
        bad = Button(Words.BAD.say(voice)[:MAX_LABEL], consent.payload(turn, "bad"))
        parts[-1] = replace(parts[-1], buttons=(good, bad))
    return parts


def _texts(markdown: str, can: Capabilities, longest: int) -> list[str]:
    if can.markup is not formatting.HTML:
        return splitting.split(can.markup.render(markdown), longest, counts_bytes=can.counts_bytes)
    # A cut between two tags would make both halves invalid, so the Markdown is cut, until all of it fits.
    room = longest
    while True:
        texts = [can.markup.render(each) for each in splitting.split(markdown, room)]
        if all(splitting.fits(text, longest) for text in texts):
            return texts
        room = room * 3 // 4


def _cards(turn: Turn, layout: Layout, can: Capabilities, voice: Voice) -> Iterator[tuple[Card, ...]]:
    """Yield the cards of each message: the products that the reply presents, or how to pay."""
    products = [] if layout.calls or layout.approvals else [*_products(turn, voice)]
    for start in range(0, len(products), can.cards_per_message)[:MAX_CARD_MESSAGES]:
        yield tuple(products[start : start + can.cards_per_message])
    order = orders_to_pay(turn.conversation.agent.shop_id, [turn]).get(turn.uid)
    if order and (payment := payment_card(order, voice)):
        due, amount = payment.due, f"{PayWords.TO_PAY.say(voice)}: {payment.amount}"
        card = Card(payment.title, amount, link=due.link, link_label=PayWords.PAY.say(voice)[:MAX_LABEL])
        if due.qr:
            card = replace(card, picture_url=f"{due.link}/qr.png", picture=vietqr.picture(due.qr))
            card = replace(card, detail=f"{amount}\n{PayWords.SCAN.say(voice)}")
        yield (card,)


def _products(turn: Turn, voice: Voice) -> Iterator[Card]:
    """Yield a card for each product that has a picture or a page. The text says the rest already."""
    for each in product_cards(turn.reply.text, turn.calls, voice):
        picture = settings.PUBLIC_URL * each.picture.startswith("/") + each.picture
        if picture.lower().endswith(".svg"):  # No service shows one.
            picture = ""
        if picture or each.link:
            detail = " · ".join(filter(None, [each.variant, each.price, each.stock]))
            label = Words.VIEW.say(voice)[:MAX_LABEL]
            yield Card(each.title, detail, picture, link=each.link, link_label=label)
