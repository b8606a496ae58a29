"""Finds a connected store's orders that somebody may reach, and reports them like the built-in store's."""

from dataclasses import dataclass

from agents.connectors import ownership
from agents.connectors.commerce.base import CommerceConnector
from agents.connectors.errors import Rejected, before_writing
from agents.models import Principal
from agents.store.orders import line_report
from agents.store.remote import RemoteLine, RemoteOrder
from agents.store.reports import (
    MAX_NAME,
    Declined,
    Line,
    Obstacle,
    OrderReport,
    OrderState,
    Problem,
    truncate,
)
from knowledge.money import money

KIND = "order"
MAX_OWNED = 1000
MAX_LINES = 50
NO_TOTAL = "N/A"
_CLOSED: dict[str, Problem] = {
    OrderState.CANCELLED: Problem.CANCELLED,
    OrderState.SHIPPED: Problem.SHIPPED,
    OrderState.FULFILLED: Problem.FULFILLED,
}


@dataclass(frozen=True)
class OrderAccess:
    """One person's view of one store."""

    store: CommerceConnector
    principal: Principal

    def find(self, number: str, detail: str) -> RemoteOrder:
        with before_writing():
            if (own := self._tied().get(number)) and (order := self.store.order(own)):
                return order
            try:
                return ownership.fetch_owned(
                    self.store.connection,
                    self.principal,
                    KIND,
                    number,
                    lambda: self._numbered(number),
                    detail=detail if ownership.is_private(detail) else "",  # Anything else costs no try.
                    proof=f"{self.store.proof}, and pass it as detail",
                    accounts=lambda order: order.accounts,
                )
            except ownership.NotOwner as refusal:
                problem = Problem.NO_ORDER if self.principal.is_staff else Problem.PROOF
                raise Declined(str(refusal), Obstacle(problem=problem)) from None

    def recent(self, most: int) -> list[RemoteOrder]:
        """Newest first."""
        if self.principal.is_staff:
            found = self.store.latest_orders()
        else:
            name = ownership.api_name(self.principal)
            latest = self.store.latest_orders(name) if name else []
            found = [each for each in latest if _is_named(each, name)]
            others = [each for each in self._tied().values() if each not in {order.id for order in found}]
            found += filter(None, map(self.store.order, others[:most]))
        return sorted(found, key=lambda order: order.placed_at, reverse=True)[:most]

    def record_owner(self, order: RemoteOrder) -> None:
        ownership.record_owner(self.store.connection, self.principal, KIND, order.reference)

    def report(self, order: RemoteOrder, *, is_new: bool = False) -> OrderReport:
        """Knowing one detail of an order earns a customer none of the others."""
        delivery = {"name": order.name, "phone": order.phone, "address": order.address}
        is_shown = is_new or self.principal.is_staff
        return OrderReport(
            number=order.number,
            state=order.state,
            placed_on=order.placed_at.astimezone(self.store.connection.shop.zone).date().isoformat(),
            items=tuple(_line(line, order.currency) for line in order.lines[:MAX_LINES]),
            items_left_out=len(order.lines[MAX_LINES:]),
            total=money(order.total, order.currency) if order.has_total else NO_TOTAL,
            tracking=order.tracking[:MAX_NAME],
            **{name: truncate(text, 500) for name, text in delivery.items() if is_shown},
        )

    def _tied(self) -> dict[str, str]:
        """The provider's ids by number, latest first."""
        references = ownership.owned_references(self.store.connection, self.principal, KIND, MAX_OWNED)
        return {number: pk for number, _, pk in (each.rpartition(" ") for each in references)}

    def _numbered(self, number: str) -> RemoteOrder | None:
        try:
            return self.store.order_numbered(number)
        except Rejected as refusal:
            # It may be the provider's way to say that there is no such order, which strangers are not told.
            if type(refusal) is Rejected and not self.principal.is_staff:
                return None
            raise


def require_open(order: RemoteOrder) -> None:
    if problem := _CLOSED.get(order.state):
        message = f"Order {order.number} is already {order.state}, so it was not changed."
        raise Declined(message, Obstacle(problem=problem), (subject(order),))
    if order.is_with_carrier:
        message = (
            f"Order {order.number} is already booked with a carrier, so only staff can stop it, in the store."
        )
        raise Declined(message, Obstacle(problem=Problem.SHIPPED), (subject(order),))


def subject(order: RemoteOrder) -> str:
    return f"order:{order.number}"


def _is_named(order: RemoteOrder, name: str) -> bool:
    return any(ownership.matches(name, known) for known in (*order.details, *order.accounts))


def _line(sold: RemoteLine, currency: str) -> Line:
    line = line_report(sold, currency)
    return line if sold.is_priced else line.model_copy(update={"unit_price": ""})
