"""Shows one conversation with its customer, and takes what staff do in it."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from agents.models import Approval, Conversation, Note, Turn
from agents.models.conversations import DIRECT_CHANNELS
from agents.runtime import approvals, deliveries, handoffs, teamwork
from agents.runtime.inbox import MAX_TEXT
from agents.runtime.steps import with_details
from agents.views.conversations import visible_conversations
from agents.views.forms import ChatForm
from agents.views.inbox.listing import render_inbox
from agents.views.inbox.queues import shop_approvals
from console.access import MERCHANTS, ShopRequest, shop_action, shop_view
from console.changes import Actor
from console.errors import Refusal
from console.pagination import number_in
from console.translation import localize

SHOWN_TURNS = 50
SHOWN_NOTES = 200
SHOWN_ORDERS = 10
SHOWN_CONVERSATIONS = 5


@shop_view(MERCHANTS)
def conversation_detail(request: ShopRequest, conversation: int) -> HttpResponse:
    visible = visible_conversations(request).select_related("chain", "assignee")
    found = get_object_or_404(visible, pk=conversation)
    teamwork.mark_read(request.user, found)
    waiting = shop_approvals(request).filter(conversation=found, state=Approval.State.WAITING)
    others = found.principal.conversations.exclude(pk=found.pk).select_related("agent")
    owned = found.principal.ownerships.filter(kind="order").select_related("connection")
    context = {
        "conversation": found,
        **_history(found, number_in(request.GET.get("before", ""))),
        "requests": [(each, approvals.why_blocked(each)) for each in waiting],
        "colleagues": teamwork.assignable_users(request.actor, found),
        "orders": [*found.principal.orders.prefetch_related("lines").order_by("-number")[:SHOWN_ORDERS]],
        "other_orders": owned.order_by("-pk")[:SHOWN_ORDERS],
        "other_conversations": others.order_by("-active_at")[:SHOWN_CONVERSATIONS],
        "may_reply": not handoffs.why_closed_to_staff(found),
        "window_notice": deliveries.window_notice(found),
        "max_text": MAX_TEXT,
    }
    return render_inbox(request, "agents/inbox/thread.html", context)


@shop_action(MERCHANTS)
def handover(request: ShopRequest, conversation: int) -> HttpResponse:
    """Take a conversation over from the agent, or hand it back."""
    chats = visible_conversations(request).exclude(channel__in=DIRECT_CHANNELS)
    found = get_object_or_404(chats, pk=conversation)
    change = handoffs.take_over if "take" in request.POST else handoffs.hand_back
    return answer_in_place(lambda: change(request.actor, found))


@shop_action(MERCHANTS)
def write(request: ShopRequest, conversation: int) -> HttpResponse:
    """Send the customer a message from staff, which takes the conversation over."""
    return _post_text(request, conversation, handoffs.send_staff_reply)


@shop_action(MERCHANTS)
def note(request: ShopRequest, conversation: int) -> HttpResponse:
    return _post_text(request, conversation, teamwork.add_note)


@shop_action(MERCHANTS)
def assign(request: ShopRequest, conversation: int) -> HttpResponse:
    """Assign a conversation to the user whose id is in `to`, or without one to nobody."""
    found, to = get_object_or_404(visible_conversations(request), pk=conversation), request.POST.get("to")
    return answer_in_place(lambda: teamwork.assign(request.actor, found, number_in(to) if to else None))


@shop_action(MERCHANTS)
def resolve(request: ShopRequest, conversation: int) -> HttpResponse:
    found = get_object_or_404(visible_conversations(request), pk=conversation)
    change = teamwork.reopen if "reopen" in request.POST else teamwork.resolve
    return answer_in_place(lambda: change(request.actor, found))


def answer_in_place(change: Callable[[], object]) -> HttpResponse:
    """Make a change that the page's live regions will show, or else say why it is refused."""
    try:
        change()
    except Refusal as refusal:
        return HttpResponse(localize(refusal), status=409, content_type="text/plain")
    return HttpResponse(status=204)


def _post_text(
    request: ShopRequest, conversation: int, post: Callable[[Actor, Conversation, str], object]
) -> HttpResponse:
    found, form = get_object_or_404(visible_conversations(request), pk=conversation), ChatForm(request.POST)
    if not form.is_valid():
        return HttpResponse(form.errors["text"][0], status=422, content_type="text/plain")
    return answer_in_place(lambda: post(request.actor, found, form.cleaned_data["text"]))


def _history(conversation: Conversation, before: int) -> dict[str, Any]:
    """Return the latest turns, or those before one, with the notes that were written among them."""
    turns, notes = conversation.turns.order_by("-pk"), conversation.notes.select_related("content")
    if before and (following := turns.filter(pk=before).first()):
        turns, notes = turns.filter(pk__lt=before), notes.filter(written_at__lt=following.received_at)
    latest = [*with_details(turns.prefetch_related("decisions__content"))[: SHOWN_TURNS + 1]]
    shown, has_earlier = latest[:SHOWN_TURNS][::-1], len(latest) > SHOWN_TURNS
    if has_earlier:
        notes = notes.filter(written_at__gte=shown[0].received_at)
    entries: list[Turn | Note] = [*shown, *notes.order_by("-pk")[:SHOWN_NOTES]]
    return {
        "entries": sorted(entries, key=_time_of),
        "earlier": shown[0].pk if has_earlier else None,
        "since": shown[0].received_at if shown else None,
        "until": shown[-1].answered_at if shown else None,
    }


def _time_of(entry: Turn | Note) -> datetime:
    return entry.written_at if isinstance(entry, Note) else entry.received_at
