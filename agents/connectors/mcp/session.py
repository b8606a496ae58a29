"""One short session with an MCP server, using the SDK in a thread that is abandoned at the deadline."""

import json
import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from contextlib import suppress
from importlib.metadata import version
from typing import Any, TypeVar

import anyio
import mcp_types as types
from mcp import Client, MCPError
from mcp.client import Transport

from agents.connectors.errors import Rejected, UnknownOutcomeError, Unreachable
from agents.connectors.mcp.catalogue import Definition
from agents.connectors.mcp.outcomes import Answer
from console.database import release_connection
from console.errors import Refusal
from console.text import N_

MAX_PAGES = 20
# The SDK also gives these codes to answers that were lost or garbled.
UNKNOWN_OUTCOME_CODES = (
    types.CONNECTION_CLOSED,
    types.REQUEST_TIMEOUT,
    types.INTERNAL_ERROR,
    types.INVALID_REQUEST,
    types.PARSE_ERROR,
)

Found = TypeVar("Found")

for _name in ("client", "mcp.client"):  # These loggers quote servers, which may echo our credentials.
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class Session(ABC):
    """A session for a single request. A subclass supplies the transport.

    The transport may call `fail` or `break_off` to give a clearer reason than the SDK's.
    """

    mode = "legacy"
    advice = ""
    """What the operator should try if the session cannot be opened."""

    def __init__(self) -> None:
        self._outcome: Future[Any] = Future()
        self._lock = threading.Lock()
        self._opened: Future[Any] = Future()
        self.seconds = 0.0

    @abstractmethod
    def transport(self) -> Transport: ...

    @property
    def is_open(self) -> bool:
        """Whether the handshake is over. Until it is, no request has been sent."""
        return self._opened.done()

    def definitions(self, seconds: float) -> list[Definition]:
        return self._run(_definitions, seconds, seconds)

    def call(self, name: str, arguments: dict[str, Any], open_seconds: float, seconds: float) -> Answer:
        async def call(client: Client) -> Answer:
            result = await client.call_tool(name, arguments)
            return Answer(tuple(map(_text, result.content)), result.structured_content, result.is_error)

        return self._run(call, open_seconds, seconds)

    def fail(self, refusal: Refusal) -> None:
        """End the session with an error, unless it already has an outcome."""
        with self._lock, suppress(InvalidStateError):
            self._outcome.set_exception(refusal)

    def break_off(self, cause: str) -> None:
        """End the session as unreachable if it had not opened, and otherwise with an unknown outcome."""
        with self._lock, suppress(InvalidStateError):
            self._outcome.set_exception(
                UnknownOutcomeError(cause) if self.is_open else Unreachable(f"{cause} {self.advice}")
            )

    def _run(self, work: Callable[[Client], Awaitable[Found]], open_seconds: float, seconds: float) -> Found:
        self.seconds, deadline = seconds, time.monotonic() + seconds
        release_connection()
        threading.Thread(
            target=anyio.run, args=[self._connect_and_run, work], name="mcp", daemon=True
        ).start()
        wait([self._opened, self._outcome], min(open_seconds, seconds), FIRST_COMPLETED)
        if self.is_open:
            wait([self._outcome], deadline - time.monotonic())
        self.break_off(N_("The server did not answer in time."))
        found: Found = self._outcome.result()
        return found

    async def _connect_and_run(self, work: Callable[[Client], Awaitable[object]]) -> None:
        client_info = types.Implementation(name="keepword", version=version("keepword"))
        try:
            with anyio.move_on_after(self.seconds + 1):
                # Results are not validated, since a pattern in a server's schema could hang the process.
                async with Client(
                    self.transport(),
                    mode=self.mode,
                    client_info=client_info,
                    cache=None,
                    validate_tool_results=False,
                ) as client:
                    await self._run_request(client, work)
        except Exception as error:
            self._fail_with(error)

    async def _run_request(self, client: Client, work: Callable[[Client], Awaitable[object]]) -> None:
        """Run the request, and publish its outcome before the session closes, which can be slow."""
        with self._lock:
            if self._outcome.done():  # The caller has been told that nothing was sent.
                return
            self._opened.set_result(None)
        try:
            found = await work(client)
        except Exception as error:
            self._fail_with(error)
        else:
            with self._lock, suppress(InvalidStateError):
                self._outcome.set_result(found)

    def _fail_with(self, error: BaseException) -> None:
        """End the session with the connector error that matches an SDK exception."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, Refusal):
            self.fail(error)
        elif not isinstance(error, MCPError):
            self.break_off(N_(f"The server's answer was cut off, or is not MCP ({type(error).__name__})."))
        elif self.is_open and error.code not in UNKNOWN_OUTCOME_CODES:
            self.fail(Rejected(f"The server refused: {error.message}"))
        else:
            self.break_off(N_(f"The server gave no result: {error.message.rstrip('.')}."))


async def _definitions(client: Client) -> list[Definition]:
    found, cursor = [], None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        found += [
            Definition(
                name=tool.name,
                description=(tool.description or tool.title or "").replace("\0", "").strip(),
                parameters=json.dumps(tool.input_schema),
                hints_read_only=bool(tool.annotations and tool.annotations.read_only_hint),
            )
            for tool in page.tools
        ]
        if not (cursor := page.next_cursor):
            return found
    raise Rejected(f"The server's list of tools has over {MAX_PAGES} pages. Have it offer fewer.")


def _text(block: types.ContentBlock) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"[{block.type} left out]"
