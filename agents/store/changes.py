"""Changes an order that has not been sent: its delivery details, way to pay, variants and quantities."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import TypeVar
from uuid import UUID

from django.db import transaction

from agents.base.names import has_word, normalize_code, tokens
from agents.models import Order, OrderEvent, OrderLine, StockMove
from agents.store import delivery, orders
from agents.store.catalogue import Offer, on_sale, unclear_variant
from agents.store.order_reports import quote_of
from agents.store.pricing import price_line
from agents.store.quotes import Quote, Shipping, shipping_for, ways_to_pay
from agents.store.remote import RemoteLine
from agents.store.reports import Choice, Declined, Obstacle, Problem
from agents.store.requests import ItemChange, OrderChange
from agents.store.stock import Stock, move_stock, open_counts
from agents.store.terms import Terms, terms_of
from agents.store.variants import matching_indexes
from knowledge.models import Record

AnyLine = TypeVar("AnyLine", OrderLine, RemoteLine)


@dataclass(frozen=True)
class Revision:
    """An order as a change would leave it, and what that does to stock."""

    quote: Quote
    details: dict[str, str]
    taken: Sequence[tuple[OrderLine, int]]
    released: Sequence[tuple[StockMove, int]]
    changes_items: bool
    changes_payment: bool


@dataclass(frozen=True)
class _Wanted:
    """What is to become of one line. `offer` is set if it needs units that the order does not hold."""

    line: OrderLine
    quantity: int
    offer: Offer | None = None

    @property
    def kept(self) -> int:
        """How many of the line's units the order goes on holding."""
        is_swapped = self.offer and self.offer.variant.key != self.line.variant_key
        return 0 if is_swapped else min(self.quantity, self.line.quantity)


def revise(order: Order, change: OrderChange) -> Revision:
    """Work out a change without making it, or raise `Declined`.

    A line keeps its price unless it grows or becomes another variant. The discount code holds as it was when
    the order was placed, and shipping is worked out again if the goods or the address change.
    """
    orders.require_open(order)
    terms, agreed = terms_of(order.shop), quote_of(order)
    delivery.check_details(change.phone, change.address, terms)
    lines = _merged(agreed.lines)
    asked = {line_meant(lines, each.product).pk: each for each in change.items}
    if len(asked) < len(change.items):
        raise _declined(Problem.WHICH_LINE, "Give each item of the order once, with all that changes in it.")
    wanted = [_wanted(order, line, asked.get(line.pk, ItemChange())) for line in lines]
    are_goods_same = all(each.kept == each.quantity == each.line.quantity for each in wanted)
    if not any(each.quantity for each in wanted):
        raise _declined(Problem.NO_CHANGE, "That would leave the order empty. Use cancel_order instead.")
    is_paid_alike = change.payment in (None, agreed.method)
    if are_goods_same and is_paid_alike and not change.details:
        raise _declined(Problem.NO_CHANGE, "The order is already like that. Ask the customer what to change.")
    stock = Stock(record for each in wanted if (record := current_record(each.line)))
    released = [*_release(order, wanted, stock)]
    revised = [(_revised_line(order, each, stock), each.kept) for each in wanted if each.quantity]
    quote = replace(agreed, lines=_merged(line for line, _ in revised))
    address = change.address or order.address
    if address != order.address or not are_goods_same:
        quote = replace(quote, shipping=_shipping(order, terms, address, quote))
    if not is_paid_alike:
        quote = _paid_another_way(order, terms, change, quote)
    taken = [(line, line.quantity - kept) for line, kept in revised]
    return Revision(quote, change.details, taken, released, not are_goods_same, not is_paid_alike)


@transaction.atomic
def apply(order: Order, call_id: UUID, by: str, agreed: Callable[[], Revision]) -> None:
    """Make the change that `agreed` returns when it is called under the store's lock."""
    orders.lock(order)
    revision = agreed()
    open_counts([line.record for line, units in revision.taken if units and line.record])
    for move, units in revision.released:
        move.units -= units
        move.save(update_fields=["units"])
    vars(order).update(revision.details)
    order.status = Order.Status.PLACED  # A packed order has to be packed or labelled again.
    orders.save_quote(order, revision.quote, terms_of(order.shop))
    move_stock(order, revision.taken)
    orders.add_event(order, OrderEvent.Kind.CHANGED, by, order.total, call_id)


