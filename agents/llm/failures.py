"""Explains why a request to a model failed, in the provider's words, and whether to retry it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import httpx2
from pydantic_ai import exceptions

from agents.llm.base import ModelError, PromptTooLong
from agents.llm.providers import MAX_REPLY_BYTES, PROVIDERS, Endpoint
from console import outbound
from console.text import N_

Cause = TypeVar("Cause", bound=BaseException)

MAX_TRIES = 4
MAX_QUOTE = 400
TOO_LONG = re.compile(r"context.(length|size|window)|too (long|large)|too many tokens|token limit", re.I)
UNPRINTABLE = re.compile(r"[\s\x00-\x1f\ud800-\udfff]+")
CHECK_KEY, ADD_CREDIT = N_("Check its key."), N_("Add credit, or raise the account's limit.")
ADVICE = {
    401: CHECK_KEY,
    402: ADD_CREDIT,
    403: CHECK_KEY,
    404: N_("Check its name and address."),
    429: N_("It is over its rate limit or quota."),
}


@dataclass(frozen=True)
class Failure:
    error: ModelError
    status: int = 0
    """The HTTP status. 0 if there was none, or if the account is at fault and not the request."""
    tries: int = 1
    """How many times in all the same request is worth sending."""
    retry_after: float | None = None
    filtered: str = ""
    """The message of a content filter that refused the prompt."""


class ErrorInSuccess(Exception):
    """An error that came in the body of a successful HTTP response. Its one argument is that error."""


async def raise_error_in_success(response: httpx2.Response) -> None:
    """Raise for an error inside a 200, as gateways send once the model behind them has failed."""
    if response.is_success and b'"error"' in await response.aread():
        with suppress(ValueError):
            match response.json():
                case {"error": error} if error:
                    raise ErrorInSuccess(error)
                case {"choices": [{"error": error}, *_]} if error:
                    raise ErrorInSuccess(error)
                case {"choices": [{"finish_reason": "error"}, *_]}:
                    raise ErrorInSuccess("It failed part-way through its answer")


def explain(error: Exception, endpoint: Endpoint) -> Failure:
    if refused := _cause(error, outbound.PrivateAddress):
        return Failure(ModelError(str(refused)))
    if _cause(error, outbound.TooLarge):
        too_large = N_(f"The model's reply is over {MAX_REPLY_BYTES >> 20} MB. Check its address.")
        return Failure(ModelError(too_large))
    if inside := _cause(error, ErrorInSuccess):
        return _explain_inner_error(inside.args[0], endpoint)
    if _cause(error, httpx2.TimeoutException):
        timed_out = N_(
            f"The model did not answer within {endpoint.timeout:g} seconds. "
            "If it is only slow, raise KEEPWORD_MODEL_TIMEOUT."
        )
        return Failure(ModelError(timed_out), tries=MAX_TRIES)
    if _cause(error, httpx2.TransportError):
        unreachable = N_("The model cannot be reached. Check its address, and that it is running.")
        return Failure(ModelError(unreachable), tries=MAX_TRIES)
    if isinstance(error, exceptions.ModelHTTPError):
        return _explain_status(error, endpoint)
    if isinstance(error, exceptions.UserError | exceptions.ModelRequestRejectedError):  # Nothing was sent.
        return Failure(
            ModelError(N_(f"The model cannot take this request: {quote(str(error), endpoint)}")), 400
        )
    label = PROVIDERS[endpoint.provider].label
    return Failure(ModelError(N_(f"The reply is not in the format of “{label}”. Check the model's address.")))


def may_be_billed(error: Exception) -> bool:
    """Whether a failed request may have been carried out: it was sent, and no refusal came back."""
    unsent = (outbound.PrivateAddress, httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)
    unfit = (exceptions.UserError, exceptions.ModelRequestRejectedError)
    return not any(
        _cause(error, kind) for kind in (*unsent, *unfit, exceptions.ModelHTTPError, ErrorInSuccess)
    )


def quote(body: object, endpoint: Endpoint) -> str:
    """Return a provider's message in quotation marks, without the key or any part of it."""
    while isinstance(body, dict) and (
        inner := body.get("error") or body.get("message") or body.get("detail")
    ):
        body = body.get("message") or inner
    message = str(body or "")[: 10 * MAX_QUOTE]
    if endpoint.key:
        key_or_start = rf"{re.escape(endpoint.key)}|{re.escape(endpoint.key[:12])}[\w-]*"
        message = re.sub(key_or_start, "[hidden]", message)
    # Providers quote a key as its two ends with asterisks between.
    message = re.sub(r"(?<![\w-])[\w-]*\*{3,}[\w-]*", "[hidden]", message)
    return f"“{UNPRINTABLE.sub(' ', message).strip()[:MAX_QUOTE]}”"


def _explain_inner_error(body: object, endpoint: Endpoint) -> Failure:
    message, code = quote(body, endpoint), body.get("code") if isinstance(body, dict) else None
    answered = N_(f"The model answered with an error: {message}")
    if code in (401, 402):
        return Failure(ModelError(f"{answered} {ADVICE[code]}"))
    if TOO_LONG.search(message):
        return Failure(PromptTooLong(answered))
    return Failure(ModelError(answered), tries=2)


def _explain_status(error: exceptions.ModelHTTPError, endpoint: Endpoint) -> Failure:
    status, message = error.status_code, quote(error.body, endpoint)
    answered = (
        N_(f"The model answered {status}: {message}") if error.body else N_(f"The model answered {status}.")
    )
    if error.provider_error_code in ("content_filter", "content_policy_violation"):
        return Failure(ModelError(answered), filtered=message)
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return Failure(ModelError(f"{answered} {ADD_CREDIT}"))
    if isinstance(error, exceptions.ModelAuthenticationError) or (status == 400 and "API key" in message):
        return Failure(ModelError(f"{answered} {CHECK_KEY}"))
    is_too_long = isinstance(error, exceptions.ModelContextWindowExceededError) or status == 413
    if is_too_long or (status not in ADVICE and TOO_LONG.search(message)):
        return Failure(PromptTooLong(answered), status)
    tries = MAX_TRIES if status >= 500 or status in (408, 409, 429) else 1
    advised = f"{answered} {ADVICE.get(status, '')}".strip()
    return Failure(ModelError(advised), status, tries, error.retry_after)


def _cause(error: BaseException | None, kind: type[Cause]) -> Cause | None:
    while error is not None and not isinstance(error, kind):
        error = error.__cause__
    return error
