"""Describes what became of an order after it was sent: its dates and its returns."""

from agents.base.messages import phrase
from agents.models import Order, OrderEvent, Principal, Return
from agents.store import returns
from agents.store.order_reports import line_report, report
from agents.store.reports import OrderReport, ReturnReport
from agents.store.terms import Terms

KINDS = {
    Return.Kind.RETURN.value: phrase("return for a refund"),
    Return.Kind.EXCHANGE.value: phrase("exchange"),
    Return.Kind.REFUND.value: phrase("refund without a return"),
}


def full_report(order: Order, reader: Principal, terms: Terms) -> OrderReport:
    """Describe an order with its dates and returns. Unlike `report`, it reads its events and returns."""
    days = {
        "shipped_on": returns.day_of(order, OrderEvent.Kind.SHIPPED),
        "delivered_on": returns.day_of(order, OrderEvent.Kind.DELIVERED, OrderEvent.Kind.FULFILLED),
        "last_day_to_ask_return": returns.last_day(order, terms) if returns.units_left(order) else None,
    }
    dated = {name: day.isoformat() for name, day in days.items() if day}
    requests = tuple(map(return_report, order.returns.all()))
    return report(order, reader).model_copy(update={**dated, "returns": requests})


def return_report(request: Return) -> ReturnReport:
    order = request.order
    return ReturnReport(
        return_kind=str(request.kind),
        return_state=str(request.status),
        requested_on=request.requested_at.astimezone(order.shop.zone).date().isoformat(),
        contents=contents(order, returns.units_in(order, [request])),
    )


def contents(order: Order, units: returns.Units) -> str:
    lines = [
        line_report(line, order.currency).model_copy(update={"quantity": count})
        for line, count in units.items()
    ]
    return ", ".join(line.label for line in lines)
