"""The tool through which an agent calls one of an MCP server's tools."""

import json
from functools import cached_property
from typing import Any

from agents.base.messages import Message, phrase
from agents.base.proposals import Proposal
from agents.base.results import CallStatus, Result
from agents.base.voice import IN_ENGLISH
from agents.connectors.base import Family
from agents.connectors.errors import UnknownOutcomeError
from agents.connectors.mcp.base import McpServer
from agents.connectors.mcp.catalogue import Entry
from agents.connectors.mcp.outcomes import status_of
from agents.connectors.schemas import RawArguments, arguments_for
from agents.tools.base import Context
from agents.tools.connected import Connected

MAX_RESULT = 20_000


class McpTool(Connected[McpServer, RawArguments]):
    family = Family.OWN_TOOLS

    def __init__(self, server: McpServer, entry: Entry) -> None:
        self._provider, self._definition = server, entry.accepted
        prefix, _, own = entry.name.partition("__")
        self._names = {"server": prefix, "tool": own}
        self._title = phrase("Run {tool} on {server}", **self._names)
        self.name, self.label = entry.name, IN_ENGLISH.say(self._title)
        self.description = entry.accepted.description or f"{self.label}."
        self.changes = not entry.is_read_only

    @cached_property
    def arguments(self) -> type[RawArguments]:  # type: ignore[override]
        """The arguments' model, built on first use since most listed tools are never called."""
        return arguments_for(json.loads(self._definition.parameters))

    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = json.loads(self._definition.parameters)
        schema.setdefault("properties", {})  # Some model providers refuse an object without them.
        return schema

    def propose(self, context: Context, arguments: RawArguments) -> Proposal:
        given = json.dumps(arguments.root, ensure_ascii=False)
        detail = (
            phrase("with “{arguments}”", arguments=given) if arguments.root else phrase("with no arguments")
        )
        return Proposal(title=self._title, detail=detail)

    def act(self, context: Context, arguments: RawArguments) -> Result:
        answer = self.provider.call(self._definition.name, arguments.root)
        status = status_of(answer, changes=self.changes)
        if status is CallStatus.FAILED:
            return Result(status=status, summary=f"{self.name} failed: {self.provider.scrub(answer.text)}")
        if status is CallStatus.UNKNOWN:
            raise UnknownOutcomeError(
                f"Its answer does not show that it worked: {self.provider.scrub(answer.text)}"
            )
        text = self.provider.redact(answer.text).replace("\0", "")
        if len(text) > MAX_RESULT:
            text = f"{text[:MAX_RESULT]}\n[Cut off: {len(text) - MAX_RESULT:,} more characters]"
        verb = "was accepted, and is not done yet" if status is CallStatus.PENDING else "ran"
        return Result(status=status, summary=f"{self.name} {verb}.", data={"result": text})

    def confirmation(self, result: Result) -> Message:
        return phrase("Done: {server} has run {tool}.", **self._names)
