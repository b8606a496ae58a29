"""The Connections page: the systems that a shop's agents act on."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from agents.connectors import connections
from agents.connectors.base import Connector, Family
from agents.connectors.fields import SecretField
from agents.connectors.mcp.stdio_server import StdioServer
from agents.connectors.registry import all_connectors, connector_for, connectors_for
from agents.models import Agent, Connection
from agents.models.policies import all_in_force
from agents.policy.decisions import staff_ruling
from agents.policy.rules import Mode
from agents.tools import tools_through
from agents.tools.base import Tool
from agents.views.forms import SECRET_IS_STORED
from console.access import OPERATORS, ShopRequest, shop_action, shop_view
from console.errors import Refusal
from console.forms import refusal_as_form_error, refusal_as_message
from console.models import Role, Shop
from console.translation import localize


@dataclass(frozen=True)
class ConnectionUsage:
    """A connection, with the tools that it provides and the agents that can use it."""

    connector: Connector
    tools: list[Tool[Any]]
    agents: list[Agent]
    """The agents that it serves, and whose policy allows one of its tools."""

    @property
    def state(self) -> tuple[str, object]:
        """The tone and text of the connection's status badge."""
        connection = self.connector.connection
        if not connection.enabled:
            return "plain", _("Off")
        if connection.is_failing:
            return "bad", _("Failing")
        return ("good", _("Working")) if connection.worked_at else ("open", _("Not tested"))


def usages(shop: Shop) -> list[ConnectionUsage]:
    """Describe each of a shop's connections, by name. An agent uses only one of an exclusive family."""
    connections = shop.connections.order_by("for_all_agents", "name").prefetch_related("agents")
    found = [ConnectionUsage(each, _offered_tools(each), []) for each in connectors_for(connections)]
    for agent, policy in all_in_force(shop).items() if found else ():
        exclusive_families = set()
        for usage in found:
            connection, family = usage.connector.connection, usage.connector.family
            is_served = connection.for_all_agents or agent in connection.agents.all()
            if family in exclusive_families or not is_served:
                continue
            exclusive_families |= {family} if family.is_exclusive else set()
            if any(staff_ruling(policy, tool.name).mode is not Mode.DENY for tool in usage.tools):
                usage.agents.append(agent)
    return sorted(found, key=lambda usage: usage.connector.connection.name)


def _offered_tools(connector: Connector) -> list[Tool[Any]]:
    return [tool for tool in tools_through([connector]).values() if tool.system and tool.is_offered]


class CommonForm(forms.Form):
    """The fields that every connection has, besides those of its connector's form."""

    prefix = "place"
    name = forms.CharField(
        label=_("Name"), max_length=connections.MAX_NAME, widget=forms.TextInput({"class": "mono"})
    )
    agents = forms.ModelMultipleChoiceField(
        Agent.objects.none(),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label=_("Only for these agents"),
        help_text=_("With none ticked, it serves every agent. Policy decides which tools each may call."),
    )


@shop_view(OPERATORS)
def connection_list(request: ShopRequest) -> HttpResponse:
    offered = [(family, [c for c in all_connectors().values() if c.family is family]) for family in Family]
    context = {"usages": usages(request.shop), "families": [each for each in offered if each[1]]}
    return render(request, "agents/connections/list.html", context)


@shop_view(OPERATORS)
@sensitive_post_parameters()
def new_connection(request: ShopRequest, provider: str) -> HttpResponse:
    if provider not in all_connectors():
        raise Http404
    return _edit(request, connector_for(Connection(shop=request.shop, kind=provider)), {})


@shop_view(OPERATORS)
@sensitive_post_parameters()
def connection_detail(request: ShopRequest, connection: str) -> HttpResponse:
    by_name = {each.connector.connection.name: each for each in usages(request.shop)}
    if (usage := by_name.get(connection)) is None:
        raise Http404
    connector = usage.connector
    more = {"connector": connector, **connector.extras_context()}
    extras = render_to_string(connector.extras, more, request) if connector.extras else ""
    return _edit(request, connector, {"usage": usage, "extras": extras})


