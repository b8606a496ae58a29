"""Changes an order that has not been sent, in one step."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from agents.base.messages import Money, Text, phrase
from agents.base.notices import Notice
from agents.base.proposals import Proposal
from agents.base.results import CallStatus, Result
from agents.connectors.base import Connector, Family
from agents.connectors.commerce.base import EditingConnector
from agents.connectors.commerce.orders import OrderAccess, find_built_in, require_open
from agents.models import Order
from agents.store import changes, delivery, orders, proposals
from agents.store.dues import how_to_pay, other_total_notice
from agents.store.order_reports import report
from agents.store.remote import RemoteOrder
from agents.store.reports import Declined, Obstacle, OrderReport, Problem
from agents.store.requests import (
    LENIENT_NUMBER,
    MAX_ITEMS,
    NUMBER_NAMES,
    PAYMENT_NAMES,
    ItemChange,
    OrderChange,
    OrderCode,
    OrderNumber,
    WayToPay,
)
from agents.store.terms import Terms, terms_of
from agents.tools.base import Arguments, Context, Tool
from agents.tools.cancel_order import INVOICED, is_invoiced
from agents.tools.connected import Connected
from agents.tools.pricing_tool import declined_result, with_quoted_total
from console.errors import Refusal
from console.text import N_

CHANGED = "Nothing was changed: the order or the catalogue changed just now. Try again."
NOT_THE_BUYER = N_("They know the order's phone number, but it was placed from another chat.")
REFUND_DUE = N_("The order would cost less than was paid for it, so the shop would owe a refund.")
OTHER_FEE = N_("The new address has another shipping fee, and the order's total in the store stays as it is.")


class Change(OrderChange, frozen=True):
    number: Annotated[OrderNumber, LENIENT_NUMBER] = Field(validation_alias=NUMBER_NAMES)


class ConnectedChange(OrderChange, frozen=True):
    number: OrderCode = Field(min_length=1, validation_alias=NUMBER_NAMES)
    # Not offered, but read, so that a call with them is declined and not done by halves.
    items: SkipJsonSchema[list[ItemChange]] = Field([], max_length=MAX_ITEMS)
    payment: SkipJsonSchema[WayToPay] = Field(None, validation_alias=PAYMENT_NAMES)


class _ChangeOrderBase(Tool[Arguments]):
    name = "change_order"
    label = "Change orders"
    description = (
        "Change a placed order until it is shipped: its recipient, phone number, address or way to pay, and "
        "the size, colour or quantity of its items. Give all changes in one call. Where the shop wants a "
        "yes, this call takes it."
    )
    changes = True
    for_customers = True
    is_personal = True
    figures = proposals.QUOTE_FIGURES | {proposals.CHANGE: str}

    def confirmation(self, result: Result) -> Text:
        order = OrderReport.model_validate(result.data)
        changed = phrase(
            "Order {number} is changed. It is for {contents}. Total: {total}.",
            number=str(order.number),
            contents=order.contents,
            total=Money.of(order.total),
        )
        return (changed, other_total_notice(order), how_to_pay(order))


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
            context.require_agreed(_proposal(context, order, revision), CHANGED)
            return revision

        try:
            order = find_built_in(context.principal, arguments.number, arguments.detail)
            with context.fenced_with_followers(order) as followers:
                changes.apply(order, context.call_id, context.staff_label, agreed)
                if order.principal != context.principal:
                    for each in followers:
                        context.notify(each, *_news(order))
        except Declined as declined:
            return declined_result(context, declined)
        return _changed_result(report(order, context.principal))

    def read_back(self, context: Context, arguments: Change) -> Result | None:
        order = context.shop.orders.filter(events__call_id=context.call_id).first()
        return _changed_result(report(order, context.principal)) if order else None


class ChangeConnectedOrder(_ChangeOrderBase[ConnectedChange], Connected[EditingConnector, ConnectedChange]):
    """Changes an order's delivery in a connected store. Success is the order, read again, saying so."""

    description = (
        "Change the recipient, phone number or address of a placed order until it is shipped. Give all "
        "changes in one call. Where the shop wants a yes, this call takes it. Its items cannot be changed."
    )
    arguments = ConnectedChange
    family = Family.COMMERCE

    @property
    def is_offered(self) -> bool:
        return isinstance(self._provider, EditingConnector)

    def propose(self, context: Context, arguments: ConnectedChange) -> Proposal | Result:
        try:
            return self._proposal(context, arguments)[1]
        except Declined as declined:
            return declined.result

    def act(self, context: Context, arguments: ConnectedChange) -> Result:
        try:
            order, proposal = self._proposal(context, arguments)
        except Declined as declined:
            return declined.result
        context.require_agreed(proposal, CHANGED)
        self.provider.change_delivery(order, arguments.details)
        with suppress(Refusal):
            if shown := self.look_up(context, arguments):
                return shown
        summary = N_(f"Not done yet: {self.provider.label} has a request to change order {order.number}.")
        return Result(status=CallStatus.PENDING, summary=summary, subjects=proposal.subjects)

    def look_up(self, context: Context, arguments: ConnectedChange) -> Result | None:
        access = OrderAccess(self.provider, context.principal)
        order = access.find(arguments.number, "")
        if not self.provider.has_delivery(order, arguments.details):
            return None
        return _changed_result(with_quoted_total(context, access.report(order), order))

    def _proposal(self, context: Context, change: ConnectedChange) -> tuple[RemoteOrder, Proposal]:
        if change.items or change.payment or not change.details:
            message = (
                f"In {self.provider.label}, only an order's recipient, phone and address can be changed."
            )
            raise Declined(message, Obstacle(problem=Problem.NO_CHANGE))
        access, terms = OrderAccess(self.provider, context.principal), terms_of(context.shop)
        order = access.find(change.number, change.detail)
        require_open(order)
        delivery.check_details(change.phone, change.address, terms)
        has_other_fee = bool(change.address) and _check_new_address(order, change.address, terms)
        reason = NOT_THE_BUYER if not access.is_buyer(order) else OTHER_FEE if has_other_fee else ""
        proposal = proposals.propose_delivery_change(order, change.details)
        return order, proposal.model_copy(update={"needs_staff": reason})


