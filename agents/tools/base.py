"""The base class of tools, and the context that the gate hands them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar
from uuid import UUID

from django.db import transaction
from pydantic import BaseModel, JsonValue, ValidationError

from agents.base.messages import Message, Text, phrase
from agents.base.proposals import Proposal, quoted
from agents.base.results import CallStatus, Result
from agents.connectors.base import Connector
from agents.models import Agent, Approval, Call, Conversation, Order, Principal, Turn
from agents.models.approvals import approvals_of
from agents.policy.decisions import ToolUse
from agents.policy.rules import Policy
from agents.policy.tool_names import plugin_of
from agents.store.followers import lock_followers
from audit.protocol.receipts import Risk
from console.errors import Refusal
from console.models import Shop

Arguments = TypeVar("Arguments", bound=BaseModel)
Fence = Callable[[], AbstractContextManager[None]]

MAX_ARGUMENT_BYTES = 100_000

# They cost tokens, and llama.cpp cannot build a grammar with large bounds. The gate enforces them anyway.
LEFT_OUT_OF_SCHEMAS = {
    "title",
    "default",
    "minLength",
    "maxLength",
    "maxItems",
    "pattern",
    "maximum",
    "exclusiveMaximum",
}


class InvalidArguments(Exception):
    pass


@dataclass(frozen=True)
class Context:
    """Who is calling a tool, and in which shop. Only the gate builds it; none of it comes from the model."""

    shop: Shop
    principal: Principal
    conversation: Conversation
    call_id: UUID
    """The call's id. It is the same after a crash, so it serves as an idempotency key."""
    fenced: Fence
    """A transaction that commits only while this worker holds the conversation. Every write goes in one."""
    policy: Policy
    notify: Callable[[Conversation, str, Text], None]
    """Queues news for the customer of a locked conversation: a note for the history, and the words."""
    withdraw: Callable[[Approval, Turn], None]
    """Withdraws a request that waits for staff."""
    proposal: Proposal | None = None
    """What policy allowed and people agreed to. It is set only while the tool runs."""

    @property
    def turn(self) -> Turn:
        turn = Turn.objects.get(steps__calls__uid=self.call_id)
        turn.conversation = self.conversation
        return turn

    @contextmanager
    def fenced_with_followers(self, order: Order) -> Iterator[list[Conversation]]:
        """Open a fenced transaction, and yield the other conversations that get an order's news, locked."""
        with transaction.atomic():
            others = lock_followers(order, self.conversation)
            with self.fenced():
                yield others

    def require_agreed(self, proposal: Proposal, refusal: str) -> None:
        """Raise a `Refusal` with these words unless a proposal made just now is the one agreed to."""
        if not self.proposal or proposal.facts != self.proposal.facts:
            raise Refusal(refusal)

    @property
    def staff_label(self) -> str:
        """Who is acting, for an order's timeline. Empty for a customer, whose label may have to be erased."""
        return self.principal.label if self.principal.is_staff else ""

    @property
    def request(self) -> str:
        """The message that led to this call, which after an approval is not its turn's own."""
        call = Call.objects.filter(uid=self.call_id).first()
        if call is None:
            return ""
        approvals = approvals_of(call)
        return (approvals[0].origin_turn if approvals else call.step.turn).text


