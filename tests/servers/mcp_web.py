"""An MCP server on the official SDK, on loopback. It wants a token, and can play faults."""

import asyncio
import logging
import socket
from threading import Thread
from unittest.mock import patch

import uvicorn
from starlette.responses import Response

TOKEN = "s3cret-mcp-token"


class McpWebServer:
    def __init__(self, transport):
        self.transport, self.notes, self.requests = transport, [], 0
        self.fault = None
        """An ASGI application that answers in its place."""
        self.mcp = self._tools()
        self._app = self.mcp.sse_app() if transport == "sse" else self.mcp.streamable_http_app()
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.host = f"127.0.0.1:{self._socket.getsockname()[1]}"
        self.url = f"http://{self.host}/{'sse' if transport == 'sse' else 'mcp'}"

    def __enter__(self):
        config = uvicorn.Config(
            self._guarded, log_config=None, interface="asgi3", ws="none", timeout_graceful_shutdown=0
        )
        self._server = uvicorn.Server(config)
        self._thread = Thread(target=self._server.run, args=[[self._socket]], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.should_exit = True
        self._thread.join()

    async def _guarded(self, scope, receive, send):
        app = self._app
        if scope["type"] == "http":
            self.requests += 1
            is_known = (b"authorization", f"Bearer {TOKEN}".encode()) in scope["headers"]
            app = self.fault or (app if is_known else Response(status_code=401))
        await app(scope, receive, send)

    def _tools(self):
        from mcp.server import MCPServer
        from mcp.server.mcpserver.exceptions import ToolError
        from mcp_types import ToolAnnotations

        with patch.object(logging, "basicConfig"):  # It would take over the logging of the tests.
            server = MCPServer("notes")

        @server.tool(annotations=ToolAnnotations(read_only_hint=True))
        def list_notes() -> str:
            """Lists the notes."""
            return f"{self.notes}, read with {TOKEN}"

        @server.tool(name="Create.Note")
        async def create_note(text: str) -> str:
            """Creates a note."""
            if text == "raise":
                raise ToolError(f"No room for {TOKEN}")
            self.notes.append(text)
            await asyncio.sleep(60 if text == "slow" else 0)
            return "x" * 5 * 2**20 if text == "huge" else text

        return server
