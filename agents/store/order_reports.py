"""Describes quotes and the built-in store's orders for the tools' results."""

from decimal import Decimal
from typing import Any

from agents.models import Order, OrderLine, Principal
from agents.store import dues
from agents.store.orders import may_see_delivery
from agents.store.quotes import Quote, Shipping
from agents.store.remote import RemoteLine
from agents.store.reports import MAX_NAME, Line, OrderReport, PaymentState, QuoteReport
from agents.store.requests import OrderRequest
from agents.store.terms import DiscountCode, PaymentMethod
from knowledge.money import money


def quote_report(quote: Quote, request: OrderRequest, missing: tuple[str, ...]) -> QuoteReport:
    return QuoteReport(
        **costs(quote),
        other_ways_to_pay=quote.other_methods,
        name=request.name,
        phone=request.phone,
        address=request.address,
        missing=missing,
    )


def report(order: Order, reader: Principal | None = None) -> OrderReport:
    """Describe an order. It has delivery details only for a reader who may see them."""
    delivery = {"name": order.name, "phone": order.phone, "address": order.address, "note": order.note}
    return OrderReport(
        number=order.number,
        state=str(order.status),
        placed_on=order.placed_at.astimezone(order.shop.zone).date().isoformat(),
        tracking=f"{order.carrier} {order.tracking_number}".strip(),
        is_test=order.is_test,
        **costs(quote_of(order)),
        **_payment(order),
        **_way_to_pay(order),
        **(delivery if reader and may_see_delivery(order, reader) else {}),
    )


def quote_of(order: Order) -> Quote:
    """Return what an order's customer agreed to."""
    return Quote(
        [*order.lines.all()],
        order.currency,
        DiscountCode.model_validate(order.discount_code) if order.discount_code else None,
        Shipping(order.shipping, order.is_shipping_extra),
        PaymentMethod(order.payment_method) if order.payment_method else None,
    )


def payment_state(order: Order) -> PaymentState | None:
    """Return how far an order is paid, or None if its shop keeps no account of that."""
    if order.refunded and order.refundable <= 0:
        return PaymentState.REFUNDED
    if order.refunded and order.refundable < order.total:
        return PaymentState.PARTLY_REFUNDED
    if order.paid:
        return PaymentState.PAID if order.paid >= order.total - order.credited else PaymentState.PARTLY_PAID
    return PaymentState.UNPAID if order.payment_method and order.total else None


def line_report(line: OrderLine | RemoteLine, currency: str) -> Line:
    return Line(
        product=line.product[:MAX_NAME],
        variant=line.variant[:MAX_NAME],
        sku=line.sku[:MAX_NAME],
        quantity=line.quantity,
        unit_price=money(line.unit_price, currency),
    )


def costs(quote: Quote) -> dict[str, Any]:
    currency, fee = quote.currency, quote.shipping.fee
    return {
        "items": tuple(line_report(line, currency) for line in quote.lines),
        "subtotal": money(quote.subtotal, currency) if quote.discount or fee or quote.tax else "",
        "discount_code": quote.code_name if quote.discount else "",
        "discount": _unless_zero(quote.discount, currency),
        "shipping": "" if fee is None else money(fee, currency),
        "shipping_is_extra": quote.shipping.is_extra,
        "tax": _unless_zero(quote.tax, currency),
        "total": money(quote.total, currency),
        "payment_method": quote.method or "",
    }


def _payment(order: Order) -> dict[str, Any]:
    if (state := payment_state(order)) is None:
        return {}
    amounts = {
        "amount_paid": order.paid,
        "amount_due": order.balance * order.has_payment_record,
        "amount_refunded": order.refunded,
        "refund_due": order.refund_due,
    }
    return {"payment_state": state} | {
        name: _unless_zero(each, order.currency) for name, each in amounts.items()
    }


def _way_to_pay(order: Order) -> dict[str, Any]:
    if (due := dues.due_on(order)) is None:
        return {}
    deadline = dues.deadline_of(order)
    pay_by = dues.written(deadline) if deadline else ""
    return {"payment_link": due.link, "pay_by": pay_by, "transfer": due.transfer}


def _unless_zero(amount: Decimal, currency: str) -> str:
    return money(amount, currency) if amount > 0 else ""
