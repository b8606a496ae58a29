"""Keeps an access token fresh. A refresh token may be good for one use, and two workers may want it."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from django.db import transaction

from agents.connectors.base import Connector
from agents.connectors.errors import Broken
from agents.models import Connection

ACCESS, EXPIRY = "(access token)", "(expiry)"  # Among the credentials, under names that no field has.
MARGIN_SECONDS = 60


@dataclass(frozen=True)
class Tokens:
    access: str = field(repr=False)
    expires_at: float | None = None
    """In Unix seconds. Without it, the token is used until it is rejected."""
    keep: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Credentials to add or replace, such as the next refresh token."""


def current(connector: Connector, renew: Callable[[], Tokens], *, rejected: str | None = None) -> str:
    """Whoever holds the row's lock renews, and commits at once. The others then find the new token."""
    if token := _usable(connector.credentials, rejected):
        return token
    with transaction.atomic(durable=True):
        row = Connection.objects.select_for_update(no_key=True).filter(pk=connector.connection.pk).first()
        if row is None or (latest := type(connector)(row)).identity != connector.identity:
            raise Broken("The connection was changed just now. Try again.")
        connector.credentials = latest.credentials
        if token := _usable(connector.credentials, rejected):
            return token
        tokens = renew()
        expiry = str(tokens.expires_at or "")
        connector.seal({**connector.credentials, **tokens.keep, ACCESS: tokens.access, EXPIRY: expiry})
        connector.connection.save(update_fields=["secret"])
    return tokens.access


def _usable(credentials: Mapping[str, str], rejected: str | None) -> str | None:
    token, expiry = credentials.get(ACCESS), credentials.get(EXPIRY)
    is_stale = bool(expiry) and float(expiry or 0) < time.time() + MARGIN_SECONDS
    return None if is_stale or token == rejected else token
