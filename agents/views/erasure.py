"""Says what erasing a conversation's customer takes away, and then does it."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.models import Conversation
from agents.runtime import erasure
from console.access import OPERATORS, ShopRequest, shop_view


@shop_view(OPERATORS)
def erase(request: ShopRequest, conversation: int) -> HttpResponse:
    of_customers = Conversation.objects.filter(agent__shop=request.shop, principal__is_staff=False)
    found = get_object_or_404(of_customers, pk=conversation)
    if request.method == "POST" and "understood" in request.POST:
        erasure.erase(request.actor, found.principal)
        messages.success(request, "The customer is erased. Their receipts stay valid.")
        return redirect("conversation", request.shop.slug, found.pk)
    context = {"conversation": found, "extent": erasure.extent_of(found.principal)}
    return render(request, "agents/erase.html", context)
