"""Counts the orders that receipts prove, and follows what becomes of them.

The built-in store's are read from its tables. A connected store is never asked: its order stands as the
latest receipt shows it, in whichever conversation that is.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal

from django.db.models import Q, QuerySet
from pydantic import ValidationError

from agents.base.results import CallStatus
from agents.models import Call, Order, Sale
from agents.reports.history import Thread
from agents.store.reports import OrderReport, OrderState, PaymentState
from knowledge.money import SYMBOLS, read_money

ORDER_TOOLS = ("create_order", "get_order", "change_order", "cancel_order", "request_return")
CODES = {sign: code for code, sign in SYMBOLS.items() if code != sign}
STATES: dict[str, Sale.State] = {
    OrderState.DRAFT: Sale.State.DRAFT,
    OrderState.CANCELLED: Sale.State.CANCELLED,
}
MAX_AMOUNT = 10**18
FOLLOWED = ["number", "state", "currency", "amount", "is_refunded"]


def count(threads: Sequence[Thread], conversation_ids: Sequence[int]) -> None:
    """Store the orders placed in `threads`, and update those that any of the conversations has looked at."""
    placed = {
        call: Sale(call_id=call, **thread.place_of(turn))
        for thread in threads
        for turn in thread.turns
        for call in turn.orders
    }
    _store_built_in(placed)
    seen = [*_reports(Call.objects.filter(step__turn__conversation__in=conversation_ids))]
    new = []
    for call, report in seen:
        if sale := placed.get(call.pk):
            sale.system = call.system
            new.append(_update(sale, report))
    Sale.objects.bulk_create(new, ignore_conflicts=True)
    for shop_id in {call.step.turn.conversation.agent.shop_id for call, _ in seen}:
        _follow(shop_id, {str(number) for _, each in seen for number in (each.number, each.was_draft)} - {""})


def _store_built_in(placed: dict[int, Sale]) -> None:
    calls = dict(Call.objects.filter(pk__in=placed).values_list("uid", "pk"))
    sales = []
    for order in Order.objects.filter(placed_by__in=calls).only(
        "placed_by", "number", "status", "currency", "total", "credited"
    ):
        sale = placed[calls[order.placed_by]]
        sale.number, sale.currency = str(order.number), order.currency
        sale.state = STATES.get(order.status, Sale.State.PLACED)
        sale.amount, sale.is_refunded = order.total - order.credited, order.credited > 0
        sales.append(sale)
    Sale.objects.bulk_create(sales, update_conflicts=True, unique_fields=["pk"], update_fields=FOLLOWED)


def _follow(shop_id: int, numbers: set[str]) -> None:
    """Bring a connected store's orders up to their latest receipts. Erased ones leave them as they are."""
    stored = [*Sale.objects.filter(shop=shop_id, number__in=numbers).exclude(system="")]
    sales = {(sale.system, sale.number): sale for sale in stored}
    subjects = [f"order:{number}" for number in numbers]
    about = Call.objects.filter(outcome__subjects__overlap=subjects).values("pk")
    settled = Call.objects.filter(unknown_outcome__receipt__subjects__overlap=subjects).values("pk")
    calls = Call.objects.filter(Q(pk__in=about.union(settled)), step__turn__conversation__agent__shop=shop_id)
    for call, report in _reports(calls):
        key = (call.system, str(report.number))
        if sale := sales.get(key) or sales.get((call.system, report.was_draft)):
            sales[key] = _update(sale, report)
    Sale.objects.bulk_update(stored, FOLLOWED)


def _reports(calls: QuerySet[Call]) -> Iterator[tuple[Call, OrderReport]]:
    """Yield what connected stores said of orders in these calls, oldest first."""
    related = ("outcome__response", "unknown_outcome__receipt__response", "step__turn__conversation__agent")
    for call in calls.filter(tool__in=ORDER_TOOLS).exclude(system="").select_related(*related):
        result = call.latest_result
        if result and result.status is CallStatus.SUCCEEDED:
            listed = result.data.get("orders")
            for data in listed if isinstance(listed, list) else [result.data]:
                with suppress(ValidationError):  # It is erased, or says nothing of the whole order.
                    if not (report := OrderReport.model_validate(data)).is_test:
                        yield call, report


def _update(sale: Sale, report: OrderReport) -> Sale:
    sale.number, sale.state = str(report.number), STATES.get(report.state, Sale.State.PLACED)
    refunded = (read_money(report.amount_refunded) or (Decimal(0), ""))[0]
    is_undone = report.state == OrderState.RETURNED or report.payment_state == PaymentState.REFUNDED
    sale.is_refunded = is_undone or bool(refunded) or report.payment_state == PaymentState.PARTLY_REFUNDED
    if (total := read_money(report.total)) and total[0] < MAX_AMOUNT:
        sale.amount = Decimal(0) if is_undone else max(total[0] - refunded, Decimal(0))
        sale.currency = CODES.get(total[1], total[1])
    return sale
