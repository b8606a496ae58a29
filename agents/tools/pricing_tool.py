"""What the tools that price goods share: finding a request's offers, and wording a refusal."""

from decimal import Decimal

from agents.base.results import Result
from agents.connectors.commerce.base import CommerceConnector, PricingConnector
from agents.connectors.errors import before_writing
from agents.models import Call
from agents.policy.visibility import visibility
from agents.store import delivery
from agents.store.catalogue import RECORD, ProductLookup
from agents.store.pricing import find_offers
from agents.store.quotes import Quote, quote
from agents.store.remote import Product, RemoteOrder
from agents.store.reports import Declined, OrderReport, Problem
from agents.store.requests import OrderRequest
from agents.store.terms import Terms
from agents.tools.base import Context
from knowledge.money import money

CANDIDATES = 20
SHOWS_CATALOGUE = (Problem.PRODUCT, Problem.VARIANT, Problem.WHICH_VARIANT, Problem.QUANTITY, Problem.STOCK)


def products_of(store: CommerceConnector) -> ProductLookup:
    def named(product: str) -> list[Product]:
        with before_writing():
            by_id = RECORD.fullmatch(product)
            return store.products([int(by_id[1])] if by_id else store.shortlist(product).ids[:CANDIDATES])

    return named


def quote_in(store: CommerceConnector, terms: Terms, request: OrderRequest) -> Quote:
    """Price a request from a connected store's products, and by that store's own figures if it has any."""
    shop = store.connection.shop
    offers = find_offers(shop, request, products_of(store))
    with before_writing():
        return quote(shop, terms, request, offers, store if isinstance(store, PricingConnector) else None)


def with_quoted_total(context: Context, report: OrderReport, order: RemoteOrder) -> OrderReport:
    """Add the total that was confirmed, if the store has charged another, as for a tax or a promotion."""
    figures = context.proposal.figures if context.proposal else Call.objects.get(uid=context.call_id).figures
    if not order.has_total or figures["total"] == "unknown" or Decimal(figures["total"]) == order.total:
        return report
    return report.model_copy(update={"quoted_total": money(Decimal(figures["total"]), order.currency)})


def completed(context: Context, request: OrderRequest, terms: Terms) -> OrderRequest:
    """Add the details that a customer in a chat gave last time. Staff and programs order for many people."""
    if context.principal.is_staff or context.conversation.is_tool_calls_only:
        return request
    return delivery.with_remembered(request, terms, context.principal)


def declined_result(context: Context, declined: Declined) -> Result:
    """Return the store's refusal, without other products, prices or counts if policy closes the catalogue."""
    obstacle, searches = declined.obstacle, ("search_knowledge", "search_products")
    if (
        any(visibility(context.policy, each).visible for each in searches)
        or obstacle.problem not in SHOWS_CATALOGUE
    ):
        return declined.result
    return Result.failed(f"Nothing was ordered ({obstacle.problem}). Ask the customer.")
