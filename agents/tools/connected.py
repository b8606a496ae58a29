"""The base class of tools that act on a connected system."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from typing import Any, Generic, Self, TypeVar

from agents.base.results import CallStatus, Result
from agents.connectors.base import Connector, Family
from agents.connectors.errors import UnknownOutcomeError
from agents.models import Agent
from agents.tools.base import Arguments, Context, Tool
from console.errors import Refusal
from console.text import N_

Provider = TypeVar("Provider", bound=Connector)


class Connected(Tool[Arguments], Generic[Provider, Arguments]):
    """A tool that needs a connection. The registry holds it unbound, and each agent gets a bound copy."""

    family: Family
    _provider: Provider | None = None

    @abstractmethod
    def act(self, context: Context, arguments: Arguments) -> Result:
        """Do the work.

        A `Refusal` means that nothing happened, and `UnknownOutcomeError` that something may have.
        """

    def look_up(self, context: Context, arguments: Arguments) -> Result | None:
        """Ask the system whether a write of unknown outcome took effect. Finding nothing proves nothing."""
        return None

    @property
    def provider(self) -> Provider:
        assert self._provider, "The gate runs no tool that lacks its connection."
        return self._provider

    @property
    def system(self) -> str:
        return self._provider.identity if self._provider else ""

    def bound_to(self, provider: Provider) -> Self:
        bound = copy(self)
        bound._provider = provider
        return bound

    def with_connections(self, connectors: Sequence[Any]) -> Tool[Any]:
        return next((self.bound_to(each) for each in connectors if each.family is self.family), self)

    def or_built_in(self, built_in: Tool[Any], connectors: Sequence[Any]) -> Tool[Any]:
        """Return this tool if the agent has its connection, even switched off, or else the built-in."""
        bound = self.with_connections(connectors)
        return bound if bound.system else built_in

    def missing_setup(self, agent: Agent) -> str | None:
        if self._provider is None:
            return N_(f"It needs a connection. An operator adds one under Connections, {self.family}.")
        if not self._provider.connection.enabled:
            return N_(f"Its connection, {self._provider.connection.name}, is switched off.")
        return None if self.is_offered else N_(f"{self._provider.label} cannot do this.")

    def run(self, context: Context, arguments: Arguments) -> Result:
        try:
            return self.act(context, arguments)
        except Refusal as refusal:
            if self.changes and isinstance(refusal, UnknownOutcomeError):
                return self._look_up_or_unknown(context, arguments, str(refusal))
            return Result.failed(str(refusal))

    def read_back(self, context: Context, arguments: Arguments) -> Result:
        """Look an interrupted call up. It never returns None, since the request may still be on its way."""
        return self._look_up_or_unknown(context, arguments, "It was interrupted.")

    def _look_up_or_unknown(self, context: Context, arguments: Arguments, cause: str) -> Result:
        with suppress(Refusal):
            if found := self.look_up(context, arguments):
                return found
        summary = (
            f"{cause} {self.name} may or may not have taken effect. Staff will check; do not run it again."
        )
        return Result(status=CallStatus.UNKNOWN, summary=summary)
