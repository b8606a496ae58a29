"""Stores and renews access tokens. Renewal is locked, since a refresh token may be valid only once."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import InterfaceError, OperationalError, transaction

from agents.connectors.base import Connector, one_at_a_time
from agents.connectors.errors import Broken
from agents.models import Connection
from console.database import release_connection
from console.text import N_

ACCESS, EXPIRY = "(access token)", "(expiry)"  # Keys in the credentials that no form field can have.
MARGIN_SECONDS = 60
CHANGED = N_("The connection was changed just now. Try again.")
SAVE_ATTEMPTS, PAUSE_SECONDS = 6, 2.0


@dataclass(frozen=True)
class Tokens:
    access: str = field(repr=False)
    expires_at: float | None = None
    """When the token expires, in Unix seconds. If None, it is used until it is rejected."""
    keep: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Credentials to add or replace, such as the next refresh token."""


def access_token(connector: Connector, renew: Callable[[], Tokens], *, rejected: str | None = None) -> str:
    """Return a usable access token, renewing it if it is missing, about to expire or equal to `rejected`.

    One worker renews under a lock and commits at once. The others wait, and then find the new token.
    """
    if token := _usable_token(connector.credentials, rejected):
        return token
    busy = N_(f"Signing in to {connector.label} takes long. Try again.")
    with one_at_a_time(f"token {connector.connection.uid}", busy):
        with _lock_current(connector) as latest:
            if latest.account != connector.account:
                raise Broken(CHANGED)
            connector.credentials = latest.credentials
        if token := _usable_token(connector.credentials, rejected):
            return token
        tokens = renew()
        for attempts_left in reversed(range(SAVE_ATTEMPTS)):
            try:
                _save(connector, tokens)
                break
            except (OperationalError, InterfaceError):  # Keep trying, since the old refresh token is spent.
                if not attempts_left:
                    raise
                release_connection()
                time.sleep(PAUSE_SECONDS)
    return tokens.access


@contextmanager
def _lock_current(connector: Connector) -> Iterator[Connector]:
    """Lock the connection's row, and yield a connector for its current values.

    This must be the outermost transaction, since a rollback around it would lose a refresh token.
    """
    with transaction.atomic(durable=True):
        row = Connection.objects.select_for_update(no_key=True).filter(pk=connector.connection.pk).first()
        if row is None or (latest := type(connector)(row)).address != connector.address:
            raise Broken(CHANGED)
        yield latest


def _save(connector: Connector, tokens: Tokens) -> None:
    """Save new tokens without overwriting what an operator entered during the renewal.

    If the operator changed anything, the access token is not stored, so the next request signs in again.
    """
    used, access = connector.credentials, {ACCESS: tokens.access, EXPIRY: str(tokens.expires_at or "")}
    with _lock_current(connector) as latest:
        stored = latest.credentials
        kept = {name: value for name, value in tokens.keep.items() if stored.get(name) == used.get(name)}
        is_unchanged = (stored, latest.settings) == (used, connector.settings)
        latest.seal(stored | kept | (access if is_unchanged else {}))
        latest.connection.save(update_fields=["secret"])
    connector.credentials = {**used, **tokens.keep, **access}


def _usable_token(credentials: Mapping[str, str], rejected: str | None) -> str | None:
    token, expiry = credentials.get(ACCESS), credentials.get(EXPIRY)
    is_stale = bool(expiry) and float(expiry or 0) < time.time() + MARGIN_SECONDS
    return None if is_stale or token == rejected else token
