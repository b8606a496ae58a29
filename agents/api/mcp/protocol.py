"""Hands one request to the official MCP SDK. Only this module of the server imports it."""

import asyncio
from importlib.metadata import version
from typing import Any

from asgiref.sync import async_to_sync, sync_to_async
from django.http import HttpRequest, HttpResponse
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Message

from agents.api.mcp import calls
from agents.api.mcp.calls import KEY_ARGUMENT, Answer, Caller
from agents.base.results import CallStatus
from agents.tools.base import Tool

INSTRUCTIONS = (
    "These tools act for a shop, under its rules, and every call gets a signed receipt. Tell the user that "
    f"something was done only if its status is `succeeded`. If it is `pending`, call again with the "
    f"{KEY_ARGUMENT} of the answer to learn the outcome. If it is `unknown`, do not send it anew: "
    "ask the shop."
)
ANSWER_SCHEMA = Answer.model_json_schema(mode="serialization")


def respond(caller: Caller, request: HttpRequest, body: bytes) -> HttpResponse:
    """Answer one request. The SDK runs on the event loop; its handlers use the database on this thread."""
    headers = [(name.lower().encode(), value.encode("latin-1")) for name, value in request.headers.items()]
    scope = {"type": "http", "method": "POST", "path": request.path, "query_string": b"", "headers": headers}
    return async_to_sync(_handle_request)(_build_server(caller), scope, body)


async def _handle_request(server: Server[Any], scope: dict[str, Any], body: bytes) -> HttpResponse:
    response, events = HttpResponse(), asyncio.Queue[Message]()
    events.put_nowait({"type": "http.request", "body": body})

    async def send(event: Message) -> None:
        response.status_code = event.get("status", response.status_code)
        for name, value in event.get("headers", ()):
            response[name.decode()] = value.decode("latin-1")
        response.write(event.get("body", b""))

    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(scope, events.get, send)
    return response


def _build_server(caller: Caller) -> Server[Any]:
    async def list_tools(_context: ServerRequestContext[Any], _page: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[*map(_describe_tool, await sync_to_async(caller.tools)())])

    async def call_tool(
        _context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        answer = await sync_to_async(calls.run_call)(caller, params.name, params.arguments or {})
        return types.CallToolResult(
            content=[types.TextContent(text=answer.model_dump_json())],
            structured_content=answer.model_dump(mode="json"),
            is_error=answer.status not in (CallStatus.SUCCEEDED, CallStatus.PENDING),
        )

    return Server(
        caller.agent.full_name,
        title=caller.agent.name,
        version=version("keepword"),
        instructions=INSTRUCTIONS,
        get_tool_input_schema=lambda _name: None,  # No argument travels in a header, so none is compared.
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _describe_tool(tool: Tool[Any]) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.label,
        description=tool.description,
        input_schema=calls.schema_of(tool),
        output_schema=ANSWER_SCHEMA,
        annotations=types.ToolAnnotations(read_only_hint=not tool.changes),
    )
