"""What a tool declares, and what the gate hands it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar
from uuid import UUID

from pydantic import BaseModel

from agents.language import Language
from agents.models import Agent, Conversation, Principal
from agents.policy.rules import Policy
from agents.policy.vocabulary import plugin_of
from agents.proposals import Proposal, Wording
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
    policy: Policy
    proposal: Proposal | None = None
    """During a run: what policy allowed, and people agreed to."""


class Tool(ABC, Generic[Arguments]):
    name: ClassVar[str]
    """Canonical. Its aliases and groups are in `agents.policy.vocabulary`."""
    label: ClassVar[str]
    """For operators: "Place orders"."""
    description: ClassVar[str]
    """For the model."""
    arguments: type[Arguments]
    changes: ClassVar[bool]
    for_customers: ClassVar[bool] = False
    is_personal: ClassVar[bool] = False
    """Its results are one person's own, so it is not used where a group would read them."""
    figures: ClassVar[dict[str, type]] = {}
    """The figures in its proposals, and what each stands for: `Decimal` or `str`."""
    action: ClassVar[str]
    """The receipt's action type."""
    risk: ClassVar[Risk]

    @property
    def is_business(self) -> bool:
        """Whether it serves the shop's trade, unlike a file or a shell. Merchants may approve these."""
        return plugin_of(self.name) == "bundle-mcp"

    @property
    def is_business_action(self) -> bool:
        return self.is_business and self.changes

    def lacks(self, agent: Agent) -> str | None:
        """What has to be set up before this agent can use it, and how. Until then it is not offered."""
        return None

    def propose(self, context: Context, arguments: Arguments) -> Proposal | Result:
        """What the call would do, or the failure of one that cannot work. It changes nothing."""
        detail = arguments.model_dump_json(exclude_defaults=True)
        titles = {Language.ENGLISH: f"Run {self.name}", Language.VIETNAMESE: f"Chạy {self.name}"}
        return Proposal(wordings={each: Wording(title=titles[each], detail=detail) for each in Language})

    @abstractmethod
    def run(self, context: Context, arguments: Arguments) -> Result: ...

    def read_back(self, context: Context, arguments: Arguments) -> Result | None:
        """What became of a changing call that was interrupted. None is proof that it never took effect."""
        return self.unknown()

    def unknown(self) -> Result:
        summary = f"{self.name} was interrupted, and may or may not have taken effect. Do not run it again."
        return Result(status=CallStatus.UNKNOWN, summary=summary)

    def confirmation(self, result: Result, language: Language) -> str:
        """Tells what a successful call did. A changing tool for customers says it in their language."""
        return result.summary
