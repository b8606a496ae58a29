"""Records a request for a return, an exchange or a refund, which staff then decide."""

from collections.abc import Sequence
from typing import Any

from agents.base.messages import Text, joined, phrase
from agents.base.proposals import Proposal, quoted
from agents.base.results import Result
from agents.connectors.base import Connector, Family
from agents.connectors.commerce.base import CommerceConnector
from agents.connectors.commerce.orders import find_built_in
from agents.models import Order, Return
from agents.store import orders, proposals, returns
from agents.store.reports import Declined, Obstacle, Problem
from agents.store.requests import ConnectedReturnRequest, ReturnRequest
from agents.store.return_reports import KINDS, contents, return_report
from agents.store.terms import terms_of
from agents.tools.base import Arguments, Context, Tool
from agents.tools.connected import Connected
from console.errors import Refusal
from console.text import N_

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
    """Says that a person is needed, since a connected store's returns are handled in that store."""

    arguments = ConnectedReturnRequest
    family = Family.COMMERCE

    def propose(self, context: Context, arguments: ConnectedReturnRequest) -> Result:
        return self.act(context, arguments)

    def act(self, context: Context, arguments: ConnectedReturnRequest) -> Result:
        return Declined(returns.NEEDS_PERSON, Obstacle(problem=Problem.NO_RETURNS)).result


def _proposal(order: Order, units: returns.Units, arguments: ReturnRequest) -> Proposal:
    facts = [phrase("{items}.", items=contents(order, units))]
    if arguments.reason:
        facts.append(phrase("Reason: {value}", value=quoted(arguments.reason)))
    return Proposal(
        title=phrase(
            "Ask the shop about order {number} ({kind})", number=str(order.number), kind=KINDS[arguments.kind]
        ),
        detail=joined("\n", facts),
        figures={
            "total": f"{returns.credit_for(order, units).normalize():f}",
            "quantity": str(sum(units.values())),
            "product": ", ".join(line.product for line in units),
        },
        subjects=(orders.subject(order),),
    )


def _record(context: Context, order: Order, arguments: ReturnRequest) -> Return:
    """Add the request to a locked order, if it is still what was agreed to."""
    units = returns.units_asked(order, terms_of(context.shop), arguments.items)
    if not context.proposal or _proposal(order, units, arguments).facts != context.proposal.facts:
        raise Refusal(CHANGED)
    request = Return(
        order=order,
        kind=arguments.kind,
        reason=arguments.reason,
        requested_by=context.call_id,
        is_from_elsewhere=not orders.may_see_delivery(order, context.principal),
    )
    returns.add(request, units, context.staff_label)
    return request


def _result(request: Return) -> Result:
    number = request.order.number
    data = return_report(request).data() | {"number": number, "return_state": Return.Status.REQUESTED.value}
    summary = N_(f"Recorded a request about order {number}. Staff have yet to decide it.")
    return Result.succeeded(summary, data=data, subjects=(orders.subject(request.order),))


TOOL = RequestReturn()
