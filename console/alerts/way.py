"""What a way of sending events has to do. Each file in `ways/` defines one, as `WAY`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from datetime import timedelta

import httpx2

from console import outbound
from console.alerts.models import Event, Send
from console.database import release_connection
from console.errors import Refusal
from console.models import Installation
from console.text import N_

SECONDS = 15
MAX_ANSWER_BYTES = 4096


class SendFailed(Refusal):
    """A send did not succeed. The message is stored and shown, so it must hold no secret."""

    def __init__(self, reason: str, *, is_final: bool = False, wait: timedelta = timedelta()) -> None:
        super().__init__(reason)
        self.is_final = is_final
        self.wait = wait  # What the receiver asked for.


class Way(ABC):
    name: str
    retry_after: tuple[timedelta, ...]  # The wait after each failed attempt. One more failure is final.
    batch = 1  # The most sends that one call of `send` takes.

    @abstractmethod
    def destinations(self, event: Event) -> Iterable[int]:
        """Return the ids of this way's destinations that should get the event."""

    @abstractmethod
    def send(self, destination: int, sends: list[Send]) -> None:
        """Send the events, or raise `SendFailed`. No transaction is open, and a crash repeats the call."""

    def is_ready(self, destination: int) -> bool:
        """Whether the destination may be sent to now. Until then its sends wait."""
        return True


def post(
    url: str, body: bytes, headers: Mapping[str, str], *, trusted: bool = False, most: int = MAX_ANSWER_BYTES
) -> httpx2.Response:
    """POST to a public or listed host within `SECONDS`, and return the answer with its first `most` bytes.

    Without an answer it raises `SendFailed`, which never quotes the URL's path: that may be a secret.
    `trusted` allows a private host, and is for URLs in KEEPWORD_* variables.
    """
    host = httpx2.URL(url).host
    listed = [f"[{host}]", host] if trusted else Installation.get().private_hosts
    release_connection()
    try:
        with (
            outbound.visit(SECONDS, listed) as client,
            client.stream("POST", url, content=body, headers=headers) as answer,
        ):
            start = next(answer.iter_bytes(most), b"")
    except outbound.PrivateAddress as refusal:
        raise SendFailed(f"{refusal}{outbound.ALLOW_ADVICE}") from None
    except httpx2.TimeoutException:
        raise SendFailed(N_(f"{host} did not answer within {SECONDS} seconds.")) from None
    except httpx2.HTTPError:
        raise SendFailed(N_(f"{host} could not be reached.")) from None
    return httpx2.Response(answer.status_code, headers=answer.headers, content=start)


def asked_wait(answer: httpx2.Response) -> timedelta:
    """Return the wait that a Retry-After header asks for in seconds, up to an hour."""
    seconds = answer.headers.get("retry-after", "")
    return timedelta(seconds=min(int(seconds[:9]), 3600) if seconds.isdecimal() else 0)
