"""Turns a file's MCP servers into connections."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from agents.connectors import connections
from agents.connectors.registry import all_connectors, connector_for
from agents.models import Connection
from agents.openclaw.config.servers import PLACEHOLDER, Server
from console.changes import Actor
from console.models import Shop
from console.text import N_


@dataclass(frozen=True)
class ServerPlan:
    """What an import would do with one server."""

    server: Server
    existing: Connection | None
    fault: str = ""
    """Why the server is skipped, if it is."""

    @property
    def kind(self) -> str:
        return "mcp_stdio" if self.server.command else "mcp"

    @property
    def is_on(self) -> bool:
        return self.server.enabled and not self.missing

    @property
    def missing(self) -> list[str]:
        """The values that the file gives as `${VAR}` and that no existing connection has stored."""
        server = self.server
        in_command = [each.strip("${}") for each in PLACEHOLDER.findall(server.command)]
        names = [name for name in dict.fromkeys([*server.pairs, *in_command]) if name not in self._pairs]
        return [*names, "Query"] if self._query is None else names

    def form(self) -> Any:
        """Return the connector's settings form, filled in from the file."""
        server = self.server
        typed = {
            "command": server.command,
            "url": server.url,
            "transport": server.transport,
            "query": self._query,
            self._field: json.dumps(self._pairs),
            "seconds": server.seconds,
            "include": ", ".join(server.include),
            "exclude": ", ".join(server.exclude),
        }
        return all_connectors()[self.kind].form(typed)

    @property
    def _field(self) -> str:
        return "environment" if self.server.command else "headers"

    @property
    def _query(self) -> str | None:
        """The query, with each `${VAR}` filled from the stored one. None if that lacks any."""
        written, stored = self.server.query, self._stored.get("query")
        if PLACEHOLDER.fullmatch(written):
            return stored
        known = {each.partition("=")[0]: each for each in (stored or "").split("&")}
        query = "&".join(
            known.get(each.partition("=")[0], each) if PLACEHOLDER.search(each) else each
            for each in written.split("&")
        )
        return None if PLACEHOLDER.search(query) else query

    @property
    def _pairs(self) -> dict[str, str]:
        """The headers or environment, with each `${VAR}` filled from the stored ones or else left out.

        An exported file has a `${VAR}` for each secret, so importing it again keeps what is stored.
        """
        stored = json.loads(self._stored.get(self._field, "{}"))
        return {
            name: stored[name] if is_placeholder else value
            for name, value in self.server.pairs.items()
            if not (is_placeholder := PLACEHOLDER.search(value)) or name in stored
        }

    @property
    def _stored(self) -> dict[str, str]:
        """The existing connection's credentials, provided that it has the same kind and address."""
        if not (self.existing and self.existing.kind == self.kind):
            return {}
        connector = connector_for(self.existing)
        is_same = connector.address == (self.server.command or self.server.url)
        return connector.credentials if is_same and connector.stored else {}


def plan_servers(shop: Shop, servers: Iterable[Server]) -> tuple[ServerPlan, ...]:
    existing = {each.name: each for each in shop.connections.all()}
    room, planned = connections.MAX_CONNECTIONS - len(existing), []
    for server in servers:
        found = existing.get(server.name)
        fault = _skip_reason(ServerPlan(server, found), room)
        room -= not (found or fault)
        planned.append(ServerPlan(server, found, fault))
    return tuple(planned)


def connect(actor: Actor, shop: Shop, servers: Iterable[Server]) -> list[Server]:
    """Save the servers as connections, in the import's transaction, and return those not skipped.

    A connection that exists keeps the agents that it serves.
    """
    connected = []
    for plan in plan_servers(shop, servers):
        form, existing = plan.form(), plan.existing
        if plan.fault or not form.is_valid():
            continue
        blank = {
            name: None for name in ("headers", "query", "environment") if form.cleaned_data.get(name) == ""
        }
        agents = [*existing.agents.all()] if existing and not existing.for_all_agents else None
        saved = connections.save(
            actor, shop, plan.kind, plan.server.name, form.cleaned_data | blank, agents, is_new=not existing
        )
        connections.switch(actor, saved, on=plan.is_on)
        connected.append(plan.server)
    return connected


def _skip_reason(plan: ServerPlan, room: int) -> str:
    """Return why a server cannot be saved, or an empty string. `room` is how many more would fit."""
    if plan.existing and plan.existing.kind != plan.kind:
        return N_("A connection of another kind has this name. Remove that one, or rename the server.")
    if not (plan.existing or room > 0):
        return N_(f"A shop has {connections.MAX_CONNECTIONS} connections at most. Remove one first.")
    form = plan.form()
    return " ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items())
