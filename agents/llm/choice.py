"""Picks an agent's model: its own, else the installation's default, else the built-in router."""

import re
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING

from django.conf import settings

from agents.llm.base import ROUTER, Answer, ModelError, PicturesRefused, Prompt, PromptTooLong
from agents.llm.ceilings import Payer
from agents.llm.providers import PROVIDERS, Endpoint
from agents.llm.router import Router
from agents.models import Agent, Conversation, DefaultModel, FallbackModel, ModelChoice, ReaderModel
from console import outbound
from console.config import parse_number
from console.database import release_connection
from console.errors import Refusal
from console.prepared import rows
from console.secrets import unseal
from console.text import N_

if TYPE_CHECKING:
    from agents.llm.client import Client

KEY = re.compile(r"[!-~]*")
MODEL_FAULT = ContextVar("model fault", default=False)  # Set by a scenario in which no model answers.


class AgentModel:
    """An agent's model for one turn. Once it fails, the second model answers for the rest of the turn.

    Its requests count against the budgets of the shop, the agent and the conversation's customer.
    """

    def __init__(self, choice: Agent | ReaderModel, conversation: Conversation | None = None) -> None:
        agent = choice if isinstance(choice, Agent) else choice.agent
        self._payer = Payer(agent.shop, agent, conversation)
        self._choice: ModelChoice = choice
        self._second = second_model(choice)
        self._model: Router | Client | None = None
        self._first_failed = ""

    @property
    def is_router(self) -> bool:
        with suppress(ModelError):  # `answer` meets it again, and turns to the second model.
            return isinstance(self._connected(), Router)
        return False

    def _connected(self) -> "Router | Client":
        # If there is a second model, the customer does not wait for retries of the first.
        self._model = self._model or _connect(self._choice, retries=self._second is None)
        return self._model

    def answer(self, prompt: Prompt, deadline: float) -> Answer:
        if MODEL_FAULT.get():
            raise ModelError("The scenario makes the model fail.")
        try:
            model = self._connected()
            release_connection()
            if isinstance(model, Router):
                answer = model.answer(prompt, deadline)
            else:
                answer = model.answer(prompt, deadline, self._payer)
        except (PromptTooLong, PicturesRefused):
            raise
        except ModelError as error:
            if not (self._first_failed or self._second):
                raise
            label = model_label(self._choice)
            if self._second is None:
                raise ModelError(N_(f"{self._first_failed} Then {label} failed. {error}")) from None
            self._first_failed = N_(f"{label} failed. {error}")
            self._choice, self._second, self._model = self._second, None, None
            return self.answer(prompt, deadline)
        if not self._first_failed:
            return answer
        warning = N_(f"{self._first_failed} Meanwhile the second model answers ({answer.model}).")
        return replace(answer, warnings=(warning, *answer.warnings))


def second_model(choice: ModelChoice) -> FallbackModel | None:
    return getattr(choice, "fallback", None)


def reader_model(agent: Agent) -> ReaderModel | None:
    return getattr(agent, "reader", None)


def model_label(choice: ModelChoice, default: str = "") -> str:
    """Return `provider:name`, or ROUTER. A list passes `default_label()`, to save a query for each row."""
    if choice.provider in PROVIDERS:
        return f"{choice.provider}:{choice.model_name}"
    return choice.provider or default or default_label()


def default_label() -> str:
    if settings.MODEL:
        return str(settings.MODEL)
    chosen = DefaultModel.objects.first()
    return model_label(chosen, ROUTER) if chosen else ROUTER


def endpoint_of(choice: ModelChoice) -> Endpoint | None:
    """Return the chosen model's endpoint, or None for the router. No other model gets the default's key."""
    if not choice.provider:
        return default_endpoint()
    if choice.provider == ROUTER:
        return None
    try:
        key = unseal(choice.model_key, bound_to=choice.model_address) if choice.model_key else ""
    except Refusal as refusal:
        raise ModelError(str(refusal)) from None
    endpoint = Endpoint(choice.provider, choice.model_name, choice.model_url, key, request_timeout())
    if isinstance(choice, DefaultModel):
        return endpoint
    listed = rows("SELECT unnest(private_hosts) FROM console_installation")
    return replace(endpoint, trusted=False, private_hosts=tuple(host for (host,) in listed))


def default_endpoint() -> Endpoint | None:
    """Return the model of the KEEPWORD_MODEL variables, else the one that the admin chose, else None."""
    if not settings.MODEL:
        chosen = DefaultModel.objects.first()
        return endpoint_of(chosen) if chosen else None
    provider, _, name = settings.MODEL.partition(":")
    if provider not in PROVIDERS or not name:
        raise ModelError(
            N_(
                f'KEEPWORD_MODEL is "{settings.MODEL}". Write it as PROVIDER:NAME, '
                f"where PROVIDER is one of {', '.join(PROVIDERS)}."
            )
        )
    if fault := outbound.url_error(settings.MODEL_URL or PROVIDERS[provider].url):
        raise ModelError(N_(f"KEEPWORD_MODEL_URL cannot be used. {fault}"))
    if not KEY.fullmatch(settings.MODEL_KEY):
        raise ModelError(
            N_("KEEPWORD_MODEL_KEY holds a space or an accent, which no key does. Copy it again.")
        )
    return Endpoint(provider, name, settings.MODEL_URL, settings.MODEL_KEY, request_timeout())


def request_timeout() -> float:
    return parse_number("MODEL_TIMEOUT", settings.MODEL_TIMEOUT, ModelError)


def _connect(choice: ModelChoice, *, retries: bool) -> "Router | Client":
    if (endpoint := endpoint_of(choice)) is None:
        return Router()
    release_connection()
    from agents.llm.client import client_for  # Slow to import, and the router does not need it.

    return client_for(endpoint, retries)
