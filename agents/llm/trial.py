"""Helps to choose a model: lists a provider's models, and tests one as a turn would use it."""

import re
import secrets
import time
from dataclasses import dataclass, replace
from typing import Any

import httpx2
from pydantic_ai.exceptions import ModelHTTPError

from agents.llm import context_window, failures
from agents.llm.base import Answer, AssistantMessage, ModelError, Prompt, ToolMessage, ToolSpec, UserMessage
from agents.llm.ceilings import Payer
from agents.llm.client import Client
from agents.llm.providers import MAX_REPLY_BYTES, PROVIDERS, Endpoint
from console import outbound
from console.text import N_

MAX_LISTED = 1000
LISTING_SECONDS = 15
USEFUL_CONTEXT = 8192
NOT_FOR_CHAT = re.compile(
    r"embed|whisper|tts|dall-e|image|audio|realtime|transcribe|moderation|sora|davinci|babbage", re.I
)
TOOL = ToolSpec(
    "look_up_price",
    "Look up the price of a product.",
    {"type": "object", "properties": {"product": {"type": "string"}}, "required": ["product"]},
)
QUESTION = Prompt(
    "You answer for a shop. Prices come only from your tool.",
    (UserMessage("Look up the price of green tea, and tell me."),),
    (TOOL,),
)


@dataclass(frozen=True)
class Trial:
    seconds: float
    warnings: list[str]


def try_model(endpoint: Endpoint, seconds: float, payer: Payer | None = None) -> Trial:
    """Have the model call a tool and answer from its result. Raises `ModelError` if it cannot."""
    client, began, warnings = Client(endpoint, retries=False), time.monotonic(), []

    def ask(prompt: Prompt) -> Answer:
        answer = client.answer(prompt, began + seconds, payer)
        if answer.refusal:
            raise ModelError(N_(f"The model would not answer. {answer.refusal}"))
        return answer

    if not (first := ask(QUESTION)).calls:
        warnings.append(
            N_("It called the tool only when it was made to, so it may guess instead of looking up.")
        )
        if not (first := ask(replace(QUESTION, must_call=TOOL.name))).calls:
            raise ModelError(
                N_("The model answers, but it did not call the tool. Choose one that supports tools.")
            )
    price = str(100 + secrets.randbelow(900))
    results = [ToolMessage(call, {"status": "succeeded", "price": price}) for call in first.calls]
    messages = (*QUESTION.messages, AssistantMessage("", first.calls, first.state), *results)
    if not (reply := ask(replace(QUESTION, messages=messages, may_call=False)).text.strip()):
        raise ModelError(N_("The model called the tool, but said nothing about its result. Choose another."))
    if price not in reply:
        warnings.append(N_("Its answer did not give the price that the tool returned."))
    if (size := context_window.context_size(endpoint)) and size < USEFUL_CONTEXT:
        warnings.append(
            N_(f"Its context of {size:,} tokens holds little of a conversation. {context_window.ADVICE}")
        )
    return Trial(time.monotonic() - began, warnings)


def list_models(endpoint: Endpoint) -> list[str]:
    """Return the names of the chat models that this key may use, newest first if the provider gives dates."""
    provider = PROVIDERS[endpoint.provider]
    client = outbound.client(trusted=endpoint.trusted, most=MAX_REPLY_BYTES)
    try:
        url = httpx2.URL(endpoint.url + provider.models_path)
        response = client.get(url, headers=provider.headers(endpoint.key), timeout=LISTING_SECONDS)
        if not response.is_success:
            body = response.json() if "json" in response.headers.get("content-type", "") else response.text
            raise ModelHTTPError(response.status_code, endpoint.name, body)
        names = _names(response.json())
    except Exception as error:  # The address may be any server's, which can return anything.
        raise failures.explain(error, replace(endpoint, timeout=LISTING_SECONDS)).error from None
    return [name[:200] for name in names if not NOT_FOR_CHAT.search(name)][:MAX_LISTED]


def _names(listing: Any) -> list[str]:
    if "data" in listing:
        newest_first = sorted(listing["data"] or [], key=lambda each: each.get("created") or 0, reverse=True)
        return [str(each["id"]) for each in newest_first]
    usable = (each for each in listing["models"] if "generateContent" in each["supportedGenerationMethods"])
    return [each["name"].removeprefix("models/") for each in usable]
