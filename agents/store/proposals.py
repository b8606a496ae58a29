"""Builds the text that a person confirms before an order is placed or cancelled.

Names and prices come from the catalogue, never from the model.
"""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from agents.base.messages import Message, Money, joined, phrase
from agents.base.proposals import Proposal, quoted
from agents.models import Order, OrderLine
from agents.store.remote import RemoteLine, RemoteOrder
from agents.store.reports import MAX_NAME, OrderReport
from agents.store.requests import OrderRequest
from console.text import N_

FIGURES: dict[str, type] = {N_("total"): Decimal, N_("quantity"): Decimal, N_("product"): str}
_DETAILS = {
    "name": phrase("Name: {value}"),
    "phone": phrase("Phone: {value}"),
    "address": phrase("Address: {value}"),
    "note": phrase("Note: {value}"),
}


def propose_order(request: OrderRequest, lines: Sequence[OrderLine], currency: str) -> Proposal:
    details = request.model_dump(exclude={"items"}, exclude_defaults=True)
    total = sum((line.total for line in lines), Decimal(0))
    return _proposal(phrase("Place this order"), lines, total, currency, details)


def warn_if_repeated(proposal: Proposal, recent: Iterable[OrderReport]) -> Proposal:
    """Add a warning to an order's proposal if a recent order has one of the same products."""
    wanted = f", {proposal.figures['product']}, "
    for order in recent:
        if any(f", {line.product}{end}" in wanted for line in order.items for end in (", ", " (")):
            words = phrase(
                "This would be a second order. You already have order {number}: {items}.",
                number=str(order.number),
                items=order.contents,
            )
            return proposal.with_warning(
                f"Order {order.number}, placed a short while ago, is like it.", words
            )
    return proposal


def propose_cancellation(order: Order | RemoteOrder) -> Proposal:
    lines = list(order.lines.all()) if isinstance(order, Order) else order.lines
    total = order.total if isinstance(order, Order) or order.has_total else None
    title = phrase("Cancel order {number}", number=str(order.number))
    return _proposal(title, lines, total, order.currency, {}, order.number)


def _proposal(
    title: Message,
    lines: Sequence[OrderLine | RemoteLine],
    total: Decimal | None,
    currency: str,
    details: dict[str, str],
    number: int | str | None = None,
) -> Proposal:
    names = [f"{line.product} ({line.variant})" if line.variant else line.product for line in lines]
    items = ", ".join(
        f"{line.quantity} × {name[: 2 * MAX_NAME]}" for line, name in zip(lines, names, strict=True)
    )
    # The model wrote these details, so they go before the total, in quotes that it cannot close.
    facts = [phrase("{items}.", items=items)]
    facts += [_DETAILS[name].with_values(value=quoted(text)) for name, text in details.items()]
    if total is not None:
        facts.append(phrase("Total: {total}.", total=Money(amount=total, currency=currency)))
    return Proposal(
        title=title,
        detail=joined("\n" if details else " ", facts),
        figures={
            "total": "unknown" if total is None else f"{total.normalize():f}",
            "quantity": str(sum(line.quantity for line in lines)),
            "product": ", ".join(names),
        },
        subjects=(f"order:{number}",) if number else (),
    )