class Tool(ABC, Generic[Arguments]):
    name: str
    """The canonical name. Its aliases and groups are in `agents.policy.tool_names`."""
    label: str
    """What operators see, such as "Place orders"."""
    description: str
    """What the model is told about the tool."""
    arguments: type[Arguments]
    changes: bool
    for_customers: bool = False
    is_personal: bool = False
    """Whether its results are one person's own, so it is not used where a group would read them."""
    is_told_by_model: bool = False
    """Whether its confirmation has no figure to get right, so that a model's own words take its place."""
    waits_for_staff: bool = False
    """Whether its success leaves the customer waiting for a person at the shop."""
    is_repeatable: bool = False
    """Whether doing it again does no harm, as with restarting a device."""
    figures: ClassVar[dict[str, type]] = {}
    """The figures in its proposals, and what each stands for: `Decimal` or `str`."""

    @property
    def action(self) -> str:
        """The action type in its receipts."""
        return "data.api.write" if self.changes else "data.api.read"

    @property
    def risk(self) -> Risk:
        return Risk.MEDIUM if self.changes else Risk.LOW

    @property
    def is_business(self) -> bool:
        """Whether it serves the shop's trade, unlike a file or a shell. Merchants may approve these."""
        return plugin_of(self.name) == "bundle-mcp"

    @property
    def is_business_action(self) -> bool:
        """Whether it changes something in the shop's trade, such as an order."""
        return self.is_business and self.changes

    @property
    def system(self) -> str:
        """The connection that it acts through, if any, as receipts name it."""
        return ""

    @property
    def is_offered(self) -> bool:
        """Whether its connection's provider can do it at all."""
        return True

    @property
    def prices_orders(self) -> bool:
        """Whether its connection's provider works out totals, in place of the shop's terms of sale."""
        return False

    @property
    def needs_customer(self) -> str:
        """Why a customer has to confirm each call, even where policy asks nobody."""
        return ""

    def with_connections(self, connectors: Sequence[Connector]) -> "Tool[Any]":
        """Return this tool as an agent with those connections has it."""
        return self

    def use_by(self, principal: Principal) -> ToolUse:
        """Describe this tool and its user, as policy needs them."""
        return ToolUse(self.name, self.for_customers, principal.is_staff)

    def parse(self, given: JsonValue) -> Arguments:
        """Validate a call's arguments. Raises `InvalidArguments`, with a sentence for the model."""
        try:
            if isinstance(given, dict):
                return self.arguments.model_validate(given)
            faults = f"they are not a JSON object of at most {MAX_ARGUMENT_BYTES:,} bytes"
        except ValidationError as error:
            faults = "; ".join(_describe_error(each["loc"], each["msg"]) for each in error.errors()[:5])
        raise InvalidArguments(f"{self.name} was not run, as its arguments are wrong ({faults}).")

    def schema(self) -> dict[str, Any]:
        """Return the JSON Schema of the arguments, for a model."""
        return _plain_schema(self.arguments)

    def missing_setup(self, agent: Agent) -> str | None:
        """Say what has to be set up before an agent can use this tool. Until then it is not offered."""
        return None

    def propose(self, context: Context, arguments: Arguments) -> Proposal | Result:
        """Work out what a call would do, or return the failure of one that cannot work.

        It changes nothing.
        """
        return Proposal(
            title=phrase("Run {tool}", tool=self.name),
            detail=arguments.model_dump_json(exclude_defaults=True),
            shown=None if context.principal.is_staff else self._shown_to_customer(arguments),
        )

    def _shown_to_customer(self, arguments: Arguments) -> tuple[Text, Text]:
        given = arguments.model_dump(mode="json", exclude_defaults=True).values()
        return Message(id=self.label), ", ".join(quoted(" ".join(str(each).split())) for each in given)

    @abstractmethod
    def run(self, context: Context, arguments: Arguments) -> Result: ...

    def read_back(self, context: Context, arguments: Arguments) -> Result | None:
        """Find out what became of an interrupted changing call. None is proof that it never took effect."""
        return self.unknown_result()

    def unknown_result(self) -> Result:
        summary = f"{self.name} was interrupted, and may or may not have taken effect. Do not run it again."
        return Result(status=CallStatus.UNKNOWN, summary=summary)

    def confirmation(self, result: Result) -> Text:
        """Say what a successful call did. A changing tool for customers says it with a `phrase`."""
        return result.summary


def _describe_error(place: tuple[int | str, ...], message: str) -> str:
    return f"{'.'.join(map(str, place))}: {message}" if place else message.removeprefix("Value error, ")


@cache
def _plain_schema(arguments: type[BaseModel]) -> dict[str, Any]:
    schema = arguments.model_json_schema()
    return dict(_inline_references(schema, schema.pop("$defs", {})))


def _inline_references(node: Any, definitions: dict[str, Any]) -> Any:
    """Rewrite a schema without references, which some servers cannot follow, or needless keywords."""
    if isinstance(node, list):
        return [_inline_references(each, definitions) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _inline_references(definitions[node["$ref"].rpartition("/")[2]], definitions)
    return {
        name: _inline_references(value, definitions)
        for name, value in node.items()
        if name not in LEFT_OUT_OF_SCHEMAS or isinstance(value, dict)  # A property may have such a name.
    }
