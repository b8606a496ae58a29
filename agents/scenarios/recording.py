"""Turns a real conversation into a scenario that expects what happened in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from agents.base.language import language_of
from agents.base.results import CallStatus
from agents.models import Approval, Call, Conversation, Order, OrderEvent, Store, Turn
from agents.policy.consent import stated_words
from agents.runtime.steps import with_details
from agents.scenarios.fictitious import Replacer
from agents.scenarios.schema import MAX_LIST, MAX_TURNS
from agents.scenarios.stand_ins import reaches_outside
from agents.store import stock
from agents.store.pricing import find_offers
from agents.store.reports import Declined
from agents.store.requests import OrderRequest
from agents.tools import tools_of
from console.errors import Refusal

DETAILS = ("name", "phone", "address")
_NUMBER = re.compile(r"(?<![\w$])(?<!\d[.,])\d{4,9}(?!\w|[.,]\d)")
_STATUS_AFTER: dict[str, str] = {
    **{each: each for each in Order.Status.values},
    OrderEvent.Kind.EXPIRED: Order.Status.CANCELLED,
    OrderEvent.Kind.REINSTATED: Order.Status.PLACED,
}


@dataclass(frozen=True)
class Recording:
    written: dict[str, Any]
    """The scenario, as it would be written in a file. A person reviews it before it is validated."""
    left_out: int
    """The number of turns that it lacks: photos, notices, what staff wrote or answered, and the oldest."""


def record(conversation: Conversation) -> Recording:
    """Write the latest turns of a conversation as a scenario, with made-up personal details."""
    answered = conversation.turns.exclude(answered_at=None)
    spoken = answered.filter(kind__in=[Turn.Kind.MESSAGE, Turn.Kind.DECISION], reply__receipt__isnull=False)
    latest = [*with_details(spoken.order_by("-pk")).prefetch_related("decisions")[:MAX_TURNS]][::-1]
    texts = [turn.text for turn in latest if not turn.is_decision and turn.message.is_readable]
    language = language_of(texts[::-1], conversation.agent.shop.language)
    events = {turn: event for turn in latest if (event := _event(turn, language))}
    if not events:
        raise Refusal(
            _("This conversation has no message that the agent answered, so there is nothing to save.")
        )
    turns, tools = [*events], tools_of(conversation.agent)
    calls = [call for turn in turns for call in turn.calls if call.tool in tools and call.result]
    outside = [call for call in calls if call.system or reaches_outside(tools[call.tool])]
    built_in = [call for call in calls if call not in outside]

    earlier = _earlier_orders(conversation, turns, built_in)
    placed = [*conversation.orders.filter(placed_by__in=[call.uid for call in built_in]).order_by("number")]
    numbers = {
        str(each.number): str(at) for at, each in enumerate([*earlier, *placed], Store().last_number + 1)
    }
    orders = [_as_it_was(each, conversation, turns[0].received_at) for each in earlier]
    results = _results(outside)
    records = [orders, results, [call.arguments.value for call in calls]]
    replace = Replacer(conversation.principal, texts, [*records, *map(_details_of, placed)], language)

    def scripted(turn: Turn) -> dict[str, Any]:
        event, made = events[turn], [call for call in turn.calls if call in calls]
        if not turn.is_decision:
            event = {"say": _NUMBER.sub(lambda found: numbers.get(found[0], found[0]), replace(event["say"]))}
        done = [call.tool for call in made if call.took_effect]
        return event | {"expect": {"calls": [*dict.fromkeys(call.tool for call in made)], "succeeded": done}}

    written = {
        "name": _("Conversation %(number)d") % {"number": conversation.pk},
        "as_staff": conversation.principal.is_staff,
        "turns": [*map(scripted, turns)],
        "start": {
            "orders": [each | replace({name: each[name] or None for name in DETAILS}) for each in orders],
            "stock": [*_stock_before(placed)][:MAX_LIST],
        },
        "end": _end([*earlier, *placed], built_in, turns[0].received_at) if placed else {},
        "tools": {
            tool: [each | replace({"summary": each["summary"], "data": each["data"]}) for each in declared]
            for tool, declared in results.items()
        },
    }
    return Recording(written, answered.count() - len(turns))


def _event(turn: Turn, language: str) -> dict[str, str] | None:
    """Return what a scenario does in a turn's place. A press of a button becomes a yes or a no."""
    if not turn.is_decision:
        return {"say": turn.text} if turn.message.is_readable and turn.text.strip() else None
    State = Approval.State
    for approval in turn.decisions.all():
        is_agreed = approval.state == State.APPROVED
        if approval.approver == Approval.Approver.STAFF and (is_agreed or approval.state == State.DECLINED):
            return {"staff": "approve" if is_agreed else "decline"}
        if is_agreed or approval.state == State.WITHDRAWN:
            yes, no = stated_words(language) or ("yes", "no")
            return {"say": yes if is_agreed else no}
    return None


