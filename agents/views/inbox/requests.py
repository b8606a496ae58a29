"""What waits for staff besides conversations: approvals, unknown outcomes, returns and payments."""

from functools import partial

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.models import Approval, Grant, Turn
from agents.runtime import approvals, reconciliation, returns
from agents.store.balances import unmatched_payments, unsettled_orders
from agents.views.inbox.listing import render_inbox
from agents.views.inbox.queues import answerable_approvals, shop_approvals, visible_outcomes
from agents.views.inbox.thread import answer_in_place
from console.access import MERCHANTS, OPERATORS, ShopRequest, shop_action, shop_view
from console.forms import refusal_as_message
from console.pagination import page_of

MAX_PAYMENTS = 100
MAX_UNKNOWN_OUTCOMES = 100
MAX_RETURNS = 100
LATER_MESSAGES = 5  # The customer may have changed their mind since.
DECISIONS = {
    "once": gettext_lazy("Approved. The conversation is told what comes of it."),
    "always": gettext_lazy(
        "Approved, now and whenever exactly this is asked. The conversation is told what comes of it."
    ),
    "decline": gettext_lazy("Declined. The conversation is told what comes of it."),
}


@shop_view(MERCHANTS)
def waiting(request: ShopRequest, default_filter: str = "needs-me", opens_list: bool = False) -> HttpResponse:
    """Show the waiting requests beside the list. A phone has room for one, and `opens_list` says which."""
    elsewhere = (
        answerable_approvals(request.user)
        .filter(state=Approval.State.WAITING)
        .exclude(conversation__agent__shop=request.shop)
        .values_list("conversation__agent__shop__slug", "conversation__agent__shop__name")
        .annotate(Count("pk"))
        .order_by("conversation__agent__shop__name")
    )
    page = page_of(request, shop_approvals(request).filter(state=Approval.State.WAITING))
    unknown = visible_outcomes(request).filter(settled_at=None).order_by("pk")
    context = {
        "opens_list": opens_list,
        "page": page,
        "returns": returns.undecided(request.shop)[:MAX_RETURNS],
        "elsewhere": elsewhere,
        "unknown_outcomes": unknown[:MAX_UNKNOWN_OUTCOMES],
        "unmatched": unmatched_payments(request.shop)[:MAX_PAYMENTS],
        "unsettled": unsettled_orders(request.shop)[:MAX_PAYMENTS],
    }
    return render_inbox(request, "agents/inbox/waiting.html", context, default_filter)


@shop_view(MERCHANTS)
def settled(request: ShopRequest) -> HttpResponse:
    decided = shop_approvals(request).exclude(state=Approval.State.WAITING)
    page = page_of(request, decided.order_by("-decided_at"))
    resolved = visible_outcomes(request).exclude(settled_at=None).order_by("-settled_at")
    context = {"page": page, "unknown_outcomes": resolved[:MAX_UNKNOWN_OUTCOMES] if page.number == 1 else []}
    return render_inbox(request, "agents/inbox/settled.html", context)


@shop_view(MERCHANTS)
def approval_detail(request: ShopRequest, approval: int) -> HttpResponse:
    found = get_object_or_404(shop_approvals(request), pk=approval)
    decision = request.POST.get("decision")
    if decision not in DECISIONS:
        since = found.conversation.turns.filter(pk__gt=found.call.step.turn_id, kind=Turn.Kind.MESSAGE)
        later = list(since.select_related("message").order_by("-pk")[:LATER_MESSAGES])[::-1]
        context = {"approval": found, "later": later, "obstacle": approvals.why_blocked(found)}
        return render(request, "agents/inbox/approval.html", context)
    if decision == "always" and request.role not in OPERATORS:
        raise PermissionDenied
    decide = partial(
        approvals.decide, request.actor, found, agree=decision != "decline", always=decision == "always"
    )
    if request.htmx:  # From the thread.
        return answer_in_place(decide)
    with refusal_as_message(request):
        decide()
        messages.success(request, DECISIONS[decision])
    return redirect("inbox-requests", request.shop.slug)


@shop_view(MERCHANTS)
def unknown_outcome_detail(request: ShopRequest, outcome: int) -> HttpResponse:
    found = get_object_or_404(visible_outcomes(request), pk=outcome)
    with refusal_as_message(request):
        match request.POST.get("finding"):
            case "check":
                messages.success(request, reconciliation.check_again(request.actor, found))
            case "yes" | "no" as finding:
                reconciliation.settle(request.actor, found, took_effect=finding == "yes")
                messages.success(request, _("Settled. The conversation is told."))
            case _:
                return render(request, "agents/inbox/unknown_outcome.html", {"outcome": found})
    return redirect("unknown-outcome", request.shop.slug, found.pk)


@shop_view(OPERATORS)
def grant_list(request: ShopRequest) -> HttpResponse:
    related = ("agent", "customer", "approval__content")
    grants = Grant.objects.filter(agent__shop=request.shop).select_related(*related).order_by("-pk")
    return render_inbox(request, "agents/inbox/grants.html", {"page": page_of(request, grants)})


@shop_action(OPERATORS)
def revoke(request: ShopRequest, grant: int) -> HttpResponse:
    approvals.revoke_grant(request.actor, get_object_or_404(Grant, agent__shop=request.shop, pk=grant))
    messages.success(request, _("Revoked. Staff will be asked the next time."))
    return redirect("grants", request.shop.slug)