@shop_action(OPERATORS)
def connection_act(request: ShopRequest, connection: str) -> HttpResponse:
    """Test a connection, switch it on or off, remove it, or run an action of its connector's."""
    found = get_object_or_404(request.shop.connections, name=connection, kind__in=all_connectors())
    with refusal_as_message(request):
        match request.POST.get("do"):
            case "test":
                messages.success(request, connections.test(found))
            case "on" | "off" as position:
                connections.switch(request.actor, found, on=position == "on")
            case "remove":
                connections.remove(request.actor, found)
                messages.success(request, _("Removed, with its credentials. Its receipts stay."))
                return redirect("connections", request.shop.slug)
            case _:
                messages.success(request, connector_for(found).act(request.actor, request.POST.dict()))
    return redirect("connection", request.shop.slug, found.name)


def _edit(request: ShopRequest, connector: Connector, context: dict[str, Any]) -> HttpResponse:
    connection, data = connector.connection, request.POST if request.method == "POST" else None
    common_form, form = _common_form(data, connector), _connector_form(data, connector)
    if all([common_form.is_valid(), form.is_valid()]):
        with refusal_as_form_error(form):
            name = connection.name or common_form.cleaned_data["name"].lower()
            settings, agents = _cleaned_settings(form), list(common_form.cleaned_data["agents"]) or None
            saved = connections.save(
                request.actor, request.shop, connection.kind, name, settings, agents, is_new=not connection.pk
            )
            messages.success(request, _("Saved."))
            return redirect("connection", request.shop.slug, saved.name)
    context |= {"connector": connector, "connection": connection, "common_form": common_form, "form": form}
    return render(request, "agents/connections/connection.html", context)


def _common_form(data: Any, connector: Connector) -> CommonForm:
    connection = connector.connection
    common_form = CommonForm(data, initial={"agents": connection.agents.all()} if connection.pk else {})
    agents: Any = common_form.fields["agents"]
    agents.queryset, agents.label_from_instance = connection.shop.agents.all(), lambda agent: agent.name
    common_form.fields["name"].help_text = localize(connector.name_help)
    common_form.fields["name"].initial = "" if connector.family is Family.OWN_TOOLS else connector.kind
    if connection.pk:  # Rules and receipts refer to it by name, so that cannot change.
        del common_form.fields["name"]
    return common_form


def _connector_form(data: Any, connector: Connector) -> forms.Form:
    """Build a connector's form, in which a stored credential may be kept, or removed if optional."""
    form = connector.form(data, initial=dict(connector.settings))
    order = []
    for name, field in list(form.fields.items()):
        order.append(name)
        if isinstance(field, SecretField) and name in connector.stored:
            if not field.required:
                order.append(f"{name}-remove")
                label = _("Remove “%(name)s”") % {"name": field.label}
                form.fields[order[-1]] = forms.BooleanField(required=False, label=label)
            field.required, field.help_text = False, SECRET_IS_STORED
    form.order_fields(order)
    return form


def _cleaned_settings(form: forms.Form) -> dict[str, Any]:
    values = dict(form.cleaned_data)
    for name in form.base_fields:
        if values.pop(f"{name}-remove", False):
            values[name] = values[name] or None
    return values


@shop_action(frozenset({Role.ADMIN}))
def connection_network(request: ShopRequest, connection: str) -> HttpResponse:
    """Turn the network on or off for a stdio MCP server's container."""
    found, on = get_object_or_404(request.shop.connections, name=connection), "on" in request.POST
    with refusal_as_message(request):
        if found.kind != StdioServer.kind:
            raise Refusal("This connection has no container.")
        StdioServer(found).set_network(request.actor, request.POST.get("command", ""), on=on)
        messages.success(request, _("The network is on.") if on else _("The network is off."))
    return redirect("connection", request.shop.slug, found.name)
