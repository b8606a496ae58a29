"""Cancels an order that has not been fulfilled."""

from typing import Annotated

from pydantic import BaseModel, Field

from agents.language import Language
from agents.models import Order
from agents.proposals import Proposal
from agents.results import CallStatus, Result
from agents.store import orders, proposals
from agents.store.declined import Declined
from agents.store.requests import LENIENT_NUMBER, NUMBER_NAMES, OrderNumber
from agents.tools.base import Context, Tool
from audit.protocol.receipts import Risk

_CONFIRMATIONS = {Language.ENGLISH: "Order {} is cancelled.", Language.VIETNAMESE: "Đã hủy đơn hàng {}."}


class Cancellation(BaseModel, frozen=True):
    number: Annotated[OrderNumber, LENIENT_NUMBER] = Field(
        description="The order's number", validation_alias=NUMBER_NAMES
    )


class CancelOrder(Tool[Cancellation]):
    name = "cancel_order"
    label = "Cancel orders"
    description = "Cancel a whole order when the customer asks to. A fulfilled order cannot be cancelled."
    arguments = Cancellation
    changes = True
    for_customers = True
    is_personal = True
    figures = proposals.FIGURES
    action = "data.api.write"
    risk = Risk.MEDIUM

    def propose(self, context: Context, arguments: Cancellation) -> Proposal | Result:
        try:
            order = orders.find_order(context.shop, context.principal, arguments.number)
            orders.require_open(order)
        except Declined as declined:
            return declined.result
        return proposals.cancelling(order)

    def run(self, context: Context, arguments: Cancellation) -> Result:
        try:
            order = orders.find_order(context.shop, context.principal, arguments.number)
            with context.fenced():
                orders.close(order, Order.Status.CANCELLED, context.call_id)
        except Declined as declined:
            return declined.result
        return _cancelled(order)

    def read_back(self, context: Context, arguments: Cancellation) -> Result | None:
        mine = Order.objects.filter(shop=context.shop, number=arguments.number, cancelled_by=context.call_id)
        return _cancelled(order) if (order := mine.first()) else None

    def confirmation(self, result: Result, language: Language) -> str:
        return _CONFIRMATIONS[language].format(result.data["number"])


def _cancelled(order: Order) -> Result:
    return Result(
        status=CallStatus.SUCCEEDED,
        summary=f"Cancelled order {order.number}.",
        data=orders.report(order).data(),
        subjects=(orders.subject(order),),
    )


TOOL = CancelOrder()
