"""What a message may carry besides its text."""

from dataclasses import dataclass, field
from enum import StrEnum

from pydantic import BaseModel

MAX_ATTACHMENTS = 10  # In one turn.


class AttachmentKind(StrEnum):
    PHOTO = "photo"
    VOICE = "voice"
    STICKER = "sticker"
    FILE = "file"  # Anything else, such as a video, a document or a location.


@dataclass(frozen=True)
class Attachment:
    """Something that came with a message, as its channel names it.

    `reference` is the service's file id or URL. It may hold a token, so it never reaches a page, log, prompt
    or receipt.
    """

    kind: AttachmentKind
    reference: str = field(default="", repr=False)
    data: bytes = field(default=b"", repr=False)  # Of a photo that was uploaded, and so needs no reference.


class AttachmentProblem(StrEnum):
    NOT_FETCHED = "not fetched"
    UNREADABLE = "unreadable"  # Damaged, too large, or no picture.
    TOO_MANY = "too many"  # It stands for all those beyond `MAX_ATTACHMENTS`.


class AttachmentRecord(BaseModel, frozen=True):
    """What a stored message says of an attachment. The message's receipt covers it."""

    kind: AttachmentKind
    hash: str = ""  # The SHA-256, in hex, of a photo as it is stored.
    width: int = 0
    height: int = 0
    problem: AttachmentProblem | None = None

    @property
    def awaits_fetching(self) -> bool:
        return self.kind is AttachmentKind.PHOTO and not (self.hash or self.problem)
