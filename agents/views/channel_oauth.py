"""Sends an operator to a messaging service to grant access, and takes the code that they come back with."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import path
from django.utils.crypto import constant_time_compare, get_random_string
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from agents.channels import all_channels
from agents.channels.oauth import OAuthChannel, challenge_of
from agents.models import Link
from console.access import OPERATORS, ShopRequest, shop_view, signed_in
from console.forms import refusal_as_message

PENDING = "channel authorization"  # The session's key for the one that is under way.
VERIFIER_LENGTH = 43
MAX_CODE = 2000


@shop_view(OPERATORS)
@require_GET
def start(request: ShopRequest, agent: str, kind: str) -> HttpResponse:
    """Redirect to the service. A link leads here, since the content security policy keeps forms at home."""
    found, channel = get_object_or_404(request.shop.agents, slug=agent), all_channels().get(kind)
    link = found.links.filter(kind=kind).first()
    if not (link and isinstance(channel, OAuthChannel)):
        messages.error(request, _("That channel is not connected."))
        return redirect("channels", request.shop.slug, found.slug)
    state, verifier = get_random_string(VERIFIER_LENGTH), get_random_string(VERIFIER_LENGTH)
    request.session[PENDING] = [state, request.shop.slug, link.pk, verifier]
    return redirect(channel.authorization_url(link, state, challenge_of(verifier)))


@signed_in
@require_GET
def finish(request: HttpRequest) -> HttpResponseBase:
    """Accept, once, the answer to the request that this session made."""
    pending = request.session.get(PENDING)
    if not (pending and constant_time_compare(pending[0], request.GET.get("state", ""))):
        messages.error(
            request,
            _("That authorisation was used already, or began in another browser. Choose Authorise again."),
        )
        return redirect("/")
    shop, link, verifier = request.session.pop(PENDING)[1:]
    return _store(request, shop=shop, link=link, verifier=verifier)


@shop_view(OPERATORS)
def _store(request: ShopRequest, link: int, verifier: str) -> HttpResponse:
    found = get_object_or_404(Link, pk=link, agent__shop=request.shop)
    channel, code = all_channels()[found.kind], request.GET.get("code", "")
    assert isinstance(channel, OAuthChannel)
    if 0 < len(code) <= MAX_CODE:
        with refusal_as_message(request):
            channel.authorize(request.actor, found, code, verifier)
            messages.success(request, _("Access was granted."))
    else:
        messages.error(request, _("Access was not granted. Choose Authorise, and allow it."))
    return redirect("channel", request.shop.slug, found.agent.slug, found.kind)


urlpatterns = [path("", finish, name="channel-authorized")]
