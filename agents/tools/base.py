"""What a tool declares, and what the gate hands it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar
from uuid import UUID

from pydantic import BaseModel

from agents.language import Language
from agents.models import Conversation, Principal
from agents.results import CallStatus, Result
from audit.protocol.receipts import Risk
from console.models import Shop

Arguments = TypeVar("Arguments", bound=BaseModel)


@dataclass(frozen=True)
class Context:
    """Built only by the gate. None of it comes from the model."""

    shop: Shop
    principal: Principal
    conversation: Conversation
    call_id: UUID
    """The same after a crash, so it serves as an idempotency key."""
    fenced: Callable[[], AbstractContextManager[None]]
    """A transaction that commits only while this worker holds the conversation. Every write goes in one."""


class Tool(ABC, Generic[Arguments]):
    name: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()
    label: ClassVar[str]
    """For operators: "Place orders"."""
    description: ClassVar[str]
    """For the model."""
    arguments: type[Arguments]
    changes: ClassVar[bool]
    for_customers: ClassVar[bool] = False
    figures: ClassVar[tuple[str, ...]] = ()
    """The names of the figures in its proposals."""
    action: ClassVar[str]
    """The receipt's action type."""
    risk: ClassVar[Risk]

    def check(self, context: Context, arguments: Arguments) -> Result | None:
        """Turns down, without changing anything, a call that cannot work: an unknown product, say."""
        return None

    @abstractmethod
    def run(self, context: Context, arguments: Arguments) -> Result: ...

    def read_back(self, context: Context, arguments: Arguments) -> Result | None:
        """What became of a changing call that was interrupted. None is proof that it never took effect."""
        return self.unknown()

    def unknown(self) -> Result:
        summary = f"{self.name} was interrupted, and may or may not have taken effect. Do not run it again."
        return Result(status=CallStatus.UNKNOWN, summary=summary)

    def confirmation(self, result: Result, language: Language) -> str:
        """Tells the customer what a successful call did. Every changing tool has one."""
        raise NotImplementedError
