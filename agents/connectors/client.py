"""The base class of connectors that call an HTTP API: tokens, pacing, retries and errors.

Reads are retried. A write is retried only if it was certainly not carried out.
"""

import math
import time
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, ClassVar, TypeVar, cast

import httpx2
from django.utils import timezone
from pydantic import Field, TypeAdapter, ValidationError, create_model

from agents.connectors import health, tokens
from agents.connectors.base import Connector
from agents.connectors.errors import (
    Broken,
    NotFound,
    Rejected,
    Throttled,
    TokenRejected,
    UnknownOutcomeError,
    Unreachable,
)
from console import outbound
from console.database import release_connection
from console.text import N_

T = TypeVar("T")

REQUEST_SECONDS = 15.0
PAUSES = (0.5, 1.5)  # Seconds before the second and third attempts, unless the system asks for a wait.
MAX_WAIT = 10.0  # A customer is waiting. If the system asks for a longer wait, calls fail until it is over.
MAX_REPLY_BYTES = 16 * 2**20
MAX_QUIET = timedelta(days=1)


@dataclass(frozen=True)
class ApiRequest:
    """An API request, before credentials and a signature are added."""

    method: str
    path: str
    params: Mapping[str, Any] = field(default_factory=dict)
    body: Any = None
    headers: Mapping[str, str] = field(default_factory=dict)

    def with_bearer(self, base_url: str, token: str, **headers: str) -> httpx2.Request:
        headers = {"Authorization": f"Bearer {token}", **self.headers, **headers}
        url = base_url + self.path
        return httpx2.Request(self.method, url, params=dict(self.params), headers=headers, json=self.body)


