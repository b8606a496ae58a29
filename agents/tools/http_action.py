"""The tool through which an agent calls an HTTP action that an operator has declared."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import JsonValue

from agents.base.catalogues import language_codes
from agents.base.messages import Text, Translations, phrase
from agents.base.proposals import Proposal
from agents.base.results import CallStatus, Result
from agents.connectors.base import Family
from agents.connectors.http.action import HttpAction, Reply
from agents.connectors.schemas import RawArguments, arguments_for
from agents.tools.base import Context, Tool
from agents.tools.connected import Connected
from audit.protocol.canonical import canonical

MAX_SHOWN = 6000
_SUMMARIES = {
    CallStatus.SUCCEEDED: "{} succeeded, as the service's reply shows.",
    CallStatus.PENDING: "The service accepted {}, but has not done it yet.",
}


class HttpActionTool(Connected[HttpAction, RawArguments]):
    family = Family.OWN_TOOLS
    is_personal = True  # The service is told who asks, and may answer with what is theirs.

    def __init__(self, action: HttpAction) -> None:
        self._provider, name = action, action.connection.name
        self.name, self.label = f"http__{name}", name.replace("_", " ").replace("-", " ").capitalize()
        self.description, self.changes = action.settings["description"], action.settings["changes"]
        self.arguments = arguments_for(action.schema)

    def with_connections(self, connectors: Sequence[Any]) -> Tool[Any]:
        return self

    def schema(self) -> dict[str, Any]:
        return self.provider.schema

    def propose(self, context: Context, arguments: RawArguments) -> Proposal:
        # This raises if the request cannot be built, so nobody is asked to approve it.
        self.provider.prepare(context.call_id, context.principal, arguments.root)
        # Values are quoted as JSON, so that none can close its quotes and pose as our own text.
        given = "; ".join(
            f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in arguments.root.items()
        )
        title = phrase("Run “{action}”", action=self.label)
        return Proposal(title=title, detail=given or phrase("It takes no details."))

    def act(self, context: Context, arguments: RawArguments) -> Result:
        request = self.provider.prepare(context.call_id, context.principal, arguments.root)
        return self._result(*self.provider.call(request))

    def look_up(self, context: Context, arguments: RawArguments) -> Result | None:
        found = self.provider.read_back(context.call_id, context.principal, arguments.root)
        return self._result(*found) if found else None

    def confirmation(self, result: Result) -> Text:
        written = {code: self.provider.settings.get(f"confirmation_{code}") for code in language_codes()}
        own = {code: text for code, text in written.items() if text}
        return Translations(by_language=own) if own else phrase("Done: {action}.", action=self.label)

    def _result(self, status: CallStatus, reply: Reply) -> Result:
        summary, text = _SUMMARIES[status].format(self.name), self.provider.redact(reply.text)
        if len(text) > MAX_SHOWN:
            summary += f" Only the first {MAX_SHOWN:,} characters of the reply are shown."
        return Result(status=status, summary=summary, data={"reply": _reply_data(text[:MAX_SHOWN])})


def _reply_data(text: str) -> JsonValue:
    """Return a reply as JSON if a receipt can hold it exactly, and otherwise as text."""
    with suppress(ValueError, RecursionError):
        if text.count("[") + text.count("{") < 200:
            body: JsonValue = json.loads(text)
            canonical(body)
            return body
    return text
