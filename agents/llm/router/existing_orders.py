"""Looks up and cancels a customer's orders."""

from collections.abc import Sequence

from agents.base.messages import Money
from agents.base.results import CallStatus
from agents.base.voice import Voice
from agents.llm.router import formatting
from agents.llm.router.calls import Outcome, ToolCaller
from agents.llm.router.intents import Intent, ParsedMessage, is_asking
from agents.llm.router.languages.base import Lexicon
from agents.llm.router.order_matching import Goods, OrderDescription
from agents.llm.router.phrases import PaymentReply, ProblemReply, Reply, StateName
from agents.llm.router.products import best_matches, products_in
from agents.llm.router.quantities import bare_number, place_in_list
from agents.llm.router.text import tidy, without
from agents.store.dues import how_to_pay, unrefunded_notice
from agents.store.reports import OrderReport, Orders, OrderState, PaymentState
from agents.store.terms import PaymentMethod


def asks_for_a_change(parsed: ParsedMessage, has_orders: bool, has_a_draft: bool) -> bool:
    """Whether a message asks to change, return or refund a placed order, and not what the policy is."""
    text, lexicon = parsed.text, parsed.lexicon
    is_change = lexicon.amend.search(text)
    if parsed.intent is Intent.CANCEL and not is_change:
        return False
    if parsed.numbers or (lexicon.lookup.search(text) and not has_a_draft):
        return bool(is_change or lexicon.returning.search(text)) and not lexicon.policy.search(text)
    if lexicon.wants_to_return.search(text) and not lexicon.policy.search(text):
        return True
    is_replaced = parsed.intent is Intent.ORDER and lexicon.replacing.search(without(text, lexicon.opener))
    is_meant = has_orders or not is_asking(text, lexicon)
    return not has_a_draft and bool((is_change and is_meant) or (has_orders and is_replaced))


def look_up(numbers: Sequence[int | str], voice: Voice, tools: ToolCaller) -> str:
    outcomes = tools.call_each("get_order", [tools.order_arguments(number) for number in numbers] or [{}])
    lines = []
    for outcome in outcomes:
        listed = outcome.report(Orders)
        lines += (
            [_format_status(each, voice) for each in listed.orders]
            if listed
            else [_format_refusal(outcome, voice)]
        )
    if not lines:
        question = Reply.WHICH_NUMBER.say(voice)  # They may have ordered from another device.
        return question if tools.is_connected else f"{Reply.NO_ORDERS.say(voice)} {question}"
    return "\n".join(dict.fromkeys(lines))


def cancel(numbers: Sequence[int | str], voice: Voice, tools: ToolCaller) -> str:
    lines = (
        Reply.CANCELLED.say(voice, number=str(outcome.arguments["number"]))
        + (voice.say(unrefunded_notice(order)) if (order := outcome.report(OrderReport)) else "")
        if outcome.status == CallStatus.SUCCEEDED
        else _format_refusal(outcome, voice)
        for outcome in tools.call_each("cancel_order", [tools.order_arguments(number) for number in numbers])
    )
    return "\n".join(dict.fromkeys(lines))


def ask_which(numbers: Sequence[int | str], voice: Voice, tools: ToolCaller) -> str:
    """List the orders that could be cancelled, and ask the customer to choose or confirm."""
    outcome = tools.call("get_order", **(tools.order_arguments(numbers[0]) if len(numbers) == 1 else {}))
    if not (listed := outcome.report(Orders)):
        return _format_refusal(outcome, voice)
    if tools.is_connected and not listed.orders:
        return Reply.WHICH_NUMBER.say(voice)
    if not (orders := cancellable(listed.orders)):
        return "\n".join([*_format_orders(listed.orders, voice), Reply.NOTHING_TO_CANCEL.say(voice)])
    return _offer_to_cancel(orders, voice, tools)


def cancel_described(
    described: OrderDescription, lexicon: Lexicon, voice: Voice, tools: ToolCaller
) -> str | None:
    """Offer to cancel the order that fits. None if the words name neither an order's goods nor a product."""
    if not (listed := tools.call("get_order").report(Orders)):
        return None
    orders = cancellable(listed.orders)
    fitting, closed = _matching_orders(described, orders), _matching_orders(described, listed.orders)
    is_exact = any(described.is_explained_by(_goods(order)) for order in closed)
    # "The jasmine tea" shares a word with an order for lotus tea, and is another product.
    products = [] if is_exact or not described.words else products_in(tools.search(described.words).found)
    named = {each.subject.product.title for each in best_matches(described.words, products, lexicon.padding)}
    if named and not named & {line.product for order in closed for line in order.items}:
        lines = formatting.numbered(_format_orders(orders, voice))
        return "\n".join(
            [*lines, Reply.NO_SUCH_ORDER.say(voice) if lines else Reply.NOTHING_TO_CANCEL.say(voice)]
        )
    if closed and not fitting:
        return "\n".join([*_format_orders(closed, voice), Reply.NOTHING_TO_CANCEL.say(voice)])
    return _offer_to_cancel(fitting, voice, tools) if fitting else None


