"""The public ends of a payment: the page on which a customer pays, and the address for providers' notices.

The page's address is its only key, so it shows nothing about the customer or the goods.
"""

from contextlib import suppress
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_POST, require_safe

from agents.channels.payment import PayWords, payment_card
from agents.connectors.payments.base import NotGenuine
from agents.models import Order
from agents.models.voices import voice_of
from agents.runtime import payment_providers
from agents.store import vietqr
from agents.store.dues import due_on
from console.access import public
from console.errors import Refusal

MAX_NOTICE_BYTES = 256 * 1024


@public
@never_cache
@require_safe
def page(request: HttpRequest, pay_token: UUID) -> HttpResponse:
    return _page(_order(pay_token))


@public
@never_cache
@require_safe
def picture(request: HttpRequest, pay_token: UUID) -> HttpResponse:
    """Draw the VietQR code for what is due now, as a PNG, which banking apps can open."""
    if not ((due := due_on(_order(pay_token))) and due.qr):
        raise Http404
    return HttpResponse(vietqr.picture(due.qr), "image/png")


@public
@never_cache
@require_GET  # A form could not lead to the provider, under the content security policy.
def checkout(request: HttpRequest, pay_token: UUID) -> HttpResponse:
    order = _order(pay_token)
    title = PayWords.ORDER.say(voice_of(order.conversation), number=str(order.number))
    try:
        url = payment_providers.checkout_url(order, f"{order.shop.name} · {title}")
    except Refusal:
        return _page(order, is_troubled=True)
    return redirect(url) if url else redirect("pay", pay_token)


@public
@never_cache
@require_GET
def come_back(request: HttpRequest, pay_token: UUID) -> HttpResponse:
    """Ask the provider how a checkout ended. Nothing that the browser says about it is believed."""
    with suppress(Refusal):
        payment_providers.follow_checkouts(_order(pay_token))
    return redirect("pay", pay_token)


@public
@csrf_exempt
@require_POST
def notice(request: HttpRequest, uid: UUID) -> HttpResponse:
    """Take a provider's notice. It is acknowledged only once it is committed, so a failure is sent again."""
    connector = payment_providers.connector_among(payment_providers.connections().filter(uid=uid))
    if connector is None:
        raise Http404
    if len(body := request.read(MAX_NOTICE_BYTES + 1)) > MAX_NOTICE_BYTES:
        return _refused(413, f"A notice has {MAX_NOTICE_BYTES:,} bytes at most.")
    try:
        payment_providers.take_notice(connector, body, request.headers)
    except NotGenuine:
        return _refused(401, "The signature is wrong or too old. Check the secret, and this server's clock.")
    except ValueError:
        return _refused(400, f"This is not a notice as {connector.label} documents them.")
    return JsonResponse({"success": True})


def _refused(status: int, error: str) -> HttpResponse:
    return JsonResponse({"success": False, "error": error}, status=status)


def _order(pay_token: UUID) -> Order:
    return get_object_or_404(Order.objects.select_related("shop"), pay_token=pay_token)


def _page(order: Order, is_troubled: bool = False) -> HttpResponse:
    voice = voice_of(order.conversation)
    is_paid = order.paid and not order.refunded and order.balance <= 0
    is_cancelled = order.status == Order.Status.CANCELLED
    standing = PayWords.CANCELLED if is_cancelled else PayWords.PAID if is_paid else PayWords.NOTHING
    context = {
        "language": voice.language,
        "shop": order.shop.name,
        "title": PayWords.ORDER.say(voice, number=str(order.number)),
        "payment": payment_card(order, voice),
        "standing": standing.say(voice),
        "is_paid": standing is PayWords.PAID,
        "trouble": PayWords.TROUBLE.say(voice) if is_troubled else "",
    }
    html = render_to_string("agents/payments/page.html", context)
    return HttpResponse(html, status=503 if is_troubled else 200)
