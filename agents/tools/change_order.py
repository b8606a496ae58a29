"""Changes an order that has not been sent, in one step."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from agents.base.messages import Money, Text, phrase
from agents.base.notices import Notice
from agents.base.proposals import Proposal
from agents.base.results import Result
from agents.connectors.base import Connector, Family
from agents.connectors.commerce.base import CommerceConnector
from agents.connectors.commerce.orders import find_built_in
from agents.models import Order
from agents.store import changes, orders, proposals
from agents.store.order_reports import report
from agents.store.reports import Declined, OrderReport
from agents.store.requests import LENIENT_NUMBER, NUMBER_NAMES, OrderChange, OrderNumber
from agents.tools.base import Arguments, Context, Tool
from agents.tools.cancel_order import INVOICED, is_invoiced
from agents.tools.connected import Connected
from agents.tools.pricing_tool import declined_result
from console.errors import Refusal
from console.text import N_

CHANGED = "Nothing was changed: the order or the catalogue changed just now. Try again."
NOT_THE_BUYER = N_("They know the order's phone number, but it was placed from another chat.")


class Change(OrderChange, frozen=True):
    number: Annotated[OrderNumber, LENIENT_NUMBER] = Field(validation_alias=NUMBER_NAMES)


class _ChangeOrderBase(Tool[Arguments]):
    name = "change_order"
    label = "Change orders"
    description = (
        "Change a placed order until it is shipped: its recipient, phone or address, and the size, colour or "
        "quantity of its items. Give all changes in one call. Where the shop wants a yes, this call takes it."
    )
    changes = True
    for_customers = True
    is_personal = True
    figures = proposals.QUOTE_FIGURES

    def confirmation(self, result: Result) -> Text:
        order = OrderReport.model_validate(result.data)
        return phrase(
            "Order {number} is changed. It is for {contents}. Total: {total}.",
            number=str(order.number),
            contents=order.contents,
            total=Money.of(order.total),
        )


class ChangeOrder(_ChangeOrderBase[Change]):
    arguments = Change

    def with_connections(self, connectors: Sequence[Connector]) -> Tool[Any]:
        return ChangeConnectedOrder().or_built_in(self, connectors)

    def propose(self, context: Context, arguments: Change) -> Proposal | Result:
        try:
            order = find_built_in(context.principal, arguments.number, arguments.detail)
            return _proposal(context, order, changes.revise(order, arguments))
        except Declined as declined:
            return declined_result(context, declined)

    def run(self, context: Context, arguments: Change) -> Result:
        def agreed() -> changes.Revision:
            revision = changes.revise(order, arguments)
            if not context.proposal or _proposal(context, order, revision).facts != context.proposal.facts:
                raise Refusal(CHANGED)
            return revision

        try:
            order = find_built_in(context.principal, arguments.number, arguments.detail)
            with context.fenced():
                is_elsewhere = order.principal != context.principal
                buyers = order.conversation.lock() if is_elsewhere else None
                changes.apply(order, context.call_id, context.staff_label, agreed)
                if buyers:
                    context.notify(buyers, *_news(order))
        except Declined as declined:
            return declined_result(context, declined)
        return _changed_result(report(order, context.principal))

    def read_back(self, context: Context, arguments: Change) -> Result | None:
        order = context.shop.orders.filter(events__call_id=context.call_id).first()
        return _changed_result(report(order, context.principal)) if order else None


class ChangeConnectedOrder(_ChangeOrderBase[Change], Connected[CommerceConnector, Change]):
    arguments = Change
    family = Family.COMMERCE

    @property
    def is_offered(self) -> bool:
        return False

    def act(self, context: Context, arguments: Change) -> Result:
        raise Refusal(f"{self.provider.label} cannot do this.")


def _proposal(context: Context, order: Order, revision: changes.Revision) -> Proposal:
    """Propose a change. Staff decide one that could divert somebody's parcel, or outdate an invoice."""
    proposal = proposals.propose_change(order, revision)
    if not orders.may_see_delivery(order, context.principal):
        return proposal.model_copy(update={"needs_staff": NOT_THE_BUYER})
    is_repriced = bool(revision.released) or any(units for _, units in revision.taken)
    if is_repriced and is_invoiced(context, proposal):
        return proposal.model_copy(update={"needs_staff": INVOICED})
    return proposal


def _news(order: Order) -> tuple[str, Text]:
    total = Money(amount=order.total, currency=order.currency)
    words = Notice.CHANGED_BY_SHOP.message(
        number=str(order.number), contents=report(order).contents, total=total
    )
    return f"(The shop changed order {order.number}.)", words


def _changed_result(order: OrderReport) -> Result:
    summary = N_(f"Changed order {order.number}. It is for {order.contents}, total {order.total}.")
    return Result.succeeded(summary, data=order.data(), subjects=(f"order:{order.number}",))


TOOL = ChangeOrder()
