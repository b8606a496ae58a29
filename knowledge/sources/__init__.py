"""The kinds of source. An app registers each of its own in `AppConfig.ready()`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from console.errors import Refusal
from console.models import Shop
from console.text import N_
from knowledge.models import Source

Settings = TypeVar("Settings", bound=BaseModel)
Choices = Mapping[str, Sequence[tuple[str, str]]]
"""Values and their labels, by a setting's name."""


class NoSettings(BaseModel):
    pass


@dataclass(frozen=True)
class Fetched:
    name: str
    """A file name, with its extension."""
    data: bytes | None
    """The whole source, as a table or document. None while the merchant has yet to choose its parts."""
    digest: str = ""
    """A hash of the content, for sources where the same content can come as different bytes."""
    note: str = ""
    """What the merchant should know of how it was read."""


class Throttled(Refusal):
    """The remote service wants fewer requests. Without a `wait`, the pause doubles while that lasts."""

    def __init__(self, message: str, wait: timedelta | None = None) -> None:
        super().__init__(message)
        self.wait = wait


@dataclass(frozen=True)
class Step:
    text: str
    to_copy: str = ""


@dataclass(frozen=True)
class Guide:
    """Instructions for one way in which a merchant can give Keepword access."""

    title: str
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class SourceKind(Generic[Settings]):
    name: str
    label: str
    icon: str
    settings: type[Settings]
    """The model of its settings. Each field is a box on the connect form, with its title and description.

    Settings are stored and shown as they are, so they must hold no secret.
    """
    fetch: Callable[[Shop, Settings], Fetched] | None = None
    """Downloads a source, on a worker. A Refusal is shown to the merchant, and the published data stays."""
    every: timedelta = timedelta(minutes=15)
    guides: Callable[[Shop], Sequence[Guide]] | None = None
    """Returns the instructions that the connect form shows."""
    link: Callable[[Settings], str] | None = None
    """Returns the address at which a person opens the original."""
    choices: Callable[[Shop], Choices] | None = None
    """Returns the options of the settings that are picked, not typed."""

    gather: Callable[[Source, Callable[[int, int], None]], Fetched] | None = None
    """In place of `fetch`, for a slow kind that stores its parts. It reports its progress."""

    def is_open_to(self, shop: Shop) -> bool:
        """Whether a shop can connect one, which needs something to pick for each picked setting."""
        return self.choices is None or all(self.choices(shop).values())


KINDS: dict[str, SourceKind[Any]] = {}
WRITTEN = SourceKind("written", N_("Written here"), "message-square", NoSettings)


def register(*kinds: SourceKind[Any]) -> None:
    KINDS.update({kind.name: kind for kind in kinds})


def fetched_kinds() -> dict[str, SourceKind[Any]]:
    """Return the kinds that Keepword downloads itself, unlike uploads and written answers."""
    return {name: kind for name, kind in KINDS.items() if kind.fetch or kind.gather}
