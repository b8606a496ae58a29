"""The test chat. Its query string holds the chat's name (`chat`) and an operator's chosen role (`as`)."""

import secrets
from typing import Any
from uuid import uuid4

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from agents.models import Agent, Approval, Channel
from agents.runtime import approvals, inbox
from agents.runtime.steps import with_details
from agents.views.forms import ChatForm
from console.access import MERCHANTS, OPERATORS, ShopRequest, shop_action
from console.errors import Refusal
from console.translation import localize

SHOWN_TURNS = 30
FIRST_CHAT = "first"


def chat_context(request: ShopRequest, agent: Agent) -> dict[str, Any]:
    """Return the template context for the chat named in the URL, or else for the user's latest."""
    chats = agent.conversations.filter(
        channel=Channel.CONSOLE, principal__handle=request.actor.id, principal__is_staff=_is_staff(request)
    )
    name = _chat_name(request)
    candidates = chats.filter(name=name) if name else chats.order_by("-pk")
    conversation = candidates.select_related("chain").first()
    turns = conversation.turns.prefetch_related("decisions__content") if conversation else None
    latest = [] if turns is None else with_details(turns.order_by("-id"))[:SHOWN_TURNS]
    return {
        "conversation": conversation,
        "turns": list(latest)[::-1],
        "chat_name": conversation.name if conversation else name or FIRST_CHAT,
        "new_chat_name": secrets.token_hex(4),
        "as_staff": _is_staff(request),
        "max_text": inbox.MAX_TEXT,
    }


@shop_action(MERCHANTS)
def send(request: ShopRequest, agent: str) -> HttpResponse:
    found = get_object_or_404(request.shop.agents, slug=agent)
    form = ChatForm(request.POST)
    if not form.is_valid():
        return HttpResponse(form.errors["text"][0], status=422, content_type="text/plain")
    principal = inbox.principal_of(found, request.actor.id, request.actor.label, is_staff=_is_staff(request))
    name, text = _chat_name(request) or FIRST_CHAT, form.cleaned_data["text"]
    try:
        inbox.accept(found, Channel.CONSOLE, principal, name, uuid4().hex, text)
    except inbox.TooManyWaiting as refusal:
        return HttpResponse(localize(refusal), status=429, content_type="text/plain")
    return HttpResponse(status=204)  # The page's live regions show the change.


@shop_action(MERCHANTS)
def confirm(request: ShopRequest, agent: str, confirmation: int) -> HttpResponse:
    """Answer a confirmation in the test chat. Only that chat's own user may, whatever their role."""
    own_approvals = Approval.objects.filter(
        approver=Approval.Approver.CUSTOMER,
        conversation__agent=get_object_or_404(request.shop.agents, slug=agent),
        conversation__principal__handle=request.actor.id,
    )
    found = get_object_or_404(own_approvals, pk=confirmation)
    try:
        approvals.decide(found.conversation.principal.actor, found, agree="yes" in request.POST)
    except Refusal as refusal:
        return HttpResponse(localize(refusal), status=409, content_type="text/plain")
    return HttpResponse(status=204)


def _is_staff(request: ShopRequest) -> bool:
    return request.role in OPERATORS and request.GET.get("as") != "customer"


def _chat_name(request: ShopRequest) -> str:
    return request.GET.get("chat", "")[: inbox.MAX_NAME]
