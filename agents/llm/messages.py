"""Converts a prompt to Pydantic AI's messages, and its response to an answer without any reasoning."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import groupby
from typing import Any

from pydantic import JsonValue
from pydantic_ai import messages as wire
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from agents.base.results import Picture
from agents.llm import base
from agents.llm.base import Answer, AssistantMessage, Message, Prompt, ProviderState, ToolMessage, UserMessage
from agents.llm.failures import quote
from agents.llm.providers import Endpoint
from console.text import N_

_NAME = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|analysis|reflection|scratchpad)"
OPENS = (
    rf"<{_NAME}(?:\s[^<>]{{0,100}})?>|\[THINK\]|◁think▷|<\|channel>|<\|(?:begin_of_thought|START_THINKING)\|>"
)
CLOSES = rf"</{_NAME}\s*>|\[/THINK\]|◁/think▷|<channel\|>|<\|(?:end_of_thought|END_THINKING)\|>"
TAG = re.compile(f"({OPENS})|({CLOSES})", re.IGNORECASE)
# OpenAI's open models write several channels, of which only `final` is for the user.
CHANNEL = re.compile(r"<\|channel\|?>")
FINAL = re.compile(r"<\|channel\|?>\s*final\s*(?:<\|message\|>|<channel\|>|\n)?|assistantfinal")
END = re.compile(r"<\|(?:end|return|call|start)\|>")
WRAPPER = re.compile(r"</?(?:answer|final|response)>", re.IGNORECASE)
COMBINATORS = ("allOf", "anyOf", "oneOf")


def without_reasoning(text: str) -> str:
    """Return the text without the reasoning that some models write into it, which no customer should see.

    A tag that is never closed hides all that follows. One that was never opened hides all before it, since
    some chat templates write the opening tag themselves.
    """
    *channels, text = FINAL.split(text)
    if not channels and "<|channel|>" in text:
        return ""
    if channels:
        text = END.split(CHANNEL.split(text)[0])[0]
    kept: list[str] = []
    depth = position = 0
    for tag in TAG.finditer(text):
        if depth == 0 and tag[1]:
            kept.append(text[position : tag.start()])
        elif depth == 0:
            kept.clear()
        depth, position = max(0, depth + (1 if tag[1] else -1)), tag.end()
    return WRAPPER.sub("", "".join(kept) + ("" if depth else text[position:]))


def to_messages(messages: Sequence[Message], endpoint: Endpoint) -> list[wire.ModelMessage]:
    """Convert the messages. The results of parallel calls share one request, as providers demand."""
    converted: list[wire.ModelMessage] = []
    for _, group in groupby(messages, lambda message: isinstance(message, AssistantMessage)):
        run = [*group]
        converted += [_response(each, endpoint) for each in run if isinstance(each, AssistantMessage)]
        if parts := [_request_part(each) for each in run if not isinstance(each, AssistantMessage)]:
            converted.append(wire.ModelRequest(parts))
    return converted


def to_parameters(prompt: Prompt) -> ModelRequestParameters:
    tools = [
        # A strict schema would make the model fill in every optional argument.
        ToolDefinition(
            name=tool.name,
            description=tool.description,
            parameters_json_schema=flat_schema(tool.parameters),
            strict=False,
        )
        for tool in prompt.tools
    ]
    instructions = [wire.InstructionPart(prompt.system)]
    instructions += [wire.InstructionPart(prompt.notes, dynamic=True)] * bool(prompt.notes)
    return ModelRequestParameters(function_tools=tools, instruction_parts=instructions)


def to_answer(response: wire.ModelResponse, endpoint: Endpoint) -> Answer:
    usage = base.Usage(response.usage.input_tokens, response.usage.output_tokens, cost_of(response, endpoint))
    if response.finish_reason == "content_filter":
        why = N_("It refused, or its provider’s filter stopped it.")
        if said := (response.provider_details or {}).get("refusal"):
            why = N_(f"It said {quote(said, endpoint)}")
        return Answer(model=endpoint.label, usage=usage, refusal=why)
    calls = [
        base.ToolCall(str(call.tool_call_id), str(call.tool_name), _arguments(call.args))
        for call in response.tool_calls
    ]
    text = "".join(part.content for part in response.parts if isinstance(part, wire.TextPart))
    return Answer(
        text=without_reasoning(text),
        calls=tuple(calls),
        model=endpoint.label,
        cut_off=response.finish_reason in ("length", "error"),
        usage=usage,
        state=_state(response, endpoint) if calls else None,
    )


def flat_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Merge a schema's top-level alternatives, which providers refuse. The gate still checks the whole."""
    if not schema.keys() & {*COMBINATORS, "not", "enum"}:
        return schema
    flat = {key: value for key, value in schema.items() if key not in (*COMBINATORS, "not", "enum")}
    properties, required = dict(schema.get("properties", {})), [*schema.get("required", ())]
    for combinator in COMBINATORS:
        branches = [flat_schema(each) for each in schema.get(combinator, ()) if isinstance(each, dict)]
        for name, value in (each for branch in branches for each in branch.get("properties", {}).items()):
            before = properties.get(name, value)
            properties[name] = value if before == value else {"anyOf": [before, value]}
        needs = [branch.get("required", []) for branch in branches]
        agree = any if combinator == "allOf" else all
        required += [name for each in needs for name in each if agree(name in other for other in needs)]
    return flat | {"type": "object", "properties": properties, "required": [*dict.fromkeys(required)]}


