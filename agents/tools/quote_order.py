"""Works out what an order would cost, and orders nothing."""

from collections.abc import Sequence
from typing import Any

from agents.base.results import Result
from agents.connectors.base import Connector, Family
from agents.connectors.commerce.base import SellingConnector
from agents.store import delivery
from agents.store.order_reports import quote_report
from agents.store.pricing import find_offers
from agents.store.quotes import quote
from agents.store.reports import Declined
from agents.store.requests import OrderRequest
from agents.store.terms import terms_of
from agents.tools.base import Context, Tool
from agents.tools.connected import Connected
from agents.tools.pricing_tool import completed, declined_result, quote_in
from console.text import N_


class _QuoteOrderBase(Tool[OrderRequest]):
    name = "quote_order"
    label = "Quote orders"
    description = (
        "Work out the discount, shipping and total of goods when the customer asks what they would pay. It "
        "orders nothing. Never add these up yourself. To buy, go straight to create_order."
    )
    arguments = OrderRequest
    changes = False
    for_customers = True
    is_personal = True


class QuoteOrder(_QuoteOrderBase):
    def with_connections(self, connectors: Sequence[Connector]) -> Tool[Any]:
        return QuoteConnectedOrder().or_built_in(self, connectors)

    def run(self, context: Context, arguments: OrderRequest) -> Result:
        return _quote_result(context, arguments)


class QuoteConnectedOrder(_QuoteOrderBase, Connected[SellingConnector, OrderRequest]):
    family = Family.COMMERCE

    @property
    def is_offered(self) -> bool:
        return isinstance(self._provider, SellingConnector)

    def act(self, context: Context, arguments: OrderRequest) -> Result:
        return _quote_result(context, arguments, self.provider)


def _quote_result(context: Context, arguments: OrderRequest, store: SellingConnector | None = None) -> Result:
    terms = terms_of(context.shop)
    request = completed(context, arguments, terms)
    try:
        if store:
            quoted = quote_in(store, terms, request)
        else:
            quoted = quote(context.shop, terms, request, find_offers(context.shop, request))
    except Declined as declined:
        return declined_result(context, declined)
    report = quote_report(quoted, request, delivery.missing_from(request, terms))
    summary = N_(f"{report.contents} would come to {report.total}. Nothing is ordered yet.")
    return Result.succeeded(summary, data=report.data())


TOOL = QuoteOrder()
