"""The one public route to which messaging services report. It checks the signature, commits, then answers."""

import json
import logging
from collections import defaultdict
from contextlib import suppress
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from agents.channels import all_channels, links
from agents.channels.base import Condition
from agents.channels.events import Event, Withdrew
from agents.channels.service import ServiceChannel
from agents.models import Link
from console.access import public
from console.errors import Refusal

MAX_BODY_BYTES = 4 * 1024 * 1024  # WhatsApp's batches reach 3 MB.

log = logging.getLogger(__name__)


@public
@csrf_exempt
@require_http_methods(["GET", "POST"])
def webhook(request: HttpRequest, hook: UUID) -> HttpResponse:
    link = get_object_or_404(Link.objects.select_related("agent__shop"), uid=hook)
    if not isinstance(channel := all_channels().get(link.kind), ServiceChannel):
        raise Http404
    if request.method == "GET":
        challenge = channel.handshake(link, request.GET.dict())
        return _answer(403, "The verify token is wrong.") if challenge is None else _answer(200, challenge)
    if len(body := request.read(MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
        return _answer(413, f"A webhook has {MAX_BODY_BYTES:,} bytes at most.")
    if not _is_signed_for(link, channel, request, body):
        links.mark_forged(link)
        return _answer(channel.forged_status, "The signature is wrong.")
    answer = _answer(200, "OK")
    for account, events in _events_by_account(channel, body).items():
        if owner := _owner(link, channel, account, request, body):
            # A request to be erased is met even while the channel is off.
            channel.receive(owner, [each for each in events if owner.enabled or isinstance(each, Withdrew)])
        elif link.enabled and not link.account_id and link.condition == Condition.CONNECTING:
            answer = _answer(503, "This channel is still connecting.")  # The account may prove to be its own.
    return answer


def _events_by_account(channel: ServiceChannel, body: bytes) -> dict[str, list[Event]]:
    """Read a body. What cannot be read is acknowledged too, or the service would hold back what follows."""
    found = defaultdict(list)
    try:
        for event in channel.read(json.loads(body)):
            found[event.account].append(event)
    except (ValueError, RecursionError):
        log.warning("A webhook of %s is not JSON", channel.kind)
    return found


def _owner(
    link: Link, channel: ServiceChannel, account: str, request: HttpRequest, body: bytes
) -> Link | None:
    """Find the link of an account. An app has one webhook for all its Pages, which may be other shops'.

    A link gets an account's events only if its token proved that account, and its own secret signed them.
    """
    if not account or (account == link.account_id and link.enabled):
        return link
    others = Link.objects.filter(kind=link.kind, account_id=account, enabled=True).select_related(
        "agent__shop"
    )
    signed = (each for each in others.order_by("pk") if _is_signed_for(each, channel, request, body))
    if not (owner := next(signed, link if account == link.account_id else None)):
        log.warning("No %s channel has the account %r, so it is not answered", link.kind, account)
    return owner


def _is_signed_for(link: Link, channel: ServiceChannel, request: HttpRequest, body: bytes) -> bool:
    with suppress(Refusal):  # Its secrets cannot be opened, which its page says.
        return channel.is_genuine(link, request.headers, body)
    return False


def _answer(status: int, text: str) -> HttpResponse:
    return HttpResponse(text, "text/plain; charset=utf-8", status=status)


urlpatterns = [path("", webhook, name="channel-webhook")]