def _check_new_address(order: RemoteOrder, address: str, terms: Terms) -> bool:
    """Raise `Declined` if a connected order cannot go there. Returns whether its shipping rule differs."""
    if not all(delivery.is_in(address, area) for area in order.areas):
        message = "Only staff can move this order to another ward, district or province, in the store."
        raise Declined(message, Obstacle(problem=Problem.NO_CHANGE))
    if not (terms.delivers and terms.shipping):
        return False
    present = ", ".join([order.address, *order.areas])
    return delivery.require_rule(address, terms.shipping) != delivery.rule_for(present, terms.shipping)


def _proposal(context: Context, order: Order, revision: changes.Revision) -> Proposal:
    """Propose a change. Staff decide one that could divert a parcel, outdate an invoice or need a refund."""
    proposal, reason = proposals.propose_change(order, revision), ""
    if not orders.may_see_delivery(order, context.principal):
        reason = NOT_THE_BUYER
    elif revision.quote.total < min(order.total, order.paid - order.refunded):
        reason = REFUND_DUE
    elif (revision.changes_items or revision.quote.total != order.total) and is_invoiced(context, proposal):
        reason = INVOICED
    return proposal.model_copy(update={"needs_staff": reason})


def _news(order: Order) -> tuple[str, Text]:
    told, total = report(order), Money(amount=order.total, currency=order.currency)
    words = Notice.CHANGED_BY_SHOP.message(number=str(order.number), contents=told.contents, total=total)
    return f"(The shop changed order {order.number}.)", (words, how_to_pay(told))


def _changed_result(order: OrderReport) -> Result:
    summary = N_(f"Changed order {order.number}. It is for {order.contents}, total {order.total}.")
    return Result.succeeded(summary, data=order.data(), subjects=(f"order:{order.number}",))


TOOL = ChangeOrder()
