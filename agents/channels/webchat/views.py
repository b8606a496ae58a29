"""The web chat's public views.

A visitor's token is sent only in the Authorization header. Cookies are ignored, so no request can be forged
with one, and the chat works where they are blocked.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.utils.translation.trans_real import parse_accept_lang_header
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_POST, require_safe
from pydantic import Base64Bytes, BaseModel, Field, ValidationError

from agents.base.catalogues import language_codes
from agents.base.voice import Voice
from agents.channels.webchat import WebSettings, visitors
from agents.channels.webchat.transcript import Transcript, transcript_of
from agents.channels.webchat.visitors import Visitor
from agents.channels.words import Words, all_words
from agents.models import Approval, Channel, Link
from agents.models.voices import shop_voice, voice_of
from agents.runtime import approvals, photos, ratings
from console.access import View, public
from console.database import release_connection
from console.errors import Refusal
from console.middleware import CONTENT_SECURITY_POLICY

MAX_TEXT = 2000
MAX_PHOTO_BYTES = 3 * 2**20  # The page scales a photo down before it sends it.
MAX_BODY = 32_000 + MAX_PHOTO_BYTES * 4 // 3
TOKEN_HEADER = "Keepword-Visitor"


class Message(BaseModel, str_strip_whitespace=True):
    id: UUID
    """An id chosen by the browser, so that a message that is sent twice is answered once."""
    text: str = Field(max_length=MAX_TEXT, pattern=r"^[^\x00]*$")
    photo: Base64Bytes = b""
    """A picture, which only a worker decodes."""


def visitor_view(view: Callable[..., HttpResponseBase]) -> View:
    """Make a view public, and pass it the `Visitor` that the request's link and token identify."""

    @wraps(view)
    def checked(request: HttpRequest, link: UUID, **parts: Any) -> HttpResponseBase:
        found = _link(link)
        if not found.enabled:
            return _text_response(Words.OFF.say(_browser_voice(request, found)), 403)
        token = request.headers.get("Authorization", "").removeprefix("Bearer").strip()
        address = visitors.network_of(request.META.get("REMOTE_ADDR", ""))
        return view(request, Visitor(found, token, address), **parts)

    return public(csrf_exempt(checked))


@public
@xframe_options_exempt
@require_safe
def page(request: HttpRequest, link: UUID) -> HttpResponse:
    """Serve the chat page, which is the same for everyone. Browsers frame it only in the allowed sites."""
    found = _link(link)
    chosen = WebSettings.of(found)
    response = _render(
        "page", found, _browser_voice(request, found), greeting=chosen.greeting, max_text=MAX_TEXT
    )
    ancestors = " ".join(chosen.origins) or "'none'"
    # Products' pictures are on any site, and the visitor's photos are fetched with their token.
    with_pictures = CONTENT_SECURITY_POLICY.replace("img-src 'self'", "img-src 'self' https: blob:")
    response["Content-Security-Policy"] = with_pictures.replace(
        "frame-ancestors 'none'", f"frame-ancestors {ancestors}"
    )
    return response


@visitor_view
@require_GET
def history(request: HttpRequest, visitor: Visitor) -> HttpResponse:
    return _transcript(request, visitor)


@visitor_view
@require_POST
def send(request: HttpRequest, visitor: Visitor) -> HttpResponse:
    voice = _browser_voice(request, visitor.link)
    # Another site cannot post JSON without a CORS preflight, so it cannot use up its visitors' limits.
    body = request.read(MAX_BODY) if request.content_type == "application/json" else b""
    try:
        message = Message.model_validate_json(body)
    except ValidationError:
        message = None
    if len(body) == MAX_BODY or (message and len(message.photo) > MAX_PHOTO_BYTES):
        return _text_response(Words.BAD_PHOTO.say(voice), 422)
    if not (message and (message.text or message.photo)):
        return _text_response(Words.UNREADABLE.say(voice, count=MAX_TEXT), 422)
    try:
        writer = visitors.post_message(visitor, message.id.hex, message.text, message.photo)
    except Refusal:
        return _text_response(Words.TOO_MANY.say(voice), 429)
    response = _transcript(request, writer)
    if writer != visitor:
        response[TOKEN_HEADER] = writer.token
    return response


@visitor_view
@require_POST
def answer(request: HttpRequest, visitor: Visitor, asked: UUID) -> HttpResponse:
    """Record the visitor's yes or no to a confirmation, or their rating."""
    if (conversation := visitor.conversation()) is None:
        raise Http404
    if "good" in request.POST or "bad" in request.POST:
        if not ratings.rate(conversation, asked, is_good="good" in request.POST):
            raise Http404
        return _transcript(request, visitor)
    approval = get_object_or_404(conversation.approvals, uid=asked, approver=Approval.Approver.CUSTOMER)
    try:
        approvals.decide(conversation.principal.actor, approval, agree="yes" in request.POST)
    except Refusal:  # The refusal is worded for staff, and may name one of them.
        return _text_response(Words.TOO_LATE.say(voice_of(conversation)), 409)
    return _transcript(request, visitor)


@visitor_view
@require_GET
def photo(request: HttpRequest, visitor: Visitor, photo: str) -> HttpResponse:
    """Serve one of the visitor's own photos, by its hash."""
    conversation = visitor.conversation()
    if not (conversation and (data := photos.find(conversation, photo))):
        raise Http404
    return HttpResponse(data, "image/jpeg")


@visitor_view
@require_GET
def events(request: HttpRequest, visitor: Visitor) -> HttpResponseBase:
    if (conversation := visitor.conversation()) is None:
        return HttpResponse(status=204)
    stream = visitors.stream(visitor, visitor.link.agent.shop_id, conversation.topic)
    release_connection()
    return StreamingHttpResponse(
        stream, content_type="text/event-stream", headers={"X-Accel-Buffering": "no"}
    )


def _link(uid: UUID) -> Link:
    return get_object_or_404(Link.objects.select_related("agent__shop"), uid=uid, kind=Channel.WEB)


def _browser_voice(request: HttpRequest, link: Link) -> Voice:
    """Return the voice for the first of the browser's languages that has a catalogue, or else the shop's."""
    asked = parse_accept_lang_header(request.GET.get("lang") or request.headers.get("Accept-Language", ""))
    known = {code.lower().replace("_", "-"): code for code in language_codes()}
    wanted = (each for tag, _ in asked for each in (tag, tag.partition("-")[0]))
    own = shop_voice(link.agent.shop)
    return own.speaking(next((known[each] for each in wanted if each in known), own.language))


def _transcript(request: HttpRequest, visitor: Visitor) -> HttpResponse:
    conversation = visitor.conversation()
    transcript = transcript_of(conversation) if conversation else Transcript()
    voice = voice_of(conversation) if conversation else _browser_voice(request, visitor.link)
    return _render("transcript", visitor.link, voice, transcript=transcript)


def _render(template: str, link: Link, voice: Voice, **context: object) -> HttpResponse:
    """Render a template without the request, so that a console session in the same browser has no effect."""
    language = voice.language.replace("_", "-")
    context |= {"language": language, "words": all_words(voice), "is_on": link.enabled}
    context |= {"agent": link.agent.name, "shop": link.agent.shop.name}
    html = render_to_string(f"agents/webchat/{template}.html", context)
    return HttpResponse(html, headers={"Content-Language": language})


def _text_response(text: str, status: int) -> HttpResponse:
    return HttpResponse(text, "text/plain; charset=utf-8", status=status)
