"""The kinds of source. Each is one module, whose `KIND` its app registers in `AppConfig.ready()`."""

from typing import Any

from knowledge.sources.base import SourceKind

KINDS: dict[str, SourceKind[Any]] = {}


def register(*kinds: SourceKind[Any]) -> None:
    KINDS.update({kind.name: kind for kind in kinds})


def fetched_kinds() -> dict[str, SourceKind[Any]]:
    """Return the kinds that Keepword downloads itself, unlike uploads and written answers."""
    return {name: kind for name, kind in KINDS.items() if kind.fetch}
