"""Cancels an order that has not been fulfilled."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BaseModel, Field

from agents.commerce.reports import OrderReport, State
from agents.connectors.base import Connector, Family
from agents.connectors.commerce import Commerce, RemoteOrder
from agents.connectors.commerce_orders import Desk, require_open, subject
from agents.language import Language
from agents.models import Order
from agents.proposals import Proposal
from agents.results import CallStatus, Result
from agents.store import orders, proposals
from agents.store.declined import Declined
from agents.store.requests import LENIENT_NUMBER, NUMBER_NAMES, OrderCode, OrderNumber, Proof
from agents.tools.base import Arguments, Context, Tool
from agents.tools.connected import Connected
from audit.protocol.receipts import Risk
from console.errors import Refusal

_CONFIRMATIONS = {Language.ENGLISH: "Order {} is cancelled.", Language.VIETNAMESE: "Đã hủy đơn hàng {}."}


class Cancellation(BaseModel, frozen=True):
    number: Annotated[OrderNumber, LENIENT_NUMBER] = Field(
        description="The order's number", validation_alias=NUMBER_NAMES
    )


class ConnectedCancellation(Proof, frozen=True):
    number: OrderCode = Field(min_length=1, description="The order's number", validation_alias=NUMBER_NAMES)


class _Cancelling(Tool[Arguments]):
    name = "cancel_order"
    label = "Cancel orders"
    description = "Cancel a whole order when the customer asks to. A fulfilled order cannot be cancelled."
    changes = True
    for_customers = True
    is_personal = True
    figures = proposals.FIGURES
    action = "data.api.write"
    risk = Risk.MEDIUM

    def confirmation(self, result: Result, language: Language) -> str:
        return _CONFIRMATIONS[language].format(result.data["number"])


class CancelOrder(_Cancelling[Cancellation]):
    arguments = Cancellation

    def through(self, connectors: Sequence[Connector]) -> Tool[Any]:
        return CancelConnectedOrder().instead_of(self, connectors)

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
        return _cancelled(orders.report(order))

    def read_back(self, context: Context, arguments: Cancellation) -> Result | None:
        mine = Order.objects.filter(shop=context.shop, number=arguments.number, cancelled_by=context.call_id)
        return _cancelled(orders.report(order)) if (order := mine.first()) else None


class CancelConnectedOrder(_Cancelling[ConnectedCancellation], Connected[Commerce, ConnectedCancellation]):
    """It has succeeded only once the order, read again, says so."""

    arguments = ConnectedCancellation
    family = Family.COMMERCE

    def propose(self, context: Context, arguments: ConnectedCancellation) -> Proposal | Result:
        order = self._open(context, arguments)
        return order if isinstance(order, Result) else proposals.cancelling(order)

    def act(self, context: Context, arguments: ConnectedCancellation) -> Result:
        order = self._open(context, arguments)
        if isinstance(order, Result):
            return order
        self.provider.cancel(order)
        with suppress(Refusal):
            if shown := self.look_up(context, arguments):
                return shown
        return self._waiting(order)

    def look_up(self, context: Context, arguments: ConnectedCancellation) -> Result | None:
        desk = Desk(self.provider, context.principal)
        order = desk.find(arguments.number, "")
        if order.is_cancelled:
            return _cancelled(desk.report(order))
        return self._waiting(order) if order.state == State.CANCELLING else None

    def _open(self, context: Context, arguments: ConnectedCancellation) -> RemoteOrder | Result:
        try:
            order = Desk(self.provider, context.principal).find(arguments.number, arguments.detail)
            require_open(order)
        except Declined as declined:
            return declined.result
        return self._waiting(order) if order.state == State.CANCELLING else order

    def _waiting(self, order: RemoteOrder) -> Result:
        summary = f"Not done yet: {self.provider.label} has a request to cancel order {order.number}."
        return Result(status=CallStatus.PENDING, summary=summary, subjects=(subject(order),))


def _cancelled(order: OrderReport) -> Result:
    return Result(
        status=CallStatus.SUCCEEDED,
        summary=f"Cancelled order {order.number}.",
        data=order.data(),
        subjects=(f"order:{order.number}",),
    )


TOOL = CancelOrder()
