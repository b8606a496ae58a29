"""What a channel adds when Keepword holds a connection to it open, and has to send it the replies."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, ParamSpec, Protocol, TypeVar

from asgiref.sync import sync_to_async
from django.utils import timezone

from agents.channels import all_channels
from agents.channels.base import ChatChannel, Condition, State
from agents.models import Link
from console.database import release_connection

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Account:
    id: str
    name: str


@dataclass(frozen=True)
class Part:
    place: str  # The conversation's name.
    text: str
    key: str  # The same whenever this part is sent again.
    answers: str = ""  # In a group, the id of the member's message.


class SendError(Exception):
    def __init__(self, reason: str, *, is_final: bool = False) -> None:
        super().__init__(reason)
        self.is_final = is_final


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
