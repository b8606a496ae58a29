"""Lets staff fulfil or cancel an order in the built-in store. Its customer is told of a cancellation."""

from django.db import transaction

from agents.models import Order, OrderEvent
from agents.runtime import inbox
from agents.store import orders
from agents.tools.cancel_order import cancellation_news
from console.changes import Actor, announce
from console.errors import Refusal
from console.text import N_

ACTIONS: dict[str, str] = {Order.Status.FULFILLED: "order.fulfil", Order.Status.CANCELLED: "order.cancel"}


@transaction.atomic
def set_status(actor: Actor, order: Order, status: str) -> None:
    """Fulfil or cancel a placed order. Anything else is a `Refusal`."""
    if status not in ACTIONS:
        raise Refusal("An order can be marked as fulfilled or as cancelled. Choose one of those.")
    conversation = order.conversation.lock()  # Before the order, as a turn locks them.
    if is_cancelled := status == Order.Status.CANCELLED:
        orders.cancel(order, by=actor.label)
        inbox.add_notice(conversation, *cancellation_news(order))
    else:
        orders.lock(order)
        orders.require_open(order)
        order.status, order.pay_by = Order.Status.FULFILLED, None
        orders.add_event(order, OrderEvent.Kind.FULFILLED, actor.label)
    summary = N_(f"cancelled order {order.number}" if is_cancelled else f"fulfilled order {order.number}")
    announce(order.shop, actor, ACTIONS[status], orders.subject(order), summary)
