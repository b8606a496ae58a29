"""Places an order in the built-in store, or in a connected one that takes orders."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from agents.commerce.products import Product
from agents.commerce.reports import OrderReport
from agents.connectors.base import Connector, Family
from agents.connectors.commerce import RemoteOrder, Selling
from agents.connectors.commerce_orders import Desk
from agents.connectors.errors import before_writing
from agents.language import Language
from agents.models import Call, Order
from agents.proposals import Proposal
from agents.results import CallStatus, Result
from agents.store import orders, proposals
from agents.store.catalogue import RECORD, Offer
from agents.store.declined import Declined
from agents.store.pricing import find_offers, price_lines
from agents.store.requests import OrderRequest
from agents.tools.base import Context, Tool
from agents.tools.connected import Connected
from audit.protocol.receipts import Risk
from console.errors import Refusal

CANDIDATES = 20
CLOCK_DRIFT = timedelta(minutes=10)
CHANGED = "Nothing was ordered: the catalogue changed just now. Try again."
_CONFIRMATIONS = {
    Language.ENGLISH: "Order {0.number} is placed: {0.contents}. Total: {0.total}.",
    Language.VIETNAMESE: "Đã đặt đơn hàng {0.number}: {0.contents}. Tổng cộng: {0.total}.",
}


class _Placing(Tool[OrderRequest]):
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

    def confirmation(self, result: Result, language: Language) -> str:
        return _CONFIRMATIONS[language].format(OrderReport.model_validate(result.data))


class CreateOrder(_Placing):
    def through(self, connectors: Sequence[Connector]) -> Tool[Any]:
        return CreateConnectedOrder().instead_of(self, connectors)

    def propose(self, context: Context, arguments: OrderRequest) -> Proposal | Result:
        try:
            return _priced(context, arguments, find_offers(context.shop, arguments))
        except Declined as declined:
            return declined.result

    def run(self, context: Context, arguments: OrderRequest) -> Result:
        try:
            offers = find_offers(context.shop, arguments)
            if _priced(context, arguments, offers) != context.proposal:
                raise Refusal(CHANGED)
            with context.fenced():
                order = orders.place(
                    context.shop, context.principal, context.conversation, context.call_id, arguments, offers
                )
        except Declined as declined:
            return declined.result
        return _placed(orders.report(order))

    def read_back(self, context: Context, arguments: OrderRequest) -> Result | None:
        order = Order.objects.filter(shop=context.shop, placed_by=context.call_id).first()
        return _placed(orders.report(order)) if order else None


class CreateConnectedOrder(_Placing, Connected[Selling, OrderRequest]):
    family = Family.COMMERCE

    @property
    def is_offered(self) -> bool:
        return isinstance(self._provider, Selling)

    def propose(self, context: Context, arguments: OrderRequest) -> Proposal | Result:
        try:
            return _priced(context, arguments, find_offers(context.shop, arguments, self._named))
        except Declined as declined:
            return declined.result

    def act(self, context: Context, arguments: OrderRequest) -> Result:
        try:
            offers = find_offers(context.shop, arguments, self._named)
            if _priced(context, arguments, offers) != context.proposal:
                raise Refusal(CHANGED)
            lines = price_lines(context.shop, arguments, offers)
        except Declined as declined:
            return declined.result
        return self._theirs(context, self.provider.place(context.call_id, arguments, lines))

    def look_up(self, context: Context, arguments: OrderRequest) -> Result | None:
        began = Call.objects.get(uid=context.call_id).admitted_at
        order = self.provider.placed_by(context.call_id, began - CLOCK_DRIFT) if began else None
        return self._theirs(context, order) if order else None

    def _named(self, product: str) -> list[Product]:
        with before_writing():
            by_id = RECORD.fullmatch(product)
            ids = [int(by_id[1])] if by_id else self.provider.shortlist(product).ids[:CANDIDATES]
            return self.provider.products(ids)

    def _theirs(self, context: Context, order: RemoteOrder) -> Result:
        desk = Desk(self.provider, context.principal)
        desk.tie(order)
        return _placed(desk.report(order, is_new=True))


def _priced(context: Context, request: OrderRequest, offers: list[Offer]) -> Proposal:
    return proposals.placing(request, price_lines(context.shop, request, offers), offers[0].variant.currency)


def _placed(report: OrderReport) -> Result:
    return Result(
        status=CallStatus.SUCCEEDED,
        summary=f"Placed order {report.number} for {report.contents}, total {report.total}.",
        data=report.data(),
        subjects=(f"order:{report.number}",),
    )


TOOL = CreateOrder()
