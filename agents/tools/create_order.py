"""Places an order in the built-in store, or in a connected one that takes orders."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from django.utils import timezone

from agents.base.messages import Money, Text, phrase
from agents.base.proposals import Proposal
from agents.base.results import CallStatus, Result
from agents.connectors.base import Connector, Family
from agents.connectors.commerce.base import SellingConnector
from agents.connectors.commerce.orders import OrderAccess
from agents.connectors.errors import before_writing
from agents.models import Call, Channel, Order
from agents.policy.visibility import visibility
from agents.store import orders, proposals
from agents.store.catalogue import RECORD, Offer
from agents.store.pricing import find_offers, price_lines
from agents.store.remote import Product, RemoteOrder
from agents.store.reports import Declined, OrderReport, Problem
from agents.store.requests import OrderRequest
from agents.tools.base import Context, Tool
from agents.tools.connected import Connected
from console.errors import Refusal
from console.text import N_

CANDIDATES = 20
RECENT, MAX_RECENT = timedelta(days=1), 50
CLOCK_DRIFT = timedelta(minutes=10)
SHOWS_CATALOGUE = (Problem.PRODUCT, Problem.VARIANT, Problem.WHICH_VARIANT, Problem.QUANTITY, Problem.STOCK)
CHANGED = "Nothing was ordered: the catalogue changed just now. Try again."


class _CreateOrderBase(Tool[OrderRequest]):
    name = "create_order"
    label = "Place orders"
    description = (
        "Place an order when the customer asks to buy something. Prices come from the catalogue. "
        "Where the shop wants a yes, this call shows the customer a summary and takes the yes itself, so do "
        "not ask first. If something is missing or unclear, nothing is ordered and the result says what to "
        "ask. To change an order that still waits for the yes, call again with all its items."
    )
    arguments = OrderRequest
    changes = True
    for_customers = True
    is_personal = True
    figures = proposals.FIGURES

    def confirmation(self, result: Result) -> Text:
        order = OrderReport.model_validate(result.data)
        placed = phrase(
            "Order {number} is placed: {contents}. Total: {total}.",
            number=str(order.number),
            contents=order.contents,
            total=Money.of(order.total),
        )
        return (placed, " ", phrase("It is a test order, which takes no stock.")) if order.is_test else placed

    def propose(self, context: Context, arguments: OrderRequest) -> Proposal | Result:
        try:
            proposal = _proposal_for(context, arguments, self._offers(context, arguments))
        except Declined as declined:
            return _declined_result(context, declined)
        is_chat = (
            not context.conversation.is_tool_calls_only
        )  # A program's repeats are told apart by their keys.
        return (
            proposals.warn_if_repeated(proposal, _recent_orders(context, arguments)) if is_chat else proposal
        )

    def _offers(self, context: Context, arguments: OrderRequest) -> list[Offer]:
        return find_offers(context.shop, arguments)

    def _agreed_offers(self, context: Context, arguments: OrderRequest) -> list[Offer]:
        """Look the items up again, and refuse if they no longer match what was confirmed."""
        offers = self._offers(context, arguments)
        if not context.proposal or _proposal_for(context, arguments, offers).facts != context.proposal.facts:
            raise Refusal(CHANGED)
        return offers

    def _place_in_built_in_store(self, context: Context, arguments: OrderRequest) -> Result:
        try:
            offers = self._agreed_offers(context, arguments)
            with context.fenced():
                order = orders.place(
                    context.shop, context.principal, context.conversation, context.call_id, arguments, offers
                )
        except Declined as declined:
            return _declined_result(context, declined)
        return _placed_result(orders.report(order, context.principal))

    def _find_in_built_in_store(self, context: Context) -> Result | None:
        order = Order.objects.filter(shop=context.shop, placed_by=context.call_id).first()
        return _placed_result(orders.report(order, context.principal)) if order else None


class CreateOrder(_CreateOrderBase):
    def with_connections(self, connectors: Sequence[Connector]) -> Tool[Any]:
        return CreateConnectedOrder().or_built_in(self, connectors)

    def run(self, context: Context, arguments: OrderRequest) -> Result:
        return self._place_in_built_in_store(context, arguments)

    def read_back(self, context: Context, arguments: OrderRequest) -> Result | None:
        return self._find_in_built_in_store(context)


class CreateConnectedOrder(_CreateOrderBase, Connected[SellingConnector, OrderRequest]):
    family = Family.COMMERCE

    @property
    def is_offered(self) -> bool:
        return isinstance(self._provider, SellingConnector)

    def _offers(self, context: Context, arguments: OrderRequest) -> list[Offer]:
        return find_offers(context.shop, arguments, self._products_named)

    def act(self, context: Context, arguments: OrderRequest) -> Result:
        if context.conversation.channel == Channel.CONSOLE:  # The store would take a test for a real order.
            return self._place_in_built_in_store(context, arguments)
        try:
            lines = price_lines(context.shop, arguments, self._agreed_offers(context, arguments))
        except Declined as declined:
            return _declined_result(context, declined)
        return self._record_owner(context, self.provider.place(context.call_id, arguments, lines))

    def look_up(self, context: Context, arguments: OrderRequest) -> Result | None:
        if test := self._find_in_built_in_store(context):
            return test
        began = Call.objects.get(uid=context.call_id).admitted_at
        order = self.provider.placed_by(context.call_id, began - CLOCK_DRIFT) if began else None
        return self._record_owner(context, order) if order else None

    def _products_named(self, product: str) -> list[Product]:
        with before_writing():
            by_id = RECORD.fullmatch(product)
            ids = [int(by_id[1])] if by_id else self.provider.shortlist(product).ids[:CANDIDATES]
            return self.provider.products(ids)

    def _record_owner(self, context: Context, order: RemoteOrder) -> Result:
        access = OrderAccess(self.provider, context.principal)
        access.record_owner(order)
        return _placed_result(access.report(order, is_new=True))


def _proposal_for(context: Context, request: OrderRequest, offers: list[Offer]) -> Proposal:
    return proposals.propose_order(
        request, price_lines(context.shop, request, offers), offers[0].variant.currency
    )


def _declined_result(context: Context, declined: Declined) -> Result:
    """Return the store's refusal, without other products, prices or counts if policy closes the catalogue."""
    obstacle, searches = declined.obstacle, ("search_knowledge", "search_products")
    if (
        any(visibility(context.policy, each).visible for each in searches)
        or obstacle.problem not in SHOWS_CATALOGUE
    ):
        return declined.result
    return Result.failed(f"Nothing was ordered ({obstacle.problem}). Ask the customer.")


