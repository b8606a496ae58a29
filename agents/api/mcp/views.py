"""The endpoint `/mcp/<shop>-<agent>`, which authenticates each request anew, and how to connect to it."""

import json
from urllib.parse import urlsplit

from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from ninja.errors import HttpError

from agents.api.auth import NO_DATABASE, NO_KEY, KeyAuth, agent_named
from agents.api.mcp.calls import Caller
from agents.models import Agent
from agents.runtime.inbox import MAX_NAME
from console.access import MERCHANTS, OPERATORS, public
from console.changes import Actor
from console.database import release_connection
from console.models import ApiKey

KEY_PLACEHOLDER = "YOUR_API_KEY"
MAX_BODY_BYTES = 256 * 1024
CUSTOMER_HEADER = "Keepword-Customer"
REFUSED = -32000  # JSON-RPC's first code for a server's own errors.
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 405: {"Allow": "POST"}, 503: {"Retry-After": "5"}}


@public  # It needs no session, but `_authenticate` requires an API key.
@csrf_exempt
def endpoint(request: HttpRequest, agent: str) -> HttpResponse:
    try:
        _check_origin(request)
        caller, body = _authenticate(request, agent), _read_body(request)
    except HttpError as refusal:
        return _error_response(refusal.status_code, refusal.message)
    except OperationalError:
        return _error_response(503, NO_DATABASE)
    release_connection()
    from agents.api.mcp import protocol  # The SDK is large, and most processes never need it.

    return protocol.respond(caller, request, body)


def _check_origin(request: HttpRequest) -> None:
    """Refuse a browser's request from another site. With Django's host check, this stops DNS rebinding."""
    ours = "{0.scheme}://{0.netloc}".format(urlsplit(settings.PUBLIC_URL)).lower()
    if request.headers.get("Origin", ours).lower() != ours:
        raise HttpError(403, "Pages of other sites cannot call this. Connect from a server or an app.")


def _authenticate(request: HttpRequest, name: str) -> Caller:
    key: ApiKey | None = KeyAuth(MERCHANTS)(request)
    if key is None:
        raise HttpError(401, NO_KEY)
    agent, actor = agent_named(key, name), Actor.of(key)
    if customer := _read_customer(request):
        return Caller(agent, f"api:{customer}", customer, is_staff=False)  # As in the Messages API.
    if key.role not in OPERATORS:
        raise HttpError(400, "A merchant's key acts for a customer. Add ?customer=ID to the address.")
    return Caller(agent, actor.id, actor.label, is_staff=True)


def _read_customer(request: HttpRequest) -> str | None:
    """Return the customer that the address or the header names, if any.

    A misspelt or empty name is refused: it must not quietly turn a customer's call into a staff call.
    """
    if {*request.GET} - {"customer"}:
        raise HttpError(400, "The address takes one parameter, `customer`. Remove the others.")
    names = {*request.GET.getlist("customer")}
    if (header := request.headers.get(CUSTOMER_HEADER)) is not None:
        if not header.isascii():
            raise HttpError(400, f"{CUSTOMER_HEADER} takes only ASCII. Put ?customer=ID in the address.")
        names.add(header)
    if len(names) > 1:
        raise HttpError(400, "This request names several customers. Name one.")
    name = next(iter(names), None)
    if name is not None and not (name.strip() and name.isprintable() and len(name) <= MAX_NAME):
        raise HttpError(400, f"Name the customer in 1 to {MAX_NAME} printable characters.")
    return name


def _read_body(request: HttpRequest) -> bytes:
    if request.method != "POST":
        raise HttpError(405, "This server speaks streamable HTTP, and opens no stream of its own. Send POST.")
    body = request.read(MAX_BODY_BYTES + 1)
    if len(body) > MAX_BODY_BYTES:
        raise HttpError(413, f"A request can have {MAX_BODY_BYTES:,} bytes at most. Send less.")
    return body


def _error_response(status: int, message: str) -> HttpResponse:
    """Return an error in JSON-RPC's shape, which clients show to their user."""
    error = {"jsonrpc": "2.0", "id": None, "error": {"code": REFUSED, "message": message}}
    return JsonResponse(error, status=status, headers=HEADERS.get(status))


def endpoint_url(agent: Agent) -> str:
    """Return the address to show to operators. It names a customer, so no key acts as staff through it."""
    return f"{settings.PUBLIC_URL}{reverse('mcp', args=[agent.full_name])}?customer=CUSTOMER_ID"


def openclaw_snippet(agent: Agent) -> str:
    """Return the part of openclaw.json that connects OpenClaw to this agent."""
    server = {
        "url": endpoint_url(agent),
        "transport": "streamable-http",  # Without it, OpenClaw tries SSE.
        "headers": {"Authorization": f"Bearer {KEY_PLACEHOLDER}"},
    }
    return json.dumps({"mcp": {"servers": {agent.full_name: server}}}, indent=2)
