"""Finds the order that an invoice is made from. Its lines and prices never come from the model."""

from dataclasses import dataclass
from uuid import NAMESPACE_URL, UUID, uuid5

from pydantic import Field

from agents.connectors.commerce.base import CommerceConnector
from agents.connectors.commerce.orders import OrderAccess, find_built_in
from agents.connectors.invoicing.amounts import SoldItem
from agents.connectors.registry import connectors_of
from agents.models import Conversation, OrderLine
from agents.store import orders, remote
from agents.store.remote import RemoteOrder
from agents.store.reports import OrderState
from agents.store.requests import NUMBER_NAMES, OrderCode, Proof
from console.errors import Refusal

MAX_NAME = 250
MAX_CODE = 50
MAX_LINES = 200
_INVOICEABLE = (
    OrderState.PLACED,
    OrderState.PACKED,
    OrderState.SHIPPED,
    OrderState.DELIVERED,
    OrderState.FULFILLED,
)
_NOT_THE_SUM = "its total is not the sum of its lines, so staff have to invoice its shipping or discounts"


class OrderArguments(Proof, frozen=True):
    order: OrderCode = Field("", description="The order's number", validation_alias=NUMBER_NAMES)


@dataclass(frozen=True)
class Sale:
    """An order from the built-in store or a connected one, as far as its invoice needs it."""

    key: UUID
    """The key of the order's only invoice. It depends on the order alone, not on a connection or series."""
    sold: tuple[SoldItem, ...]
    order: str = ""
    buyer: str = ""
    obstacle: str = ""
    """Why the order cannot be invoiced now. Blank if it can."""

    @property
    def subjects(self) -> tuple[str, ...]:
        return (f"order:{self.order}",) if self.order else ()


def find_sale(conversation: Conversation, arguments: OrderArguments) -> Sale:
    """Find an order in the store that the agent's order tools use, under the same ownership rules."""
    agent, principal = conversation.agent, conversation.principal
    store = next((each for each in connectors_of(agent) if isinstance(each, CommerceConnector)), None)
    if store is None:
        if not (arguments.order.isdecimal() and len(arguments.order) < 10):
            raise Refusal("Give the order's number, such as 1001.")
        order = find_built_in(principal, int(arguments.order), arguments.detail)
        buyer = order.name if orders.may_see_delivery(order, principal) else ""
        sold, obstacle = tuple(map(_sold_item, order.lines.all())), _obstacle(order.status, order.currency)
        if not obstacle and (order.discount or order.shipping or order.credited):
            obstacle = _NOT_THE_SUM
        return Sale(uuid5(order.placed_by, "invoice"), sold, str(order.number), buyer, obstacle)
    if not store.connection.enabled:
        raise Refusal(f"The order cannot be read: the connection {store.connection.name} is switched off.")
    found = OrderAccess(store, principal).find(arguments.order, arguments.detail)
    return _from_remote_order(store.kind, found, principal.is_staff)


def _from_remote_order(kind: str, order: RemoteOrder, is_for_staff: bool) -> Sale:
    """Build a sale from a connected store's order. Only staff get the buyer's name.

    A customer who knows one detail of an order must not learn another.
    """
    sold = tuple(_sold_item(line) for line in order.lines if line.quantity > 0)
    obstacle = _obstacle(order.state, order.currency)
    if not obstacle and sum(each.price * each.quantity for each in sold) != order.total:
        obstacle = _NOT_THE_SUM
    if not obstacle and not all(line.is_priced for line in order.lines):
        obstacle = "the store does not tell the price of each line, so staff have to invoice it"
    if len(sold) > MAX_LINES:
        obstacle = f"it has over {MAX_LINES} lines"
    key = uuid5(NAMESPACE_URL, f"keepword:invoice:{kind}:{order.id}")
    buyer = order.name if is_for_staff and "*" not in order.name else ""
    return Sale(key, sold, order.number, buyer, obstacle)


def _sold_item(line: OrderLine | remote.RemoteLine) -> SoldItem:
    name = f"{line.product} ({line.variant})" if line.variant else line.product
    return SoldItem(name[:MAX_NAME], line.sku[:MAX_CODE], line.quantity, line.unit_price)


def _obstacle(state: str, currency: str) -> str:
    if state not in _INVOICEABLE:
        return f"its state is “{state}”"
    if currency != "VND":
        prices = f"are in {currency}" if currency else "name no currency"
        return f"invoices are in VND only, and its prices {prices}"
    return ""
