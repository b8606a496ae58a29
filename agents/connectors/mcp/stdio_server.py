"""Connects to an MCP server that is a program. It runs in a container of its own, never on the host."""

import json
import shlex
from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from django import forms
from django.utils import timezone
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel

from agents.base.container_paths import WORKSPACE
from agents.connectors.base import one_at_a_time
from agents.connectors.errors import Broken, UnknownOutcomeError, Unreachable
from agents.connectors.mcp.base import McpServer
from agents.connectors.mcp.forms import PairsField, ServerForm
from agents.connectors.mcp.limits import MAX_COMMAND, VARIABLES, credential_among
from agents.models import Connection
from agents.sandbox import backends, requests
from agents.sandbox.base import Backend, ContainerSpec, NoAnswer, NotRunning, Unavailable
from console.changes import Actor
from console.errors import Refusal
from console.text import N_

if TYPE_CHECKING:
    from agents.connectors.mcp.session import Session

# HOME is the workspace, so what `npx` or `uvx` fetched is still there once the network is off.
DEFAULTS = {"HOME": WORKSPACE, "npm_config_update_notifier": "false"}
OFFLINE = {"npm_config_offline": "true", "UV_OFFLINE": "1"}
MAX_OUTPUT = 300


class RelayState(BaseModel):
    fingerprint: str | None = None
    """The fingerprint of the running program. None if no program is running."""


class StateRequest(requests.Request[RelayState]):
    function = "relay.state"

    @property
    def seconds(self) -> float:
        return 5


class LaunchRequest(requests.Request[RelayState]):
    """Starts the server. It is sent over standard input, so the environment shows in no process list."""

    function = "relay.launch"
    command: list[str]
    environment: dict[str, str]
    folder: str = WORKSPACE
    fingerprint: str


class RelayReply(BaseModel):
    message: dict[str, Any] | None = None
    fault: str = ""
    last_words: str = ""


class SendRequest(requests.Request[RelayReply]):
    function = "relay.send"
    message: dict[str, Any]
    timeout: float

    @property
    def seconds(self) -> float:
        return self.timeout + 2


class Form(ServerForm):
    field_order = ["command", "environment"]
    command = forms.CharField(
        label=_("Command"),
        max_length=MAX_COMMAND,
        widget=forms.TextInput({"class": "mono", "spellcheck": "false"}),
        help_text=_(
            "Such as npx -y @modelcontextprotocol/server-everything. No shell reads it. Its "
            "container has no network until an admin turns that on, which npx needs once to fetch the "
            "package."
        ),
    )
    environment = PairsField(
        VARIABLES,
        label=_("Environment"),
        help_text=format_lazy(
            _("One on each line, such as {example} Only this server's container gets them."),
            example=VARIABLES.example,
        ),
    )

    def clean_command(self) -> Any:
        try:
            words = shlex.split(self.cleaned_data["command"])
        except ValueError:
            raise forms.ValidationError(_("A quote in the command is not closed.")) from None
        if not words[0] or "=" in words[0]:
            raise forms.ValidationError(_("Begin with the program. Variables go under Environment."))
        if (index := credential_among(words)) is not None:
            raise forms.ValidationError(
                N_(
                    f"Word {index + 1} looks like a credential, and a command shows in process lists. "
                    "Give it under Environment."
                )
            )
        return shlex.join(words)


