"""The tools that an MCP server lists, and which definitions and hints an operator has accepted."""

import json
import re
from collections.abc import Collection, Iterable
from hashlib import sha256

from pydantic import BaseModel

from agents.connectors import schemas
from console.text import N_

MAX_TOOLS = 100
MAX_NAME = 64  # The longest tool name that model providers accept.
MAX_OWN_NAME = 128
MAX_DESCRIPTION = 2000
MAX_BYTES = 300_000
MAX_REASONS = 20


class Definition(BaseModel, frozen=True):
    """A tool as the server describes it."""

    name: str
    """The tool's name on the server."""
    description: str
    parameters: str
    """A JSON Schema as text, since PostgreSQL would reorder its keys."""
    hints_read_only: bool

    @property
    def digest(self) -> str:
        parts = [self.name, self.description, json.loads(self.parameters), self.hints_read_only]
        return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    @property
    def shown(self) -> tuple[str, str, str]:
        arguments = json.dumps(json.loads(self.parameters), ensure_ascii=False)
        return (
            self.description,
            arguments,
            N_("Only reads") if self.hints_read_only else N_("May change things"),
        )


class Entry(BaseModel, frozen=True):
    """One tool of a server, with the state of the operator's review."""

    name: str
    """The name that models see, `server__tool`. Policy rules use it, so no other tool is ever given it."""
    accepted: Definition
    """The definition that models are shown."""
    changed: Definition | None = None
    """The server's current definition, if it differs from the accepted one."""
    is_read_only: bool = False
    """Whether an operator has accepted the server's hint that the tool only reads."""
    is_listed: bool = True
    """Whether the server still lists it. A removed tool is kept, so it cannot return reworded as new."""

    @property
    def latest(self) -> Definition:
        return self.changed or self.accepted

    @property
    def has_open_hint(self) -> bool:
        """Whether a read-only hint awaits an operator's decision."""
        return self.accepted.hints_read_only and not (self.is_read_only or self.changed)

    @property
    def differences(self) -> list[tuple[str, str, str]]:
        """The name, old value and new value of each part of the definition that changed."""
        parts = zip(
            (N_("Description"), N_("Arguments"), N_("Hint")),
            self.accepted.shown,
            self.latest.shown,
            strict=True,
        )
        return [(part, before, after) for part, before, after in parts if before != after]

    def with_definition(self, definition: Definition) -> "Entry":
        if definition.digest == self.accepted.digest:
            return Entry(name=self.name, accepted=self.accepted, is_read_only=self.is_read_only)
        return Entry(name=self.name, accepted=self.accepted, changed=definition)


class Catalogue(BaseModel, frozen=True):
    entries: tuple[Entry, ...] = ()
    left_out: tuple[str, ...] = ()
    """The reasons why some of the server's tools are not offered."""

    @property
    def listed(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_listed]

    @property
    def changed(self) -> list[Entry]:
        return [entry for entry in self.listed if entry.changed]

    def relisted(self, server: str, definitions: Iterable[Definition]) -> "Catalogue":
        """Return this catalogue, updated with the tools that the server lists now."""
        known = {entry.accepted.name: entry for entry in self.entries}
        taken = {entry.name for entry in self.entries}
        listed: dict[str, Entry] = {}
        left_out, size = [], 0
        # Known tools go first, so that they keep their place if there is no room for all.
        for definition in sorted(definitions, key=lambda each: (each.name not in known, each.name)):
            needs = len(definition.description) + len(definition.parameters)
            if reason := _reason_to_skip(definition, listed, size + needs):
                left_out.append(f"{definition.name[:MAX_OWN_NAME]}: {reason}".replace("\0", ""))
                continue
            name, size = definition.name, size + needs
            entry = known.get(name) or Entry(name=tool_name(server, name, taken), accepted=definition)
            listed[name] = entry.with_definition(definition)
            taken.add(entry.name)
        gone = [
            each.model_copy(update={"is_listed": False}) for name, each in known.items() if name not in listed
        ]
        if len(left_out) > MAX_REASONS:
            left_out[MAX_REASONS:] = [N_(f"And {len(left_out) - MAX_REASONS:,} more.")]
        entries = (*sorted(listed.values(), key=lambda entry: entry.name), *gone[-MAX_TOOLS:])
        return Catalogue(entries=entries, left_out=tuple(left_out))

    def with_entries(self, edited: Iterable[Entry]) -> "Catalogue":
        entries = {entry.name: entry for entry in (*self.entries, *edited)}
        return Catalogue(entries=tuple(entries.values()), left_out=self.left_out)


def tool_name(server: str, original_name: str, taken: Collection[str] = ()) -> str:
    """Return a tool's name as OpenClaw spells it, in lower case. One too long or taken ends in a digest."""
    name, salt = f"{server}__{re.sub('[^A-Za-z0-9_-]', '-', original_name).lower()}", original_name
    stem = name[: MAX_NAME - 7]
    while len(name) > MAX_NAME or name in taken:
        salt = sha256(salt.encode()).hexdigest()
        name = f"{stem}-{salt[:6]}"
    return name


def _reason_to_skip(definition: Definition, listed: Collection[str], size: int) -> str | None:
    if not (0 < len(definition.name) <= MAX_OWN_NAME and definition.name.isprintable()):
        return N_(f"Its name must be plain text of 1 to {MAX_OWN_NAME} characters.")
    if definition.name in listed:
        return N_("The server lists it twice. The first is offered.")
    if len(listed) == MAX_TOOLS or size > MAX_BYTES:
        return N_(
            f"A server may have {MAX_TOOLS} tools, defined in {MAX_BYTES:,} characters. "
            "Choose among them under Settings."
        )
    try:
        return schemas.schema_error(json.loads(definition.parameters))
    except (ValueError, RecursionError):
        return N_("Its schema is not plain JSON.")
