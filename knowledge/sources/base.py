"""What a kind of source declares."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Generic, TypeVar

from pydantic import BaseModel

from console.models import Shop

Settings = TypeVar("Settings", bound=BaseModel)


class NoSettings(BaseModel):
    pass


@dataclass(frozen=True)
class Fetched:
    name: str
    """A file name, with its extension."""
    data: bytes
    """The whole source, in any format that `knowledge.tables` reads."""


@dataclass(frozen=True)
class SourceKind(Generic[Settings]):
    name: str
    label: str
    icon: str
    settings: type[Settings]
    """Each field is a box on the form that connects one, with the field's title and description.

    Settings are stored and shown as they are, so they must hold no secret.
    """
    fetch: Callable[[Shop, Settings], Fetched] | None = None
    """Runs on a worker, on a schedule and on demand. A Refusal is shown to the merchant; the data stays."""
    every: timedelta = timedelta(minutes=15)
