"""Keeps an access token fresh. A refresh token may be good for one use, and two workers may want it."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import InterfaceError, OperationalError, transaction

from agents.connectors.base import Connector, one_at_a_time
from agents.connectors.errors import Broken
from agents.models import Connection
from console.database import release_connection

ACCESS, EXPIRY = "(access token)", "(expiry)"  # Among the credentials, under names that no field has.
MARGIN_SECONDS = 60
CHANGED = "The connection was changed just now. Try again."
SAVES, PAUSE_SECONDS = 6, 2.0


@dataclass(frozen=True)
class Tokens:
    access: str = field(repr=False)
    expires_at: float | None = None
    """In Unix seconds. Without it, the token is used until it is rejected."""
    keep: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Credentials to add or replace, such as the next refresh token."""


def access_token(connector: Connector, renew: Callable[[], Tokens], *, rejected: str | None = None) -> str:
    """Whoever holds the lock renews, and commits at once. The others then find the new token."""
    if token := _usable(connector.credentials, rejected):
        return token
    with one_at_a_time(
        f"token {connector.connection.uid}", f"Signing in to {connector.label} takes long. Try again."
    ):
        with _latest(connector) as latest:
            if latest.account != connector.account:
                raise Broken(CHANGED)
            connector.credentials = latest.credentials
        if token := _usable(connector.credentials, rejected):
            return token
        tokens = renew()
        _keep_patiently(connector, tokens)
    return tokens.access


@contextmanager
def _latest(connector: Connector) -> Iterator[Connector]:
    """Never inside another transaction, whose rollback would lose a refresh token."""
    with transaction.atomic(durable=True):
        row = Connection.objects.select_for_update(no_key=True).filter(pk=connector.connection.pk).first()
        if row is None or (latest := type(connector)(row)).address != connector.address:
            raise Broken(CHANGED)
        yield latest


def _keep_patiently(connector: Connector, tokens: Tokens) -> None:
    """The old refresh token is spent, so the next is worth waiting for the database."""
    for _ in range(SAVES - 1):
        try:
            return _keep(connector, tokens)
        except (OperationalError, InterfaceError):
            release_connection()
            time.sleep(PAUSE_SECONDS)
    return _keep(connector, tokens)


def _keep(connector: Connector, tokens: Tokens) -> None:
    """What an operator has entered meanwhile stands, and then the next request signs in with it."""
    used, access = connector.credentials, {ACCESS: tokens.access, EXPIRY: str(tokens.expires_at or "")}
    with _latest(connector) as latest:
        stored = latest.credentials
        kept = {name: value for name, value in tokens.keep.items() if stored.get(name) == used.get(name)}
        is_unchanged = (stored, latest.settings) == (used, connector.settings)
        latest.seal(stored | kept | (access if is_unchanged else {}))
        latest.connection.save(update_fields=["secret"])
    connector.credentials = {**used, **tokens.keep, **access}


def _usable(credentials: Mapping[str, str], rejected: str | None) -> str | None:
    token, expiry = credentials.get(ACCESS), credentials.get(EXPIRY)
    is_stale = bool(expiry) and float(expiry or 0) < time.time() + MARGIN_SECONDS
    return None if is_stale or token == rejected else token
