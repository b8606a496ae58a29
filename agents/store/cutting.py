"""Keeps a merchant's text, however long, to a size that fits a tool's result."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import TypeVar

MAX_NAME = 300
MAX_VARIANT_CELLS = 6
CUT = " [… cut]"

Part = TypeVar("Part")


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + CUT


def few(cells: Mapping[str, str]) -> dict[str, str]:
    return {cut(name, 40): cut(cell, 80) for name, cell in islice(cells.items(), MAX_VARIANT_CELLS)}


def within(room: int, parts: Iterable[Part]) -> list[Part]:
    """The first, and as many more as fit in so many characters."""
    kept: list[Part] = []
    for part in parts:
        room -= len(str(part))
        if kept and room < 0:
            break
        kept.append(part)
    return kept
