"""What a connector declares. The Connections page needs nothing more."""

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
from console.changes import Actor
from console.database import release_connection
from console.errors import Refusal
from knowledge.pipeline.jobs import lock

MAX_MESSAGE = 600
MIN_SECRET = 4  # Anything shorter cannot be hidden without garbling the message.


class Family(StrEnum):
    COMMERCE = "Commerce"
    CRM = "CRM"
    INVOICING = "Invoicing"
    DEVICES = "Devices"
    OWN_TOOLS = "Your own tools"

    @property
    def is_exclusive(self) -> bool:
        """Its providers share the names of their tools, so an agent uses one of them at most."""
        return self is not Family.OWN_TOOLS


class Connector(ABC):
    kind: ClassVar[str]
    label: ClassVar[str]
    family: ClassVar[Family]
    icon: ClassVar[str]
    about: ClassVar[str]
    """One or two sentences, for an operator who has not connected it yet."""
    form: ClassVar[type[forms.Form]]
    """Its cleaned data is JSON. A `SecretField` goes to `credentials`, and any other to `settings`."""
    name_help: ClassVar[str] = "Tells it from others of its kind."
    check_every: ClassVar[timedelta | None] = timedelta(days=1)
    """How often it is tested unasked, which also keeps a refresh token from lapsing."""
    extras: ClassVar[str] = ""
    """A template that is drawn on its page, with `connector` and `extras_context`."""
    do_not_call_in_templates = True

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.settings: Mapping[str, Any] = connection.settings

    @property
    @abstractmethod
    def address(self) -> str:
        """Where its credentials are sent, from `settings` alone. They open for no other."""

    @property
    def account(self) -> str:
        """Whose records it reaches, from `settings` alone. When that changes, every tie is dropped."""
        return self.address

    @abstractmethod
    def test(self) -> str:
        """Says what works, or raises a `Refusal` that says what to do. It changes nothing over there."""

    def extras_context(self) -> dict[str, object]:
        return {}

    def act(self, actor: Actor, posted: Mapping[str, str]) -> str:
        """Does what a form in `extras` asks for, and says so."""
        raise Refusal("Choose test, on, off or remove.")

    def on_save(self, former: Mapping[str, str]) -> None:  # noqa: B027
        """Runs in the transaction that saves it, which a `Refusal` undoes. `former` are its old secrets."""

    def close(self) -> None:  # noqa: B027
        """Lets go of whatever it keeps running, once it has been changed, switched off or removed."""

    @cached_property
    def credentials(self) -> dict[str, str]:
        sealed = self.connection.secret
        return dict(json.loads(secrets.unseal(sealed, bound_to=self._binding))) if sealed else {}

    @property
    def stored(self) -> set[str]:
        """The names of the credentials that it has and can open."""
        try:
            return set(self.credentials)
        except Refusal:
            return set()

    def seal(self, credentials: dict[str, str]) -> None:
        """The caller holds the row's lock, and saves it."""
        self.credentials = credentials
        self.connection.secret = secrets.seal(json.dumps(credentials), bound_to=self._binding)

    @property
    def identity(self) -> str:
        """Names it in receipts. It differs once the connection leads to another account."""
        digest = sha256(f"{self.connection.uid} {self.account}".encode())[-8:]
        return f"{self.kind}:{self.connection.name}:{digest}"

    def secret_values(self) -> Iterable[str]:
        """What `redact` takes out."""
        return self.credentials.values()

    def redact(self, text: str) -> str:
        """Systems quote the credentials that they were sent."""
        for secret in sorted(self.secret_values(), key=len, reverse=True):
            if len(secret) >= MIN_SECRET:
                for form in (secret, quote(secret, safe=""), json.dumps(secret)[1:-1]):
                    text = text.replace(form, "[hidden]")
        return text

    def scrub(self, message: str) -> str:
        """A system's own words as one short line that is safe to show and to store."""
        storable = self.redact(message).encode(errors="replace").decode().replace("\0", "")
        return " ".join(storable.split())[:MAX_MESSAGE]

    @property
    def _binding(self) -> str:
        return f"{self.kind} {self.address}"


WAIT_SECONDS = 20.0
POLL_SECONDS = 0.2


@contextmanager
def one_at_a_time(place: str, busy: str) -> Iterator[None]:
    """It holds no transaction, and ends with its process. `busy` is the refusal after too long a wait."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        release_connection()
        with lock(f"connector {place}") as is_held:
            if is_held:
                yield
                return
        if time.monotonic() > deadline:
            raise Throttled(busy)
        time.sleep(POLL_SECONDS)
