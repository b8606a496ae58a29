"""The base of every report, and helpers that keep one short."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import TypeVar

from pydantic import BaseModel, JsonValue

MAX_NAME = 300
MAX_VARIANT_CELLS = 6
CUT = " [… cut]"

Part = TypeVar("Part")


class Report(BaseModel, frozen=True):
    def data(self) -> dict[str, JsonValue]:
        """Dump to JSON without default values, which would only use up a model's context."""
        return self.model_dump(mode="json", exclude_defaults=True)


def truncate(text: str, length: int) -> str:
    """Shorten text to about `length` characters, at a space, and mark the cut."""
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + CUT


def truncate_cells(cells: Mapping[str, str]) -> dict[str, str]:
    """Keep the first few cells, with their names and values shortened."""
    return {truncate(name, 40): truncate(cell, 80) for name, cell in islice(cells.items(), MAX_VARIANT_CELLS)}


def take_within(room: int, parts: Iterable[Part], text: Callable[[Part], str] = str) -> list[Part]:
    """Return the first part, and as many more as fit in `room` characters."""
    kept: list[Part] = []
    for part in parts:
        room -= len(text(part))
        if kept and room < 0:
            break
        kept.append(part)
    return kept
