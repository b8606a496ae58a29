"""Adds, changes, tests and removes a shop's connections."""

import re
from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents.connectors import health, tokens
from agents.connectors.base import Connector
from agents.connectors.errors import Broken
from agents.connectors.fields import SecretField
from agents.connectors.registry import all_connectors, connector_for, connectors_for
from agents.models import Agent, Connection
from console import live, problems
from console.changes import Actor
from console.errors import Refusal
from console.models import Shop
from console.text import N_

MAX_CONNECTIONS = 100
NAME = re.compile(r"[a-z](?:[_-]?[a-z0-9])*")
MAX_NAME = 30
RECHECK = timedelta(minutes=15)  # How soon a connection that failed its last test is tested again.


@transaction.atomic
def save(
    actor: Actor,
    shop: Shop,
    kind: str,
    name: str,
    values: Mapping[str, Any],
    agents: Collection[Agent] | None = None,
    *,
    is_new: bool = True,
) -> Connection:
    """Create or update a connection from `values`, the cleaned data of its connector's form.

    Without `agents`, it serves all agents. A blank credential keeps its stored value, unless the address has
    changed. A credential that is None is removed.
    """
    Shop.objects.select_for_update(no_key=True).get(pk=shop.pk)
    connection = _build_connection(shop, kind, name) if is_new else _lock_connection(shop, kind, name)
    before = connector_for(connection)
    fields = before.form.base_fields
    secret_names = {key for key, field in fields.items() if isinstance(field, SecretField)}
    connection.settings = {key: value for key, value in values.items() if key not in secret_names}
    connector = connector_for(connection)
    typed = {key: values[key] for key in secret_names if key in values and values[key] != ""}
    kept = before.credentials if before.stored and before.address == connector.address else {}
    credentials = {key: value for key, value in (kept | typed).items() if value}
    required = {key for key in secret_names if fields[key].required}
    if missing := (required | (secret_names & before.stored - set(typed))) - set(credentials):
        labels = " and ".join(f"“{fields[key].label}”" for key in sorted(missing))
        request = N_(
            f"Enter {labels}."
            if is_new
            else f"Enter {labels}, since stored credentials go only to the address that they were "
            "entered for."
        )
        raise Refusal(
            f"{request} If one is no longer needed, tick its Remove box." if missing - required else request
        )
    connector.seal(
        {key: value for key, value in credentials.items() if key not in (tokens.ACCESS, tokens.EXPIRY)}
    )
    connection.for_all_agents = agents is None
    _check_exclusive(connector, agents)
    _reset_health(connection)
    connection.agents.set(agents or [])
    connector.on_save(kept)
    if not is_new:
        transaction.on_commit(before.close, robust=True)
        if before.account != connector.account:
            connection.ownerships.all().delete()
    action, label = "add" if is_new else "edit", connector.label
    summary = N_(f"added the {label} connection" if is_new else f"changed the {label} connection")
    used_by = "all" if agents is None else sorted(agent.slug for agent in agents)
    _announce(
        actor, connector, action, summary, settings=connection.settings, agents=used_by, entered=sorted(typed)
    )
    return connection


@transaction.atomic
def switch(actor: Actor, connection: Connection, *, on: bool) -> None:
    for current in Connection.objects.select_for_update().filter(pk=connection.pk, enabled=not on):
        current.enabled = on
        _reset_health(current)
        transaction.on_commit(connector_for(current).close, robust=True)
        connector = connector_for(current)
        summary = N_(
            f"switched on the {connector.label} connection"
            if on
            else f"switched off the {connector.label} connection"
        )
        _announce(actor, connector, "switch", summary)


@transaction.atomic
def remove(actor: Actor, connection: Connection) -> None:
    """Delete a connection, with its credentials and ownership records. Its receipts are kept."""
    if Connection.objects.filter(pk=connection.pk).delete()[0]:
        problems.resolve(connection.shop, health.problem_key(connection))
        transaction.on_commit(connector_for(connection).close, robust=True)
        connector = connector_for(connection)
        _announce(actor, connector, "remove", N_(f"removed the {connector.label} connection"))


def test(connection: Connection) -> str:
    """Test a connection, record its health, and return what works. Raises a `Refusal` if it fails."""
    connector = connector_for(connection)
    try:
        with health.tracking(connector):
            found = connector.test()
    except Refusal as refusal:
        health.record_error(connector, refusal, needs_operator=True)
        raise
    health.record_success(connector)
    return connector.scrub(found)


def claim_due() -> list[int]:
    """Return the ids of the connections whose automatic test is due, and claim each by rescheduling it."""
    now, claimed = timezone.now(), []
    for connector in connectors_for(Connection.objects.filter(enabled=True, check_at__lte=now)):
        connection, every = connector.connection, connector.check_every
        if every and connection.is_failing:
            every = min(every, RECHECK)
        unclaimed = Connection.objects.filter(pk=connection.pk, check_at=connection.check_at)
        if unclaimed.update(check_at=now + (every or timedelta(days=365))) and every:
            claimed.append(connection.pk)
    return claimed


def check(connection_id: int) -> None:
    """Run a connection's automatic test. The result is shown on its page.

    A failed test is repeated soon, unless only an operator can fix it, as with refused credentials.
    """
    for connection in Connection.objects.filter(pk=connection_id, enabled=True):
        try:
            test(connection)
        except Broken:
            pass
        except Refusal:
            soon = timezone.now() + RECHECK
            Connection.objects.filter(pk=connection.pk, check_at__gt=soon).update(check_at=soon)


def _build_connection(shop: Shop, kind: str, name: str) -> Connection:
    if len(name) > MAX_NAME or not NAME.fullmatch(name):
        raise Refusal(
            f"A name begins with a letter, and has up to {MAX_NAME} lower-case letters and digits, "
            "with single - or _ between them."
        )
    if shop.connections.filter(name=name).exists():
        raise Refusal(f"A connection is already named “{name}”. Choose another name.")
    if shop.connections.count() >= MAX_CONNECTIONS:
        raise Refusal(f"A shop has {MAX_CONNECTIONS} connections at most. Remove one first.")
    return Connection(shop=shop, kind=kind, name=name)


def _lock_connection(shop: Shop, kind: str, name: str) -> Connection:
    if found := shop.connections.select_for_update(no_key=True).filter(kind=kind, name=name).first():
        return found
    raise Refusal(f"The connection “{name}” has been removed. Add it again.")


def _check_exclusive(connector: Connector, agents: Collection[Agent] | None) -> None:
    """Refuse a connection if another of the same exclusive family already serves the same agents."""
    if not connector.family.is_exclusive:
        return
    connection = connector.connection
    kinds = [kind for kind, each in all_connectors().items() if each.family is connector.family]
    others = connection.shop.connections.filter(kind__in=kinds).exclude(name=connection.name)
    rivals = others.filter(for_all_agents=True) if agents is None else others.filter(agents__in=agents)
    if other := rivals.first():
        served = N_("all agents" if agents is None else "one of these")
        raise Refusal(
            f"An agent uses one connection under {connector.family}, and “{other.name}” already serves "
            f"{served}. Choose the agents for each."
        )


def _reset_health(connection: Connection) -> None:
    """Clear a connection's health record, make its test due now, and save it."""
    connection.error, connection.error_at, connection.worked_at = "", None, None
    connection.check_at, connection.quiet_until = timezone.now(), None
    connection.save()
    problems.resolve(connection.shop, health.problem_key(connection))


def _announce(actor: Actor, connector: Connector, action: str, summary: str, **details: Any) -> None:
    connector.announce(actor, action, summary, **details)
    live.publish(connector.connection.shop_id, "connections")
