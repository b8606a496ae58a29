"""Connects to an MCP server that is a program. It runs in a container of its own, never on the host."""

import shlex
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from django import forms
from django.utils import timezone

from agents.connectors.base import one_at_a_time
from agents.connectors.errors import Broken, UnknownOutcomeError, Unreachable
from agents.connectors.mcp.base import McpServer
from agents.connectors.mcp.container import Program, ServerContainer
from agents.connectors.mcp.forms import PairsField, ServerForm
from agents.connectors.mcp.limits import MAX_COMMAND, VARIABLES, credential_among
from agents.models import Connection
from agents.sandbox import backends
from agents.sandbox.base import Unavailable
from console.changes import Actor
from console.errors import Refusal

if TYPE_CHECKING:
    from agents.connectors.mcp.session import Session


class Form(ServerForm):
    field_order = ["command", "environment"]
    command = forms.CharField(
        max_length=MAX_COMMAND,
        widget=forms.TextInput({"class": "mono", "spellcheck": "false"}),
        help_text="Such as npx -y @modelcontextprotocol/server-everything. No shell reads it. Its "
        "container has no network until an admin turns that on, which npx needs once to fetch the package.",
    )
    environment = PairsField(
        VARIABLES,
        label="Environment",
        help_text=f"One on each line, such as {VARIABLES.example} Only this server's container gets them.",
    )

    def clean_command(self) -> Any:
        try:
            words = shlex.split(self.cleaned_data["command"])
        except ValueError:
            raise forms.ValidationError("A quote in the command is not closed.") from None
        if not words[0] or "=" in words[0]:
            raise forms.ValidationError("Begin with the program. Variables go under Environment.")
        if (index := credential_among(words)) is not None:
            raise forms.ValidationError(
                f"Word {index + 1} looks like a credential, and a command shows in process lists. "
                "Give it under Environment."
            )
        return shlex.join(words)


class StdioServer(McpServer):
    kind = "mcp_stdio"
    label = "MCP server in a container"
    icon = "blocks"
    about = "Runs a stdio server, such as an npm package, in a container of its own that no agent can see."
    form = Form
    test_seconds = 60  # The first start may have a package to fetch.

    @property
    def address(self) -> str:
        return str(self.settings.get("command", ""))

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
            container = self._ensure_running()
        except Refusal as refusal:
            raise Broken(f"The server is not running. {refusal}") from None
        advice = "If it needs the network, as npx does at first, an admin has to turn that on."
        return StdioSession(container.relay, "Check its command." if self.has_network else advice)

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
                current._container().stop()
                current.learn(network=on)
                current.update(check_at=timezone.now(), quiet_until=None)
                verb = f"turned the network {'on' if on else 'off'} for"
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
            return self._container().discard()

    def _ensure_running(self) -> ServerContainer:
        """Return the container, after starting the server in it if need be."""
        container = self._container()
        if not container.runs(self._program()):
            # Another worker may be starting it, or the settings may have changed. The outer lock keeps all
            # but one worker from waiting inside a transaction.
            starting = one_at_a_time(f"start {self.connection.uid}", "It is slow to start. Try again.")
            with starting, self.locked() as current:
                if current.address != self.address or current.connection.enabled != self.connection.enabled:
                    raise Refusal("It was changed just now. Try again.")
                if not container.runs(program := current._program()):
                    container.start(program)
        return container

    def _program(self) -> Program:
        return Program(shlex.split(self.address), self.pairs_in("environment"), self.has_network)

    def _container(self) -> ServerContainer:
        return ServerContainer(self.connection, self.redact)

    def _stop(self) -> None:
        with suppress(Unavailable):
            self._container().stop()


CONNECTOR = StdioServer
