"""What the providers share: where a model is, when to try again, and how to say what went wrong."""

import json
import os
import random
import re
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import httpx2
from pydantic import JsonValue

from agents.llm.base import Answer, CannotForce, CannotSee, ModelError, Prompt, PromptTooLong, ToolMessage
from console import outbound

MAX_TRIES = 4
MAX_REPLY_BYTES = 4 * 2**20
FIRST_PAUSE_SECONDS = 0.5
WORTH_RETRYING = (408, 409, 429)
TOO_LONG = re.compile(r"context.(length|size|window)|too (long|large)|too many tokens|token limit", re.I)
ABOUT_PICTURES = re.compile(r"image|\bvision|multi-?modal", re.I)
UNSEEN = "You cannot see this picture, as your provider refused it. Say so, and do not guess what it shows."
UNPRINTABLE = re.compile(r"[\s\x00-\x1f]+")
ADVICE = {
    401: "Check its key.",
    403: "Check its key.",
    404: "Check its name and address.",
    429: "It is over its rate limit or quota.",
}


@dataclass(frozen=True)
class Endpoint:
    model: str
    url: str
    key: str = field(repr=False)
    timeout: float
    trusted: bool
    """Whether the admin set the address, which may then be private."""


class Provider(ABC):
    label: ClassVar[str]
    default_url: ClassVar[str]

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        # The SDKs send headers from these variables whatever they are told. They are not ours to use.
        for name in [name for name in os.environ if name.startswith(("OPENAI_", "ANTHROPIC_"))]:
            os.environ.pop(name, None)

    @abstractmethod
    def _ask(self, prompt: Prompt, timeout: float) -> Answer:
        """One request through the SDK."""

    def _client_options(self) -> dict[str, Any]:
        return {
            "api_key": self.endpoint.key or "none",  # The SDKs insist on one; local servers ignore it.
            "http_client": outbound.client(trusted=self.endpoint.trusted, most=MAX_REPLY_BYTES),
            "max_retries": 0,
        }

    def answer(self, prompt: Prompt, deadline: float) -> Answer:
        """A forced tool, and pictures that tools attached, are left out if they are refused."""
        try:
            return self._persist(prompt, deadline)
        except CannotForce:
            return self.answer(replace(prompt, must_call=None), deadline)
        except CannotSee:
            told = (m.without_picture(UNSEEN) if isinstance(m, ToolMessage) else m for m in prompt.messages)
            blind = replace(prompt, messages=tuple(told))
            if blind.has_pictures:
                raise
        return self._persist(blind, deadline)

    def _persist(self, prompt: Prompt, deadline: float) -> Answer:
        failure = ModelError("The turn ran out of time before the model could answer.")
        for tried in range(MAX_TRIES):
            if (left := deadline - time.monotonic()) <= 0:
                break
            try:
                return self._ask(prompt, min(self.endpoint.timeout, left))
            except Exception as error:  # The SDKs have twin errors, and a stray server can return anything.
                failure = self._explain(error)
                if prompt.must_call and getattr(_response(error), "status_code", 0) in (400, 422):
                    raise CannotForce(str(failure)) from None
                if _refuses_pictures(prompt, _response(error), failure):
                    raise CannotSee(str(failure)) from None
                pause = _pause_after(error, tried)
                if pause is None or tried + 1 == MAX_TRIES or time.monotonic() + pause >= deadline:
                    break
                time.sleep(pause)
        raise failure

    def _explain(self, error: Exception) -> ModelError:
        if refused := _cause(error, outbound.PrivateAddress):
            return ModelError(str(refused))
        if _cause(error, outbound.TooLarge):
            return ModelError(f"The model's reply is over {MAX_REPLY_BYTES >> 20} MB. Check its address.")
        if _cause(error, httpx2.TimeoutException):
            return ModelError(f"The model did not answer within {self.endpoint.timeout:g} seconds.")
        if _cause(error, httpx2.TransportError):
            return ModelError("The model cannot be reached. Check its address, and that it is running.")
        response = _response(error)
        if response is None or response.is_success:
            return ModelError(f"The model's reply is not in the {self.label} format. Check its address.")
        if response.status_code in ADVICE:  # Not the server's words, which may quote part of the key.
            return ModelError(f"The model answered {response.status_code}. {ADVICE[response.status_code]}")
        said = response.text.replace(self.endpoint.key, "…") if self.endpoint.key else response.text
        kind = PromptTooLong if response.status_code == 413 or TOO_LONG.search(said) else ModelError
        return kind(f"The model answered {response.status_code}: {UNPRINTABLE.sub(' ', said)[:300]}")


def read_arguments(arguments: object) -> dict[str, JsonValue] | str:
    """An object, or else the text that stood in its place."""
    parsed = arguments or {}
    try:
        for _ in range(2):  # Some servers encode the object twice.
            parsed = json.loads(parsed) if isinstance(parsed, str) else parsed
    except (ValueError, RecursionError):
        return str(arguments)
    return parsed if isinstance(parsed, dict) else str(arguments)


def _refuses_pictures(prompt: Prompt, response: httpx2.Response | None, failure: ModelError) -> bool:
    """Servers agree on neither status nor words. Where only room is short, the history goes first."""
    if response is None or not prompt.has_pictures:
        return False
    if response.status_code in (400, 404, 413, 415, 422, 500, 501) and ABOUT_PICTURES.search(response.text):
        return True
    if isinstance(failure, PromptTooLong):
        return not prompt.has_history
    return response.status_code in (400, 415, 422)


def _pause_after(error: Exception, tried: int) -> float | None:
    """None where trying again cannot help."""
    backoff: float = FIRST_PAUSE_SECONDS * 2**tried * random.uniform(0.75, 1.25)
    if _cause(error, httpx2.TransportError):
        return None if _cause(error, outbound.TooLarge) else backoff
    response = _response(error)
    if response is None or not (response.is_server_error or response.status_code in WORTH_RETRYING):
        return None
    asked = response.headers.get("retry-after", "")
    return float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else backoff


def _response(error: Exception) -> httpx2.Response | None:
    return getattr(error, "response", None)


def _cause(error: BaseException | None, kind: type[Exception]) -> BaseException | None:
    while error is not None and not isinstance(error, kind):
        error = error.__cause__
    return error
