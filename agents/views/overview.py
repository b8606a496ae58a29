"""The Overview page, and the quick search that opens on Ctrl-K."""

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render

from agents.llm.base import ROUTER
from agents.llm.choice import default_label
from agents.runtime import handoffs, returns
from agents.sandbox import backends
from agents.store.balances import unmatched_payments, unsettled_orders
from agents.views import agent_states, reports
from agents.views.conversations import visible_conversations
from agents.views.inbox.queues import answerable_approvals, visible_outcomes
from agents.views.orders import matching_orders
from audit.descriptions import describe
from audit.search import find_receipts, order_number
from audit.verification import verify_listed
from console import problems
from console.access import AUDITORS, MEMBERS, MERCHANTS, OPERATORS, ShopRequest, shop_view
from console.database import release_connection
from console.pagination import query_of

MAX_RESULTS_PER_KIND = 5


@shop_view(MERCHANTS)
def overview(request: ShopRequest) -> HttpResponse:
    release_connection()
    shop, fault = request.shop, backends.unavailable_reason() if request.role in OPERATORS else None
    rows = agent_states.states_of(shop)
    default_model = default_label()
    waiting = answerable_approvals(request.user).filter(conversation__agent__shop=shop, state="waiting")
    handed_off = handoffs.open_handoffs(shop) & visible_conversations(request)
    context: dict[str, object] = {
        "fault": fault,
        "default_model": default_model,
        "lacks_model": default_model == ROUTER and any(not row.agent.provider for row in rows),
        "problems": problems.concerning(shop),
        "returns": returns.undecided(shop).count(),
        "waiting": waiting.count(),
        "handoffs": handed_off.filter(taken_by="").count(),
        "unknown": visible_outcomes(request).filter(settled_at=None).count(),
        "payments": unmatched_payments(shop).count() + unsettled_orders(shop).count(),
        "rows": rows,
    }
    if "X-Live" not in request.headers:  # Only the problems and the agents are drawn again each second.
        context |= reports.overview_context(request)
    return render(request, "agents/overview.html", context)


@shop_view(MEMBERS)
def find(request: ShopRequest) -> HttpResponse:
    shop, query = request.shop, query_of(request)
    found: dict[str, object] = {"query": query}
    if query and request.role in MERCHANTS:
        numbered = matching_orders(shop, "").filter(number=order_number(query) or 0)
        found["orders"] = [*dict.fromkeys([*numbered, *matching_orders(shop, query)[:MAX_RESULTS_PER_KIND]])]
        named = Q(name__icontains=query) | Q(slug__icontains=query)
        found["agents"] = shop.agents.filter(named)[:MAX_RESULTS_PER_KIND]
    if query and request.role in AUDITORS:
        receipts = find_receipts(shop, query, MAX_RESULTS_PER_KIND)
        found |= {"receipts": [*map(describe, receipts)], "broken": verify_listed(shop, receipts)}
    return render(request, "agents/search_results.html", found)
