"""Gathers what the guard checks a draft against: the calls, and everything else that the model was told."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from agents.base.results import CallStatus
from agents.grounding.cases import Case, ChatMessage, Extent, OfferedTool, RecordedCall
from agents.grounding.parsing import parse
from agents.llm.base import ROUTER
from agents.models import Call, Step, Turn
from agents.models.policies import in_force
from agents.runtime import approvals, prompt_notes, replies
from agents.runtime.briefing import Customer
from agents.runtime.model_session import ModelSession
from agents.runtime.permissions import offered_tools
from agents.store.reports import OrderReport, Orders
from agents.store.return_reports import full_report
from agents.store.terms import terms_of

# In Keepword's own lines, these hold the customer's words, such as a note. They prove no price.
QUOTATION = re.compile("“[^”]*”|«[^»]*»|「[^」]*」")


def build_case(session: ModelSession, steps: Sequence[Step]) -> Case:
    """Describe the last step's draft, with its conversation, as plain values."""
    earlier, briefing, request = session.earlier, session.briefing, session.request.origin
    turn, is_router = steps[-1].turn, steps[-1].model == ROUTER
    conversation, agent = turn.conversation, turn.conversation.agent
    waited = approvals.calls_before_approval(turn) if steps[0].model == approvals.RESUMED else []
    policy = in_force(agent).policy
    tools = [tool for tool, _ in offered_tools(conversation, policy)]
    customer = Customer() if is_router else briefing.customer(tools, policy)
    notes = "" if is_router else "\n".join(prompt_notes.about_requests(turn, earlier, steps[:-1]))
    told = [] if is_router else [briefing.about_shop(tools, policy), QUOTATION.sub("", notes)]
    history = (entry for past in earlier for entry in _history_entries(past))
    calls = [*waited, *(call for step in steps for call in step.calls.all())]
    # The router writes its figures by code, and a model may read its own from a picture.
    has_other_sources = is_router or any(call.result and call.result.picture for call in calls)
    return Case(
        tools=tuple(OfferedTool(tool.name, tool.description, tool.changes) for tool in tools),
        history=(*_orders_named(customer.orders, request, steps[-1].text), *history),
        user=request,
        calls=tuple(_recorded_calls(calls)),
        reply=replies.words_to_send(steps[-1]),
        owner_prompt="\n".join([agent.name, agent.shop.name, agent.identity, agent.soul, agent.rules]),
        remembered="\n".join([customer.name, *customer.memories, *QUOTATION.findall(notes), turn.text]),
        briefing=(*told, *map(_as_result, customer.orders), *_words_of_the_shop(earlier)),
        orders=tuple(map(_as_result, (*customer.orders, *_orders_in_notices(turn, earlier)))),
        now=turn.received_at.astimezone(agent.shop.zone),
        extent=Extent.PARTIAL if has_other_sources else Extent.COMPLETE,
    )


def _words_of_the_shop(earlier: Sequence[Turn]) -> list[str]:
    """Return the earlier replies that staff or Keepword wrote, and no model."""
    kinds = (Turn.Kind.STAFF, Turn.Kind.NOTICE, Turn.Kind.REMINDER)
    return [turn.reply.text for turn in earlier if turn.kind in kinds]


def _orders_in_notices(turn: Turn, earlier: Sequence[Turn]) -> list[OrderReport]:
    """Describe, as they are now, the orders that Keepword has sent news of in this conversation."""
    notes = " ".join(past.text for past in earlier if past.kind == Turn.Kind.NOTICE)
    if not (numbers := re.findall(r"(?i)\border (\d{1,9})\b", notes)):
        return []
    conversation = turn.conversation
    terms, orders = terms_of(conversation.agent.shop), conversation.orders.filter(number__in=numbers)
    return [full_report(order, conversation.principal, terms) for order in orders]


def _as_result(order: OrderReport) -> str:
    return json.dumps(Orders(orders=(order,)).data(), ensure_ascii=False)


def _orders_named(orders: Iterable[OrderReport], request: str, draft: str) -> Iterator[RecordedCall]:
    """Yield the prompt's orders as earlier look-ups.

    An old order must not support "your order is placed". So one counts only if the draft gives its number,
    and either the user asked about something or the draft speaks of it as past.
    """
    for order in orders:
        number = re.compile(rf"(?<!\d){order.number}(?!\d)")
        naming = [each for each in parse(draft) if number.search(each.text)]
        is_asked = any(
            each.is_question or each.has_mark("inquires", "looks") or number.search(each.text)
            for each in parse(request)
        )
        if naming and (is_asked or all(each.has_mark("earlier", "dated") for each in naming)):
            yield RecordedCall("get_order", {}, CallStatus.SUCCEEDED, _as_result(order))


def _history_entries(turn: Turn) -> Iterator[ChatMessage | RecordedCall]:
    yield ChatMessage(by_user=True, text=turn.text)
    yield from _recorded_calls(turn.calls)
    yield ChatMessage(by_user=False, text=turn.reply.text)


def _recorded_calls(calls: Iterable[Call]) -> Iterator[RecordedCall]:
    for call in calls:
        if result := call.latest_result:
            shown = json.dumps(result.for_model(), ensure_ascii=False)
            yield RecordedCall(call.tool, call.arguments.value, result.status, shown)
