"""The session with an MCP server in a container. Each message is one request to the container's relay."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import anyio
import anyio.to_thread
import mcp_types as types
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage

from agents.connectors.mcp.session import Session
from console.errors import Refusal

Relay = Callable[[dict[str, Any], float], dict[str, Any] | None]
"""Sends a message, and waits the given seconds for its reply. A notification has none."""


class StdioSession(Session):
    def __init__(self, relay: Relay, advice: str) -> None:
        super().__init__()
        self._relay, self.advice = relay, advice

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        to_client, incoming = anyio.create_memory_object_stream[SessionMessage]()
        outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()
        async with to_client, incoming, outgoing, from_client, anyio.create_task_group() as tasks:
            tasks.start_soon(self._forward, from_client, to_client)
            yield incoming, outgoing
            tasks.cancel_scope.cancel()

    async def _forward(
        self, source: MemoryObjectReceiveStream[SessionMessage], sink: MemoryObjectSendStream[SessionMessage]
    ) -> None:
        async with sink:
            async for each in source:
                message = each.message.model_dump(by_alias=True, mode="json", exclude_unset=True)
                try:
                    reply = await anyio.to_thread.run_sync(self._relay, message, self.seconds)
                except Refusal as refusal:
                    self.break_off(str(refusal))
                    return
                if reply is not None:
                    await sink.send(SessionMessage(types.jsonrpc_message_adapter.validate_python(reply)))
