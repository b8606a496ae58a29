"""The base class of channels, such as Discord, to which Keepword keeps a connection open."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, ParamSpec, Protocol, TypeVar

from asgiref.sync import sync_to_async
from django.utils import timezone

from agents.base.proposals import Wording
from agents.channels import all_channels, splitting
from agents.channels.base import ChatChannel, Condition, LinkState
from agents.models import Link
from agents.runtime.deliveries import Part
from console.database import release_connection
from console.text import N_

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

    async def send(self, part: Part) -> None:
        """Send one part of a reply, or raise `SendError`."""

    async def has_arrived(self, part: Part, since: datetime) -> bool:
        """Whether a part was delivered by an earlier attempt, whose outcome is unknown."""

    async def show_typing(self, place: str) -> None: ...


StatusCallback = Callable[[Account | None], Awaitable[None]]
"""Called with the account when a connection opens, and with None when it drops."""


class PersistentChannel(ChatChannel):
    longest: ClassVar[int]  # The most characters that one message may have.

    def open(
        self, link: Link, secret: str, report: StatusCallback
    ) -> AbstractAsyncContextManager[OpenConnection]:
        """Open a link's connection, as an async context manager.

        Raises a `Refusal` for what an operator has to fix, and `ConnectionError` for what may be temporary.
        """
        raise NotImplementedError

    def split(self, text: str) -> list[str]:
        return splitting.split(text, self.longest)

    def show_command(self, wording: Wording) -> str:
        """Format a command so that the person who confirms it sees every character."""
        return str(wording)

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