def _status(call: Call) -> CallStatus | None:
    return call.result.status if call.result else None


def _results(calls: Sequence[Call]) -> dict[str, list[dict[str, Any]]]:
    """Return what outside systems answered, by tool. A call that policy stopped or held never reached one."""
    results = defaultdict(list)
    for call in calls:
        is_early = not call.admitted_at and bool(call.fingerprint) and _status(call) is CallStatus.FAILED
        if (result := call.result) and (call.admitted_at or is_early):
            status = CallStatus.UNKNOWN if result.status is CallStatus.PENDING else result.status
            results[call.tool].append(
                {
                    "status": str(CallStatus.FAILED if status is CallStatus.DENIED else status),
                    "summary": result.summary,
                    "data": result.data,
                    "figures": call.figures,
                    "before_asking": is_early,
                }
            )
    return dict(results)


def _earlier_orders(conversation: Conversation, turns: Sequence[Turn], calls: Sequence[Call]) -> list[Order]:
    """Return the orders that the turns mention but did not place, oldest first.

    An order takes its missing details from the customer's last, so that one counts as mentioned.
    """
    said = [text for turn in turns for text in (turn.text, turn.reply.text)]
    said += (subject.replace(":", " ") for call in calls if call.result for subject in call.result.subjects)
    is_meant = Q(number__in={int(each) for each in _NUMBER.findall(" ".join(said))})
    orders = conversation.agent.shop.orders.filter(placed_at__lte=turns[-1].received_at)
    orders = orders.exclude(placed_by__in=[call.uid for call in calls]).order_by("-number")
    if any(call.tool in ("create_order", "quote_order") for call in calls):
        is_meant |= Q(pk__in=orders.filter(principal=conversation.principal).values("pk")[:1])
    return [*orders.filter(is_meant).prefetch_related("lines", "events")[:MAX_LIST]][::-1]


def _as_it_was(order: Order, conversation: Conversation, at: datetime) -> dict[str, Any]:
    """Describe an order as it stood at a time. One that was changed since is read from a call's result."""
    before = [each for each in order.events.all() if each.at < at]
    kinds, contents = [each.kind for each in before], _details_of(order)
    items = _items_of(order)
    if any(each.kind == OrderEvent.Kind.CHANGED and each.at >= at for each in order.events.all()):
        call = Call.objects.filter(uid__in=[order.placed_by, *(each.call_id for each in before)]).last()
        if call and call.result and "items" in call.result.data:
            then: dict[str, Any] = call.result.data
            items, contents = then["items"], {name: then.get(name, "") for name in DETAILS}
    return {
        "items": [
            {"product": each["product"], "variant": each.get("variant") or None, "quantity": each["quantity"]}
            for each in items
        ],
        "whose": "own" if order.principal_id == conversation.principal_id else "another",
        "status": str(
            [Order.Status.PLACED, *(_STATUS_AFTER[each] for each in kinds if each in _STATUS_AFTER)][-1]
        ),
        "is_paid": OrderEvent.Kind.PAID in kinds,
        "payment": order.payment_method or None,
        **contents,
    }


def _end(orders: Sequence[Order], calls: Sequence[Call], since: datetime) -> dict[str, Any]:
    """Expect each order's goods, unless something other than these calls has changed them."""
    changes = OrderEvent.objects.filter(order__in=orders, kind=OrderEvent.Kind.CHANGED, at__gte=since)
    if len(orders) > MAX_LIST or {each.call_id for each in changes} - {call.uid for call in calls}:
        return {}
    return {"orders": [{"items": _items_of(each)} for each in orders]}


def _items_of(order: Order) -> list[dict[str, Any]]:
    return [
        {"product": each.product, "variant": each.variant or None, "quantity": each.quantity}
        for each in order.lines.all()
    ]


def _details_of(order: Order) -> dict[str, Any]:
    return {name: getattr(order, name) for name in DETAILS}


def _stock_before(placed: Sequence[Order]) -> Iterator[dict[str, Any]]:
    """Yield the stock that some orders were taken from, so that the scenario outlives its selling out."""
    wanted, taken = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for order in placed:
        for line in order.lines.all():
            wanted[line.product, line.variant] += line.quantity
            if not (order.is_test or order.status == Order.Status.CANCELLED):
                taken[line.product, line.variant] += line.quantity
    for goods, quantity in wanted.items():
        item = {"product": goods[0], "variant": goods[1] or None}
        try:
            (offer,) = find_offers(placed[0].shop, OrderRequest.model_validate({"items": [item]}))
        except Declined:  # It has left the catalogue, which a run will show.
            continue
        if (left := stock.Stock([offer.record]).left(offer.record, offer.variant)) is not None:
            yield item | {"left": max(left + taken[goods], quantity)}
