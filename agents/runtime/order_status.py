"""Lets staff pack, ship, deliver, fulfil or cancel an order. Each has a receipt, and the customer is told."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from agents.base.messages import Text, joined
from agents.base.voice import Phrases
from agents.models import Conversation, Order, OrderEvent
from agents.runtime import inbox
from agents.store import orders
from agents.store.followers import lock_followers
from agents.tools.cancel_order import cancellation_news
from console.changes import Actor, announce
from console.errors import Refusal
from console.text import N_

Status = Order.Status

FOLLOWS: dict[str, tuple[str, ...]] = {
    Status.PACKED: (Status.PLACED,),
    Status.SHIPPED: (*Order.OPEN, Status.SHIPPED),  # Again, to correct the carrier or the number.
    Status.DELIVERED: (Status.SHIPPED,),
    Status.FULFILLED: Order.OPEN,
    Status.CANCELLED: Order.OPEN,
}
"""The statuses that staff can set, and those from which each can be reached."""


class News(Phrases):
    PACKED = "Your order {number} is packed."
    SHIPPED = "Your order {number} has been shipped."
    CARRIER = "Carrier: {carrier}"
    TRACKING = "Tracking number: {tracking}"
    DELIVERED = "The shop has marked your order {number} as delivered."
    FULFILLED = "The shop has marked your order {number} as fulfilled."


class LockedOrder:
    """A locked order, on which staff, a payment provider or the clock is working."""

    def __init__(self, actor: Actor, order: Order, conversations: list[Conversation]) -> None:
        self._actor, self._order, self._conversations = actor, order, conversations

    def report(self, action: str, summary: str, news: Text) -> None:
        """Give what was done a receipt, and tell the customer."""
        announce(self._order.shop, self._actor, action, orders.subject(self._order), summary)
        self.tell(N_(f"(The shop {summary}.)"), news)

    def tell(self, note: str, news: Text) -> None:
        """Send news to every conversation that follows the order. `note` stands for it in their history."""
        for conversation in self._conversations:
            inbox.add_notice(conversation, note, news)


@contextmanager
def working_on(actor: Actor, order: Order) -> Iterator[LockedOrder]:
    """Open a transaction, and lock the conversations that hear of an order and then the order itself."""
    with transaction.atomic():
        conversations = lock_followers(order)
        orders.lock(order)
        yield LockedOrder(actor, order, conversations)


def require_unchanged(order: Order, events_seen: int) -> None:
    """Refuse if anything has happened to a locked order since a page showed it with that many events."""
    if order.events.count() != events_seen:
        raise Refusal("This order changed after you opened it, so nothing was done. Check it, and try again.")


def set_status(actor: Actor, order: Order, status: str, carrier: str = "", tracking_number: str = "") -> None:
    """Move an order on, or raise a `Refusal` if it cannot go there from where it is."""
    if status not in FOLLOWS:
        raise Refusal("That is not a step of an order. Choose one on the order's page.")
    with working_on(actor, order) as step:
        if order.status not in FOLLOWS[status]:
            orders.require_open(order)
            raise Refusal(f"Order {order.number} is {order.status}, so it cannot be marked as {status}.")
        if status == Status.CANCELLED:
            orders.cancel(order, by=actor.label)
        else:
            if status == Status.SHIPPED:
                order.carrier, order.tracking_number = carrier, tracking_number
            if status != Status.PACKED:
                order.pay_by = None  # Goods that have left cannot go back into stock by the clock.
            order.status = status
            orders.add_event(order, OrderEvent.Kind(status), actor.label)
        step.report(*_account_of(order))


def _account_of(order: Order) -> tuple[str, str, Text]:
    """Return the receipt's action and summary for an order's new status, and the customer's news."""
    number = str(order.number)
    match order.status:
        case Status.PACKED:
            return "order.pack", N_(f"packed order {number}"), News.PACKED.message(number=number)
        case Status.SHIPPED:
            lines = [News.SHIPPED.message(number=number)]
            lines += [News.CARRIER.message(carrier=order.carrier)] * bool(order.carrier)
            lines += [News.TRACKING.message(tracking=order.tracking_number)] * bool(order.tracking_number)
            return "order.ship", N_(f"shipped order {number}"), joined("\n", lines)
        case Status.DELIVERED:
            return "order.deliver", N_(f"delivered order {number}"), News.DELIVERED.message(number=number)
        case Status.FULFILLED:
            return "order.fulfil", N_(f"fulfilled order {number}"), News.FULFILLED.message(number=number)
        case _:
            return "order.cancel", N_(f"cancelled order {number}"), cancellation_news(order)[1]
