"""Sets up a scenario's starting state in a shop's copy, and compares the state at its end."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from uuid import uuid4

from django.db import transaction

from agents.models import Agent, Channel, Conversation, Order
from agents.runtime import inbox
from agents.scenarios.schema import EarlierOrder, End, ExpectedOrder, Goods, Item, Start
from agents.scenarios.shop_copy import EARLIER_SALES
from agents.store import orders, stock
from agents.store.catalogue import Offer
from agents.store.pricing import find_offers
from agents.store.quotes import quote
from agents.store.reports import Declined
from agents.store.requests import OrderRequest
from console.changes import SYSTEM
from console.errors import Refusal
from console.models import Shop
from console.text import N_, normalized
from knowledge.models import Record

HANDED_OFF = N_("The conversation was handed to a person.")
NOT_HANDED_OFF = N_("The conversation was not handed to a person.")

_BETWEEN_DIGITS = re.compile(r"(?<=\d)[,\u00a0\u202f](?=\d)")
_BEFORE_THOUSANDS = re.compile(r"(?<=\d)\.(?=\d{3}(?!\d))")


def conversation_of(agent: Agent, customer: str, *, is_staff: bool = False) -> Conversation:
    principal = inbox.principal_of(agent, f"api:{customer}", customer, is_staff=is_staff)
    with transaction.atomic():
        return inbox.locked_conversation(agent, Channel.API, principal, "rehearsal")


def set_up(agent: Agent, start: Start, own: Conversation) -> None:
    """Place the earlier orders and count the stock. Raises a `Refusal` if the catalogue does not allow it."""
    for earlier in start.orders:
        _place(own if earlier.whose == "own" else conversation_of(agent, earlier.whose), earlier)
    for each in start.stock:
        offer = _offer(agent.shop, each)
        assert isinstance(offer.record, Record)
        stock.enter_count(SYSTEM, offer.record, offer.variant, each.left)


def differences(conversation: Conversation, end: End, replies: Sequence[str]) -> Iterator[str]:
    """Yield each way in which the copy's state is not what a scenario expects at its end."""
    shop = conversation.agent.shop
    placed = [*shop.orders.exclude(pk=EARLIER_SALES).order_by("number").prefetch_related("lines")]
    if end.orders is not None and len(placed) != len(end.orders):
        yield N_(f"The number of orders is {len(placed)}, not {len(end.orders)}.")
    for order, expected in zip(placed, end.orders or (), strict=False):
        yield from _order_differences(order, expected)
    for each in end.stock:
        offer = _offer(shop, each)
        if (left := stock.Stock([offer.record]).left(offer.record, offer.variant)) != each.left:
            yield N_(f"{each.product} has {left} left, not {each.left}.")
    is_handed_off = Conversation.objects.filter(pk=conversation.pk, handed_off_at__isnull=False).exists()
    if end.handed_off not in (None, is_handed_off):
        yield HANDED_OFF if is_handed_off else NOT_HANDED_OFF
    said = "\n".join(replies)
    yield from (N_(f"No reply has “{each}”.") for each in end.replies_have if not contains(said, each))
    yield from (N_(f"A reply has “{each}”.") for each in end.replies_lack if contains(said, each))


def contains(text: str, phrase: str) -> bool:
    """Whether a text holds a phrase, whatever their case, spaces, apostrophes and marks in numbers."""

    def plain(words: str) -> str:
        words = _BETWEEN_DIGITS.sub(".", normalized("NFC", words))
        return " ".join(words.casefold().replace("’", "'").split())

    text, phrase = plain(text), plain(phrase)
    return phrase in text or _BEFORE_THOUSANDS.sub("", phrase) in _BEFORE_THOUSANDS.sub("", text)


def _order_differences(order: Order, expected: ExpectedOrder) -> Iterator[str]:
    number, lines = order.number, [*order.lines.all()]
    if expected.status not in (None, order.status):
        yield N_(f"Order {number} is {order.status}, not {expected.status}.")
    if expected.total not in (None, order.total):
        yield N_(f"Order {number} totals {order.total.normalize():f}, not {expected.total}.")
    for each in expected.address_has:
        if not contains(order.address, each):
            yield N_(f"The address of order {number} lacks “{each}”.")
    if expected.items is not None:
        wanted, got = Counter[tuple[object, str]](), Counter[tuple[object, str]]()
        for item in expected.items:
            offer = _offer(order.shop, item)
            wanted[offer.record.pk, offer.variant.key] += item.quantity
        for line in lines:
            got[line.record_id, line.variant_key] += line.quantity
        if got != wanted:
            held = ", ".join(f"{line.quantity} × {line.product} {line.variant}".strip() for line in lines)
            yield N_(f"Order {number} has other items than expected: {held}.")


def _place(conversation: Conversation, earlier: EarlierOrder) -> None:
    shop = conversation.agent.shop
    request = _request(earlier.items, **earlier.model_dump(include={"name", "phone", "address", "payment"}))
    offers = [_offer(shop, each) for each in earlier.items]
    for item, offer in zip(earlier.items, offers, strict=True):  # It was placed before today's stock ran out.
        left = stock.Stock([offer.record]).left(offer.record, offer.variant)
        if left is not None and left < item.quantity:
            assert isinstance(offer.record, Record)
            stock.enter_count(SYSTEM, offer.record, offer.variant, item.quantity)
    order = orders.place(conversation, uuid4(), request, lambda terms: quote(shop, terms, request, offers))
    if earlier.is_paid:
        order.paid, order.pay_by = order.total, None
    if earlier.status != order.status:
        order.status = earlier.status
        order.events.create(kind=earlier.status)
    order.save()


def _request(items: Sequence[Item], **details: object) -> OrderRequest:
    return OrderRequest.model_validate({"items": [each.model_dump() for each in items], **details})


def _offer(shop: Shop, goods: Goods) -> Offer:
    try:
        return find_offers(shop, _request([Item(product=goods.product, variant=goods.variant)]))[0]
    except Declined:  # Its own words are for a model that is taking an order.
        name = " ".join(filter(None, (goods.product, goods.variant)))
        raise Refusal(
            N_(f"“{name}” is not one product in the catalogue. Give its exact name, and its variant if any.")
        ) from None
