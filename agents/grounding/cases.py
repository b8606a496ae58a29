"""The guard's input (`Case`) and output (`Finding`)."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from pydantic import JsonValue

from agents.base.results import CallStatus
from console.text import N_

MAX_QUOTED = 160


@dataclass(frozen=True)
class OfferedTool:
    name: str
    description: str
    mutates: bool


@dataclass(frozen=True)
class RecordedCall:
    name: str
    arguments: JsonValue
    status: CallStatus
    result: str
    """The result as the model was given it, which is usually JSON."""


@dataclass(frozen=True)
class ChatMessage:
    by_user: bool
    text: str


class Extent(StrEnum):
    """How much of what the model was given a case holds. A figure may come from a part that is missing."""

    COMPLETE = "complete"
    NO_INSTRUCTIONS = "no_instructions"  # It lacks the prompt, which may hold policies and opening hours.
    PARTIAL = "partial"  # Results or messages were cut.


@dataclass(frozen=True)
class Case:
    """A draft reply, with the conversation and the tool calls that it is checked against."""

    tools: tuple[OfferedTool, ...]
    history: tuple[ChatMessage | RecordedCall, ...]
    user: str
    calls: tuple[RecordedCall, ...]
    """The calls of this turn. Earlier ones are in `history`."""
    reply: str
    owner_prompt: str = ""
    """What the shop's owner wrote in the prompt. It can support a price or a number, but never an action."""
    remembered: str = ""
    """The user's other words, such as the memories in the prompt. Their figures count as the user's own."""
    briefing: tuple[str, ...] = ()
    """What else the model was told, as prose or JSON. It can give a figure, but never prove an action."""
    orders: tuple[str, ...] = ()
    """The present reports, as JSON, of the orders that the prompt or one of Keepword's notices told of."""
    now: datetime | None = None
    """The shop's local time, if the model was told it."""
    extent: Extent = Extent.COMPLETE


class FindingKind(StrEnum):
    NO_CALL = "no_call"
    NOT_SUCCEEDED = "not_succeeded"
    WRONG_TARGET = "wrong_target"
    WRONG_STATE = "wrong_state"
    INVENTED_ID = "invented_id"
    ECHO = "echo"
    WRITTEN_CALL = "written_call"
    PRICE = "price"
    WRONG_FACT = "wrong_fact"
    DODGED = "dodged"
    PROMISE = "promise"
    UNREAD = "unread"  # Its claims could not be listed, and the grammar does not know its language.


@dataclass(frozen=True)
class Finding:
    """Why a reply must not be sent."""

    kind: FindingKind
    reason: str
    """One plain English sentence for staff and the model. It may quote the draft, so no customer sees it."""


def false_claim(kind: FindingKind, sentence: str, cause: str) -> Finding:
    quoted = sentence if len(sentence) <= MAX_QUOTED else sentence[: MAX_QUOTED - 1] + "…"
    return Finding(kind, N_(f"The reply says “{quoted}”, but {cause}"))
