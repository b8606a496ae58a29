"""The base class of every connector, and a lock for work on an outside system."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import quote

from django import forms

from agents.connectors.errors import Throttled
from agents.models import Connection
from audit.protocol.canonical import sha256
from console import secrets
from console.changes import Actor, announce
from console.database import release_connection
from console.errors import Refusal
from console.text import N_
from knowledge.pipeline.jobs import lock

MAX_MESSAGE = 600
MIN_SECRET = 4  # A shorter secret cannot be redacted without garbling the message.


class Family(StrEnum):
    COMMERCE = N_("Commerce")
    PAYMENTS = N_("Payments")
    CRM = "CRM"
    INVOICING = N_("Invoicing")
    DEVICES = N_("Devices")
    OWN_TOOLS = N_("Your own tools")

    @property
    def is_exclusive(self) -> bool:
        """Whether an agent may use only one connection of this family, as its providers share tool names."""
        return self.has_tools and self is not Family.OWN_TOOLS

    @property
    def has_tools(self) -> bool:
        """Whether agents use this family. Payments serve the whole shop, and no model reaches them."""
        return self is not Family.PAYMENTS


class Connector(ABC):
    """One shop's connection to an outside system. A subclass implements one provider.

    The Connections page is drawn from the class attributes, so a provider needs no view or template.
    """

    kind: ClassVar[str]
    label: ClassVar[str]
    family: ClassVar[Family]
    icon: ClassVar[str]
    about: ClassVar[str]
    """One or two sentences that describe the provider to an operator who has not connected it yet."""
    form: ClassVar[type[forms.Form]]
    """The settings form.

    Its cleaned data must be JSON: a `SecretField` is stored in `credentials`, and any other field in
    `settings`.
    """
    address_field: ClassVar[str]  # The field of `form` that holds `address`, unless that is overridden.
    name_help: ClassVar[str] = N_("Tells it from others of its kind.")
    check_every: ClassVar[timedelta | None] = timedelta(days=1)
    """How often the connection is tested automatically, which also keeps a refresh token alive."""
    extras: ClassVar[str] = ""
    """The name of an extra template for the connection's page. It gets `connector` and `extras_context()`."""
    do_not_call_in_templates = True

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.settings: Mapping[str, Any] = connection.settings

    @property
    def address(self) -> str:
        """The address that credentials are sent to, computed from `settings` alone.

        Credentials are encrypted for this address, and cannot be decrypted once it changes.
        """
        return str(self.settings.get(self.address_field, ""))

    @property
    def account(self) -> str:
        """The remote account whose records this connection reaches, computed from `settings` alone.

        When it changes, all that is known of which customer owns which record is deleted.
        """
        return self.address

    @abstractmethod
    def test(self) -> str:
        """Check the connection without changing anything remotely, and return a summary of what works.

        Raises a `Refusal` that tells the operator what to fix.
        """

    def extras_context(self) -> dict[str, object]:
        return {}

    def act(self, actor: Actor, posted: Mapping[str, str]) -> str:
        """Handle a form posted from the `extras` template, and return a message for the operator."""
        raise Refusal("Choose test, on, off or remove.")

    def on_save(self, former: Mapping[str, str]) -> None:  # noqa: B027
        """Hook that runs in the transaction that saves the connection. Raising a `Refusal` undoes the save.

        `former` holds the credentials from before the save.
        """

    def close(self) -> None:  # noqa: B027
        """Stop whatever the connector keeps running, after it is changed, switched off or removed."""

    @cached_property
    def credentials(self) -> dict[str, str]:
        sealed = self.connection.secret
        return dict(json.loads(secrets.unseal(sealed, bound_to=self._binding))) if sealed else {}

    @property
    def stored(self) -> set[str]:
        """The names of the stored credentials. Empty if they cannot be decrypted."""
        try:
            return set(self.credentials)
        except Refusal:
            return set()

    def seal(self, credentials: dict[str, str]) -> None:
        """Encrypt credentials into the connection. The caller must hold the row's lock, and save the row."""
        self.credentials = credentials
        self.connection.secret = secrets.seal(json.dumps(credentials), bound_to=self._binding)

    def update(self, **fields: object) -> None:
        """Set fields of the connection, in memory and in the database, without saving its other fields."""
        vars(self.connection).update(fields)
        Connection.objects.filter(pk=self.connection.pk).update(**fields)

    def announce(self, actor: Actor, action: str, phrase: str, **details: Any) -> None:
        """Announce a change to the connection. Its summary is `phrase`, followed by the connection's name."""
        shop, name = self.connection.shop, self.connection.name
        announce(shop, actor, f"connection.{action}", f"connection:{name}", f"{phrase} {name}", **details)

    @property
    def identity(self) -> str:
        """The connection's name in receipts. It changes when the connection points to another account."""
        digest = sha256(f"{self.connection.uid} {self.account}".encode())[-8:]
        return f"{self.kind}:{self.connection.name}:{digest}"

    def secret_values(self) -> Iterable[str]:
        return self.credentials.values()

    def redact(self, text: str) -> str:
        """Replace this connection's credentials in a text. Outside systems often quote them in errors."""
        for secret in sorted(self.secret_values(), key=len, reverse=True):
            if len(secret) >= MIN_SECRET:
                for form in (secret, quote(secret, safe=""), json.dumps(secret)[1:-1]):
                    text = text.replace(form, "[hidden]")
        return text

    def scrub(self, message: str) -> str:
        """Turn an outside system's message into one short, redacted line that is safe to show and store."""
        storable = self.redact(message).encode(errors="replace").decode().replace("\0", "")
        return " ".join(storable.split())[:MAX_MESSAGE]

    @property
    def _binding(self) -> str:
        return f"{self.kind} {self.address}"


WAIT_SECONDS = 20.0
POLL_SECONDS = 0.2


@contextmanager
def one_at_a_time(name: str, busy_message: str) -> Iterator[None]:
    """Hold a named lock across all workers, so that two do not do the same remote work at once.

    The lock needs no transaction, and is released if its process dies. After `WAIT_SECONDS` of waiting, this
    raises `Throttled` with `busy_message`.
    """
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        release_connection()
        with lock(f"connector {name}") as is_held:
            if is_held:
                yield
                return
        if time.monotonic() > deadline:
            raise Throttled(busy_message)
        time.sleep(POLL_SECONDS)
