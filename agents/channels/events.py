"""What a messaging service can report, whether by webhook or to a poll."""

from dataclasses import dataclass
from datetime import datetime

from agents.base.attachments import Attachment

MAX_WORD = 4000
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, OSError, RecursionError)
"""What reading JSON of an unexpected shape may raise."""


def word(value: object) -> str:
    """Return an id or address from a webhook as a string, or raise `ValueError`."""
    if not (isinstance(value, str | int) and 0 < len(str(value)) <= MAX_WORD and str(value).isprintable()):
        raise ValueError("It is no id.")
    return str(value)


@dataclass(frozen=True, kw_only=True)
class Event:
    id: str
    """The same when the event is delivered again, and different for any other event of that account."""
    customer: str
    """The service's id for the person, to which replies are sent."""
    at: datetime
    account: str = ""
    """The `Account.id` that it concerns, where one webhook serves several Pages or numbers."""


@dataclass(frozen=True, kw_only=True)
class Written(Event):
    """The customer sent a message."""

    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    name: str = ""


@dataclass(frozen=True, kw_only=True)
class Pressed(Event):
    """The customer pressed one of our buttons."""

    payload: str


@dataclass(frozen=True, kw_only=True)
class Echoed(Event):
    """A message went to the customer: one of ours, or one that a person wrote in the service's own app."""

    message_id: str
    text: str = ""
    key: str = ""
    """The `Part.key` that was sent with it."""
    is_by_program: bool = False
    """Whether it is certain that no person wrote it."""


@dataclass(frozen=True, kw_only=True)
class Undelivered(Event):
    """A message that the service had accepted did not reach the customer."""

    message_id: str
    reason: str
    key: str = ""


@dataclass(frozen=True, kw_only=True)
class Withdrew(Event):
    """The customer asked, through the service, to have their data erased."""
