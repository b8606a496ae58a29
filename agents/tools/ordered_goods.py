"""Lists the goods of orders and of waiting requests, so that a customer's words can be matched to them."""

from agents.llm.router.order_matching import Goods, OrderDescription
from agents.models import Approval, Order


def goods_in_order(order: Order) -> list[Goods]:
    return [Goods(f"{line.product} {line.variant}", line.quantity) for line in order.lines.all()]


def goods_in_request(request: Approval) -> list[Goods]:
    figures = request.proposal.figures
    if "product" not in figures:
        return [Goods(str(request.wording), 0)]
    return [Goods(name, int(figures["quantity"])) for name in figures["product"].split(", ")]


def request_meant_by(text: str, requests: list[Approval]) -> Approval:
    """Return the request whose goods the text names best, or else the latest."""
    return [
        *requests,
        *OrderDescription(text, None).best_of({each: goods_in_request(each) for each in requests}),
    ][-1]
