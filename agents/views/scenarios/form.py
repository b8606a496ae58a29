"""Holds what is typed into the scenario editor, right or wrong, and turns it into a scenario and back."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from django.http import QueryDict
from django.utils.translation import gettext as _
from pydantic import ValidationError

from agents.scenarios.schema import Scenario
from agents.views.scenarios.fields import NOTHING, PARTS, SECTIONS, Choices, Field, Kind, Parts, Rows
from console.translation import localize

Typed = dict[str, Any]
"""By a part's path: its text, a list of tools, or a list of rows, each of which is `Typed` too."""


@dataclass(frozen=True)
class Shown:
    """A field, a list or one of its rows, as the template draws it."""

    part: Field | Rows
    name: str
    error: str
    value: Any = None
    choices: Choices = ()
    inside: Sequence["Shown"] = ()


class ScenarioForm:
    def __init__(self, typed: Typed) -> None:
        self.typed, self.errors = typed, dict[str, str]()
        self.focus = ""
        """The name of the row that has just been added or moved, or of the list that lost one."""

    @classmethod
    def of(cls, written: dict[str, Any], *, is_shared: bool = False) -> Self:
        """Fill the form in with a scenario as it is written."""
        end = written.get("end", {})
        as_rows = {
            "is_shared": is_shared,
            "end": end | {"no_orders": end.get("orders") == []},
            "tools": [
                {"tool": tool, **each} for tool, its in written.get("tools", {}).items() for each in its
            ],
            "faults": [{"tool": tool, "fault": each} for tool, each in written.get("faults", {}).items()],
        }
        return cls(_typed(PARTS, written | as_rows))

    @classmethod
    def posted(cls, post: QueryDict) -> Self:
        return cls(_posted(PARTS, post, ""))

    @property
    def is_shared(self) -> bool:
        return bool(self.typed["is_shared"])

    def rearrange(self, command: str) -> None:
        """Carry out a button's "add LIST", or "remove", "up" or "down" with "LIST.ROW"."""
        verb, _space, target = command.partition(" ")
        for part, name, rows in _lists(PARTS, self.typed, ""):
            if verb == "add" and target == name and len(rows) < part.most:
                rows.append(_typed(part.parts, {"items": [{}]} if name == "start.orders" else {}))
                self.focus = f"{name}.{len(rows) - 1}"
                return
            for at in (at for at in range(len(rows)) if target == f"{name}.{at}"):
                if verb == "remove":
                    del rows[at]
                    self.focus = name
                elif verb in ("up", "down"):
                    to = min(max(at + (1 if verb == "down" else -1), 0), len(rows) - 1)
                    rows.insert(to, rows.pop(at))
                    self.focus = f"{name}.{to}"
                return

    def scenario(self) -> Scenario | None:
        """Return the scenario, or None after putting each error by its field's name."""
        written = self._written(PARTS, self.typed, "")
        written.pop("is_shared", None)
        if written.get("end", {}).pop("no_orders", False) and written["end"].setdefault("orders", []):
            self.errors["end.no_orders"] = _("Clear this, or remove the expected orders.")
        places = self._group_by_tool(written)
        try:
            scenario = Scenario.model_validate(written)
        except ValidationError as error:
            for each in error.errors():
                place = ".".join(map(str, each["loc"]))
                for grouped, row in places.items():
                    place = (
                        row + place.removeprefix(grouped) if f"{place}.".startswith(f"{grouped}.") else place
                    )
                self.errors.setdefault(self._nearest_name(place), _explain(each["type"], each["msg"]))
            return None
        return None if self.errors else scenario

    def sections(self, tools: Choices) -> Iterator[dict[str, Any]]:
        for section in SECTIONS:
            paths = tuple(part.path for part in section.parts)
            is_used = any(self.typed[path] for path in paths) or self.focus.startswith(paths)
            shown = self._shown(section.parts, self.typed, "", tools)
            yield {"section": section, "is_open": is_used or not section.is_folded, "parts": shown}

    def _shown(self, parts: Parts, typed: Typed, prefix: str, tools: Choices) -> list[Shown]:
        shown = []
        for part in parts:
            name, value = prefix + part.path, typed[part.path]
            if isinstance(part, Rows):
                rows = [
                    Shown(
                        part,
                        place,
                        self.errors.get(place, ""),
                        inside=self._shown(part.parts, row, f"{place}.", tools),
                    )
                    for place, row in ((f"{name}.{at}", row) for at, row in enumerate(value))
                ]
                shown.append(Shown(part, name, self.errors.get(name, ""), inside=rows))
                continue
            choices = [*part.choices, *(tools if part.kind in (Kind.TOOL, Kind.TOOLS) else ())]
            chosen = value if part.kind is Kind.TOOLS else [value]
            choices += [(each, each) for each in chosen if choices and each and each not in dict(choices)]
            value = [*chosen, ""] if part.kind is Kind.TOOLS and NOTHING not in chosen else chosen
            shown.append(Shown(part, name, self.errors.get(name, ""), value, choices))
        return shown

    def _written(self, parts: Parts, typed: Typed, prefix: str) -> dict[str, Any]:
        """Nest what is typed as the schema has it. Whatever is empty is left out."""
        written: dict[str, Any] = {}
        for part in (each for each in parts if typed[each.path]):
            name, value = prefix + part.path, typed[part.path]
            if isinstance(part, Rows):
                value = [self._written(part.parts, row, f"{name}.{at}.") for at, row in enumerate(value)]
            else:
                try:
                    value = _value(part.kind, value)
                except (ValueError, RecursionError):
                    is_json = part.kind is Kind.JSON
                    self.errors[name] = (
                        _('Write JSON, such as {"state": "done"}.') if is_json else str(part.help)
                    )
                    continue
            parent, _dot, key = part.path.rpartition(".")
            (written.setdefault(parent, {}) if parent else written)[key] = value
        return written

    def _group_by_tool(self, written: dict[str, Any]) -> dict[str, str]:
        """Key the rows of results and faults by their tools. Returns each row's name by its new place."""
        places: dict[str, str] = {}
        for path in ("tools", "faults"):
            rows, written[path] = written.get(path, []), {}
            for at, row in enumerate(rows):
                tool = row.pop("tool", "")
                if not tool or (path == "faults" and tool in written[path]):
                    self.errors[f"{path}.{at}.tool"] = (
                        _("This tool has a fault already.") if tool else _("Choose a tool.")
                    )
                elif path == "faults":
                    written[path][tool] = row.get("fault")
                    places[f"faults.{tool}"] = f"faults.{at}"
                else:
                    results = written[path].setdefault(tool, [])
                    places[f"tools.{tool}.{len(results)}"] = f"tools.{at}"
                    results.append(row)
        return places

    def _nearest_name(self, place: str) -> str:
        """Return the field or row in which a place of the schema lies. It is empty for the whole form."""
        names = {part.path for part in PARTS}
        for part, name, rows in _lists(PARTS, self.typed, ""):
            for row in (f"{name}.{at}" for at in range(len(rows))):
                names |= {row, *(f"{row}.{each.path}" for each in part.parts)}
        while place and place not in names:
            place = place.rpartition(".")[0]
        return place


