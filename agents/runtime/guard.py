"""Checks each draft reply against the turn's calls before anyone sees it, and chooses how to recover.

The checks themselves are in `agents.grounding`. A withheld draft is a step without calls, so it enters no
history. The model is told only the part that was wrong, and what to do next.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from agents import grounding
from agents.base.catalogues import language_codes
from agents.base.notices import Notice
from agents.base.results import NO_EFFECT, CallStatus
from agents.base.voice import Voice
from agents.grounding.cases import Case, ChatMessage, Extent, Finding, FindingKind, OfferedTool, RecordedCall
from agents.grounding.parsing import parse
from agents.llm.base import ROUTER
from agents.models import Agent, Call, Intervention, Step, Turn
from agents.models.policies import in_force
from agents.models.voices import shop_voice
from agents.runtime import approvals, receipts
from agents.runtime.briefing import Briefing, Customer
from agents.runtime.lease import Lease
from agents.runtime.permissions import offered_tools
from agents.store.reports import OrderReport, Orders
from agents.tools import find_tool, tools_of
from console import live

Remedy = Intervention.Remedy

SEARCH, PRODUCT_SEARCH = "search_knowledge", "search_products"
MAX_RECOVERIES = 2


def review(
    lease: Lease,
    earlier: Sequence[Turn],
    briefing: Briefing,
    request: str,
    steps: Sequence[Step],
    notes: Iterable[str],
    *,
    may_retry: bool,
) -> Intervention | None:
    """Check the last step's reply against the calls. Returns None if it may be sent.

    `notes` are what the model was told of Keepword's own lines and requests to confirm.
    """
    draft = steps[-1]
    if draft.guard_intervention or not draft.said_id:
        return draft.guard_intervention
    case = _build_case(earlier, briefing, request, steps, notes)
    finding = _copied_confirmation(draft) or grounding.check(case) or _avoided_call(case, steps)
    if finding is None:
        return None
    remedy, tool = _choose_remedy(case, finding, steps, may_retry)
    intervention = Intervention(step=draft, kind=finding.kind, remedy=remedy, tool=tool)
    with lease.fenced():
        intervention.receipt = receipts.record_intervention(intervention, finding.reason)
        intervention.save()
        conversation = draft.turn.conversation
        live.publish(conversation.agent.shop_id, conversation.topic, "guard")
    return intervention


def replaces_all_drafts(steps: Sequence[Step]) -> bool:
    """Whether strict mode withholds the model's words, whatever they are. The router's are Keepword's own."""
    agent = steps[-1].turn.conversation.agent
    if agent.guard != Agent.Guard.STRICT or steps[-1].model == ROUTER:
        return False
    tools = (find_tool(call.tool, agent) for step in steps for call in step.calls.all())
    return any(tool is None or tool.changes for tool in tools)


def would_repeat(call: Call) -> bool:
    """Whether a retry after a withheld draft would run again a tool that already took effect."""
    withheld = Intervention.objects.filter(step__turn=call.step.turn).order_by("-pk").first()
    if withheld is None:
        return False
    before = Call.objects.filter(step__turn=call.step.turn, step__lt=withheld.step_id, tool=call.tool)
    waited = [each for each in approvals.calls_before_approval(call.step.turn) if each.tool == call.tool]
    return _may_have_changed_something([*waited, *before])


def _may_have_changed_something(calls: Iterable[Call]) -> bool:
    """Whether any call changed something, counting those whose outcome is unknown."""
    return any(call.intent_id and call.result and call.result.status not in NO_EFFECT for call in calls)


def _copied_confirmation(draft: Step) -> Finding | None:
    """Catch a copy of Keepword's own request to confirm, in any language. A yes to it would do nothing."""
    text = draft.text
    if any(line in text for line in _asking_lines(shop_voice(draft.turn.conversation.agent.shop))):
        return Finding(
            FindingKind.WRITTEN_CALL, "The reply copies Keepword's request to confirm, and no call waits."
        )
    return None


@lru_cache(maxsize=256)
def _asking_lines(shops_own: Voice) -> set[str]:
    """Return the lines that stand before and after what a customer is asked to confirm or wait for."""
    voices = (shops_own, *map(Voice, language_codes()))
    asking = (each.say(voice) for each in (Notice.CONFIRM, Notice.ASKED_STAFF) for voice in voices)
    return {line for words in asking for line in (words.partition("\n")[0] + "\n", words.rpartition("\n")[2])}


