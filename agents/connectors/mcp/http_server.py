"""Connects to an MCP server at a URL, over streamable HTTP or SSE."""

from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

from django import forms
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from agents.connectors.fields import SecretField
from agents.connectors.mcp.base import McpServer
from agents.connectors.mcp.forms import PairsField, ServerForm
from agents.connectors.mcp.limits import HEADERS, MAX_ADDRESS, SSE, STREAMABLE
from console import outbound
from console.models import Installation
from console.text import N_

if TYPE_CHECKING:
    from agents.connectors.mcp.session import Session


class Form(ServerForm):
    field_order = ["url", "transport", "headers", "query"]
    url = forms.CharField(
        label=_("Address"),
        max_length=MAX_ADDRESS,
        help_text=_("Such as https://tools.example/mcp. Operators and auditors can read it."),
    )
    transport = forms.ChoiceField(
        label=_("Transport"), choices=[(STREAMABLE, "Streamable HTTP"), (SSE, "SSE")], initial=STREAMABLE
    )
    headers = PairsField(
        HEADERS,
        label=_("Headers"),
        help_text=format_lazy(_("One on each line, such as {example}"), example=HEADERS.example),
    )
    query = SecretField(
        label=_("Query"), required=False, help_text=_("What follows the ? in the address, if it has one.")
    )

    def clean_url(self) -> Any:
        url = self.cleaned_data["url"]
        if "?" in url:
            raise forms.ValidationError(_("Put what follows the ? under Query, which is sealed."))
        if fault := outbound.url_error(url):
            raise forms.ValidationError(fault)
        return url


class HttpServer(McpServer):
    kind = "mcp"
    label = N_("MCP server")
    icon = "plug"
    about = N_("Gives agents the tools of a server at an address, over streamable HTTP or SSE.")
    form = Form
    address_field = "url"
    test_seconds = 20

    @property
    def sealed_pairs(self) -> list[tuple[str, str]]:
        return [*self.pairs_in("headers").items(), *parse_qsl(self._query), ("", self._query)]

    def session(self) -> "Session":
        from agents.connectors.mcp.http_session import HttpSession

        url = f"{self.address}?{self._query}" if self._query else self.address
        listed = Installation.get().private_hosts
        return HttpSession(url, self.pairs_in("headers"), listed, sse=self.settings["transport"] == SSE)

    @property
    def _query(self) -> str:
        return self.credentials.get("query", "").removeprefix("?")


CONNECTOR = HttpServer
