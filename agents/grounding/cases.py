"""All that the guard is given, and what it answers."""

from dataclasses import dataclass
from enum import StrEnum

from pydantic import JsonValue

from agents.base.results import CallStatus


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
    """As the model was given it, which is usually JSON."""


@dataclass(frozen=True)
class ChatMessage:
    by_user: bool
    text: str


@dataclass(frozen=True)
class Case:
    tools: tuple[OfferedTool, ...]
    history: tuple[ChatMessage | RecordedCall, ...]
    user: str
    calls: tuple[RecordedCall, ...]
    """This turn's."""
    reply: str
    standing: str = ""
    """What the shop's owner wrote in the prompt. A price or a number may come from it; no action does."""


class FindingKind(StrEnum):
    NO_CALL = "no_call"
    NOT_SUCCEEDED = "not_succeeded"
    WRONG_TARGET = "wrong_target"
    INVENTED_ID = "invented_id"
    ECHO = "echo"
    WRITTEN_CALL = "written_call"
    PRICE = "price"
    DODGED = "dodged"


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    reason: str
    """One plain English sentence for staff. It may quote the draft, so no model or customer is shown it."""
