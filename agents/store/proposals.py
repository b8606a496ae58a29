"""Builds the text that a person confirms before an order is placed, changed or cancelled.

Names and prices come from the catalogue, never from the model.
"""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from agents.base.messages import Message, Money, joined, phrase
from agents.base.proposals import Proposal, quoted
from agents.models import Order, OrderLine
from agents.store.changes import Revision
from agents.store.quotes import Quote
from agents.store.remote import RemoteLine, RemoteOrder
from agents.store.reports import MAX_NAME, OrderReport
from agents.store.requests import OrderRequest
from agents.store.terms import PaymentMethod
from console.text import N_

FIGURES: dict[str, type] = {N_("total"): Decimal, N_("quantity"): Decimal, N_("product"): str}
QUOTE_FIGURES = FIGURES | {N_("discount"): Decimal, N_("payment"): str}
WAYS_TO_PAY = {
    PaymentMethod.CASH: phrase("cash on delivery"),
    PaymentMethod.TRANSFER: phrase("bank transfer"),
    PaymentMethod.CARD: phrase("card"),
}
_DETAILS = {
    "name": phrase("Name: {value}"),
    "phone": phrase("Phone: {value}"),
    "address": phrase("Address: {value}"),
    "note": phrase("Note: {value}"),
}


def propose_order(request: OrderRequest, quote: Quote) -> Proposal:
    return _quoted_proposal(phrase("Place this order"), quote, request.details, _payment_lines(quote))


def propose_change(order: Order, revision: Revision) -> Proposal:
    """Show an order as it would be, with only those details that change."""
    quote, title = revision.quote, phrase("Change order {number} to", number=str(order.number))
    before = phrase("The total was {total}.", total=Money(amount=order.total, currency=order.currency))
    return _quoted_proposal(
        title, quote, revision.details, [before] * (quote.total != order.total), order.number
    )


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
    return _proposal(title, lines, total, order.currency, number=order.number)


def _quoted_proposal(
    title: Message, quote: Quote, details: dict[str, str], after: Sequence[Message], number: int | None = None
) -> Proposal:
    # The model wrote these details, so they go before the total, in quotes that it cannot close.
    before = [_DETAILS[name].with_values(value=quoted(text)) for name, text in details.items()]
    before += _cost_lines(quote)
    proposal = _proposal(title, quote.lines, quote.total, quote.currency, before, after, number)
    more = {"discount": f"{quote.discount.normalize():f}" * bool(quote.discount), "payment": quote.method}
    figures = proposal.figures | {name: str(value) for name, value in more.items() if value}
    return proposal.model_copy(update={"figures": figures})


def _cost_lines(quote: Quote) -> Iterator[Message]:
    """Yield what a total is made of, where that is more than the items."""
    fee = quote.shipping.fee
    subtotal, discount, shipping = (
        Money(amount=each, currency=quote.currency)
        for each in (quote.subtotal, quote.discount, fee or Decimal(0))
    )
    if quote.discount or fee:
        yield phrase("Items: {amount}", amount=subtotal)
    if quote.code and quote.discount:
        yield phrase("Discount ({code}): −{amount}", code=quote.code.code, amount=discount)
    if fee is not None:
        yield phrase("Shipping: {amount}", amount=shipping) if fee else phrase("Shipping: free")
    if quote.shipping.is_extra:
        yield phrase("Shipping: not included in the total")


def _payment_lines(quote: Quote) -> list[Message]:
    if not quote.method:
        return []
    way, others = (
        WAYS_TO_PAY[quote.method],
        joined(" / ", (WAYS_TO_PAY[each] for each in quote.other_methods)),
    )
    if not others:
        return [phrase("Payment: {way}.", way=way)]
    return [phrase("Payment: {way}. You can ask for {others} instead.", way=way, others=others)]


def _proposal(
    title: Message,
    lines: Sequence[OrderLine | RemoteLine],
    total: Decimal | None,
    currency: str,
    before_total: Sequence[Message] = (),
    after_total: Sequence[Message] = (),
    number: int | str | None = None,
) -> Proposal:
    names = [f"{line.product} ({line.variant})" if line.variant else line.product for line in lines]
    items = ", ".join(
        f"{line.quantity} × {name[: 2 * MAX_NAME]}" for line, name in zip(lines, names, strict=True)
    )
    facts = [phrase("{items}.", items=items), *before_total]
    if total is not None:
        facts.append(phrase("Total: {total}.", total=Money(amount=total, currency=currency)))
    return Proposal(
        title=title,
        detail=joined("\n" if before_total else " ", [*facts, *after_total]),
        figures={
            "total": "unknown" if total is None else f"{total.normalize():f}",
            "quantity": str(sum(line.quantity for line in lines)),
            "product": ", ".join(names),
        },
        subjects=(f"order:{number}",) if number else (),
    )
