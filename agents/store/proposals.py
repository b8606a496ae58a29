"""Builds the text that a person confirms before an order is placed or cancelled.

Names and prices come from the catalogue, never from the model.
"""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from agents.base.language import Language
from agents.base.proposals import Proposal, Wording, quoted
from agents.models import Order, OrderLine
from agents.store.remote import RemoteLine, RemoteOrder
from agents.store.reports import MAX_NAME, OrderReport
from agents.store.requests import OrderRequest
from knowledge.money import money

FIGURES: dict[str, type] = {"total": Decimal, "quantity": Decimal, "product": str}
_WORDS = {
    Language.ENGLISH: {
        "place": "Place this order",
        "cancel": "Cancel order {}",
        "total": "Total",
        "name": "Name",
        "phone": "Phone",
        "address": "Address",
        "note": "Note",
    },
    Language.VIETNAMESE: {
        "place": "Đặt đơn hàng này",
        "cancel": "Hủy đơn hàng {}",
        "total": "Tổng cộng",
        "name": "Tên",
        "phone": "Điện thoại",
        "address": "Địa chỉ",
        "note": "Ghi chú",
    },
}
_SECOND_ORDER = {
    Language.ENGLISH: "This would be a second order. You already have order {0.number}: {0.contents}.",
    Language.VIETNAMESE: "Đây sẽ là đơn thứ hai. Bạn đã có đơn {0.number}: {0.contents}.",
}


def propose_order(request: OrderRequest, lines: Sequence[OrderLine], currency: str) -> Proposal:
    details = request.model_dump(exclude={"items"}, exclude_defaults=True)
    return _proposal("place", lines, sum((line.total for line in lines), Decimal(0)), currency, details)


def warn_if_repeated(proposal: Proposal, recent: Iterable[OrderReport]) -> Proposal:
    """Add a warning to an order's proposal if a recent order has one of the same products."""
    wanted = f", {proposal.figures['product']}, "
    for order in recent:
        if any(f", {line.product}{end}" in wanted for line in order.items for end in (", ", " (")):
            words = {language: each.format(order) for language, each in _SECOND_ORDER.items()}
            return proposal.with_warning(
                f"Order {order.number}, placed a short while ago, is like it.", words
            )
    return proposal


def propose_cancellation(order: Order | RemoteOrder) -> Proposal:
    lines = list(order.lines.all()) if isinstance(order, Order) else order.lines
    total = order.total if isinstance(order, Order) or order.has_total else None
    return _proposal("cancel", lines, total, order.currency, {}, order.number)


def _proposal(
    action: str,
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
    facts = {name: quoted(text) for name, text in details.items()}
    if total is not None:
        facts["total"] = f"{money(total, currency)}."
    gap = "\n" if details else " "
    return Proposal(
        wordings={
            language: Wording(
                title=words[action].format(number),
                detail=gap.join([f"{items}.", *(f"{words[name]}: {fact}" for name, fact in facts.items())]),
            )
            for language, words in _WORDS.items()
        },
        figures={
            "total": "unknown" if total is None else f"{total.normalize():f}",
            "quantity": str(sum(line.quantity for line in lines)),
            "product": ", ".join(names),
        },
        subjects=(f"order:{number}",) if number else (),
    )
