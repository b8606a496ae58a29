"""Records requests to return goods, and works out their window and what they take off an order's total."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, timedelta, tzinfo
from decimal import ROUND_HALF_UP, Decimal

from django.db.models import Q
from django.utils import timezone

from agents.models import Order, OrderEvent, OrderLine, Return
from agents.store import orders
from agents.store.changes import AnyLine, line_meant
from agents.store.remote import RemoteOrder
from agents.store.reports import Declined, Obstacle, OrderState, Problem
from agents.store.requests import ReturnedItem
from agents.store.terms import Terms
from knowledge.money import decimal_places

RETURNABLE = (Order.Status.SHIPPED, Order.Status.DELIVERED, Order.Status.FULFILLED)
NEEDS_PERSON = "No return was requested: this shop's returns need a person. Offer to transfer the customer."

Units = dict[OrderLine, int]


def day_of(order: Order, *kinds: OrderEvent.Kind) -> date | None:
    """Return the day of an order's first event of these kinds, in the shop's time zone."""
    times = (event.at for event in order.events.all() if event.kind in kinds)
    return next((at.astimezone(order.shop.zone).date() for at in times), None)


def last_day(order: Order, terms: Terms) -> date | None:
    """Return the last day to ask for a return, or None if the window has not begun or the shop has none.

    An order that was fulfilled before there were timelines counts from the day on which it was placed.
    """
    if not terms.return_days or order.status not in (Order.Status.DELIVERED, Order.Status.FULFILLED):
        return None
    handed_over = day_of(order, OrderEvent.Kind.DELIVERED, OrderEvent.Kind.FULFILLED)
    return (handed_over or order.placed_at.astimezone(order.shop.zone).date()) + timedelta(terms.return_days)


def units_in(order: Order, requests: Iterable[Return]) -> Units:
    """Add up the units of an order's lines that some of its returns are about."""
    counts = sum((Counter[str](each.quantities) for each in requests), Counter[str]())
    return {line: counts[str(line.pk)] for line in order.lines.all() if counts[str(line.pk)]}


def units_left(order: Order) -> Units:
    """Return the units that are in no return yet. Those of a declined one can be asked for again."""
    asked = units_in(order, (each for each in order.returns.all() if each.status != Return.Status.DECLINED))
    return {line: left for line in order.lines.all() if (left := line.quantity - asked.get(line, 0))}


def units_asked(order: Order, terms: Terms, items: Sequence[ReturnedItem]) -> Units:
    """Return the units that a customer's request is about, or raise `Declined` if it cannot be made."""
    _require_window(order, terms)
    return choose_units(order, [*order.lines.all()], units_left(order), items)


def choose_units(
    order: Order | RemoteOrder,
    lines: Sequence[AnyLine],
    left: dict[AnyLine, int],
    items: Sequence[ReturnedItem],
) -> dict[AnyLine, int]:
    """Return the units that `items` name among those `left` to return, or all that are left."""
    asked = Counter[AnyLine]()
    if not left:
        raise _declined(order, Problem.RETURN_QUANTITY, "All of it is in a return already. See get_order.")
    for item in items:
        line = line_meant(lines, f"{item.product} {item.variant}")
        asked[line] += item.quantity or left.get(line, line.quantity)
        if asked[line] > left.get(line, 0):
            bought = f"{line.quantity} were bought and " * isinstance(line, OrderLine)
            why = f"Of {line.product}, {bought}{left.get(line, 0)} can still go back."
            raise _declined(order, Problem.RETURN_QUANTITY, why)
    return dict(asked) or left


def add(request: Return, units: Units, by: str) -> None:
    """Save a new return of a locked order, and add it to the timeline."""
    request.quantities = {str(line.pk): count for line, count in units.items()}
    request.save()
    orders.add_event(request.order, OrderEvent.Kind.RETURN_REQUESTED, by)


def credit_for(order: Order, units: Units) -> Decimal:
    """Return what was charged for some units: their price, less their share of the discount.

    Give it all the units that are credited so far, so that rounding cannot add up over several returns.
    """
    price = sum((line.unit_price * count for line, count in units.items()), Decimal(0))
    if not units:
        return price
    if price == order.subtotal:
        return price - order.discount
    coin = Decimal(10) ** -decimal_places(Decimal(0), order.currency)
    share = (order.discount * price / order.subtotal).quantize(coin, ROUND_HALF_UP)
    return min(max(price - share, Decimal(0)), order.subtotal - order.discount)


def update_credit(order: Order) -> Decimal:
    """Take a locked order's finished returns off its total, and return how much more that is than before.

    What was refunded in advance of a return counts towards it.
    """
    finished = Q(kind=Return.Kind.RETURN, status=Return.Status.RECEIVED)
    finished |= Q(kind=Return.Kind.REFUND, status=Return.Status.APPROVED)
    more = max(
        credit_for(order, units_in(order, order.returns.filter(finished))) - order.credited, Decimal(0)
    )
    order.credited += more
    return more


def require_returnable(order: RemoteOrder, terms: Terms, zone: tzinfo) -> None:
    """Raise `Declined` if a connected store's order was not sent, or was delivered too long ago."""
    if order.is_cancelled:
        raise _declined(order, Problem.CANCELLED, "It is already cancelled.")
    if order.state in (OrderState.DRAFT, OrderState.UNPAID, OrderState.PLACED):
        raise _declined(order, Problem.NOT_SENT, "It has not been sent.")
    if order.delivered_at:
        _require_in_time(
            order, order.delivered_at.astimezone(zone).date() + timedelta(terms.return_days), zone
        )


def _require_window(order: Order, terms: Terms) -> None:
    if order.status in Order.OPEN:
        raise _declined(order, Problem.NOT_SENT, "It has not been sent, so it can be changed or cancelled.")
    if order.status not in RETURNABLE:
        problem = Problem.CANCELLED if order.status == Order.Status.CANCELLED else Problem.RETURN_QUANTITY
        raise _declined(order, problem, f"It is already {order.status}.")
    if not terms.return_days:
        raise Declined(NEEDS_PERSON, Obstacle(problem=Problem.NO_RETURNS), (orders.subject(order),))
    if last := last_day(order, terms):
        _require_in_time(order, last, order.shop.zone)


def _require_in_time(order: Order | RemoteOrder, last: date, zone: tzinfo) -> None:
    if last < timezone.localdate(timezone=zone):
        why = f"The last day to ask was {last}. Only a person at the shop can make an exception."
        raise _declined(order, Problem.RETURN_WINDOW, why)


def _declined(order: Order | RemoteOrder, problem: Problem, why: str) -> Declined:
    message = f"No return was requested for order {order.number}. {why}"
    return Declined(message, Obstacle(problem=problem), (f"order:{order.number}",))
