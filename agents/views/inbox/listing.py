"""Draws the list of conversations that stands beside every page of the Inbox."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import render

from agents.models import Approval, Conversation, Turn
from agents.runtime import message_search, returns
from agents.store.balances import unmatched_payments, unsettled_orders
from agents.views.inbox.queues import Queues, shop_approvals, unread_count, visible_outcomes
from audit.models import Content
from console.access import MERCHANTS, ShopRequest, shop_view
from console.pagination import PAGE_SIZE, number_in, query_of

MAX_SKIPPED = 10_000  # Beyond that, a conversation is found by search.
FILTERS = {"needs-me": Queues.needing_me, "mine": Queues.mine, "all": Queues.visible}


@dataclass(frozen=True)
class Row:
    conversation: Conversation
    last_turn: Turn | None
    match: str  # The message or note that a search found.
    is_unread: bool
    awaits_approval: bool


def render_inbox(
    request: ShopRequest, template: str, context: dict[str, Any], default_filter: str = "needs-me"
) -> HttpResponse:
    """Render a page of the Inbox with the list that its address asks for. A search ignores the filter."""
    queues, query = Queues.of(request, request.user, request.shop), query_of(request)
    shown = request.GET.get("show", "")
    shown = shown if shown in FILTERS else default_filter
    matches = message_search.find(queues.visible(), queues.shops, query) if query else {}
    listed = queues.visible().filter(pk__in=matches) if query else FILTERS[shown](queues)
    related = listed.select_related("agent__shop", "principal", "chain", "assignee")
    skipped = min(number_in(request.GET.get("skip", "")), MAX_SKIPPED)
    latest = [*related.order_by("-active_at", "-pk")[skipped : skipped + PAGE_SIZE + 1]]
    view = {"show": shown} | ({} if queues.only_shop else {"shops": "all"})
    listing = {
        "rows": _rows(queues, latest[:PAGE_SIZE], matches),
        "newer": max(skipped - PAGE_SIZE, 0) if skipped else None,
        "older": skipped + PAGE_SIZE if len(latest) > PAGE_SIZE and skipped < MAX_SKIPPED else None,
        "shown": "" if query else shown,
        "view": view,
        "view_query": urlencode(view),
        "row_query": urlencode(
            view | {key: request.GET[key] for key in ("q", "skip") if request.GET.get(key)}
        ),
        "is_all_shops": not queues.only_shop,
        "needing_me": queues.needing_me().count(),
        "mine": queues.mine().count(),
        "requests": _count_requests(request),
    }
    return render(request, template, {**context, "listing": listing})


@shop_view(MERCHANTS)
def unread(request: ShopRequest) -> HttpResponse:
    """Give the count that the navigation and the tab's title show. Every open page asks now and then."""
    return HttpResponse(str(unread_count(request, request.user, request.shop) or ""), "text/plain")


def _rows(queues: Queues, conversations: Sequence[Conversation], matches: dict[int, int | None]) -> list[Row]:
    ids = [each.pk for each in conversations]
    last = Subquery(Turn.objects.filter(conversation=OuterRef("pk")).order_by("-pk").values("pk")[:1])
    turns = Turn.objects.filter(pk__in=Conversation.objects.filter(pk__in=ids).values(last=last))
    detailed = turns.select_related("message", "reply", "delivery").prefetch_related("decisions__content")
    last_turns = {turn.conversation_id: turn for turn in detailed}
    found = Content.objects.filter(pk__in=[matches[pk] for pk in ids if matches.get(pk)])
    texts = {each.chain_id: _written_in(each) for each in found}
    unread = {*queues.unread().filter(pk__in=ids).values_list("pk", flat=True)}
    asking = {*queues.waiting_approvals().filter(conversation__in=ids).values_list("conversation", flat=True)}
    return [
        Row(each, last_turns.get(each.pk), texts.get(each.chain_id, ""), each.pk in unread, each.pk in asking)
        for each in conversations
    ]


def _written_in(stored: Content) -> str:
    """Return a message's or a note's text. Staff's message holds theirs as its reply."""
    is_from_staff = isinstance(stored.value, dict) and "reply" in stored.value
    return stored.text_of("reply" if is_from_staff else "text")


def _count_requests(request: ShopRequest) -> int:
    waiting = (
        shop_approvals(request).filter(state=Approval.State.WAITING),
        visible_outcomes(request).filter(settled_at=None),
        returns.undecided(request.shop),
        unmatched_payments(request.shop),
        unsettled_orders(request.shop),
    )
    return sum(each.count() for each in waiting)
