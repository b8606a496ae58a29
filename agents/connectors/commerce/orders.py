"""Finds the orders that a person may see, in either kind of store, and reports connected ones."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from agents.connectors import ownership
from agents.connectors.commerce.base import CommerceConnector
from agents.connectors.errors import Rejected, before_writing
from agents.models import Call, Connection, Order, Principal
from agents.store.order_reports import line_report
from agents.store.orders import visible_orders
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
from audit.protocol.receipts import Status
from knowledge.money import money

KIND = "order"
MAX_OWNED = 1000
MAX_LINES = 50
NO_TOTAL = "N/A"
_CLOSED: dict[str, Problem] = {
    OrderState.CANCELLED: Problem.CANCELLED,
    OrderState.SHIPPED: Problem.SHIPPED,
    OrderState.DELIVERED: Problem.FULFILLED,
    OrderState.FULFILLED: Problem.FULFILLED,
}


@dataclass(frozen=True)
class OrderAccess:
    """One person's access to the orders of one connected store."""

    store: CommerceConnector
    principal: Principal

    def find(self, number: str, detail: str) -> RemoteOrder:
        """Fetch an order that this person owns or can prove with `detail`. Otherwise raise `Declined`."""
        with before_writing():
            if (order_id := self._owned_ids().get(number)) and (order := self.store.order(order_id)):
                return order
            return _fetch_owned(
                self.store.connection,
                self.principal,
                number,
                lambda: self._fetch_by_number(number),
                detail,
                self.store.proof,
                lambda order: order.accounts,
            )

    def recent(self, most: int) -> list[RemoteOrder]:
        """Return the latest orders that this person may see, newest first."""
        if self.principal.is_staff:
            found = self.store.latest_orders()
        else:
            name = ownership.api_name(self.principal)
            latest = self.store.latest_orders(name) if name else []
            found = [each for each in latest if ownership.any_match([name], each.details + each.accounts)]
            listed = {order.id for order in found}
            others = [each for each in self._owned_ids().values() if each not in listed]
            found += filter(None, map(self.store.order, others[:most]))
        return sorted(found, key=lambda order: order.placed_at, reverse=True)[:most]

    def is_buyer(self, order: RemoteOrder) -> bool:
        """Whether this person is staff, placed the order here, or is its buyer by the shop's word."""
        name = ownership.api_name(self.principal)
        if self.principal.is_staff or (name and ownership.any_match([name], order.details + order.accounts)):
            return True
        return Call.objects.filter(
            step__turn__conversation__principal=self.principal,
            tool="create_order",
            system=self.store.identity,
            outcome__subjects__contains=[subject(order)],
            outcome__status=Status.SUCCESS,
        ).exists()

    def record_owner(self, order: RemoteOrder) -> None:
        ownership.record_owner(self.store.connection, self.principal, KIND, order.reference)

    def report(self, order: RemoteOrder, *, is_new: bool = False) -> OrderReport:
        """Describe an order for a tool's result.

        Only staff, or whoever has just placed it, see its delivery details. Knowing one detail must not
        reveal the others.
        """
        delivery = {"name": order.name, "phone": order.phone, "address": order.address}
        is_shown = is_new or self.principal.is_staff
        return OrderReport(
            number=order.number,
            state=order.state,
            placed_on=order.placed_at.astimezone(self.store.connection.shop.zone).date().isoformat(),
            items=tuple(_line_report(line, order.currency) for line in order.lines[:MAX_LINES]),
            items_left_out=len(order.lines[MAX_LINES:]),
            total=money(order.total, order.currency) if order.has_total else NO_TOTAL,
            tracking=order.tracking[:MAX_NAME],
            **{name: truncate(text, 500) for name, text in delivery.items() if is_shown},
        )

    def _owned_ids(self) -> dict[str, str]:
        """Map the numbers of this person's known orders to the provider's ids, latest first."""
        references = ownership.owned_references(self.store.connection, self.principal, KIND, MAX_OWNED)
        return {number: pk for number, _, pk in (each.rpartition(" ") for each in references)}

    def _fetch_by_number(self, number: str) -> RemoteOrder | None:
        try:
            return self.store.order_numbered(number)
        except Rejected as refusal:
            # This may be how the provider says "no such order", which a customer must not be able to tell.
            if type(refusal) is Rejected and not self.principal.is_staff:
                return None
            raise


@dataclass(frozen=True)
class _BuiltInOrder:
    """A built-in order, as `ownership` reads it."""

    order: Order

    @property
    def reference(self) -> str:
        return str(self.order.number)

    @property
    def details(self) -> Collection[str]:
        return [*filter(ownership.is_private, [self.order.phone])]


def find_built_in(principal: Principal, number: int, detail: str) -> Order:
    """Return a built-in order that this person owns or can prove with `detail`, or raise `Declined`."""
    if order := visible_orders(principal).filter(number=number).first():
        return order

    def fetch() -> _BuiltInOrder | None:
        found = Order.objects.filter(shop=principal.shop_id, number=number, is_test=False).first()
        return _BuiltInOrder(found) if found else None

    return _fetch_owned(None, principal, str(number), fetch, detail, "the phone number on the order").order


def _fetch_owned(
    connection: Connection | None,
    principal: Principal,
    number: str,
    fetch: Callable[[], ownership.Record | None],
    detail: str,
    proof: str,
    accounts: Callable[[ownership.Record], Collection[str]] = lambda order: (),
) -> ownership.Record:
    guess = detail if ownership.is_private(detail) else ""  # Only a phone number or email address counts.
    proof = f"{proof}, and pass it as detail"
    try:
        return ownership.fetch_owned(
            connection, principal, KIND, number, fetch, detail=guess, proof=proof, accounts=accounts
        )
    except ownership.NotOwner as refusal:
        problem = Problem.NO_ORDER if principal.is_staff else Problem.PROOF
        raise Declined(str(refusal), Obstacle(problem=problem)) from None


def require_open(order: RemoteOrder) -> None:
    """Raise `Declined` if an order can no longer be changed or cancelled."""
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


def _line_report(remote_line: RemoteLine, currency: str) -> Line:
    line = line_report(remote_line, currency)
    return line if remote_line.is_priced else line.model_copy(update={"unit_price": ""})
