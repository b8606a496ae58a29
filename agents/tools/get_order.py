"""Looks up one order, or the most recent ones."""

from collections.abc import Sequence
from typing import Annotated, Any

from django.db.models import prefetch_related_objects
from pydantic import Field

from agents.base.results import Result
from agents.connectors.base import Connector, Family
from agents.connectors.commerce.base import CommerceConnector
from agents.connectors.commerce.orders import OrderAccess, find_built_in
from agents.store import orders
from agents.store.reports import Declined, OrderReport, Orders
from agents.store.requests import LENIENT_NUMBER, NUMBER_NAMES, OrderCode, OrderNumber, Proof
from agents.store.return_reports import full_report
from agents.store.terms import terms_of
from agents.tools.base import Arguments, Context, Tool
from agents.tools.connected import Connected
from console.text import N_

RECENT = 5
NONE_KNOWN = "No recent order is known here. To find one, give both its number and the phone number on it."


class Lookup(Proof, frozen=True):
    number: Annotated[OrderNumber | None, LENIENT_NUMBER] = Field(
        None, description="Leave out to list recent orders", validation_alias=NUMBER_NAMES
    )


class ConnectedLookup(Proof, frozen=True):
    number: OrderCode = Field(
        "", description="Leave out to list recent orders", validation_alias=NUMBER_NAMES
    )


class _GetOrderBase(Tool[Arguments]):
    name = "get_order"
    label = "Look up orders"
    description = (
        "Get an order's state, items, total, payment, tracking and returns by its number, or the customer's "
        "recent orders. For an order that they placed on another device or elsewhere, give its number, and "
        "its phone number as detail."
    )
    changes = False
    for_customers = True
    is_personal = True


class GetOrder(_GetOrderBase[Lookup]):
    arguments = Lookup

    def with_connections(self, connectors: Sequence[Connector]) -> Tool[Any]:
        return GetConnectedOrder().or_built_in(self, connectors)

    def run(self, context: Context, arguments: Lookup) -> Result:
        principal, visible = context.principal, orders.visible_orders(context.principal)
        try:
            if arguments.number:  # Models write 0 for "none".
                found = [find_built_in(principal, arguments.number, arguments.detail)]
            else:
                found = list(visible[: RECENT + 1])
        except Declined as declined:
            return declined.result
        prefetch_related_objects(found, "lines", "events", "returns")
        terms = terms_of(context.shop)
        return _orders_result(
            [full_report(order, principal, terms) for order in found],
            "There are no orders yet." if principal.is_staff else NONE_KNOWN,
            older=visible.count() - RECENT if len(found) > RECENT else 0,
        )


class GetConnectedOrder(_GetOrderBase[ConnectedLookup], Connected[CommerceConnector, ConnectedLookup]):
    arguments = ConnectedLookup
    family = Family.COMMERCE

    def act(self, context: Context, arguments: ConnectedLookup) -> Result:
        access = OrderAccess(self.provider, context.principal)
        try:
            found = (
                [access.find(arguments.number, arguments.detail)]
                if arguments.number
                else access.recent(RECENT + 1)
            )
        except Declined as declined:
            return declined.result
        return _orders_result([access.report(order) for order in found], NONE_KNOWN)


def _orders_result(found: Sequence[OrderReport], if_none: str, older: int = 0) -> Result:
    shown = found[:RECENT]
    sentences = [N_(f"Order {order.number} is {order.state}.") for order in shown]
    if len(found) > RECENT:
        count = f" ({older})" if older else ""  # A connected store does not count them.
        sentences.append(N_(f"Older orders are left out{count}; ask for one by its number."))
    return Result.succeeded(
        " ".join(sentences) or if_none,
        data=Orders(orders=tuple(shown)).data(),
        subjects=tuple(f"order:{order.number}" for order in shown),
    )


TOOL = GetOrder()