def _request_part(message: UserMessage | ToolMessage) -> wire.ModelRequestPart:
    if isinstance(message, UserMessage):
        text = "\n".join(filter(None, (message.note, message.text)))
        return wire.UserPromptPart(_content(text, message.pictures))
    pictures = [message.picture] if message.picture else []
    return wire.ToolReturnPart(message.call.name, _content(message.text, pictures), message.call.id)


def _content(text: str, pictures: Sequence[Picture]) -> Any:
    if not pictures:
        return text
    return [
        text,
        *(wire.BinaryContent(b64decode(each.base64), media_type=each.media_type) for each in pictures),
    ]


def _response(message: AssistantMessage, endpoint: Endpoint) -> wire.ModelResponse:
    """Convert an earlier answer. Its own model gets the whole response back; any other only the calls."""
    # Some servers refuse a history that holds the malformed arguments which they themselves sent.
    calls = [
        wire.ToolCallPart(call.name, call.arguments if isinstance(call.arguments, dict) else {}, call.id)
        for call in message.calls
    ]
    if not (message.state and message.state.origin == endpoint.fingerprint):
        return wire.ModelResponse(calls if calls else [wire.TextPart(message.text)])
    [stored] = wire.ModelMessagesTypeAdapter.validate_json(message.state.response)
    assert isinstance(stored, wire.ModelResponse)
    return replace(stored, parts=[*_with_calls(stored.parts, iter(calls))])


def _with_calls(
    parts: Sequence[wire.ModelResponsePart], calls: Iterator[wire.ToolCallPart]
) -> Iterator[wire.ModelResponsePart]:
    for part in parts:
        if not isinstance(part, wire.ToolCallPart):
            yield part
        elif call := next(calls, None):
            yield replace(
                call, id=part.id, provider_name=part.provider_name, provider_details=part.provider_details
            )


def _state(response: wire.ModelResponse, endpoint: Endpoint) -> ProviderState | None:
    """Keep a response that holds reasoning or a signature. Its calls' arguments are stored with the calls."""
    if not any(isinstance(each, wire.ThinkingPart) or each.provider_details for each in response.parts):
        return None
    parts = [
        replace(each, args=None) if isinstance(each, wire.ToolCallPart) else each for each in response.parts
    ]
    try:
        stored = wire.ModelMessagesTypeAdapter.dump_json([replace(response, parts=parts)], warnings="error")
    except ValueError:  # A server sent values that could not be read back for a later request.
        return None
    return ProviderState(endpoint.fingerprint, stored.decode())


def _arguments(arguments: object) -> dict[str, JsonValue] | str:
    """Return the arguments as an object, or else the text that stood in its place."""
    parsed = arguments or {}
    try:
        for _ in range(2):  # Some servers encode the object twice.
            parsed = json.loads(parsed) if isinstance(parsed, str) else parsed
    except (ValueError, RecursionError):
        return str(arguments)
    return parsed if isinstance(parsed, dict) else str(arguments)


def cost_of(response: wire.ModelResponse, endpoint: Endpoint) -> Decimal | None:
    """Return what the provider says that it charged, or else the list price."""
    if response.usage.cost is not None:
        return Decimal(response.usage.cost)
    try:
        return replace(response, model_name=response.model_name or endpoint.name).cost().total_price
    except (LookupError, ValueError):
        return None
