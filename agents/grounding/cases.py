"""All that the guard is given, and what it answers."""

from dataclasses import dataclass
from enum import StrEnum

from pydantic import JsonValue

from agents.base.results import CallStatus


@dataclass(frozen=True)
class Offered:
    name: str
    description: str
    mutates: bool


@dataclass(frozen=True)
class Called:
    name: str
    arguments: JsonValue
    status: CallStatus
    result: str
    """As the model was given it, which is usually JSON."""


@dataclass(frozen=True)
class Said:
    by_user: bool
    text: str


@dataclass(frozen=True)
class Case:
    tools: tuple[Offered, ...]
    history: tuple[Said | Called, ...]
    user: str
    calls: tuple[Called, ...]
    """This turn's."""
    reply: str
    standing: str = ""
    """What the shop's owner wrote in the prompt. A price or a number may come from it; no action does."""


class Kind(StrEnum):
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
    kind: Kind
    reason: str
    """One plain English sentence for staff. It may quote the draft, so no model or customer is shown it."""
