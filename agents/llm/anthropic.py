"""Anthropic's messages."""

import json
from itertools import groupby
from typing import Any

from agents.llm.base import Answer, AssistantMessage, Message, Prompt, ToolCall, ToolMessage
from agents.llm.provider import Endpoint, Provider, read_arguments
from agents.results import CallStatus, Picture

MAX_TOKENS = 2048
CUT_OFF = ("max_tokens", "model_context_window_exceeded")


class Anthropic(Provider):
    label = "Anthropic"
    default_url = "https://api.anthropic.com"

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        import anthropic

        url = endpoint.url.rstrip("/").removesuffix("/messages").removesuffix("/v1")  # The SDK adds both.
        self._client = anthropic.Anthropic(base_url=url, **self._client_options())

    def _ask(self, prompt: Prompt, timeout: float) -> Answer:
        request: dict[str, Any] = {
            "system": prompt.system,
            # The results of parallel calls have to share one message.
            "messages": [
                {"role": role, "content": [block for message in run for block in _blocks(message)]}
                for role, run in groupby(prompt.messages, _role)
            ],
        }
        if prompt.tools:
            request["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in prompt.tools
            ]
            request["tool_choice"] = {"type": "auto" if prompt.may_call else "none"}
        if prompt.must_call:
            request["tool_choice"] = {"type": "tool", "name": prompt.must_call}
        message = self._client.messages.create(  # The SDK is slow to walk all but `extra_body`.
            model=self.endpoint.model, max_tokens=MAX_TOKENS, messages=[], extra_body=request, timeout=timeout
        )
        counts = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        return Answer(
            text="".join(block.text for block in message.content if block.type == "text"),
            calls=tuple(
                ToolCall(str(block.id or ""), str(block.name), read_arguments(block.input))
                for block in message.content
                if block.type == "tool_use"
            ),
            cut_off=message.stop_reason in CUT_OFF,
            input_tokens=sum(int(getattr(message.usage, count, 0) or 0) for count in counts),
            output_tokens=int(getattr(message.usage, "output_tokens", 0) or 0),
        )


def _role(message: Message) -> str:
    return "assistant" if isinstance(message, AssistantMessage) else "user"


def _blocks(message: Message) -> list[dict[str, Any]]:
    if isinstance(message, ToolMessage):
        text = json.dumps(message.result, ensure_ascii=False)
        picture = message.picture
        return [
            {
                "type": "tool_result",
                "tool_use_id": message.call.id,
                "content": [{"type": "text", "text": text}, _image(picture)] if picture else text,
                "is_error": message.result["status"] in (CallStatus.FAILED, CallStatus.DENIED),
            }
        ]
    blocks: list[dict[str, Any]] = [{"type": "text", "text": message.text}] if message.text else []
    if not isinstance(message, AssistantMessage):
        return [_image(message.picture), *blocks] if message.picture else blocks
    for call in message.calls:
        arguments = call.arguments if isinstance(call.arguments, dict) else {}
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": arguments})
    return blocks


def _image(picture: Picture) -> dict[str, Any]:
    source = {"type": "base64", "media_type": picture.media_type, "data": picture.base64}
    return {"type": "image", "source": source}
