"""Places an order in the built-in store."""

from agents.commerce.reports import OrderReport
from agents.language import Language
from agents.models import Order
from agents.proposals import Proposal
from agents.results import CallStatus, Result
from agents.store import orders, proposals
from agents.store.catalogue import Offer
from agents.store.declined import Declined
from agents.store.pricing import find_offers, price_lines
from agents.store.requests import OrderRequest
from agents.tools.base import Context, Tool
from audit.protocol.receipts import Risk
from console.errors import Refusal

_CONFIRMATIONS = {
    Language.ENGLISH: "Order {0.number} is placed: {0.contents}. Total: {0.total}.",
    Language.VIETNAMESE: "Đã đặt đơn hàng {0.number}: {0.contents}. Tổng cộng: {0.total}.",
}


class CreateOrder(Tool[OrderRequest]):
    name = "create_order"
    label = "Place orders"
    description = (
        "Place an order when the customer asks to buy something. Prices come from the catalogue. "
        "If something is missing or unclear, nothing is ordered and the result says what to ask."
    )
    arguments = OrderRequest
    changes = True
    for_customers = True
    is_personal = True
    figures = proposals.FIGURES
    action = "data.api.write"
    risk = Risk.MEDIUM

    def propose(self, context: Context, arguments: OrderRequest) -> Proposal | Result:
        try:
            return _priced(context, arguments, find_offers(context.shop, arguments))
        except Declined as declined:
            return declined.result

    def run(self, context: Context, arguments: OrderRequest) -> Result:
        try:
            offers = find_offers(context.shop, arguments)
            if _priced(context, arguments, offers) != context.proposal:
                raise Refusal("Nothing was ordered: the catalogue changed just now. Try again.")
            with context.fenced():
                order = orders.place(
                    context.shop, context.principal, context.conversation, context.call_id, arguments, offers
                )
        except Declined as declined:
            return declined.result
        return _placed(order)

    def read_back(self, context: Context, arguments: OrderRequest) -> Result | None:
        order = Order.objects.filter(shop=context.shop, placed_by=context.call_id).first()
        return _placed(order) if order else None

    def confirmation(self, result: Result, language: Language) -> str:
        return _CONFIRMATIONS[language].format(OrderReport.model_validate(result.data))


def _priced(context: Context, request: OrderRequest, offers: list[Offer]) -> Proposal:
    return proposals.placing(request, price_lines(context.shop, request, offers), offers[0].variant.currency)


def _placed(order: Order) -> Result:
    report = orders.report(order)
    return Result(
        status=CallStatus.SUCCEEDED,
        summary=f"Placed order {order.number} for {report.contents}, total {report.total}.",
        data=report.data(),
        subjects=(orders.subject(order),),
    )


TOOL = CreateOrder()