def _recent_orders(context: Context, request: OrderRequest) -> Iterator[OrderReport]:
    """Yield the orders that this person placed in an earlier turn of the last day, and has not cancelled.

    Staff order for many people, so for them only those to the same recipient count.
    """
    theirs = Call.objects.filter(
        step__turn__conversation__principal=context.principal,
        tool__in=("create_order", "cancel_order"),
        admitted_at__gt=timezone.now() - RECENT,
    ).exclude(step__turn__steps__calls__uid=context.call_id)
    closed = context.principal.orders.filter(
        status=Order.Status.CANCELLED, placed_at__gt=timezone.now() - RECENT
    )
    cancelled = {orders.subject(order) for order in closed}
    for call in theirs.select_related("outcome__response").order_by("-pk")[:MAX_RECENT]:
        result = call.latest_result
        if not (result and result.status is CallStatus.SUCCEEDED and "items" in result.data):
            continue
        order = OrderReport.model_validate(result.data)
        is_for_another = context.principal.is_staff and (order.name, order.phone) != (
            request.name,
            request.phone,
        )
        if call.tool == "cancel_order":
            cancelled.update(result.subjects)
        elif not (is_for_another or cancelled.intersection(result.subjects)):
            yield order


def _placed_result(report: OrderReport) -> Result:
    return Result.succeeded(
        N_(f"Placed order {report.number} for {report.contents}, total {report.total}."),
        data=report.data(),
        subjects=(f"order:{report.number}",),
    )


TOOL = CreateOrder()