def _avoided_call(case: Case, steps: Sequence[Step]) -> Finding | None:
    """Catch a reply that skips a forced call, as some providers allow, or only promises one.

    A question passes, since the action may lack its details.
    """
    if steps[-1].model == ROUTER or not steps[-1].is_final:
        return None
    before = steps[-2].guard_intervention if len(steps) > 1 else None
    if before and before.tool and (before.kind == FindingKind.PRICE or "?" not in case.reply):
        kind = FindingKind.PRICE if before.kind == FindingKind.PRICE else FindingKind.DODGED
        return Finding(kind, f"The model was made to call {before.tool}, and no call came.")
    return grounding.empty_promise(case)


def _choose_remedy(
    case: Case, finding: Finding, steps: Sequence[Step], may_retry: bool
) -> tuple[Remedy, str]:
    """Choose the remedy, and the tool to force. A second retry is made only if the first led to a call."""
    agent = steps[-1].turn.conversation.agent
    if agent.guard == Agent.Guard.OBSERVE:
        return Remedy.NOTED, ""
    withheld = [step for step in steps[:-1] if step.guard_intervention]
    if not may_retry or len(withheld) >= MAX_RECOVERIES or (withheld and withheld[-1] is steps[-2]):
        return Remedy.REPLACED, ""
    if any(step.awaits_approval for step in steps):
        return Remedy.REWORDED, ""
    wanted = (
        _price_search(case, agent)
        if finding.kind is FindingKind.PRICE
        else grounding.tool_to_force(case, finding)
    )
    if wanted in {tool.name for tool in case.tools} - {call.name for call in case.calls}:
        return Remedy.FORCED, wanted or ""
    acted = _may_have_changed_something(call for step in steps for call in step.calls.all())
    return Remedy.REWORDED if acted and finding.kind is not FindingKind.WRITTEN_CALL else Remedy.RETRIED, ""


def _price_search(case: Case, agent: Agent) -> str:
    """Name the tool that knows prices. A connected store's are its own, whatever the knowledge says."""
    offered = {tool.name for tool in case.tools}
    is_better = SEARCH not in offered or tools_of(agent)[PRODUCT_SEARCH].system
    return PRODUCT_SEARCH if PRODUCT_SEARCH in offered and is_better else SEARCH


def _build_case(
    earlier: Sequence[Turn], briefing: Briefing, request: str, steps: Sequence[Step], notes: Iterable[str]
) -> Case:
    turn, is_router = steps[-1].turn, steps[-1].model == ROUTER
    conversation, agent = turn.conversation, turn.conversation.agent
    waited = approvals.calls_before_approval(turn) if steps[0].model == approvals.RESUMED else []
    policy = in_force(agent).policy
    tools = [tool for tool, _ in offered_tools(conversation, policy)]
    customer = Customer() if is_router else briefing.customer(tools, policy)
    told = [] if is_router else [briefing.about_shop(tools, policy), *notes]
    history = (entry for past in earlier for entry in _history_entries(past))
    calls = [*waited, *(call for step in steps for call in step.calls.all())]
    # The router writes its figures by code, and a model may read its own from a picture.
    has_other_sources = is_router or any(call.result and call.result.picture for call in calls)
    return Case(
        tools=tuple(OfferedTool(tool.name, tool.description, tool.changes) for tool in tools),
        history=(*_orders_named(customer.orders, request, steps[-1].text), *history),
        user=request,
        calls=tuple(_recorded_calls(calls)),
        reply=steps[-1].text,
        owner_prompt="\n".join([agent.name, agent.shop.name, agent.identity, agent.soul, agent.rules]),
        remembered="\n".join([customer.name, *customer.memories, turn.text]),
        briefing=(*told, *map(_as_result, customer.orders), *_words_of_the_shop(earlier)),
        now=turn.received_at.astimezone(agent.shop.zone),
        extent=Extent.PARTIAL if has_other_sources else Extent.COMPLETE,
    )


def _words_of_the_shop(earlier: Sequence[Turn]) -> list[str]:
    """Return the earlier replies that staff or Keepword wrote, and no model."""
    kinds = (Turn.Kind.STAFF, Turn.Kind.NOTICE, Turn.Kind.REMINDER)
    return [turn.reply.text for turn in earlier if turn.kind in kinds]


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
