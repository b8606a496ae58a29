"""Cancels an order that has not been sent, or a request that still waits for staff."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field

from agents.base.catalogues import ENGLISH
from agents.base.language import language_of
from agents.base.messages import Text, Translations, phrase
from agents.base.notices import Notice
from agents.base.proposals import Proposal
from agents.base.results import CallStatus, Result
from agents.connectors.base import Connector, Family
from agents.connectors.commerce.base import CommerceConnector
from agents.connectors.commerce.orders import OrderAccess, find_built_in, require_open, subject
from agents.llm.router.intents import cancel_target
from agents.llm.router.order_matching import OrderDescription
from agents.models import Approval, Call, Order
from agents.models.approvals import staff_requests
from agents.store import orders, proposals
from agents.store.dues import HOLDS_MONEY, unrefunded_notice
from agents.store.order_reports import report
from agents.store.remote import RemoteOrder
from agents.store.reports import Declined, OrderReport, OrderState
from agents.store.requests import LENIENT_NUMBER, NUMBER_NAMES, OrderCode, OrderNumber, Proof
from agents.tools.base import Arguments, Context, Tool
from agents.tools.connected import Connected
from agents.tools.ordered_goods import goods_in_order, request_meant_by
from agents.tools.transfer_to_human import ask_for_a_person
from audit.protocol.receipts import Status
from console.errors import Refusal
from console.text import N_

NUMBER = "The order's number. Leave it out to withdraw a request that still waits for the shop's approval"
INVOICED = "This order has an invoice, which a person has to cancel or adjust."
NOTHING_WAITS = N_("Nothing was cancelled: no request waits for approval. Give the order's number.")


class Cancellation(Proof, frozen=True):
    number: Annotated[OrderNumber | None, LENIENT_NUMBER] = Field(
        None, description=NUMBER, validation_alias=NUMBER_NAMES
    )


class ConnectedCancellation(Proof, frozen=True):
    number: OrderCode = Field("", description=NUMBER, validation_alias=NUMBER_NAMES)


class _CancelOrderBase(Tool[Arguments]):
    name = "cancel_order"
    label = "Cancel orders"
    description = (
        "Cancel a whole order when the customer asks to. Where the shop wants a yes, this call takes it. An "
        "order that has been sent cannot be cancelled. To swap a product for another, cancel the order, and "
        "once that has succeeded call create_order with everything that they still want."
    )
    changes = True
    for_customers = True
    is_personal = True
    figures = proposals.FIGURES

    def confirmation(self, result: Result) -> Text:
        if isinstance(withdrawn := result.data.get("withdrawn"), dict):
            uid = result.data.get("approval")  # Version 1 stored only the words.
            request = Approval.objects.filter(uid=uid).first() if isinstance(uid, str) else None
            text = request.proposal.headline if request else Translations(by_language=withdrawn)
            return Notice.TAKEN_BACK.message(request=text)
        order = OrderReport.model_validate(result.data)
        cancelled = phrase("Order {number} is cancelled.", number=str(order.number))
        return (cancelled, notice) if (notice := unrefunded_notice(order)) else cancelled


class CancelOrder(_CancelOrderBase[Cancellation]):
    arguments = Cancellation

    def with_connections(self, connectors: Sequence[Connector]) -> Tool[Any]:
        return CancelConnectedOrder().or_built_in(self, connectors)

    def propose(self, context: Context, arguments: Cancellation) -> Proposal | Result:
        if not arguments.number:
            return _propose_withdrawal(context)
        try:
            order = find_built_in(context.principal, arguments.number, arguments.detail)
            orders.require_open(order)
        except Declined as declined:
            return declined.result
        return _refuse_if_another_is_meant(context, order) or _propose_cancellation(context, order)

    def run(self, context: Context, arguments: Cancellation) -> Result:
        if not arguments.number:
            return _withdraw(context)
        try:
            order = find_built_in(context.principal, arguments.number, arguments.detail)
            with context.fenced_with_followers(order) as followers:
                orders.cancel(order, by=context.staff_label, call_id=context.call_id)
                if context.principal.is_staff and order.principal != context.principal:
                    for each in followers:
                        context.notify(each, *cancellation_news(order))
        except Declined as declined:
            return declined.result
        return _cancelled_result(report(order, context.principal))

    def read_back(self, context: Context, arguments: Cancellation) -> Result | None:
        if not arguments.number:
            return _withdrawal_result(context)
        mine = Order.objects.filter(shop=context.shop, number=arguments.number, cancelled_by=context.call_id)
        return _cancelled_result(report(order, context.principal)) if (order := mine.first()) else None


class CancelConnectedOrder(
    _CancelOrderBase[ConnectedCancellation], Connected[CommerceConnector, ConnectedCancellation]
):
    """Cancels in a connected store. It has succeeded only once the order, read again, says so."""

    arguments = ConnectedCancellation
    family = Family.COMMERCE

    def propose(self, context: Context, arguments: ConnectedCancellation) -> Proposal | Result:
        if not arguments.number:
            return _propose_withdrawal(context)
        order = self._find_open_order(context, arguments)
        return order if isinstance(order, Result) else _propose_cancellation(context, order)

    def act(self, context: Context, arguments: ConnectedCancellation) -> Result:
        if not arguments.number:
            return _withdraw(context)
        order = self._find_open_order(context, arguments)
        if isinstance(order, Result):
            return order
        if order.payment_state in HOLDS_MONEY:  # Staff have to see to the refund.
            with context.fenced():
                ask_for_a_person(context.conversation)
        self.provider.cancel(order)
        with suppress(Refusal):
            if shown := self.look_up(context, arguments):
                return shown
        return self._pending_result(order)

    def look_up(self, context: Context, arguments: ConnectedCancellation) -> Result | None:
        if not arguments.number:
            return _withdrawal_result(context)
        access = OrderAccess(self.provider, context.principal)
        order = access.find(arguments.number, "")
        if order.is_cancelled:
            return _cancelled_result(access.report(order))
        return self._pending_result(order) if order.state == OrderState.CANCELLING else None

    def _find_open_order(self, context: Context, arguments: ConnectedCancellation) -> RemoteOrder | Result:
        try:
            order = OrderAccess(self.provider, context.principal).find(arguments.number, arguments.detail)
            require_open(order)
        except Declined as declined:
            return declined.result
        return self._pending_result(order) if order.state == OrderState.CANCELLING else order

    def _pending_result(self, order: RemoteOrder) -> Result:
        summary = N_(f"Not done yet: {self.provider.label} has a request to cancel order {order.number}.")
        return Result(status=CallStatus.PENDING, summary=summary, subjects=(subject(order),))


def cancellation_news(order: Order) -> tuple[str, Text]:
    """Return the note for the history, and the words for a customer whose order the shop has cancelled."""
    told = report(order)
    words = (
        Notice.CANCELLED_BY_SHOP.message(order=f"{order.number} ({told.contents})"),
        unrefunded_notice(told),
    )
    return f"(The shop cancelled order {order.number}.)", words


def _refuse_if_another_is_meant(context: Context, order: Order) -> Result | None:
    """Refuse to cancel an order if the customer's own words plainly name the goods of another."""
    text = context.request
    if context.principal.is_staff or not (target := cancel_target(text, language_of([text]))):
        return None
    described, goods = OrderDescription.of(target.words, target.lexicon), {}
    for each in orders.visible_orders(context.principal).filter(status__in=Order.OPEN):
        goods[each.number] = goods_in_order(each)
    named = [number for number in described.best_of(goods) if described.is_explained_by(goods[number])]
    if not (described.words and named) or order.number in named:
        return None
    summary = N_(
        f"Nothing was cancelled: what the customer named is in order {named[0]}, not {order.number}."
    )
    return Result.failed(summary)


