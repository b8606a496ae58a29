"""How a tool call ended."""

from enum import StrEnum
from typing import Any, Self

from pydantic import BaseModel, Field, JsonValue

from knowledge.layouts.entries import Place


class CallStatus(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    DENIED = "denied"
    PENDING = "pending"  # Accepted, but not done yet.
    UNKNOWN = "unknown"  # It may or may not have happened, so it is never simply run again.


NO_EFFECT = (CallStatus.FAILED, CallStatus.DENIED)
UNSETTLED = (CallStatus.PENDING, CallStatus.UNKNOWN)


class Citation(BaseModel, frozen=True):
    """A knowledge record that a result rests on."""

    record: int
    title: str
    source: str
    place: Place | None = Field(default=None, exclude_if=lambda place: place is None)


class Picture(BaseModel, frozen=True):
    media_type: str
    base64: str = Field(repr=False)


class Result(BaseModel, frozen=True):
    status: CallStatus
    summary: str
    """One plain English sentence, for the model, the console and the auditor."""
    data: dict[str, JsonValue] = {}
    subjects: tuple[str, ...] = ()
    """Such as "order:1042". They are signed for good, so they hold nothing personal."""
    citations: tuple[Citation, ...] = ()
    approval: int | None = None
    """The approval that a pending call waits for."""
    picture: Picture | None = None
    """Kept here so that the receipt's hash covers it. The model gets it as an attachment, never as text."""

    @classmethod
    def succeeded(cls, summary: str, **fields: Any) -> Self:
        return cls(status=CallStatus.SUCCEEDED, summary=summary, **fields)

    @classmethod
    def failed(cls, summary: str, **fields: Any) -> Self:
        return cls(status=CallStatus.FAILED, summary=summary, **fields)

    @classmethod
    def denied(cls, summary: str, **fields: Any) -> Self:
        return cls(status=CallStatus.DENIED, summary=summary, **fields)

    def for_model(self) -> dict[str, JsonValue]:
        return {"status": self.status.value, "summary": self.summary, **self.data}
