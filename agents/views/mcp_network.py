"""An admin gives a stdio MCP server's container the network, or takes it away."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from agents.connectors.providers.mcp_stdio import ContainedServer
from console.access import ShopRequest, shop_view
from console.errors import Refusal
from console.models import Role


@shop_view(frozenset({Role.ADMIN}))
@require_POST
def network(request: ShopRequest, connection: str) -> HttpResponse:
    found, on = get_object_or_404(request.shop.connections, name=connection), "on" in request.POST
    try:
        if found.kind != ContainedServer.kind:
            raise Refusal("This connection has no container.")
        ContainedServer(found).set_network(request.actor, request.POST.get("command", ""), on=on)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, f"The network is {'on' if on else 'off'}.")
    return redirect("connection", request.shop.slug, found.name)
