"""Builds the card that shows a customer how to pay, in a chat and on an order's payment page."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from agents.base.messages import Money
from agents.base.voice import Phrases, Voice
from agents.models import Call, Order, Turn
from agents.store import dues
from agents.store.reports import OrderReport

TOOLS = ("create_order", "change_order")  # What other tools return may be written by outsiders.


class PayWords(Phrases):
    ORDER = "Order {number}"
    TO_PAY = "To pay"
    PAY = "Pay now"
    SCAN = "Scan this with your banking app, or save it and open it there."
    SAVE = "Save the QR code"
    BANK = "Bank"
    ACCOUNT = "Account number"
    HOLDER = "Account holder"
    NOTE = "Transfer note"
    BY = "Please pay by {time}, or the order will be cancelled."
    TOLD = "You will be told in your chat once the shop has your payment."
    PAID = "The order is paid in full."
    NOTHING = "There is nothing to pay here. If you have a question, please ask the shop."
    CANCELLED = "This order is cancelled. Please do not pay for it."
    TROUBLE = "The payment page could not be opened. Please try again in a little while, or ask the shop."


@dataclass(frozen=True)
class PaymentCard:
    title: str
    amount: str
    due: dues.Due
    deadline: str
    words: dict[str, str]


def payment_card(order: Order, voice: Voice) -> PaymentCard | None:
    if (due := dues.due_on(order)) is None:
        return None
    deadline = dues.deadline_of(order)
    return PaymentCard(
        PayWords.ORDER.say(voice, number=str(order.number)),
        voice.say(Money(amount=due.amount, currency=order.currency)),
        due,
        PayWords.BY.say(voice, time=deadline) if deadline else "",
        {each.name.lower(): each.say(voice) for each in PayWords},
    )


def words_of_card(call: Call, voice: Voice) -> str:
    """Return the end of a call's confirmation that says how to pay, which the card replaces."""
    if call.tool in TOOLS and call.result and "payment_link" in call.result.data:
        return voice.say(dues.how_to_pay(OrderReport.model_validate(call.result.data)))
    return ""


def orders_to_pay(shop_id: int, turns: Sequence[Turn]) -> dict[UUID, Order]:
    """Return each order that these turns gave a link to pay for, by the last turn that did."""
    results = ((turn, call.result) for turn in turns for call in turn.calls if call.tool in TOOLS)
    last = {
        str(each.data["number"]): turn.uid
        for turn, each in results
        # A connected store's numbers are text, and its orders are paid on its own page.
        if each and "payment_link" in each.data and isinstance(each.data["number"], int)
    }
    found = Order.objects.filter(shop=shop_id, number__in=last).select_related("shop")
    return {last[str(order.number)]: order for order in found}
