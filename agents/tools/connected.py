"""What the tools share that act on a connected system."""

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

Provider = TypeVar("Provider", bound=Connector)


class Connected(Tool[Arguments], Generic[Provider, Arguments]):
    """The registry holds one that leads nowhere. Each agent gets a copy that leads to its own connection."""

    family: Family
    _provider: Provider | None = None

    @abstractmethod
    def act(self, context: Context, arguments: Arguments) -> Result:
        """A `Refusal` says that nothing happened, and `InDoubt` that something may have."""

    def look_up(self, context: Context, arguments: Arguments) -> Result | None:
        """What the system shows of a write that was left in doubt. Finding nothing proves nothing."""
        return None

    @property
    def provider(self) -> Provider:
        assert self._provider, "The gate runs no tool that lacks its connection."
        return self._provider

    @property
    def system(self) -> str:
        return self._provider.identity if self._provider else ""

    def to(self, provider: Provider) -> Self:
        bound = copy(self)
        bound._provider = provider
        return bound

    def with_connections(self, connectors: Sequence[Any]) -> Tool[Any]:
        return next((self.to(each) for each in connectors if each.family is self.family), self)

    def or_built_in(self, built_in: Tool[Any], connectors: Sequence[Any]) -> Tool[Any]:
        """For a tool that also works with no connection. One that is switched off still takes its place."""
        bound = self.with_connections(connectors)
        return bound if bound.system else built_in

    def missing_setup(self, agent: Agent) -> str | None:
        if self._provider is None:
            return f"It needs a connection. An operator adds one under Connections, {self.family}."
        if not self._provider.connection.enabled:
            return f"Its connection, {self._provider.connection.name}, is switched off."
        return None if self.is_offered else f"{self._provider.label} cannot do this."

    def run(self, context: Context, arguments: Arguments) -> Result:
        try:
            return self.act(context, arguments)
        except Refusal as refusal:
            if self.changes and isinstance(refusal, UnknownOutcomeError):
                return self._settled(context, arguments, str(refusal))
            return Result(status=CallStatus.FAILED, summary=str(refusal))

    def read_back(self, context: Context, arguments: Arguments) -> Result:
        """Never None: a request may still be on its way, so its absence is no proof."""
        return self._settled(context, arguments, "It was interrupted.")

    def _settled(self, context: Context, arguments: Arguments, cause: str) -> Result:
        with suppress(Refusal):
            if found := self.look_up(context, arguments):
                return found
        summary = (
            f"{cause} {self.name} may or may not have taken effect. Staff will check; do not run it again."
        )
        return Result(status=CallStatus.UNKNOWN, summary=summary)
