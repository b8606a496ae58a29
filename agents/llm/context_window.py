"""Detects a prompt that a self-hosted server cuts to fit its context window, as Ollama does silently."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

import httpx2

from agents.llm.base import AssistantMessage, Prompt, PromptTooLong, UserMessage
from agents.llm.providers import PROVIDERS, Endpoint
from console import outbound
from console.text import N_

ADVICE = N_("Give it a context of 16,384 tokens or more; on Ollama, set OLLAMA_CONTEXT_LENGTH.")
ROOM_TO_ANSWER = 512
FRAMING_TOKENS = 50
PICTURE_TOKENS = 40_000  # The models with the cheapest tokens count this many for one.
# No server cuts a prompt shorter than this. Some report less, by leaving out what they had cached.
SMALLEST_CONTEXT = 2000
# Tokenizers split text at least this finely before they begin.
PIECE = re.compile(r"[\W_]?[^\W\d_]+|\d{1,3}|[^\w\s]+")


def check_fits(prompt: Prompt, size: int | None) -> None:
    """Raise if the prompt leaves no room for an answer in a context of that many tokens."""
    if size and (needed := likely_tokens(prompt) + ROOM_TO_ANSWER) > size:
        raise PromptTooLong(
            N_(f"The model's context holds {size:,} tokens, and about {needed:,} are needed. {ADVICE}")
        )


def check_not_truncated(prompt: Prompt, counted: int) -> None:
    """Raise if the server counted fewer tokens than the prompt must have, or just as many as fill a context.

    The second may be chance, so it counts only where it costs nothing but older messages.
    """
    if counted < SMALLEST_CONTEXT:
        return
    fills_a_context = any(size.bit_count() == 1 for size in range(counted - 2, counted + 3))
    if counted < _fewest_tokens(prompt) or (fills_a_context and prompt.has_history):
        raise PromptTooLong(
            N_(f"The model's server cut the prompt to {counted:,} tokens to fit its context. {ADVICE}")
        )


def context_size(endpoint: Endpoint) -> int | None:
    """Ask Ollama for the context that it runs the model with. None until it has loaded the model."""
    if endpoint.provider != "ollama":
        return None
    url, headers = f"{endpoint.url.removesuffix('/v1')}/api/ps", PROVIDERS["ollama"].headers(endpoint.key)
    # A proxy may pass on only the OpenAI routes.
    with suppress(httpx2.HTTPError, outbound.PrivateAddress, ValueError, LookupError, TypeError):
        response = outbound.client(trusted=endpoint.trusted).get(url, headers=headers, timeout=2)
        for loaded in response.json()["models"]:
            if loaded["name"] in (endpoint.name, f"{endpoint.name}:latest"):
                return int(loaded["context_length"])
    return None


def likely_tokens(prompt: Prompt) -> int:
    return _bytes(prompt) // 4


def most_tokens(prompt: Prompt) -> int:
    """Return an upper bound on the tokens: one for each byte, and an allowance for pictures and framing."""
    total = _bytes(prompt) + FRAMING_TOKENS * (len(prompt.messages) + len(prompt.tools) + 1)
    for message in prompt.messages:
        if isinstance(message, AssistantMessage):
            total += len(message.state.response) if message.state else 0
        elif isinstance(message, UserMessage):
            total += len(message.note.encode()) + PICTURE_TOKENS * len(message.pictures)
        elif message.picture:
            total += PICTURE_TOKENS
    return total


def _bytes(prompt: Prompt) -> int:
    schemas = (json.dumps(tool.parameters, ensure_ascii=False) for tool in prompt.tools)
    return sum(len(text.encode()) for text in (*_texts(prompt), *schemas))


def _fewest_tokens(prompt: Prompt) -> int:
    """Return a lower bound on the tokens. Tool schemas are left out, as chat templates differ on them."""
    return sum(len(PIECE.findall(text)) for text in _texts(prompt))


def _texts(prompt: Prompt) -> Iterator[str]:
    yield from (prompt.system, prompt.notes, *(tool.description for tool in prompt.tools))
    for message in prompt.messages:
        yield message.text
        if isinstance(message, AssistantMessage):
            yield from (str(call.arguments) for call in message.calls)
