"""The Inbox, where staff decide approvals, settle unknown outcomes and pick up hand-offs."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.models import Approval, Grant, Turn, UnknownOutcome
from agents.runtime import approvals, handoffs, reconciliation, returns
from agents.store.balances import unmatched_payments, unsettled_orders
from agents.tools import all_tools
from agents.views.conversations import visible_conversations
from console.access import MERCHANTS, OPERATORS, ShopRequest, shop_action, shop_view
from console.forms import refusal_as_message
from console.models import User
from console.pagination import page_of

MAX_HANDOFFS = 100
MAX_PAYMENTS = 100
MAX_UNKNOWN_OUTCOMES = 100
OUTCOME_RELATIONS = (
    "call__outcome__response",
    "call__step__turn__conversation__agent",
    "call__step__turn__conversation__principal",
)
MAX_RETURNS = 100
LATER_MESSAGES = 5  # The customer may have changed their mind since.
DECISIONS = {
    "once": gettext_lazy("Approved. The conversation is told what comes of it."),
    "always": gettext_lazy(
        "Approved, now and whenever exactly this is asked. The conversation is told what comes of it."
    ),
    "decline": gettext_lazy("Declined. The conversation is told what comes of it."),
}


def answerable_approvals(user: User) -> QuerySet[Approval]:
    """Return the staff approvals that a user may decide, in all their shops."""
    for_staff = Approval.objects.filter(approver=Approval.Approver.STAFF)
    return for_staff.filter(_may_answer(user, "conversation__agent__shop__in"))


def visible_outcomes(request: ShopRequest) -> QuerySet[UnknownOutcome]:
    """Return this shop's unknown outcomes that the user may settle."""
    shop = "call__step__turn__conversation__agent__shop"
    visible = UnknownOutcome.objects.filter(_may_answer(request.user, f"{shop}__in"), **{shop: request.shop})
    return visible.select_related(*OUTCOME_RELATIONS)


@shop_view(MERCHANTS)
def waiting(request: ShopRequest) -> HttpResponse:
    elsewhere = (
        answerable_approvals(request.user)
        .filter(state=Approval.State.WAITING)
        .exclude(conversation__agent__shop=request.shop)
        .values_list("conversation__agent__shop__slug", "conversation__agent__shop__name")
        .annotate(Count("pk"))
        .order_by("conversation__agent__shop__name")
    )
    page = page_of(request, _shop_approvals(request).filter(state=Approval.State.WAITING))
    handed_off = visible_conversations(request) & handoffs.open_handoffs(request.shop)
    unknown = visible_outcomes(request).filter(settled_at=None).order_by("pk")
    context = {
        "page": page,
        "returns": returns.undecided(request.shop)[:MAX_RETURNS],
        "elsewhere": elsewhere,
        "handoffs": handed_off.order_by("taken_by", "handed_off_at")[:MAX_HANDOFFS],
        "unknown_outcomes": unknown[:MAX_UNKNOWN_OUTCOMES],
        "unmatched": unmatched_payments(request.shop)[:MAX_PAYMENTS],
        "unsettled": unsettled_orders(request.shop)[:MAX_PAYMENTS],
    }
    return render(request, "agents/inbox/waiting.html", context)


@shop_view(MERCHANTS)
def settled(request: ShopRequest) -> HttpResponse:
    decided = _shop_approvals(request).exclude(state=Approval.State.WAITING)
    page = page_of(request, decided.order_by("-decided_at"))
    resolved = visible_outcomes(request).exclude(settled_at=None).order_by("-settled_at")
    context = {"page": page, "unknown_outcomes": resolved[:MAX_UNKNOWN_OUTCOMES] if page.number == 1 else []}
    return render(request, "agents/inbox/settled.html", context)


@shop_view(MERCHANTS)
def approval_detail(request: ShopRequest, approval: int) -> HttpResponse:
    found = get_object_or_404(_shop_approvals(request), pk=approval)
    decision = request.POST.get("decision")
    if decision not in DECISIONS:
        since = found.conversation.turns.filter(pk__gt=found.call.step.turn_id, kind=Turn.Kind.MESSAGE)
        later = list(since.select_related("message").order_by("-pk")[:LATER_MESSAGES])[::-1]
        context = {"approval": found, "later": later, "obstacle": approvals.why_blocked(found)}
        return render(request, "agents/inbox/approval.html", context)
    if decision == "always" and request.role not in OPERATORS:
        raise PermissionDenied
    with refusal_as_message(request):
        approvals.decide(request.actor, found, agree=decision != "decline", always=decision == "always")
        messages.success(request, DECISIONS[decision])
    return redirect("inbox", request.shop.slug)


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
    return render(request, "agents/inbox/grants.html", {"page": page_of(request, grants)})


@shop_action(OPERATORS)
def revoke(request: ShopRequest, grant: int) -> HttpResponse:
    approvals.revoke_grant(request.actor, get_object_or_404(Grant, agent__shop=request.shop, pk=grant))
    messages.success(request, _("Revoked. Staff will be asked the next time."))
    return redirect("grants", request.shop.slug)


def _may_answer(user: User, shop_in: str) -> Q:
    """Return a filter for the calls that a user may decide: for a merchant, only those of business tools.

    `shop_in` is the `__in` lookup that leads to the shop.
    """
    if user.is_admin:
        return Q()
    operated = user.memberships.filter(role__in=OPERATORS).values("shop")
    served = user.memberships.filter(role__in=MERCHANTS).values("shop")
    business = [name for name, tool in all_tools().items() if tool.is_business]
    is_business = Q(call__tool__in=business) | Q(call__tool__contains="__")
    return Q(**{shop_in: operated}) | (Q(**{shop_in: served}) & is_business)


def _shop_approvals(request: ShopRequest) -> QuerySet[Approval]:
    here = answerable_approvals(request.user).filter(conversation__agent__shop=request.shop)
    return here.select_related(
        "content", "used_by__outcome__response", "conversation__agent", "conversation__principal"
    )