class HttpConnector(Connector):
    pace: ClassVar[float] = 0
    """The least seconds between this instance's requests, so that paging stays within rate limits."""
    _sent_at = -math.inf

    def build(self, request: ApiRequest, token: str) -> httpx2.Request:
        """Build the authenticated request, anew for each attempt so that signatures are fresh."""
        return request.with_bearer(self.address, token)

    @abstractmethod
    def parse(self, response: httpx2.Response) -> Any:
        """Return the payload of a successful response, or raise one of `agents.connectors.errors`."""

    @abstractmethod
    def renew(self) -> tokens.Tokens:
        """Get a new access token, using `send`. A provider with a fixed token just returns it."""

    def read(
        self, shape: type[T], method: str, path: str, params: Any = None, body: Any = None, at: str = ""
    ) -> T:
        """Send a request that is safe to repeat, whatever its method, and `validate` its payload."""
        return self._exchange(shape, ApiRequest(method, path, params or {}, body), at, is_repeatable=True)

    def write(
        self, shape: type[T], method: str, path: str, params: Any = None, body: Any = None, at: str = ""
    ) -> T:
        """Send a request that changes something, and `validate` its payload.

        After `UnknownOutcomeError` the change may have been made. After `Rejected` it was not.
        """
        return self._exchange(shape, ApiRequest(method, path, params or {}, body), at)

    def send(self, request: httpx2.Request) -> httpx2.Response:
        """Send a request once, and translate network errors. None quotes the URL, which may hold a token."""
        release_connection()
        time.sleep(max(0, self._sent_at + self.pace - time.monotonic()))
        self._sent_at = time.monotonic()
        connect = min(outbound.CONNECT_SECONDS, REQUEST_SECONDS / 3)
        request.extensions["timeout"] = httpx2.Timeout(REQUEST_SECONDS, connect=connect).as_dict()
        try:
            return outbound.client(most=MAX_REPLY_BYTES).send(request)
        except outbound.PrivateAddress as private:
            raise Broken(str(private)) from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            raise Unreachable(
                f"{self.label} could not be reached. Check its address, or try later."
            ) from None
        except httpx2.TimeoutException:
            raise UnknownOutcomeError(
                f"{self.label} did not answer within {REQUEST_SECONDS:g} seconds."
            ) from None
        except outbound.TooLarge:
            raise UnknownOutcomeError(
                f"{self.label} answered with over {MAX_REPLY_BYTES >> 20} MB. Check its address."
            ) from None
        except httpx2.HTTPError:
            raise UnknownOutcomeError(f"{self.label} broke off its answer.") from None

    def json_of(self, response: httpx2.Response) -> Any:
        """Return a response's JSON. If the body is not JSON, raise the error that its status calls for."""
        with suppress(ValueError, RecursionError):
            return response.json()
        self.check_status(response)
        raise UnknownOutcomeError(f"{self.label} gave an answer that could not be read. Check its address.")

    def check_status(self, response: httpx2.Response, message: str = "") -> None:
        """Raise the error that an unsuccessful HTTP status stands for. `message` is the system's own."""
        status = response.status_code
        answer = N_(
            f"{self.label} answered {status} ({message})." if message else f"{self.label} answered {status}."
        )
        if status == 429:
            raise Throttled(f"{answer} It wants fewer requests; try later.", retry_after(response))
        if status == 401:
            raise TokenRejected(f"{answer} Enter its credentials again, under Connections.")
        if status == 403:
            raise Broken(f"{answer} Check what the credentials are permitted to do.")
        if status in (404, 410):
            raise NotFound(answer)
        if status >= 500 or status in (302, 303, 408):  # A 302 or 303 may follow a write.
            raise UnknownOutcomeError(answer)
        if not response.is_success:
            raise Rejected(answer)

    def validate(self, shape: type[T], payload: Any, at: str = "") -> T:
        """Validate a payload, or its field `at`, as `shape`. A misfit proves nothing about the outcome."""
        try:
            found = _adapter(shape, at).validate_python(payload)  # type: ignore[arg-type]
        except ValidationError as error:
            where = ".".join(map(str, error.errors()[0]["loc"])) or N_("its body")
            raise UnknownOutcomeError(
                f"{self.label} gave an answer that was not as documented, in {where}."
            ) from None
        return cast(T, found.content if at else found)

    def _exchange(self, shape: type[T], request: ApiRequest, at: str = "", is_repeatable: bool = False) -> T:
        """Send a request with retries, and record the connection's health."""
        if (until := self.connection.quiet_until) and (left := (until - timezone.now()).total_seconds()) > 0:
            raise Throttled(f"{self.label} wants no requests for another {math.ceil(left):,} seconds.", left)
        with health.tracking(self):
            pauses = iter(PAUSES)
            while True:
                try:
                    return self.validate(shape, self._attempt(request), at)
                except (Throttled, Unreachable, UnknownOutcomeError) as error:
                    if isinstance(error, UnknownOutcomeError) and not is_repeatable:
                        raise
                    self._pause(error, next(pauses, None))

    def _attempt(self, request: ApiRequest) -> Any:
        """Send a request. If the token is rejected, renew it and send the request once more."""
        token = self._token()
        try:
            return self.parse(self.send(self.build(request, token)))
        except TokenRejected:
            return self.parse(self.send(self.build(request, self._token(rejected=token))))

    def _token(self, rejected: str | None = None) -> str:
        try:
            return tokens.access_token(self, self.renew, rejected=rejected)
        except UnknownOutcomeError as error:  # Only signing in failed. The request was never sent.
            raise Unreachable(f"Signing in failed: {error}") from None

    def _pause(self, error: Exception, default_wait: float | None) -> None:
        """Sleep before a retry, or raise `error` if no attempt is left or the requested wait is too long.

        A wait that is not slept through is stored on the connection, so that every worker honours it.
        """
        requested_wait = error.wait if isinstance(error, Throttled) else None
        if requested_wait and (requested_wait > MAX_WAIT or default_wait is None):
            self.update(quiet_until=timezone.now() + min(timedelta(seconds=requested_wait), MAX_QUIET))
            raise error
        if default_wait is None:
            raise error
        release_connection()
        time.sleep(default_wait if requested_wait is None else requested_wait)


@cache
def _adapter(shape: Any, at: str) -> TypeAdapter[Any]:
    return TypeAdapter(create_model("Envelope", content=(shape, Field(alias=at))) if at else shape)


def retry_after(response: httpx2.Response) -> float | None:
    """Return the Retry-After header in seconds. It may be given as a decimal number or as a date."""
    header = response.headers.get("Retry-After", "")
    try:
        seconds = float(header)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(header).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return None if math.isnan(seconds) else min(max(seconds, 0), MAX_QUIET.total_seconds())
