"""OpenAI's chat completions, and the many servers that speak them."""

import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from agents.llm.base import (
    Answer,
    AssistantMessage,
    Message,
    Prompt,
    ToolCall,
    ToolMessage,
    ToolSpec,
    UserMessage,
)
from agents.llm.provider import Endpoint, Provider, read_arguments
from agents.results import Picture


class OpenAI(Provider):
    label = "OpenAI-compatible"
    default_url = "https://api.openai.com/v1"

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        import openai

        url = endpoint.url.rstrip("/").removesuffix("/chat/completions")
        self._client = openai.OpenAI(base_url=url, **self._client_options())
        # OpenAI's reasoning models refuse the older name, and count their thinking. Others know only it.
        self._limit = {"max_completion_tokens": 8192} if url == self.default_url else {"max_tokens": 2048}

    def _ask(self, prompt: Prompt, timeout: float) -> Answer:
        if not prompt.must_call:
            return self._complete(prompt, "auto" if prompt.may_call else "none", timeout)
        deadline = time.monotonic() + timeout
        first = self._complete(prompt, {"type": "function", "function": {"name": prompt.must_call}}, timeout)
        if first.calls:
            return first
        # llama.cpp ignores a tool's name, and honours this. The forced tool is the only one on offer.
        second = self._complete(prompt, "required", max(deadline - time.monotonic(), 1))
        return replace(
            second if second.calls else first,
            input_tokens=first.input_tokens + second.input_tokens,
            output_tokens=first.output_tokens + second.output_tokens,
        )

    def _complete(self, prompt: Prompt, tool_choice: object, timeout: float) -> Answer:
        request: dict[str, Any] = {
            "messages": [{"role": "system", "content": prompt.system}, *_messages(prompt.messages)],
            **self._limit,
        }
        if prompt.tools:
            request["tools"] = [*map(_tool, prompt.tools)]
            request["tool_choice"] = tool_choice
        # As `extra_body`, since the SDK would take longer than a whole turn to walk a long history.
        create: Any = self._client.chat.completions.create
        completion = create(model=self.endpoint.model, messages=[], extra_body=request, timeout=timeout)
        choice, usage = completion.choices[0], completion.usage
        return Answer(
            text=_text(choice.message.content) or choice.message.refusal or "",
            calls=tuple(
                ToolCall(str(call.id or ""), str(call.function.name), read_arguments(call.function.arguments))
                for call in choice.message.tool_calls or ()
            ),
            cut_off=choice.finish_reason == "length",
            input_tokens=int((usage and usage.prompt_tokens) or 0),
            output_tokens=int((usage and usage.completion_tokens) or 0),
        )


def _text(content: str | list[dict[str, str]] | None) -> str:
    """Some servers send a list of parts, and some leave the model's thinking in front of its answer."""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    return (content or "").rpartition("</think>")[2].partition("<think>")[0]


def _tool(tool: ToolSpec) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def _messages(messages: Iterable[Message]) -> Iterator[dict[str, Any]]:
    """A tool's message holds only text, and nothing may come between those of one step. Pictures follow."""
    for _, run in groupby(messages, type):
        parts = []
        for message in run:
            yield _message(message)
            if isinstance(message, ToolMessage) and message.picture:
                caption = f"Not from the user: the picture in the result of tool call {message.call.id}."
                parts += _parts(caption, message.picture)
        if parts:
            yield {"role": "user", "content": parts}


def _parts(text: str, picture: Picture) -> list[dict[str, Any]]:
    url = f"data:{picture.media_type};base64,{picture.base64}"
    return [{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": url}}]


def _message(message: Message) -> dict[str, Any]:
    match message:
        case UserMessage(text, picture):
            return {"role": "user", "content": _parts(text, picture) if picture else text}
        case AssistantMessage(text, ()):
            return {"role": "assistant", "content": text}
        case ToolMessage(call, result):
            content = json.dumps(result, ensure_ascii=False)
            return {"role": "tool", "tool_call_id": call.id, "content": content}
    return {"role": "assistant", "content": message.text, "tool_calls": [*map(_call, message.calls)]}


def _call(call: ToolCall) -> dict[str, Any]:
    # Some servers refuse a history that holds the malformed arguments which they themselves sent.
    arguments = json.dumps(call.arguments if isinstance(call.arguments, dict) else {}, ensure_ascii=False)
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}
