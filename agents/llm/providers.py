"""The providers that can be named, and how to reach a model of each through Pydantic AI.

The library and the vendors' SDKs are slow to import, so each is imported when it is first used.
"""

import hashlib
import os
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import httpx2

from console.text import N_

if TYPE_CHECKING:
    from pydantic_ai.models import Model

MAX_REPLY_BYTES = 4 * 2**20
OPENAI_URL = "https://api.openai.com/v1"
# The SDKs read keys, headers and addresses from these variables whatever they are told.
FOREIGN_VARIABLES = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "AZURE_", "OPENROUTER_", "PYDANTIC_AI_")
# The library would take an unclosed <think> for the answer, so `messages.py` is left to find the tags.
NO_TAGS: Any = {"thinking_tags": ("<\0>", "</\0>")}

_connecting = threading.Lock()


@dataclass(frozen=True)
class Endpoint:
    """One model, with everything needed to call it."""

    provider: str
    name: str
    address: str
    """The address as it was typed. Blank for the provider's default."""
    key: str = field(repr=False)
    timeout: float
    trusted: bool = True
    """Whether the admin set the address. Otherwise a private one has to be among `private_hosts`."""
    private_hosts: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.provider}:{self.name}"

    @cached_property
    def url(self) -> str:
        """The API's base address, even if someone pasted the address of one of its routes."""
        provider = PROVIDERS[self.provider]
        address = self.address or provider.url
        return provider.base_of(re.sub(r"(/chat/completions|/responses|/messages)?/*$", "", address, count=1))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the model and its account. Any other model refuses its encrypted reasoning."""
        return hashlib.sha256(f"{self.label} {self.url} {self.key}".encode()).hexdigest()[:16]

    @property
    def may_be_self_hosted(self) -> bool:
        return self.provider == "ollama" or (self.provider.startswith("openai") and self.url != OPENAI_URL)


def _bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


@dataclass(frozen=True)
class Provider:
    label: str
    url: str
    """The default address. Blank if each account has its own."""
    connect: Callable[[Endpoint, dict[str, Any]], "Model"]
    """Builds the library's model from the endpoint and the options of an SDK's client."""
    base_of: Callable[[str], str] = str
    models_path: str = "/models"
    headers: Callable[[str], dict[str, str]] = _bearer
    """Builds the headers that carry the key, for requests that bypass the SDK."""
    max_tools: int | None = 128


def connect(endpoint: Endpoint, http: httpx2.AsyncClient) -> "Model":
    """Build the library's model, which uses nothing but this endpoint's key and the given client."""
    key = endpoint.key or "none"  # The SDKs insist on one; local servers ignore it.
    options = {"base_url": endpoint.url, "api_key": key, "http_client": http}
    with _connecting:  # Threads that import two SDKs at once can meet a half-made module.
        for name in [name for name in os.environ if name.startswith(FOREIGN_VARIABLES)]:
            del os.environ[name]
        return PROVIDERS[endpoint.provider].connect(endpoint, options)


def _openai_client(options: dict[str, Any]) -> Any:
    from openai import AsyncOpenAI

    return AsyncOpenAI(**options, max_retries=0)


def _chat(endpoint: Endpoint, provider: Any, **profile: Any) -> "Model":
    from agents.llm.compatible import CompatibleChatModel

    # Many chat templates refuse a second system message. Our schemas are plain, and need no rewriting.
    profile |= NO_TAGS | {
        "openai_chat_supports_multiple_system_messages": False,
        "json_schema_transformer": None,
    }
    return CompatibleChatModel(endpoint.name, provider=provider, profile=profile)  # type: ignore[arg-type]


def _responses(endpoint: Endpoint, provider: Any) -> "Model":
    from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings

    # The provider keeps no copy, which erasure could not reach. Reasoning comes to us encrypted instead.
    settings = OpenAIResponsesModelSettings(openai_store=False, cache=True)
    is_azure = endpoint.provider == "azure"
    profile: Any = {"openai_supports_encrypted_reasoning_content": True} if is_azure else {}
    return OpenAIResponsesModel(endpoint.name, provider=provider, profile=profile, settings=settings)


def _openai(endpoint: Endpoint, options: dict[str, Any]) -> "Model":
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(openai_client=_openai_client(options))
    if endpoint.provider == "openai-responses" or endpoint.url == OPENAI_URL:
        return _responses(endpoint, provider)
    # A proxy may take tools for a model that refuses them at OpenAI, so the server decides.
    return _chat(endpoint, provider, openai_chat_function_tools_require_reasoning_off=False)


def _azure(endpoint: Endpoint, options: dict[str, Any]) -> "Model":
    """Connect to Azure by Chat Completions, or by Responses for the models that take tools only there."""
    from pydantic_ai.providers.azure import AzureProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    client = _openai_client(options | {"default_headers": {"api-key": endpoint.key}})
    provider, known = AzureProvider(openai_client=client), OpenAIProvider.model_profile(endpoint.name) or {}
    needs_responses = known.get("openai_chat_function_tools_require_reasoning_off")
    if needs_responses or endpoint.address.endswith("/responses"):
        return _responses(endpoint, provider)
    return _chat(endpoint, provider)


def _deepseek(endpoint: Endpoint, options: dict[str, Any]) -> "Model":
    from pydantic_ai.providers.deepseek import DeepSeekProvider

    return _chat(endpoint, DeepSeekProvider(openai_client=_openai_client(options)))


def _ollama(endpoint: Endpoint, options: dict[str, Any]) -> "Model":
    from pydantic_ai.providers.ollama import OllamaProvider

    return _chat(endpoint, OllamaProvider(openai_client=_openai_client(options)))


def _openrouter(endpoint: Endpoint, options: dict[str, Any]) -> "Model":
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    provider = OpenRouterProvider(openai_client=_openai_client(options))
    return OpenRouterModel(endpoint.name, provider=provider, profile=NO_TAGS, settings={"cache": True})


def _anthropic(endpoint: Endpoint, options: dict[str, Any]) -> "Model":
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
    from pydantic_ai.providers.anthropic import AnthropicProvider

    provider = AnthropicProvider(anthropic_client=AsyncAnthropic(**options, max_retries=0))
    settings = AnthropicModelSettings(
        anthropic_cache_tool_definitions=True,
        anthropic_cache_instructions=True,
        anthropic_cache_messages=True,
    )
    if (provider.model_profile(endpoint.name) or {}).get("anthropic_binds_thinking_blocks"):
        # These refuse thinking whose earlier messages have changed, as they do when the history moves on.
        binding: Any = {"prefix_mismatch_behavior": "drop_block"}
        settings["anthropic_thinking"] = {"type": "adaptive", "block_binding": binding}
    return AnthropicModel(endpoint.name, provider=provider, settings=settings)


def _google(endpoint: Endpoint, options: dict[str, Any]) -> "Model":
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    return GoogleModel(endpoint.name.removeprefix("models/"), provider=GoogleProvider(**options))


PROVIDERS = {
    "openai": Provider(N_("OpenAI, or a compatible server"), OPENAI_URL, _openai),
    "anthropic": Provider(
        "Anthropic",
        "https://api.anthropic.com",
        _anthropic,
        base_of=lambda url: url.removesuffix("/v1"),
        models_path="/v1/models?limit=1000",
        headers=lambda key: {"x-api-key": key, "anthropic-version": "2023-06-01"},
        max_tools=None,
    ),
    "google": Provider(
        "Google Gemini",
        "https://generativelanguage.googleapis.com",
        _google,
        base_of=lambda url: re.sub(r"/v1(beta)?$", "", url),
        models_path="/v1beta/models?pageSize=1000",
        headers=lambda key: {"x-goog-api-key": key},
    ),
    "deepseek": Provider("DeepSeek", "https://api.deepseek.com", _deepseek),
    "azure": Provider(
        "Azure OpenAI",
        "",
        _azure,
        base_of=lambda url: re.sub(r"(/openai(/.*)?|/v1)$", "", url) + "/openai/v1",
        # The v1 API lists only what could be deployed.
        models_path="/../deployments?api-version=2022-12-01",
        headers=lambda key: {"api-key": key},
    ),
    "openrouter": Provider(
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        _openrouter,
        models_path="/models?supported_parameters=tools",
    ),
    "ollama": Provider(
        "Ollama",
        "http://localhost:11434",
        _ollama,
        base_of=lambda url: re.sub(r"/(v1|api)$", "", url) + "/v1",
    ),
    "openai-responses": Provider(N_("A server with OpenAI’s Responses API"), OPENAI_URL, _openai),
}
