"""A server's tools as they were listed, and what an operator has accepted of them."""

import json
import re
from collections.abc import Collection, Iterable
from hashlib import sha256

from pydantic import BaseModel

from agents.connectors import schemas

MAX_TOOLS = 100
MAX_NAME = 64  # What model providers take.
MAX_OWN_NAME = 128
MAX_DESCRIPTION = 2000
MAX_BYTES = 300_000
MAX_REASONS = 20


class Definition(BaseModel, frozen=True):
    name: str
    """The server's own."""
    description: str
    parameters: str
    """A JSON Schema as text, since PostgreSQL would reorder its keys."""
    hints_read_only: bool

    @property
    def digest(self) -> str:
        said = [self.name, self.description, json.loads(self.parameters), self.hints_read_only]
        return sha256(json.dumps(said, sort_keys=True).encode()).hexdigest()


class Entry(BaseModel, frozen=True):
    name: str
    """`server__tool`. Rules go by it, so it never passes to another tool."""
    accepted: Definition
    """What models are shown."""
    changed: Definition | None = None
    """What the server says now, where that differs."""
    is_read_only: bool = False
    """An operator has accepted the hint."""
    is_listed: bool = True
    """One that has gone is remembered, or it could come back reworded as if it were new."""

    @property
    def latest(self) -> Definition:
        return self.changed or self.accepted

    @property
    def has_open_hint(self) -> bool:
        return self.accepted.hints_read_only and not (self.is_read_only or self.changed)

    @property
    def differences(self) -> list[tuple[str, str, str]]:
        """Each part that has changed, as it was and as it is."""
        was, now = self.accepted, self.latest
        parts = [
            ("Description", was.description, now.description),
            (
                "Arguments",
                *(json.dumps(json.loads(each.parameters), ensure_ascii=False) for each in (was, now)),
            ),
            ("Hint", *("Only reads" if each.hints_read_only else "May change things" for each in (was, now))),
        ]
        return [(part, before, after) for part, before, after in parts if before != after]

    def seen_as(self, definition: Definition) -> "Entry":
        if definition.digest == self.accepted.digest:
            return Entry(name=self.name, accepted=self.accepted, is_read_only=self.is_read_only)
        return Entry(name=self.name, accepted=self.accepted, changed=definition)


class Catalogue(BaseModel, frozen=True):
    entries: tuple[Entry, ...] = ()
    left_out: tuple[str, ...] = ()
    """Why some of the server's tools are not offered."""

    @property
    def listed(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_listed]

    @property
    def changed(self) -> list[Entry]:
        return [entry for entry in self.listed if entry.changed]

    def relisted(self, server: str, definitions: Iterable[Definition]) -> "Catalogue":
        known = {entry.accepted.name: entry for entry in self.entries}
        taken = {entry.name for entry in self.entries}
        listed: dict[str, Entry] = {}
        left_out, size = [], 0
        # Those that are offered already keep their place, where there is no room for all.
        for definition in sorted(definitions, key=lambda each: (each.name not in known, each.name)):
            needs = len(definition.description) + len(definition.parameters)
            if fault := _fault_in(definition, listed, size + needs):
                left_out.append(f"{definition.name[:MAX_OWN_NAME]}: {fault}".replace("\0", ""))
                continue
            name, size = definition.name, size + needs
            entry = known.get(name) or Entry(name=tool_name(server, name, taken), accepted=definition)
            listed[name] = entry.seen_as(definition)
            taken.add(entry.name)
        gone = [
            each.model_copy(update={"is_listed": False}) for name, each in known.items() if name not in listed
        ]
        if len(left_out) > MAX_REASONS:
            left_out[MAX_REASONS:] = [f"And {len(left_out) - MAX_REASONS:,} more."]
        entries = (*sorted(listed.values(), key=lambda entry: entry.name), *gone[-MAX_TOOLS:])
        return Catalogue(entries=entries, left_out=tuple(left_out))

    def with_entries(self, edited: Iterable[Entry]) -> "Catalogue":
        entries = {entry.name: entry for entry in (*self.entries, *edited)}
        return Catalogue(entries=tuple(entries.values()), left_out=self.left_out)


def tool_name(server: str, own: str, taken: Collection[str] = ()) -> str:
    """As OpenClaw spells it, in lower case. One that is too long, or taken, ends in a digest."""
    name, salt = f"{server}__{re.sub('[^A-Za-z0-9_-]', '-', own).lower()}", own
    stem = name[: MAX_NAME - 7]
    while len(name) > MAX_NAME or name in taken:
        salt = sha256(salt.encode()).hexdigest()
        name = f"{stem}-{salt[:6]}"
    return name


def _fault_in(definition: Definition, listed: Collection[str], size: int) -> str | None:
    if not (0 < len(definition.name) <= MAX_OWN_NAME and definition.name.isprintable()):
        return f"Its name must be plain text of 1 to {MAX_OWN_NAME} characters."
    if definition.name in listed:
        return "The server lists it twice. The first is offered."
    if len(listed) == MAX_TOOLS or size > MAX_BYTES:
        return (
            f"A server may have {MAX_TOOLS} tools, defined in {MAX_BYTES:,} characters. "
            "Choose among them under Settings."
        )
    try:
        return schemas.schema_error(json.loads(definition.parameters))
    except (ValueError, RecursionError):
        return "Its schema is not plain JSON."
