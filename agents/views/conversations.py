"""Lists a shop's conversations, and shows one beside its trace."""

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from agents.models import Conversation, Turn
from agents.runtime.transcript import in_full
from console.access import MERCHANTS, OPERATORS, ShopRequest, shop_view
from console.paging import page_of, query_of


@shop_view(MERCHANTS)
def conversation_list(request: ShopRequest) -> HttpResponse:
    matching = _visible(request).filter(principal__label__icontains=query_of(request))
    page = page_of(request, matching.order_by("-active_at"))
    turns = Turn.objects.filter(conversation__in=list(page)).select_related("message", "reply")
    latest = {
        turn.conversation_id: turn for turn in turns.order_by("conversation", "-id").distinct("conversation")
    }
    rows = [(conversation, latest[conversation.pk]) for conversation in page]
    return render(request, "agents/conversations.html", {"page": page, "rows": rows})


@shop_view(MERCHANTS)
def conversation_detail(request: ShopRequest, conversation: int) -> HttpResponse:
    found = get_object_or_404(_visible(request).select_related("chain"), pk=conversation)
    page = page_of(request, in_full(found.turns.order_by("id")), last_by_default=True)
    return render(request, "agents/conversation.html", {"conversation": found, "page": page})


def _visible(request: ShopRequest) -> QuerySet[Conversation]:
    """What staff ask of an agent is not for merchants."""
    conversations = Conversation.objects.filter(agent__shop=request.shop).select_related("agent", "principal")
    return conversations if request.role in OPERATORS else conversations.filter(principal__is_staff=False)