def line_meant(lines: Sequence[AnyLine], words: str) -> AnyLine:
    """Return the one line of an order that a SKU, or words of its name and variant, stand for."""
    by_code = [line for line in lines if line.sku and normalize_code(line.sku) == normalize_code(words)]
    names = {line: tokens(f"{line.product} {line.variant}") for line in lines}
    named = by_code or [line for line in lines if all(has_word(names[line], each) for each in tokens(words))]
    in_full = [line for line in named if normalize_code(line.product) == normalize_code(words)]
    if len(meant := in_full or named) == 1:
        return meant[0]
    choices = tuple(Choice(product=line.product, variant=line.variant) for line in lines)
    message = "It is not clear which item of the order is meant. The choices are its items."
    raise Declined(message, Obstacle(problem=Problem.WHICH_LINE, choices=choices))


def _merged(lines: Iterable[OrderLine]) -> list[OrderLine]:
    """Return one line for each variant, at today's price if one of its lines has just been priced."""
    merged: dict[object, OrderLine] = {}
    for line in map(copy, lines):
        bought = line.record
        variant = (bought.source_id, bought.key, line.variant_key) if bought else line.pk
        if (first := merged.setdefault(variant, line)) is not line:
            first.quantity += line.quantity
            first.unit_price = first.unit_price if line.pk else line.unit_price
    return [*merged.values()]


def _shipping(order: Order, terms: Terms, address: str, quote: Quote) -> Shipping:
    """Work shipping out again. An order from before the shop had fees gets none, but keeps to its regions."""
    if quote.shipping != Shipping():
        return shipping_for(order.shop, terms, address, quote)
    if address != order.address and terms.delivers and terms.shipping:
        delivery.require_rule(address, terms.shipping)
    return quote.shipping


def _paid_another_way(order: Order, terms: Terms, change: OrderChange, quote: Quote) -> Quote:
    if order.paid:
        raise _declined(Problem.PAYMENT, "Money has been received for this order, so its way to pay stays.")
    ways = ways_to_pay(order.shop, terms, change.payment, order.currency, is_connected=False)
    return replace(quote, method=ways[0])


def _wanted(order: Order, line: OrderLine, change: ItemChange) -> _Wanted:
    quantity = line.quantity if change.quantity is None else change.quantity
    if not quantity or (quantity <= line.quantity and not change.variant):
        return _Wanted(line, quantity)
    record = current_record(line)
    offers = [Offer(record, each) for each in on_sale(order.shop, record)] if record else []
    present = next((each for each in offers if each.variant.key == line.variant_key), None)
    if not (
        offer := _variant_meant(offers, present, change.variant) if offers and change.variant else present
    ):
        raise _declined(Problem.PRODUCT, f"{line.product} is no longer on sale, so only staff can change it.")
    if offer.variant.currency != order.currency:
        raise _declined(
            Problem.CURRENCY, f"{offer.name} is now in another currency, so only staff can add it."
        )
    return _Wanted(line, quantity, None if offer == present and quantity <= line.quantity else offer)


def _variant_meant(offers: Sequence[Offer], present: Offer | None, words: str) -> Offer:
    """Return the variant that fits the words and keeps most of the present one, such as its colour."""
    fitting = [offers[index] for index in matching_indexes([each.variant.options for each in offers], words)]
    options = present.variant.options.items() if present else set[tuple[str, str]]()
    shared = [len(each.variant.options.items() & options) for each in fitting]
    closest = [each for each, count in zip(fitting, shared, strict=True) if count == max(shared)]
    if len(closest) != 1:
        raise unclear_variant(words, closest, offers)
    return closest[0]


def _release(order: Order, wanted: Sequence[_Wanted], stock: Stock) -> Iterator[tuple[StockMove, int]]:
    """Yield the units that the order no longer needs, latest moves first, and add them to `stock`."""
    moves = [*order.stock_moves.order_by("-pk")]
    held = {move: move.units for move in moves}
    for each in wanted:
        spare, bought = each.line.quantity - each.kept, each.line.record
        place = bought and (bought.source_id, bought.key, each.line.variant_key)
        for move in (move for move in moves if (move.source_id, move.key, move.variant_key) == place):
            if units := min(spare, held[move]):
                spare, held[move] = spare - units, held[move] - units
                if record := current_record(each.line):
                    stock.give_back(move, record, units)
                yield move, units


def _revised_line(order: Order, wanted: _Wanted, stock: Stock) -> OrderLine:
    extra = wanted.quantity - wanted.kept
    line = price_line(order.shop, wanted.offer, extra, stock) if wanted.offer else copy(wanted.line)
    line.quantity = wanted.quantity
    return line


def current_record(line: OrderLine) -> Record | None:
    """Return a line's product as the catalogue has it now."""
    bought = line.record
    return bought and Record.objects.filter(source=bought.source_id, key=bought.key, live=True).first()


def _declined(problem: Problem, message: str) -> Declined:
    return Declined(message, Obstacle(problem=problem))