def _typed(parts: Parts, written: dict[str, Any]) -> Typed:
    typed: Typed = {}
    for part in parts:
        parent, _dot, key = part.path.rpartition(".")
        value = ((written.get(parent) or {}) if parent else written).get(key)
        typed[part.path] = (
            [_typed(part.parts, row) for row in value or ()] if isinstance(part, Rows) else _text(part, value)
        )
    return typed


def _text(field: Field, value: Any) -> str | list[str]:
    match field.kind:
        case Kind.TOOLS:
            return [NOTHING] if value == [] and NOTHING in dict(field.choices) else [*(value or ())]
        case Kind.TICK:
            return "on" if value else ""
        case Kind.LINES:  # A phrase is compared without regard to its line breaks.
            return "\n".join(" ".join(each.split()) for each in value or ())
        case Kind.PAIRS:
            return "\n".join(f"{name} = {each}" for name, each in (value or {}).items())
        case Kind.JSON:
            return json.dumps(value, ensure_ascii=False, indent=2) if value else ""
    return "" if value is None else str(value)


def _value(kind: Kind, typed: Any) -> Any:
    match kind:
        case Kind.TOOLS:
            return [each for each in typed if each != NOTHING]
        case Kind.LINES:
            return [each for each in typed.splitlines() if each.strip()]
        case Kind.PAIRS:
            pairs = (each.split("=", 1) for each in _value(Kind.LINES, typed))
            return {name.strip(): value.strip() for name, value in pairs}
        case Kind.JSON:
            return json.loads(typed)
    return typed


def _posted(parts: Parts, post: QueryDict, prefix: str) -> Typed:
    """Read the form's fields. Each row posts its list's name once, which counts it."""
    typed: Typed = {}
    for part in parts:
        name = prefix + part.path
        if isinstance(part, Rows):
            count = min(len(post.getlist(name)), part.most)
            typed[part.path] = [_posted(part.parts, post, f"{name}.{at}.") for at in range(count)]
        elif part.kind is Kind.TOOLS:
            typed[part.path] = [*filter(None, post.getlist(name))]
        else:
            typed[part.path] = str(post.get(name, "")).replace("\r\n", "\n").strip()
    return typed


def _lists(parts: Parts, typed: Typed, prefix: str) -> Iterator[tuple[Rows, str, list[Typed]]]:
    for part in parts:
        if isinstance(part, Rows):
            yield part, prefix + part.path, typed[part.path]
            for at, row in enumerate(typed[part.path]):
                yield from _lists(part.parts, row, f"{prefix}{part.path}.{at}.")


def _explain(kind: str, message: str) -> str:
    """Word one of the schema's errors for somebody who has never seen its field names."""
    if kind == "missing":
        return _("This is needed.")
    if kind in ("int_parsing", "decimal_parsing"):
        return _("Write a number, in digits.")
    if "`say`" in message:
        return _("Give either what the customer writes, or what staff decide.")
    if "`turns`" in message:
        return _("Add a turn, or give a played customer a goal.")
    message = message.removeprefix("Value error, ")
    return localize(f"{message[:1].upper()}{message[1:]}.")
