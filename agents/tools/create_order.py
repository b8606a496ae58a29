"""Places an order in the built-in store, or in a connected one that takes orders."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from django.utils import timezone

from agents.base.messages import Money, Text, phrase
from agents.base.proposals import Proposal
from agents.base.results import CallStatus, Result
from agents.connectors.base import Connector, Family
from agents.connectors.commerce.base import PricingConnector, SellingConnector
from agents.connectors.commerce.orders import OrderAccess
from agents.models import Call, Channel, Order
from agents.models.events import record_connected_order
from agents.store import delivery, orders, proposals
from agents.store.dues import draft_notice, how_to_pay, other_total_notice
from agents.store.order_reports import costs, report
from agents.store.pricing import find_offers
from agents.store.quotes import Quote, quote
from agents.store.remote import RemoteOrder
from agents.store.reports import Declined, OrderReport, OrderState
from agents.store.requests import OrderRequest
from agents.store.terms import Terms, terms_of
from agents.tools.base import Context, Tool
from agents.tools.connected import Connected
from agents.tools.pricing_tool import completed, declined_result, quote_in, with_quoted_total
from console.text import N_

RECENT, MAX_RECENT = timedelta(days=1), 50
CLOCK_DRIFT = timedelta(minutes=10)
CHANGED = "Nothing was ordered: the catalogue changed just now. Try again."
REMEMBERED = N_("The delivery details are from their last order.")


class _CreateOrderBase(Tool[OrderRequest]):
    name = "create_order"
    label = "Place orders"
    description = (
        "Place an order when the customer asks to buy something. It works out prices and shipping. "
        "Where the shop wants a yes, this call shows the customer a summary and takes the yes itself, so do "
        "not ask first. If something is missing or unclear, nothing is ordered and the result says what to "
        "ask. To change an order that still waits for the yes, call again with all its items."
    )
    arguments = OrderRequest
    changes = True
    for_customers = True
    is_personal = True
    figures = proposals.QUOTE_FIGURES

    def confirmation(self, result: Result) -> Text:
        order = OrderReport.model_validate(result.data)
        if order.state == OrderState.DRAFT:
            return (draft_notice(order), other_total_notice(order))
        placed = phrase(
            "Order {number} is placed: {contents}. Total: {total}.",
            number=str(order.number),
            contents=order.contents,
            total=Money.of(order.total),
        )
        test = (" ", phrase("It is a test order, which takes no stock.")) if order.is_test else ()
        return (placed, other_total_notice(order), test, how_to_pay(order))

    def propose(self, context: Context, arguments: OrderRequest) -> Proposal | Result:
        terms = terms_of(context.shop)
        request = completed(context, arguments, terms)
        try:
            quoted = self._quote(context, terms, request)
            delivery.require_details(request, terms)
        except Declined as declined:
            return declined_result(context, declined)
        proposal = proposals.propose_order(request, quoted)
        if request != arguments:  # The customer has not seen them in this chat.
            proposal = proposal.model_copy(update={"needs_customer": REMEMBERED})
        if context.conversation.is_tool_calls_only:  # A program's repeats are told apart by their keys.
            return proposal
        return proposals.warn_if_repeated(proposal, _recent_orders(context, request))

    def _quote(self, context: Context, terms: Terms, request: OrderRequest) -> Quote:
        return quote(context.shop, terms, request, find_offers(context.shop, request))

    def _find_in_built_in_store(self, context: Context) -> Result | None:
        order = Order.objects.filter(shop=context.shop, placed_by=context.call_id).first()
        return _placed_result(report(order, context.principal)) if order else None


class CreateOrder(_CreateOrderBase):
    def with_connections(self, connectors: Sequence[Connector]) -> Tool[Any]:
        return CreateConnectedOrder().or_built_in(self, connectors)

    def run(self, context: Context, arguments: OrderRequest) -> Result:
        def price(terms: Terms) -> Quote:
            return _agreed(context, terms, request, quote(context.shop, terms, request, offers))

        request = completed(context, arguments, terms_of(context.shop))
        try:
            offers = find_offers(context.shop, request)
            with context.fenced():
                order = orders.place(context.conversation, context.call_id, request, price)
        except Declined as declined:
            return declined_result(context, declined)
        return _placed_result(report(order, context.principal))

    def read_back(self, context: Context, arguments: OrderRequest) -> Result | None:
        return self._find_in_built_in_store(context)


class CreateConnectedOrder(_CreateOrderBase, Connected[SellingConnector, OrderRequest]):
    family = Family.COMMERCE

    @property
    def is_offered(self) -> bool:
        return isinstance(self._provider, SellingConnector)

    @property
    def prices_orders(self) -> bool:
        return isinstance(self._provider, PricingConnector)

    def _quote(self, context: Context, terms: Terms, request: OrderRequest) -> Quote:
        return quote_in(self.provider, terms, request)

    def act(self, context: Context, arguments: OrderRequest) -> Result:
        terms = terms_of(context.shop)
        request = completed(context, arguments, terms)
        try:
            quoted = _agreed(context, terms, request, self._quote(context, terms, request))
            if context.conversation.channel != Channel.CONSOLE:
                return self._record_owner(context, self.provider.place(context.call_id, request, quoted))
            with context.fenced():  # The store would take a test for a real order.
                test = orders.place(context.conversation, context.call_id, request, lambda terms: quoted)
        except Declined as declined:
            return declined_result(context, declined)
        return _placed_result(report(test, context.principal).model_copy(update=costs(quoted)))

    def look_up(self, context: Context, arguments: OrderRequest) -> Result | None:
        if test := self._find_in_built_in_store(context):
            return test
        began = Call.objects.get(uid=context.call_id).admitted_at
        order = self.provider.placed_by(context.call_id, began - CLOCK_DRIFT) if began else None
        return self._record_owner(context, order) if order else None

    def _record_owner(self, context: Context, order: RemoteOrder) -> Result:
        access = OrderAccess(self.provider, context.principal)
        access.record_owner(order)
        if order.state != OrderState.DRAFT:
            connection = self.provider.connection.name
            record_connected_order(context.conversation, context.call_id, connection, order.number)
        return _placed_result(with_quoted_total(context, access.report(order, is_new=True), order))


def _agreed(context: Context, terms: Terms, request: OrderRequest, quoted: Quote) -> Quote:
    """Return a request's new quote, or refuse if that is no longer what was confirmed."""
    delivery.require_details(request, terms)
    context.require_agreed(proposals.propose_order(request, quoted), CHANGED)
    return quoted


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


def _placed_result(order: OrderReport) -> Result:
    summary = N_(f"Placed order {order.number} for {order.contents}, total {order.total}.")
    if order.state == OrderState.DRAFT:
        summary = N_(f"Made a checkout link, draft {order.number}. No order is placed until it is paid.")
    return Result.succeeded(summary, data=order.data(), subjects=(f"order:{order.number}",))


TOOL = CreateOrder()
