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
CHANGE = N_("change")
"""The figure that lists what a change touches: any of items, name, phone, address and payment."""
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
    proposal = _quoted_proposal(phrase("Place this order"), quote, request.details, _payment_lines(quote))
    return proposal.model_copy(update={"implied": request.details})


def propose_change(order: Order, revision: Revision) -> Proposal:
    """Show an order as it would be, with only those details that change."""
    quote, kept = revision.quote, order.paid - order.refunded
    after = _payment_lines(quote) if revision.changes_payment else []
    if quote.total != order.total:
        after.append(
            phrase("The total was {total}.", total=Money(amount=order.total, currency=order.currency))
        )
        if kept:
            after.append(
                phrase("Already paid: {amount}.", amount=Money(amount=kept, currency=order.currency))
            )
    proposal = _quoted_proposal(_change_title(order), quote, revision.details, after, order.number)
    parts = ["items"] * revision.changes_items + [*revision.details] + ["payment"] * revision.changes_payment
    others = {"note": order.note, "discount_code": quote.code.code if quote.code else ""}
    return _as_change(proposal, order, parts, others | revision.details)


def propose_delivery_change(order: RemoteOrder, details: dict[str, str]) -> Proposal:
    total = order.total if order.has_total else None
    title, lines = _change_title(order), _detail_lines(details)
    proposal = _proposal(title, order.lines, total, order.currency, lines, number=order.number)
    return _as_change(proposal, order, details, details)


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
    before = [*_detail_lines(details), *_cost_lines(quote)]
    proposal = _proposal(title, quote.lines, quote.total, quote.currency, before, after, number)
    more = {"discount": f"{quote.discount.normalize():f}" * bool(quote.discount), "payment": quote.method}
    figures = proposal.figures | {name: str(value) for name, value in more.items() if value}
    return proposal.model_copy(update={"figures": figures})


def _change_title(order: Order | RemoteOrder) -> Message:
    return phrase("Change order {number} to", number=str(order.number))


def _as_change(
    proposal: Proposal, order: Order | RemoteOrder, parts: Iterable[str], details: dict[str, str]
) -> Proposal:
    """Name the parts that change, and let limits test the details that the order would then have."""
    implied = {"name": order.name, "phone": order.phone, "address": order.address} | details
    figures = proposal.figures | {CHANGE: ", ".join(parts)}
    return proposal.model_copy(update={"figures": figures, "implied": implied})


def _detail_lines(details: dict[str, str]) -> list[Message]:
    """The model wrote these details, so they go before the total, in quotes that it cannot close."""
    return [_DETAILS[name].with_values(value=quoted(text)) for name, text in details.items()]


def _cost_lines(quote: Quote) -> Iterator[Message]:
    """Yield what a total is made of, where that is more than the items."""
    fee = quote.shipping.fee
    subtotal, discount, shipping = (
        Money(amount=each, currency=quote.currency)
        for each in (quote.subtotal, quote.discount, fee or Decimal(0))
    )
    if quote.discount or fee or quote.tax:
        yield phrase("Items: {amount}", amount=subtotal)
    if quote.code_name and quote.discount:
        yield phrase("Discount ({code}): −{amount}", code=quote.code_name, amount=discount)
    elif quote.discount:
        yield phrase("Discount: −{amount}", amount=discount)
    if fee is not None:
        yield phrase("Shipping: {amount}", amount=shipping) if fee else phrase("Shipping: free")
    if quote.shipping.is_extra:
        yield phrase("Shipping: not included in the total")
    if quote.tax:
        yield phrase("Tax: {amount}", amount=Money(amount=quote.tax, currency=quote.currency))


def _payment_lines(quote: Quote) -> list[Message]:
    if not quote.method:
        return []
    names = WAYS_TO_PAY | ({PaymentMethod.CARD: phrase("online payment")} if quote.by_store else {})
    way, others = names[quote.method], joined(" / ", (names[each] for each in quote.other_methods))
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
