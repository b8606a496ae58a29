"""An MCP server that is a program. It runs in a container of its own, and never on the host."""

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
        """An admin gave it to this command, so another command starts without."""
        return bool(self.learned.get("network"))

    def session(self) -> "Session":
        from agents.connectors.mcp.stdio_session import StdioSession

        try:
            host = self._running()
        except Refusal as refusal:
            raise Broken(f"The server is not running. {refusal}") from None
        advice = "If it needs the network, as npx does at first, an admin has to turn that on."
        return StdioSession(host.relay, "Check its command." if self.has_network else advice)

    def test(self) -> str:
        try:
            return super().test()
        except (Unreachable, UnknownOutcomeError):  # It may hang, so the next attempt starts it afresh.
            self._stop()
            raise
        finally:
            if not self.connection.enabled:
                self._stop()

    def set_network(self, actor: Actor, command: str, *, on: bool) -> None:
        """Only admins may. The container is stopped, since nothing else takes a network away."""
        with self.locked() as current:
            if on and command != current.address:
                raise Refusal("Its command changed after this page was drawn. Read it, and decide again.")
            if current.has_network != on:
                current._host().stop()
                current.learn(network=on)
                current.note(check_at=timezone.now(), quiet_until=None)
                did = f"turned the network {'on' if on else 'off'} for"
                current.announce(actor, "network", did, command=current.address)

    def extras_context(self) -> dict[str, object]:
        shown = super().extras_context() | {"is_contained": True}
        with suppress(Unavailable):
            shown["backend"] = backends.get_backend()
        return shown

    def close(self) -> None:
        """What it fetched or wrote goes too, once it is removed or has another command."""
        super().close()
        row = Connection.objects.filter(pk=self.connection.pk).first()
        if row and type(self)(row).address == self.address:
            return self._stop()
        with suppress(Unavailable):
            return self._host().discard()

    def _running(self) -> ServerContainer:
        host = self._host()
        if not host.runs(self._program()):
            # Another worker may be starting it, or its settings be newer. Only one waits in a transaction.
            starting = one_at_a_time(f"start {self.connection.uid}", "It is slow to start. Try again.")
            with starting, self.locked() as current:
                if current.address != self.address or current.connection.enabled != self.connection.enabled:
                    raise Refusal("It was changed just now. Try again.")
                if not host.runs(program := current._program()):
                    host.start(program)
        return host

    def _program(self) -> Program:
        return Program(shlex.split(self.address), self.pairs_in("environment"), self.has_network)

    def _host(self) -> ServerContainer:
        return ServerContainer(self.connection, self.redact)

    def _stop(self) -> None:
        with suppress(Unavailable):
            self._host().stop()


CONNECTOR = StdioServer
