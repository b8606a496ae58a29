"""The pages that list and show conversations, let staff take one over, and erase its customer."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from agents.models import Conversation, Turn
from agents.models.conversations import DIRECT_CHANNELS
from agents.runtime import handoffs, photos
from agents.runtime.erasure import customers
from agents.runtime.inbox import MAX_TEXT
from agents.runtime.steps import with_details
from agents.views.forms import ChatForm
from console.access import MERCHANTS, OPERATORS, ShopRequest, shop_action, shop_view
from console.errors import Refusal
from console.pagination import page_of, query_of
from console.translation import localize


@shop_view(MERCHANTS)
def conversation_list(request: ShopRequest) -> HttpResponse:
    matching = visible_conversations(request).filter(principal__label__icontains=query_of(request))
    page = page_of(request, matching.select_related("chain").order_by("-active_at"))
    turns = Turn.objects.filter(conversation__in=list(page)).select_related("message", "reply")
    last_turns = (
        turns.order_by("conversation", "-id").distinct("conversation").prefetch_related("decisions__content")
    )
    latest = {turn.conversation_id: turn for turn in last_turns}
    rows = [(each, latest[each.pk]) for each in page if each.pk in latest]
    return render(request, "agents/conversations/list.html", {"page": page, "rows": rows})


@shop_view(MERCHANTS)
def conversation_detail(request: ShopRequest, conversation: int) -> HttpResponse:
    found = get_object_or_404(visible_conversations(request).select_related("chain"), pk=conversation)
    turns = found.turns.prefetch_related("decisions__content").order_by("id")
    page = page_of(request, with_details(turns), last_by_default=True)
    since, until = (page[0].received_at, page[-1].answered_at) if page else (None, None)
    context = {"conversation": found, "page": page, "max_text": MAX_TEXT, "since": since, "until": until}
    return render(request, "agents/conversations/detail.html", context)


@shop_view(MERCHANTS)
def photo(request: ShopRequest, conversation: int, photo: str) -> HttpResponse:
    """Serve a photo that came in a conversation, by its hash."""
    found = get_object_or_404(visible_conversations(request), pk=conversation)
    if (data := photos.find(found, photo)) is None:
        raise Http404
    return HttpResponse(data, "image/jpeg")


@shop_action(MERCHANTS)
def handover(request: ShopRequest, conversation: int) -> HttpResponse:
    """Take a conversation over from the agent, or hand it back."""
    chats = visible_conversations(request).exclude(channel__in=DIRECT_CHANNELS)
    found = get_object_or_404(chats, pk=conversation)
    if found.agent.archived_at:
        advice = _("Its agent is archived. Restore it first.")
        return HttpResponse(advice, status=409, content_type="text/plain")
    (handoffs.take_over if "take" in request.POST else handoffs.hand_back)(request.actor, found)
    return HttpResponse(status=204)  # The page's live regions show the change.


@shop_action(MERCHANTS)
def write(request: ShopRequest, conversation: int) -> HttpResponse:
    """Send the customer a message from staff."""
    found, form = get_object_or_404(visible_conversations(request), pk=conversation), ChatForm(request.POST)
    if not form.is_valid():
        return HttpResponse(form.errors["text"][0], status=422, content_type="text/plain")
    try:
        handoffs.send_staff_reply(request.actor, found, form.cleaned_data["text"])
    except Refusal as refusal:
        return HttpResponse(localize(refusal), status=409, content_type="text/plain")
    return HttpResponse(status=204)


def visible_conversations(request: ShopRequest) -> QuerySet[Conversation]:
    """Return the conversations that this user may see. Merchants do not see staff's."""
    conversations = Conversation.objects.filter(agent__shop=request.shop).select_related("agent", "principal")
    return conversations if request.role in OPERATORS else conversations.filter(principal__is_staff=False)


@shop_view(OPERATORS)
def erase(request: ShopRequest, conversation: int) -> HttpResponse:
    """Show what erasing a conversation's customer would remove, and erase it once confirmed."""
    customer_conversations = Conversation.objects.filter(agent__shop=request.shop, principal__is_staff=False)
    found = get_object_or_404(customer_conversations, pk=conversation)
    if request.method == "POST" and "understood" in request.POST:
        customers.erase(request.actor, found.principal)
        messages.success(request, _("The customer is erased. Their receipts stay valid."))
        return redirect("conversation", request.shop.slug, found.pk)
    context = {"conversation": found, "extent": customers.count_erasable(found.principal)}
    return render(request, "agents/conversations/erase.html", context)