class StdioServer(McpServer):
    kind = "mcp_stdio"
    label = N_("MCP server in a container")
    icon = "blocks"
    about = N_(
        "Runs a stdio server, such as an npm package, in a container of its own that no agent can see."
    )
    form = Form
    address_field = "command"
    test_seconds = 60  # The first start may have a package to fetch.

    @property
    def sealed_pairs(self) -> list[tuple[str, str]]:
        return [*self.pairs_in("environment").items()]

    @property
    def has_network(self) -> bool:
        """Whether an admin has given this command network access. A changed command starts without it."""
        return bool(self.learned.get("network"))

    def session(self) -> "Session":
        from agents.connectors.mcp.stdio_session import StdioSession

        try:
            backend = backends.get_backend()
            self._ensure_running(backend)
        except Refusal as refusal:
            raise Broken(f"The server is not running. {refusal}") from None
        advice = N_("If it needs the network, as npx does at first, an admin has to turn that on.")
        return StdioSession(
            partial(self._relay, backend), N_("Check its command.") if self.has_network else advice
        )

    def test(self) -> str:
        try:
            return super().test()
        except (Unreachable, UnknownOutcomeError):  # It may be hung, so have the next attempt restart it.
            self._stop()
            raise
        finally:
            if not self.connection.enabled:
                self._stop()

    def set_network(self, actor: Actor, command: str, *, on: bool) -> None:
        """Turn the container's network on or off, which only an admin may ask for.

        The container is stopped, since a running one cannot lose its network.
        """
        with self.locked() as current:
            if on and command != current.address:
                raise Refusal("Its command changed after this page was drawn. Read it, and decide again.")
            if current.has_network != on:
                backends.get_backend().stop(self._container)
                current.learn(network=on)
                current.update(check_at=timezone.now(), quiet_until=None)
                verb = N_(
                    "turned the network on for the MCP server"
                    if on
                    else "turned the network off for the MCP server"
                )
                current.announce(actor, "network", verb, command=current.address)

    def extras_context(self) -> dict[str, object]:
        shown = super().extras_context() | {"is_contained": True}
        with suppress(Unavailable):
            shown["backend"] = backends.get_backend()
        return shown

    def close(self) -> None:
        """Stop the container. If the connection was removed or its command changed, delete its files too."""
        super().close()
        row = Connection.objects.filter(pk=self.connection.pk).first()
        if row and type(self)(row).address == self.address:
            return self._stop()
        with suppress(Unavailable):
            return backends.get_backend().discard(self._container)

    @property
    def _container(self) -> str:
        """The container's name. Agents' containers have a hyphen in theirs, so it cannot be one of them."""
        return f"keepword_mcp_{self.connection.uid.hex}"

    @property
    def _fingerprint(self) -> str:
        program = [shlex.split(self.address), self.pairs_in("environment"), self.has_network]
        return sha256(json.dumps(program).encode()).hexdigest()

    def _ensure_running(self, backend: Backend) -> None:
        if not self._is_running(backend):
            # Another worker may be starting it, or the settings may have changed. The outer lock keeps all
            # but one worker from waiting inside a transaction.
            starting = one_at_a_time(f"start {self.connection.uid}", "It is slow to start. Try again.")
            with starting, self.locked() as current:
                if current.address != self.address or current.connection.enabled != self.connection.enabled:
                    raise Refusal("It was changed just now. Try again.")
                if not current._is_running(backend):
                    current._start(backend)

    def _is_running(self, backend: Backend) -> bool:
        try:
            return requests.send(backend, self._container, StateRequest()).fingerprint == self._fingerprint
        except (NotRunning, NoAnswer, requests.RequestFailed):
            return False

    def _start(self, backend: Backend) -> None:
        """Start the program in a fresh container. The caller must hold `locked()`."""
        command = shlex.split(self.address)
        backend.start(ContainerSpec(self._container, backends.configured_limits(), self.has_network))
        environment = {**DEFAULTS, **({} if self.has_network else OFFLINE), **self.pairs_in("environment")}
        launch = LaunchRequest(command=command, environment=environment, fingerprint=self._fingerprint)
        try:
            requests.send(backend, self._container, launch)
        except Refusal as error:
            backend.stop(self._container)
            raise Refusal(
                f"“{command[0]}” cannot start in its container: {error} Check the command."
            ) from None

    def _relay(self, backend: Backend, message: dict[str, Any], seconds: float) -> dict[str, Any] | None:
        reply = requests.send(backend, self._container, SendRequest(message=message, timeout=seconds))
        if reply.fault:
            output = " ".join(self.redact(reply.last_words).split())[-MAX_OUTPUT:]
            raise Refusal(f"{reply.fault} It last said: “{output}”." if output else reply.fault)
        return reply.message

    def _stop(self) -> None:
        with suppress(Unavailable):
            backends.get_backend().stop(self._container)


CONNECTOR = StdioServer
