"""Records a request for a return, an exchange or a refund, which staff then decide."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pydantic import JsonValue

from agents.base.messages import Text, joined, phrase
from agents.base.proposals import Proposal, quoted
from agents.base.results import Result
from agents.connectors.base import Connector, Family
from agents.connectors.commerce.base import CommerceConnector, ReturningConnector
from agents.connectors.commerce.orders import OrderAccess, find_built_in, remote_contents
from agents.connectors.errors import UnknownOutcomeError, before_writing
from agents.models import Order, OrderLine, Return
from agents.models.events import record_return
from agents.store import orders, proposals, returns
from agents.store.remote import RemoteLine, RemoteOrder
from agents.store.reports import Declined, Obstacle, Problem
from agents.store.requests import ConnectedReturnRequest, ReturnRequest
from agents.store.return_reports import KINDS, contents, return_report
from agents.store.terms import terms_of
from agents.tools.base import Arguments, Context, Tool
from agents.tools.connected import Connected
from agents.tools.transfer_to_human import ask_for_a_person
from console.errors import Refusal
from console.text import N_

MAX_NOTE = 300
CHANGED = "No return was requested: the order's returns changed just now. Try again."


class _RequestReturnBase(Tool[Arguments]):
    name = "request_return"
    label = "Request returns"
    description = (
        "Ask the shop's staff for a return, exchange or refund of an order that was shipped or delivered. It "
        "only records the request: staff decide later, and the customer is told here. Where the shop wants a "
        "yes, this call takes it."
    )
    changes = True
    for_customers = True
    is_personal = True
    waits_for_staff = True
    figures = proposals.FIGURES

    def confirmation(self, result: Result) -> Text:
        return phrase(
            "Your request about order {number} is recorded ({kind}: {contents}). The shop has yet to decide, "
            "and I will tell you here when it does.",
            number=str(result.data["number"]),
            kind=KINDS[str(result.data["return_kind"])],
            contents=str(result.data["contents"]),
        )


class RequestReturn(_RequestReturnBase[ReturnRequest]):
    arguments = ReturnRequest

    def with_connections(self, connectors: Sequence[Connector]) -> Tool[Any]:
        return RequestConnectedReturn().or_built_in(self, connectors)

    def propose(self, context: Context, arguments: ReturnRequest) -> Proposal | Result:
        try:
            order = find_built_in(context.principal, arguments.number, arguments.detail)
            units = returns.units_asked(order, terms_of(context.shop), arguments.items)
        except Declined as declined:
            return declined.result
        return _proposal(order, units, arguments)

    def run(self, context: Context, arguments: ReturnRequest) -> Result:
        try:
            order = find_built_in(context.principal, arguments.number, arguments.detail)
            with context.fenced():
                orders.lock(order)
                return self.read_back(context, arguments) or _result(_record(context, order, arguments))
        except Declined as declined:
            return declined.result

    def read_back(self, context: Context, arguments: ReturnRequest) -> Result | None:
        request = Return.objects.filter(order__shop=context.shop, requested_by=context.call_id).first()
        return _result(request) if request else None


class RequestConnectedReturn(
    _RequestReturnBase[ConnectedReturnRequest], Connected[CommerceConnector, ConnectedReturnRequest]
):
    """Asks for a return in a connected store, or says that a person is needed if the store takes none."""

    description = (
        "Ask the shop's staff for a return or exchange of an order that was shipped or delivered. It only "
        "passes the request on: staff decide later, and get_order shows what they decided. Where the shop "
        "wants a yes, this call takes it."
    )
    arguments = ConnectedReturnRequest
    family = Family.COMMERCE

    def confirmation(self, result: Result) -> Text:
        return phrase(
            "Your request about order {number} is recorded: {contents}. The shop has yet to decide.",
            number=str(result.data["number"]),
            contents=str(result.data["contents"]),
        )

    def propose(self, context: Context, arguments: ConnectedReturnRequest) -> Proposal | Result:
        try:
            return self._prepare(context, arguments)[-1]
        except Declined as declined:
            return declined.result

    def act(self, context: Context, arguments: ConnectedReturnRequest) -> Result:
        try:
            store, order, lines, proposal = self._prepare(context, arguments)
        except Declined as declined:
            return declined.result
        context.require_agreed(proposal, CHANGED)
        if not store.shows_returns:
            with context.fenced():
                ask_for_a_person(context.conversation)
        store.request_return(
            order, lines, f"{_mark(context)} {arguments.kind}: {arguments.reason}"[:MAX_NOTE]
        )
        with suppress(Refusal):
            if shown := self.look_up(context, arguments):
                return shown
        raise UnknownOutcomeError(f"{store.label} took the request, and the order does not show it.")

    def look_up(self, context: Context, arguments: ConnectedReturnRequest) -> Result | None:
        access = OrderAccess(self.provider, context.principal)
        order = access.find(arguments.number, "")
        made = next((each for each in order.returns if each.note.startswith(_mark(context))), None)
        if made is None:
            return None
        return _recorded(order.number, access.return_report(made).data() | {"sends_no_news": True})

    def _prepare(
        self, context: Context, arguments: ConnectedReturnRequest
    ) -> tuple[ReturningConnector, RemoteOrder, list[RemoteLine], Proposal]:
        store, access = self.provider, OrderAccess(self.provider, context.principal)
        terms = terms_of(context.shop)
        is_taken = arguments.kind != "refund" and terms.return_days
        if not (isinstance(store, ReturningConnector) and is_taken):
            raise Declined(returns.NEEDS_PERSON, Obstacle(problem=Problem.NO_RETURNS))
        if not arguments.number:
            raise Declined("Give the order's number.", Obstacle(problem=Problem.NO_ORDER))
        order = access.find(arguments.number, arguments.detail)
        returns.require_returnable(order, terms, context.shop.zone)
        with before_writing():
            left = {line: line.quantity for line in store.returnable(order)}
        units = returns.choose_units(order, [*left], left, arguments.items)
        lines = [replace(line, quantity=count) for line, count in units.items()]
        value = sum((line.unit_price * line.quantity for line in lines), Decimal(0))
        return store, order, lines, _ask(order.number, units, remote_contents(lines), value, arguments)


def _mark(context: Context) -> str:
    """Return the start of a request's note, by which it is found after a lost answer."""
    return f"[{context.call_id.hex[-12:]}]"


