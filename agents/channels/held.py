"""What a channel adds when Keepword holds a connection to it open, and has to send it the replies."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, ParamSpec, Protocol, TypeVar

from asgiref.sync import sync_to_async
from django.utils import timezone

from agents.base.proposals import Wording
from agents.channels import all_channels, splitting
from agents.channels.base import ChatChannel, Condition, State
from agents.models import Link
from agents.runtime.deliveries import Part
from console.database import release_connection

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Account:
    id: str
    name: str


class Line(Protocol):
    """An open connection."""

    async def listen(self) -> None:
        """Puts what people write in the inbox, for as long as it can."""

    async def send(self, part: Part) -> None:
        """Raises `SendError`."""

    async def has_arrived(self, part: Part, since: datetime) -> bool:
        """Asked before a part that may have arrived is sent again."""

    async def show_typing(self, place: str) -> None: ...


Report = Callable[[Account | None], Awaitable[None]]  # Who it is connected as, or None when it drops.


class HeldChannel(ChatChannel):
    longest: ClassVar[int]  # Characters in one message.

    def open(self, link: Link, secret: str, report: Report) -> AbstractAsyncContextManager[Line]:
        """It raises a `Refusal` for what an operator has to mend, and `ConnectionError` for what may pass."""
        raise NotImplementedError

    def split(self, text: str) -> list[str]:
        return splitting.split(text, self.longest)

    def show_command(self, wording: Wording) -> str:
        return str(wording)

    def state(self, link: Link) -> State:
        if link.condition == Condition.FAILED:
            return State(Condition.FAILED, link.error)
        if link.condition == Condition.CONNECTED and link.lease_until > timezone.now():
            return State(Condition.CONNECTED, f"As {link.account_name}")
        return State(Condition.CONNECTING)


def held_channels() -> dict[str, HeldChannel]:
    return {kind: each for kind, each in all_channels().items() if isinstance(each, HeldChannel)}


async def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Uses the database from the event loop, and gives the connection back."""

    def run() -> T:
        try:
            return work(*args, **kwargs)
        finally:
            release_connection()

    return await sync_to_async(run, thread_sensitive=False)()
