"""Calls a system over HTTP. Reads are retried, and writes only if they were surely not carried out."""

import math
import time
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from email.utils import parsedate_to_datetime
from typing import Any, ClassVar, TypeVar

import httpx2
from django.utils import timezone
from pydantic import TypeAdapter, ValidationError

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
from agents.models import Connection
from console import outbound
from console.database import release_connection

T = TypeVar("T")

REQUEST_SECONDS = 15.0
PAUSES = (0.5, 1.5)  # Before the second and third attempts, where the system names no wait.
MAX_WAIT = 10.0  # A customer is waiting. Asked for a longer one, every worker keeps quiet instead.
MAX_REPLY_BYTES = 16 * 2**20
MAX_QUIET = timedelta(days=1)


@dataclass(frozen=True)
class ApiRequest:
    """A request before it is signed."""

    method: str
    path: str
    params: Mapping[str, Any] = field(default_factory=dict)
    body: Any = None


class HttpConnector(Connector):
    pace: ClassVar[float] = 0
    """The seconds between one job's requests, so that paging stays within the system's rate."""
    _sent_at = -math.inf

    @abstractmethod
    def build(self, ask: ApiRequest, token: str) -> httpx2.Request:
        """Called for each attempt, so that its timestamp and signature are fresh."""

    @abstractmethod
    def parse(self, response: httpx2.Response) -> Any:
        """The payload of a successful answer. Anything else raises one of `agents.connectors.errors`."""

    @abstractmethod
    def renew(self) -> tokens.Tokens:
        """Gets an access token, through `send`. One that never expires is just handed over."""

    def read(self, shape: type[T], method: str, path: str, params: Any = None, body: Any = None) -> T:
        """For a request that is harmless to repeat, whatever its method."""
        return self._exchange(
            shape, ApiRequest(method, path, params or {}, body), (Throttled, Unreachable, UnknownOutcomeError)
        )

    def write(self, shape: type[T], method: str, path: str, params: Any = None, body: Any = None) -> T:
        """After `InDoubt` it may have been carried out. After `Rejected` it was not."""
        return self._exchange(shape, ApiRequest(method, path, params or {}, body), (Throttled, Unreachable))

    def send(self, request: httpx2.Request) -> httpx2.Response:
        """Once. No error quotes the URL, which may hold a token."""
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
        """A body that is no JSON is judged by its status alone."""
        with suppress(ValueError, RecursionError):
            return response.json()
        self.check_status(response)
        raise UnknownOutcomeError(f"{self.label} gave an answer that could not be read. Check its address.")

    def check_status(self, response: httpx2.Response, said: str = "", code: str = "") -> None:
        """What a status means, where the body says nothing more exact. `said` is the system's own message."""
        status = response.status_code
        answer = f"{self.label} answered {status}" + (f" ({said})." if said else ".")
        if status == 429:
            raise Throttled(f"{answer} It wants fewer requests; try later.", retry_after(response), code)
        if status == 401:
            raise TokenRejected(f"{answer} Enter its credentials again, under Connections.", code)
        if status == 403:
            raise Broken(f"{answer} Check what the credentials are permitted to do.", code)
        if status in (404, 410):
            raise NotFound(answer, code)
        if status >= 500 or status in (302, 303, 408):  # Either of those redirects may follow a write.
            raise UnknownOutcomeError(answer)
        if not response.is_success:
            raise Rejected(answer, code)

    def validate(self, shape: type[T], payload: Any) -> T:
        """Success needs positive evidence, so an answer that lacks a field proves nothing."""
        try:
            return TypeAdapter(shape).validate_python(payload)
        except ValidationError as error:
            where = ".".join(map(str, error.errors()[0]["loc"])) or "its body"
            raise UnknownOutcomeError(
                f"{self.label} gave an answer that was not as documented, in {where}."
            ) from None

    def _exchange(self, shape: type[T], ask: ApiRequest, again_after: tuple[type[Exception], ...]) -> T:
        if (until := self.connection.quiet_until) and (left := (until - timezone.now()).total_seconds()) > 0:
            raise Throttled(f"{self.label} wants no requests for another {math.ceil(left):,} seconds.", left)
        with health.tracking(self):
            pauses = iter(PAUSES)
            while True:
                try:
                    return self.validate(shape, self._attempt(ask))
                except again_after as error:
                    self._pause(error, next(pauses, None))

    def _attempt(self, ask: ApiRequest) -> Any:
        token = self._token()
        try:
            return self.parse(self.send(self.build(ask, token)))
        except TokenRejected:
            return self.parse(self.send(self.build(ask, self._token(rejected=token))))

    def _token(self, rejected: str | None = None) -> str:
        try:
            return tokens.access_token(self, self.renew, rejected=rejected)
        except (
            UnknownOutcomeError
        ) as doubt:  # It was the sign-in that went wrong, and the request itself never left.
            raise Unreachable(f"Signing in failed: {doubt}") from None

    def _pause(self, error: Exception, usual: float | None) -> None:
        asked = error.wait if isinstance(error, Throttled) else None
        if asked and (asked > MAX_WAIT or usual is None):
            self.connection.quiet_until = timezone.now() + min(timedelta(seconds=asked), MAX_QUIET)
            Connection.objects.filter(pk=self.connection.pk).update(quiet_until=self.connection.quiet_until)
            raise error
        if usual is None:
            raise error
        release_connection()
        time.sleep(usual if asked is None else asked)


def retry_after(response: httpx2.Response) -> float | None:
    """It comes as seconds, which may be decimal, or as a date."""
    said = response.headers.get("Retry-After", "")
    try:
        seconds = float(said)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(said).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return None if math.isnan(seconds) else min(max(seconds, 0), MAX_QUIET.total_seconds())
