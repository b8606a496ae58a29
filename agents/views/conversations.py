"""Says which of a shop's conversations a user may open, serves their photos, and erases a customer."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from agents.models import Conversation
from agents.runtime import photos
from agents.runtime.erasure import customers
from console.access import MERCHANTS, OPERATORS, ShopRequest, shop_view


@shop_view(MERCHANTS)
def photo(request: ShopRequest, conversation: int, photo: str) -> HttpResponse:
    """Serve a photo that came in a conversation, by its hash."""
    found = get_object_or_404(visible_conversations(request), pk=conversation)
    if (data := photos.find(found, photo)) is None:
        raise Http404
    return HttpResponse(data, "image/jpeg")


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
