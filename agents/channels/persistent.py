"""The base class of channels whose replies `keepword channels` sends, over a connection that it keeps."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar, ParamSpec, Protocol, TypeVar

import httpx2
from asgiref.sync import sync_to_async
from django.utils import timezone

from agents.base.outgoing import Part
from agents.base.proposals import Wording
from agents.channels import all_channels
from agents.channels.base import ChatChannel, Condition, LinkState
from agents.channels.parts import Capabilities, parts_of
from agents.channels.splitting import as_code
from agents.models import Link, Turn
from console import outbound
from console.database import release_connection
from console.errors import Refusal
from console.text import N_

MAX_DOWNLOAD_BYTES = 20 * 1024 * 1024

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Account:
    """The account, such as a bot, that a link is connected as."""

    id: str
    name: str


class OpenConnection(Protocol):
    async def listen(self) -> None:
        """Put incoming messages in the inbox, until the connection ends."""

    async def send(self, part: Part) -> str:
        """Send one part of a reply and return the service's id for it, or raise `SendError`."""

    async def has_arrived(self, part: Part, since: datetime) -> bool:
        """Whether a part was delivered by an earlier attempt, whose outcome is unknown.

        Raises `SendError` if it cannot tell.
        """

    async def show_typing(self, place: str) -> None: ...


StatusCallback = Callable[[Account | None], Awaitable[None]]
"""Called with the account when a connection opens, and with None when it drops."""


class PersistentChannel(ChatChannel):
    capabilities: ClassVar[Capabilities]

    def open(self, link: Link, report: StatusCallback) -> AbstractAsyncContextManager[OpenConnection]:
        """Open a link's connection, as an async context manager.

        Raises a `Refusal` for what an operator has to fix, and `ConnectionError` for what may be temporary.
        """
        raise NotImplementedError

    @property
    def is_free(self) -> bool:
        return self.capabilities.is_free

    def parts(self, turn: Turn) -> list[Part]:
        return parts_of(turn, self.capabilities)

    def window(self, link: Link, *, by_staff: bool) -> timedelta | None:
        return self.capabilities.window

    def show_command(self, wording: Wording) -> str:
        """Put a command in a code block, or its `*` and `||` would be taken for formatting."""
        return f"{wording.title}:\n{as_code(wording.detail)}"

    def download(self, link: Link, reference: str) -> bytes:
        """Fetch a customer's photo. By default, its reference is a public URL."""
        return self.fetch(reference)

    def fetch(self, url: str, headers: dict[str, str] | None = None, *, trusted: bool = False) -> bytes:
        release_connection()
        try:
            client = outbound.client(trusted=trusted, most=MAX_DOWNLOAD_BYTES)
            return client.get(url, headers=headers).raise_for_status().content
        except (httpx2.HTTPError, httpx2.InvalidURL):
            raise Refusal(f"The photo could not be fetched from {self.label}.") from None

    def state(self, link: Link) -> LinkState:
        if link.condition == Condition.FAILED:
            return LinkState(Condition.FAILED, link.error)
        if link.condition == Condition.CONNECTED and link.lease_until > timezone.now():
            return LinkState(Condition.CONNECTED, N_(f"As {link.account_name}"))
        return LinkState(Condition.CONNECTING)


def persistent_channels() -> dict[str, PersistentChannel]:
    return {kind: each for kind, each in all_channels().items() if isinstance(each, PersistentChannel)}


async def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run database work in a thread, off the event loop, and release its database connection afterwards."""

    def run() -> T:
        try:
            return work(*args, **kwargs)
        finally:
            release_connection()

    return await sync_to_async(run, thread_sensitive=False)()
