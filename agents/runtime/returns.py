"""Lets staff decide returns, receive their goods and record refunds. The customer is told each."""

from decimal import Decimal
from uuid import uuid4

from django.db.models import QuerySet

from agents.base.messages import Message, Money, Text
from agents.base.voice import Phrases
from agents.models import Order, OrderEvent, Return
from agents.runtime.order_status import working_on
from agents.runtime.payments import check_amount
from agents.store import orders, returns
from agents.store.return_reports import KINDS, contents
from agents.store.stock import move_stock
from console.changes import Actor
from console.errors import Refusal
from console.models import Shop
from console.text import N_
from knowledge.money import money

Kind, Status = OrderEvent.Kind, Return.Status
DEALT_WITH = N_("Somebody has dealt with this return already.")


class News(Phrases):
    APPROVED = "The shop has approved your request about order {number} ({kind}: {contents})."
    DECLINED = "The shop has declined your request about order {number} ({kind}: {contents})."
    RECEIVED = "The shop has received the goods from order {number} ({kind}: {contents})."
    REFUNDED = "The shop says that it has refunded {amount} for your order {number}."
    MESSAGE = "The shop writes: {message}"
    SEND_BACK = "Next, the goods go back to the shop. Ask it how to send them, if you do not know."


def undecided(shop: Shop) -> QuerySet[Return]:
    waiting = Return.objects.filter(order__shop=shop, status=Status.REQUESTED)
    return waiting.select_related("order__principal")


def start(actor: Actor, order: Order, kind: str, units: returns.Units) -> None:
    """Add an approved return that no agent took, such as one agreed by phone. No window applies."""
    with working_on(actor, order):
        left = returns.units_left(order) if order.status in returns.RETURNABLE else {}
        if not units or any(not 0 < count <= left.get(line, 0) for line, count in units.items()):
            raise Refusal("Enter at least one unit, and no more than can still go back.")
        request = Return(order=order, kind=kind, requested_by=uuid4())
        returns.add(request, units, actor.label)
        approve(actor, request)


def approve(actor: Actor, request: Return, message: str = "") -> None:
    """Approve a request, with staff's message to the customer. A refund alone comes off the total at once."""
    order = request.order
    usual = ("\n", News.SEND_BACK.message()) if _awaiting_goods(request) else ()
    with working_on(actor, order) as step:
        _move(request, Status.APPROVED, Status.REQUESTED)
        orders.add_event(order, Kind.RETURN_APPROVED, actor.label, returns.update_credit(order) or None)
        summary = N_(f"approved a return for order {order.number}")
        step.report("return.approve", summary, (_news(News.APPROVED, request), _quoted(message) or usual))


def decline(actor: Actor, request: Return, message: str = "") -> None:
    """Decline a request, or an approved return whose goods never came."""
    order = request.order
    with working_on(actor, order) as step:
        _move(request, Status.DECLINED, Status.REQUESTED, *_awaiting_goods(request))
        orders.add_event(order, Kind.RETURN_DECLINED, actor.label)
        summary = N_(f"declined a return for order {order.number}")
        step.report("return.decline", summary, (_news(News.DECLINED, request), _quoted(message)))


def receive(actor: Actor, request: Return, *, restock: bool) -> None:
    """Record that an approved return's goods are back. Unless it is an exchange, they come off the total."""
    order = request.order
    with working_on(actor, order) as step:
        _move(request, Status.RECEIVED, *_awaiting_goods(request))
        if restock:
            move_stock(order, ((line, -count) for line, count in returns.units_in(order, [request]).items()))
        back = returns.units_in(order, order.returns.filter(status=Status.RECEIVED))
        if all(back.get(line) == line.quantity for line in order.lines.all()):
            order.status = Order.Status.RETURNED
        orders.add_event(order, Kind.RETURNED, actor.label, returns.update_credit(order) or None)
        summary = N_(
            f"put returned goods of order {order.number} back in stock"
            if restock
            else f"received returned goods of order {order.number}"
        )
        step.report("return.receive", summary, _news(News.RECEIVED, request))


def record_refund(actor: Actor, order: Order, amount: Decimal) -> None:
    """Record a refund on the word of a member of staff. It moves no money.

    Once the goods have left, a refund of more than the shop owes comes off the total, so it is not due again.
    """
    check_amount(order, amount)
    with working_on(actor, order) as step:
        if amount > order.refundable:
            most = money(order.refundable, order.currency)
            raise Refusal(f"A refund cannot be more than was paid. Enter at most {most}.")
        if order.status not in (*Order.OPEN, Order.Status.CANCELLED):
            order.credited = min(order.credited + max(amount - order.refund_due, Decimal(0)), order.total)
        order.refunded += amount
        orders.add_event(order, Kind.REFUNDED, actor.label, amount)
        news = News.REFUNDED.message(
            amount=Money(amount=amount, currency=order.currency), number=str(order.number)
        )
        summary = N_(f"recorded a refund of {money(amount, order.currency)} for order {order.number}")
        step.report("order.refund", summary, news)


def _awaiting_goods(request: Return) -> tuple[str, ...]:
    """Return the statuses in which a return waits for its goods."""
    return () if request.kind == Return.Kind.REFUND else (Status.APPROVED,)


def _move(request: Return, status: str, *sources: str) -> None:
    if not Return.objects.filter(pk=request.pk, status__in=sources).update(status=status):
        raise Refusal(DEALT_WITH)
    request.status = status


def _quoted(message: str) -> Text:
    return ("\n", News.MESSAGE.message(message=message)) if message else ()


def _news(news: News, request: Return) -> Message:
    order = request.order
    goods = contents(order, returns.units_in(order, [request]))
    return news.message(number=str(order.number), kind=KINDS[request.kind], contents=goods)
