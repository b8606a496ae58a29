"""Looks up one order, or the most recent ones."""

from typing import Annotated

from pydantic import BaseModel, Field

from agents.commerce.reports import Orders
from agents.results import CallStatus, Result
from agents.store import orders
from agents.store.declined import Declined
from agents.store.requests import LENIENT_NUMBER, NUMBER_NAMES, OrderNumber
from agents.tools.base import Context, Tool
from audit.protocol.receipts import Risk

RECENT = 5


class Lookup(BaseModel, frozen=True):
    number: Annotated[OrderNumber | None, LENIENT_NUMBER] = Field(
        None, description="Leave out to list recent orders", validation_alias=NUMBER_NAMES
    )


class GetOrder(Tool[Lookup]):
    name = "get_order"
    label = "Look up orders"
    description = "Get an order's state, items and total by its number, or the customer's recent orders."
    arguments = Lookup
    changes = False
    for_customers = True
    is_personal = True
    action = "data.api.read"
    risk = Risk.LOW

    def run(self, context: Context, arguments: Lookup) -> Result:
        try:
            if arguments.number:  # Models write 0 for "none".
                found = [orders.find_order(context.shop, context.principal, arguments.number)]
            else:
                found = list(orders.reachable(context.shop, context.principal)[: RECENT + 1])
        except Declined as declined:
            return declined.result
        shown = found[:RECENT]
        sentences = [f"Order {order.number} is {order.status}." for order in shown]
        if len(found) > RECENT:
            sentences.append("Older orders are left out; ask for one by its number.")
        return Result(
            status=CallStatus.SUCCEEDED,
            summary=" ".join(sentences) or "There are no orders yet.",
            data=Orders(orders=tuple(map(orders.report, shown))).data(),
            subjects=tuple(map(orders.subject, shown)),
        )


TOOL = GetOrder()