def is_the_only_one(order: OrderReport, tools: ToolCaller) -> bool:
    listed = tools.call("get_order").report(Orders)
    return not listed or all(each.number == order.number for each in cancellable(listed.orders))


def withdraw(voice: Voice, tools: ToolCaller) -> str:
    """Withdraw the request that waits for staff."""
    outcome = tools.call("cancel_order")
    return Reply.DROPPED.say(voice) if outcome.status == CallStatus.SUCCEEDED else ask_which((), voice, tools)


def _matching_orders(described: OrderDescription, orders: Sequence[OrderReport]) -> list[OrderReport]:
    return [orders[at] for at in described.best_of(dict(enumerate(map(_goods, orders))))]


def _goods(order: OrderReport) -> Sequence[Goods]:
    return [Goods(f"{line.product} {line.variant}", line.quantity) for line in order.items]


def _offer_to_cancel(orders: Sequence[OrderReport], voice: Voice, tools: ToolCaller) -> str:
    if len(orders) == 1 and "cancel_order" in tools.confirmed:
        return cancel([orders[0].number], voice, tools)
    lines = _format_orders(orders, voice)
    if len(lines) == 1:
        return f"{lines[0]}\n{Reply.SHALL_I_CANCEL.say(voice)}"
    return "\n".join([*formatting.numbered(lines), Reply.WHICH_ORDER.say(voice)])


def chosen_order(parsed: ParsedMessage, orders: Sequence[OrderReport]) -> int | str | None:
    """Return the order number that a message gives in answer to `ask_which`, if any."""
    text, lexicon, shown = parsed.text, parsed.lexicon, cancellable(orders)
    if parsed.intent is Intent.YES:
        return shown[0].number if len(shown) == 1 else None
    text = without(text, lexicon.correction, lexicon.cancel, lexicon.order_number, lexicon.an_order)
    if "?" in text:
        return None
    if named := next((each for each in shown if str(each.number) == tidy(text).upper()), None):
        return named.number
    if (number := bare_number(text, lexicon)) is not None:
        return shown[number - 1].number if 0 < number <= len(shown) else number
    place = place_in_list(text, len(shown), lexicon)
    if place and lexicon.says_nothing(place[1]):
        return shown[place[0]].number
    described = OrderDescription.of(text, lexicon)
    fitting = _matching_orders(described, shown) if parsed.intent in (Intent.QUESTION, Intent.CANCEL) else []
    return fitting[0].number if len(fitting) == 1 and described.names_all_of(_goods(fitting[0])) else None


def cancellable(orders: Sequence[OrderReport]) -> list[OrderReport]:
    """Return the open orders, oldest first, so that "the first" is the same in the list as in time."""
    still_open = (
        order for order in orders if order.state in (OrderState.PLACED, OrderState.UNPAID, OrderState.PACKED)
    )
    return sorted(still_open, key=lambda order: str(order.number).zfill(40))


def _format_orders(orders: Sequence[OrderReport], voice: Voice) -> list[str]:
    lines = []
    for order in orders:
        state = StateName.__members__.get(order.state.upper())
        line = Reply.ORDER.say(
            voice,
            number=str(order.number),
            state=state.message() if state else order.state,
            placed_on=order.placed_on,
            contents=order.contents,
            total=Money.of(order.total),
        )
        lines.append(line)
    return lines


def _format_status(order: OrderReport, voice: Voice) -> str:
    """Describe an order with its tracking number and what the shop has recorded of its payment."""
    sentences = _format_orders([order], voice)
    if order.tracking:
        sentences.append(Reply.TRACKING.say(voice, tracking=order.tracking))
    state, is_cancelled = order.payment_state, order.state == OrderState.CANCELLED
    if state and not (is_cancelled and state is PaymentState.UNPAID):
        is_cash = state is PaymentState.UNPAID and order.payment_method == PaymentMethod.CASH
        is_on_delivery = is_cash and order.state in (OrderState.PLACED, OrderState.PACKED, OrderState.SHIPPED)
        reply = PaymentReply.ON_DELIVERY if is_on_delivery else PaymentReply[state.name]
        paid, refunded = Money.of(order.amount_paid), Money.of(order.amount_refunded)
        sentences.append(reply.say(voice, paid=paid, refunded=refunded))
    return " ".join(sentences) + (voice.say(how_to_pay(order)) if order.payment_link else "")


def _format_refusal(outcome: Outcome, voice: Voice) -> str:
    if obstacle := outcome.obstacle:
        return ProblemReply[obstacle.problem.name].say(voice, number=str(outcome.arguments.get("number")))
    return formatting.failure(outcome, voice)
