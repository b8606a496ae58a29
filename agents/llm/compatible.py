"""Accepts Chat Completions replies from small servers and proxies, which omit fields that OpenAI sends.

It is apart from `providers`, which has to load without the OpenAI SDK.
"""

import json
from typing import Any

from openai.types.chat import ChatCompletion
from pydantic_ai.models.openai import OpenAIChatModel


class CompatibleChatModel(OpenAIChatModel):
    def validate_completion(self, response: ChatCompletion) -> Any:
        response.id, response.model = response.id or "", response.model or self.model_name
        response.object = "chat.completion"
        if usage := response.usage:
            usage.prompt_tokens = usage.prompt_tokens or 0
            usage.completion_tokens = usage.completion_tokens or 0
            usage.total_tokens = usage.prompt_tokens + usage.completion_tokens
        for choice in response.choices or ():
            choice.index, choice.message.role = choice.index or 0, "assistant"
            for call in choice.message.tool_calls or ():
                call.id = call.id or ""
                if (function := getattr(call, "function", None)) and not isinstance(function.arguments, str):
                    function.arguments = json.dumps(function.arguments or {})
        return super().validate_completion(response)
