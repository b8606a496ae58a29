"""What a messaging service can report, whether by webhook or to a poll."""

from dataclasses import dataclass
from datetime import datetime

from agents.base.attachments import Attachment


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