def is_invoiced(context: Context, proposal: Proposal) -> bool:
    return Call.objects.filter(
        tool="create_invoice",
        outcome__chain__shop=context.shop,
        outcome__subjects__overlap=[*proposal.subjects],
        outcome__status=Status.SUCCESS,
    ).exists()


def _propose_cancellation(context: Context, order: Order | RemoteOrder) -> Proposal:
    proposal = proposals.propose_cancellation(order)
    return (
        proposal.model_copy(update={"needs_staff": INVOICED}) if is_invoiced(context, proposal) else proposal
    )


def _propose_withdrawal(context: Context) -> Proposal | Result:
    """Propose to withdraw a waiting request. If the customer has others, they are asked first."""
    if not (requests := staff_requests(context.conversation)):
        return Result.failed(NOTHING_WAITS)
    meant = request_meant_by(context.request, requests)
    proposal = Proposal(
        title=phrase("Cancel the request that waits"),
        detail=meant.proposal.detail,
        subjects=(f"approval:{meant.uid}",),
    )
    if len(requests) > 1 or context.principal.orders.filter(status__in=Order.OPEN).exists():
        return proposal.with_warning(
            "The customer may mean another order.", phrase("If you meant another order, say which.")
        )
    return proposal


def _withdraw(context: Context) -> Result:
    with context.fenced():
        for request in staff_requests(context.conversation):
            if context.proposal and f"approval:{request.uid}" in context.proposal.subjects:
                context.withdraw(request, context.turn)
    return _withdrawal_result(context) or Result.failed(NOTHING_WAITS)


def _withdrawal_result(context: Context) -> Result | None:
    if (request := context.turn.decisions.filter(state=Approval.State.WITHDRAWN).last()) is None:
        return None
    return Result.succeeded(
        f"Cancelled the request that waited for approval. {request.wording}",
        data={"withdrawn": {ENGLISH: str(request.wording)}, "approval": str(request.uid)},
    )


def _cancelled_result(order: OrderReport) -> Result:
    summary = N_(f"Cancelled order {order.number}.")
    if unrefunded_notice(order):
        summary = N_(f"Cancelled order {order.number}. It was paid, and no money was returned.")
    return Result.succeeded(summary, data=order.data(), subjects=(f"order:{order.number}",))


TOOL = CancelOrder()
