"""Picks an agent's model: its own, else the installation's default, else the built-in router."""

from functools import lru_cache

from django.conf import settings

from agents.llm.anthropic import Anthropic
from agents.llm.base import Model, ModelError
from agents.llm.openai import OpenAI
from agents.llm.provider import Endpoint, Provider
from agents.models import Agent
from agents.router import Router
from console import outbound
from console.errors import Refusal
from console.secrets import unseal

ROUTER = "router"
PROVIDERS: dict[str, type[Provider]] = {"openai": OpenAI, "anthropic": Anthropic}
MAX_TIMEOUT_SECONDS = 600


def model_label(agent: Agent) -> str:
    """`provider:name`, or ROUTER."""
    if agent.provider in PROVIDERS:
        return f"{agent.provider}:{agent.model_name}"
    return agent.provider or str(settings.MODEL) or ROUTER


def model_for(agent: Agent) -> Model:
    if model_label(agent) == ROUTER:
        return Router()
    if not agent.provider:
        return _connect(*default_endpoint())
    try:
        # The default model's key is never used here, whatever the address.
        key = unseal(agent.model_key, bound_to=agent.model_address) if agent.model_key else ""
    except Refusal as refusal:
        raise ModelError(str(refusal)) from None
    provider = PROVIDERS[agent.provider]
    url = agent.model_url or provider.default_url
    return _connect(provider, Endpoint(agent.model_name, url, key, request_timeout(), trusted=False))


def default_endpoint() -> tuple[type[Provider], Endpoint]:
    name, _, model = settings.MODEL.partition(":")
    if name not in PROVIDERS or not model:
        raise ModelError(f'KEEPWORD_MODEL is "{settings.MODEL}". Write it as openai:NAME or anthropic:NAME.')
    url = settings.MODEL_URL or PROVIDERS[name].default_url
    if fault := outbound.fault_in(url):
        raise ModelError(f"KEEPWORD_MODEL_URL cannot be used. {fault}")
    return PROVIDERS[name], Endpoint(model, url, settings.MODEL_KEY, request_timeout(), trusted=True)


def request_timeout() -> float:
    typed = str(settings.MODEL_TIMEOUT)
    if not (typed.replace(".", "", 1).isdecimal() and 0 < float(typed) <= MAX_TIMEOUT_SECONDS):
        raise ModelError(f'KEEPWORD_MODEL_TIMEOUT is "{typed}". Give seconds, up to {MAX_TIMEOUT_SECONDS}.')
    return float(typed)


@lru_cache(maxsize=256)
def _connect(provider: type[Provider], endpoint: Endpoint) -> Provider:
    """Building an SDK's client costs more than a whole turn."""
    return provider(endpoint)
