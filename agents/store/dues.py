"""Works out what is due on an order that is paid in advance, and words how to pay it."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db.models import QuerySet
from django.urls import reverse

from agents.base.messages import Moment, Money, Text, joined, phrase
from agents.models import Connection, Order
from agents.store import vietqr
from agents.store.reports import OrderReport, PaymentState, Transfer
from agents.store.terms import PaymentMethod, terms_of
from console.models import Shop

CHECKOUT = "checkout"  # In a connection's `learned`: the way to pay for which its provider has a page.
HOLDS_MONEY = (PaymentState.PAID, PaymentState.PARTLY_PAID, PaymentState.PARTLY_REFUNDED)
IN_ADVANCE = (PaymentMethod.TRANSFER, PaymentMethod.CARD)


@dataclass(frozen=True)
class Due:
    amount: Decimal
    path: str
    """That of the order's payment page."""
    transfer: Transfer | None = None
    qr: str = ""
    """The text of the transfer's VietQR code. Without one, the customer pays on a provider's page."""

    @property
    def link(self) -> str:
        return f"{settings.PUBLIC_URL}{self.path}"


def checkout_connections(shop: Shop, method: str) -> QuerySet[Connection]:
    return shop.connections.filter(enabled=True, **{f"learned__{CHECKOUT}": method})


def due_on(order: Order) -> Due | None:
    """Return what can be paid on an order now, and how. A test order never takes money."""
    if order.is_test or order.balance <= 0 or order.payment_method not in IN_ADVANCE or not order.pay_token:
        return None
    path = reverse("pay", args=[order.pay_token])
    if checkout_connections(order.shop, order.payment_method).exists():
        return Due(order.balance, path)
    if order.payment_method != PaymentMethod.TRANSFER or not (bank := terms_of(order.shop).bank):
        return None
    note = vietqr.note_for(bank, order.pay_token)
    transfer = Transfer(bank=vietqr.bank_name(bank), account=bank.number, holder=bank.holder, note=note)
    return Due(order.balance, path, transfer, vietqr.payload(bank, round(order.balance), note))


def deadline_of(order: Order) -> Moment | None:
    if order.pay_by is None or order.status not in Order.OPEN:
        return None
    return Moment(at=order.pay_by, zone=order.shop.time_zone)


def written(deadline: Moment) -> str:
    return f"{deadline.at.astimezone(ZoneInfo(deadline.zone)):%Y-%m-%d %H:%M} {deadline.zone}"


def other_total_notice(order: OrderReport) -> Text:
    if not order.quoted_total:
        return ()
    words = phrase("That is the store's total, and not the {total} that was quoted.")
    return (" ", words.with_values(total=Money.of(order.quoted_total)))


def draft_notice(order: OrderReport) -> Text:
    """Return the words for a draft, which take the place of an order's confirmation."""
    ready = phrase(
        "Your checkout {number} is ready: {contents}. It is not an order until you pay.",
        number=str(order.number),
        contents=order.contents,
    )
    return (ready, how_to_pay(order))


def unrefunded_notice(order: OrderReport) -> Text:
    """Return the words that follow a cancellation, if the shop still holds the order's money."""
    if order.payment_state not in HOLDS_MONEY:
        return ()
    return (" ", phrase("It was paid, and cancelling has returned no money. The shop has to refund it."))


def how_to_pay(order: OrderReport) -> Text:
    """Return the lines that follow an order's confirmation, if it is paid in advance and money is owed."""
    lines: list[Text] = []
    if order.refund_due:
        lines.append(phrase("The shop now owes you {amount}.", amount=Money.of(order.refund_due)))
    elif order.payment_link:
        amount = Money.of(order.amount_due)
        lines.append(phrase("Pay {amount} here: {link}", amount=amount, link=order.payment_link))
        if order.transfer:
            words = phrase("Or transfer it to {bank}, account {account} ({holder}), with the note {note}.")
            lines.append(words.with_values(**order.transfer.model_dump()))
        if order.pay_by:
            time, _, zone = order.pay_by.rpartition(" ")
            at = Moment(at=datetime.fromisoformat(time).replace(tzinfo=ZoneInfo(zone)), zone=zone)
            lines.append(phrase("Please pay by {time}, or the order will be cancelled.", time=at))
    elif order.is_test and order.payment_method in IN_ADVANCE:
        lines.append(phrase("Do not pay for it. A real order would come with a link to pay."))
    return joined("\n", ["", *lines])