def _proposal(order: Order, units: returns.Units, arguments: ReturnRequest) -> Proposal:
    return _ask(order.number, units, contents(order, units), returns.credit_for(order, units), arguments)


def _ask(
    number: int | str,
    units: dict[OrderLine, int] | dict[RemoteLine, int],
    items: str,
    value: Decimal,
    arguments: ReturnRequest | ConnectedReturnRequest,
) -> Proposal:
    facts = [phrase("{items}.", items=items)]
    if arguments.reason:
        facts.append(phrase("Reason: {value}", value=quoted(arguments.reason)))
    return Proposal(
        title=phrase(
            "Ask the shop about order {number} ({kind})", number=str(number), kind=KINDS[arguments.kind]
        ),
        detail=joined("\n", facts),
        figures={
            "total": f"{value.normalize():f}",
            "quantity": str(sum(units.values())),
            "product": ", ".join(line.product for line in units),
        },
        subjects=(f"order:{number}",),
    )


def _record(context: Context, order: Order, arguments: ReturnRequest) -> Return:
    """Add the request to a locked order, if it is still what was agreed to."""
    units = returns.units_asked(order, terms_of(context.shop), arguments.items)
    context.require_agreed(_proposal(order, units, arguments), CHANGED)
    request = Return(
        order=order,
        kind=arguments.kind,
        reason=arguments.reason,
        requested_by=context.call_id,
        is_from_elsewhere=not orders.may_see_delivery(order, context.principal),
    )
    returns.add(request, units, context.staff_label)
    record_return(context.conversation, request)
    return request


def _result(request: Return) -> Result:
    return _recorded(request.order.number, return_report(request).data())


def _recorded(number: int | str, report: dict[str, JsonValue]) -> Result:
    data = report | {"number": number, "return_state": Return.Status.REQUESTED.value}
    summary = N_(f"Recorded a request about order {number}. Staff have yet to decide it.")
    return Result.succeeded(summary, data=data, subjects=(f"order:{number}",))


TOOL = RequestReturn()
