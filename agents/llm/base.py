"""The types that the runtime and every model share: prompts, messages, answers and errors."""

import json
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property

from pydantic import JsonValue

from agents.base.results import Picture
from agents.base.voice import IN_ENGLISH, Voice
from agents.store.compact import compact
from console.errors import Refusal
from console.text import N_

ROUTER = "router"


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, JsonValue]
    """A JSON Schema, as pydantic writes it."""
    is_confirmed: bool = False  # The customer is shown each call, and has to agree before it runs.
    is_connected: bool = False  # It acts on a connected system.


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, JsonValue] | str
    """The arguments, or the raw text if the model wrote no JSON object."""


@dataclass(frozen=True)
class UserMessage:
    text: str
    pictures: tuple[Picture, ...] = ()
    note: str = ""
    """What a language model is told of the message's attachments. The router reads only `text`."""


@dataclass(frozen=True)
class ProviderState:
    """A model's reasoning and signatures, which its provider wants back with the results of its calls."""

    origin: str
    """The `Endpoint.fingerprint` of the only model that can read it."""
    response: str
    """The model's response, as Pydantic AI's JSON."""


@dataclass(frozen=True)
class AssistantMessage:
    text: str
    calls: tuple[ToolCall, ...] = ()
    state: ProviderState | None = field(default=None, repr=False)


@dataclass(frozen=True)
class ToolMessage:
    call: ToolCall
    result: dict[str, JsonValue]
    """`Result.for_model()`: "status", "summary" and the tool's data."""
    picture: Picture | None = None

    @cached_property
    def text(self) -> str:
        """The result as a language model reads it."""
        return json.dumps(compact(self.call.name, self.result), ensure_ascii=False)

    def without_picture(self, why: str) -> "ToolMessage":
        return replace(self, result={**self.result, "picture": why}, picture=None) if self.picture else self


Message = UserMessage | AssistantMessage | ToolMessage


@dataclass(frozen=True)
class Prompt:
    system: str
    """The instructions that stay the same between requests, so that providers can cache them."""
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...]
    may_call: bool = True
    """False on a turn's last step, when the model has to answer in words."""
    must_call: str | None = None
    """The tool that the answer has to call. Not every provider honours that."""
    notes: str = ""
    """Instructions for this request alone, such as the date. They follow `system`."""
    is_confirming: bool = False
    """Whether an earlier request to confirm still waits, so that the reply will end with it again."""
    voice: Voice = IN_ENGLISH
    """The shop's default language and forms of address, for the router. A model reads them in `system`."""

    @property
    def has_pictures(self) -> bool:
        in_results = any(isinstance(each, ToolMessage) and each.picture for each in self.messages)
        return in_results or self.has_user_pictures

    @property
    def has_user_pictures(self) -> bool:
        return any(isinstance(each, UserMessage) and each.pictures for each in self.messages)

    @property
    def has_history(self) -> bool:
        return sum(isinstance(each, UserMessage) for each in self.messages) > 1


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal | None = None
    """The cost in US dollars, if the price is known."""


@dataclass(frozen=True)
class Answer:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    model: str = ROUTER
    """The model that answered, as `provider:name`."""
    cut_off: bool = False
    refusal: str = ""
    """Why the model or its provider's filter would not answer. There is then no text and no call."""
    requests: int = 1
    """How many times the prompt was sent to get this answer."""
    usage: Usage = Usage()
    state: ProviderState | None = None
    warnings: tuple[str, ...] = ()
    """Problems that the operator should fix, although an answer came."""


class ModelError(Refusal):
    """The model gave no answer. The message is for the operator, and holds no secret."""


class PromptTooLong(ModelError):
    pass


class PicturesRefused(ModelError):
    """The model cannot see the pictures in a user's message."""


class OverBudget(Refusal):
    """A ceiling leaves no room for a request. No other model is tried, and no draft goes unread."""

    USED_UP = N_("A budget is used up, so the model was not asked. See Settings, Budgets.")

    def __init__(self, message: str, *, is_passing: bool = False) -> None:
        super().__init__(message)
        self.is_passing = is_passing  # Whether there will be room once other requests have ended.
