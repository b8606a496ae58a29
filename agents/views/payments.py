"""The Inbox's payments that match no order, which staff assign or dismiss."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from agents.runtime import payments
from audit.search import order_number
from console.access import MERCHANTS, ShopRequest, shop_action
from console.errors import Refusal
from console.forms import refusal_as_message


@shop_action(MERCHANTS)
def settle_payment(request: ShopRequest, payment: int) -> HttpResponse:
    found = get_object_or_404(request.shop.payments, pk=payment)
    with refusal_as_message(request):
        if "dismiss" in request.POST:
            payments.dismiss(request.actor, found)
            messages.success(request, _("Dismissed. Its receipt stays."))
        else:
            number = order_number(request.POST.get("order", "")) or 0
            if (order := request.shop.orders.filter(number=number).first()) is None:
                raise Refusal("No order has that number. Check it under Orders.")
            payments.assign(request.actor, found, order)
            messages.success(request, _("Assigned. The customer is told."))
    return redirect("inbox-requests", request.shop.slug)
