"""What staff do to an order in the built-in store. Its customer is told of a cancellation."""

from django.db import transaction

from agents.base.language import Language
from agents.base.notices import Notice
from agents.models import Conversation, Order
from agents.runtime import inbox
from agents.store import orders
from console.changes import Actor, announce
from console.errors import Refusal

ACTIONS: dict[str, str] = {Order.Status.FULFILLED: "order.fulfil", Order.Status.CANCELLED: "order.cancel"}


@transaction.atomic
def set_status(actor: Actor, order: Order, status: str) -> None:
    """Fulfil or cancel a placed order. Anything else is a `Refusal`."""
    if status not in ACTIONS:
        raise Refusal("An order can be marked as fulfilled or as cancelled. Choose one of those.")
    conversation = inbox.lock(order.conversation)  # Before the order, as a turn locks them.
    orders.close(order, Order.Status(status))
    if status == Order.Status.CANCELLED:
        tell_of_cancellation(conversation, order)
    announce(order.shop, actor, ACTIONS[status], orders.subject(order), f"{status} order {order.number}")


def tell_of_cancellation(conversation: Conversation, order: Order) -> None:
    """The caller holds the conversation's lock."""
    about = f"{order.number} ({orders.report(order).contents})"
    words = {language: Notice.CANCELLED_BY_SHOP.say(language, about) for language in Language}
    inbox.add_notice(conversation, f"(The shop cancelled order {order.number}.)", words)
