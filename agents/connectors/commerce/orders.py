"""Finds the orders that a person may see, in either kind of store, and reports connected ones."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime

from agents.connectors import ownership
from agents.connectors.commerce.base import CommerceConnector
from agents.connectors.errors import Rejected, before_writing
from agents.models import Call, Connection, Order, Principal
from agents.store.order_reports import line_report
from agents.store.orders import visible_orders
from agents.store.remote import RemoteLine, RemoteOrder, RemoteReturn
from agents.store.reports import (
    MAX_NAME,
    Declined,
    Line,
    Obstacle,
    OrderReport,
    OrderState,
    Problem,
    ReturnReport,
    truncate,
)
from audit.protocol.receipts import Status
from knowledge.money import money

KIND = "order"
MAX_OWNED = 1000
MAX_LINES = 50
MAX_DRAFTS = 3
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
            if order := self._from_draft(number):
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
            others = [each for each in dict.fromkeys(self._owned_ids().values()) if each not in listed]
            found += filter(None, map(self.store.order, others[:most]))
            found = [*{order.id: order for order in found}.values()]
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
            outcome__subjects__overlap=[subject(order), f"order:{order.was_draft or order.number}"],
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
        total = money(order.total, order.currency) if order.has_total else NO_TOTAL
        # The store's payment page shows the delivery details.
        link = order.payment_link if order.payment_link and (is_shown or self.is_buyer(order)) else ""
        return OrderReport(
            number=order.number,
            state=order.state,
            placed_on=self._day(order.placed_at),
            items=tuple(_line_report(line, order.currency) for line in order.lines[:MAX_LINES]),
            items_left_out=len(order.lines[MAX_LINES:]),
            incomplete=order.incomplete,
            total=total,
            payment_state=order.payment_state,
            amount_paid=money(order.paid, order.currency) if order.paid else "",
            amount_refunded=money(order.refunded, order.currency) if order.refunded else "",
            payment_link=link,
            amount_due=total if link else "",
            tracking_link=order.tracking_link,
            delivered_on=self._day(order.delivered_at) if order.delivered_at else "",
            returns=tuple(self.return_report(each) for each in order.returns),
            was_draft=order.was_draft,
            sends_no_news=bool(order.payment_state or order.returns),
            tracking=order.tracking[:MAX_NAME],
            **{name: truncate(text, 500) for name, text in delivery.items() if is_shown},
        )

    def return_report(self, request: RemoteReturn) -> ReturnReport:
        return ReturnReport(
            return_kind="return",
            return_state=request.state,
            requested_on=self._day(request.requested_at),
            contents=remote_contents(request.lines),
        )

    def _day(self, time: datetime) -> str:
        return time.astimezone(self.store.connection.shop.zone).date().isoformat()

    def _from_draft(self, number: str) -> RemoteOrder | None:
        """Return the order with this number, if one of this person's latest drafts has become it."""
        numbers = Counter(self._owned_ids().values())  # A draft that was followed has its order's too.
        drafts = [each for each, count in numbers.items() if count == 1 and self.store.is_draft(each)]
        for draft in drafts[:MAX_DRAFTS]:
            if (order := self.store.order(draft)) and order.was_draft:
                ownership.record_owner(self.store.connection, self.principal, KIND, f"{order.number} {draft}")
                if order.number == number:
                    return order
        return None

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
    if order.state == OrderState.DRAFT:
        message = (
            f"{order.number} is only a draft: nothing is ordered unless the customer pays at its link. They "
            "can leave it unpaid, or correct the address there."
        )
        raise Declined(message, Obstacle(problem=Problem.DRAFT), (subject(order),))
    if problem := _CLOSED.get(order.state):
        message = f"Order {order.number} is already {order.state}, so it was not changed."
        raise Declined(message, Obstacle(problem=problem), (subject(order),))
    if order.is_with_carrier:
        message = (
            f"Order {order.number} is already booked with a carrier, so only staff can stop it, in the store."
        )
        raise Declined(message, Obstacle(problem=Problem.SHIPPED), (subject(order),))
    if order.is_locked:
        message = f"Order {order.number} is {order.state}, so only staff can change it, in the store."
        raise Declined(message, Obstacle(problem=Problem.LOCKED), (subject(order),))


def remote_contents(lines: Collection[RemoteLine]) -> str:
    return ", ".join(line_report(line, "").label for line in lines)


def subject(order: RemoteOrder) -> str:
    return f"order:{order.number}"


def _line_report(remote_line: RemoteLine, currency: str) -> Line:
    line = line_report(remote_line, currency)
    return line if remote_line.is_priced else line.model_copy(update={"unit_price": ""})
