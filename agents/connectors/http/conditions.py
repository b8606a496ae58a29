"""Conditions on a JSON reply, as an operator writes them: `data.id`, `status = done | paid`, `code != 0`."""

import json
import re
from dataclasses import dataclass
from typing import Any

from console.errors import Refusal
from console.text import N_

_KEY = r"[^\s.\[\]=!|$<>\"']+"
_CONDITION = re.compile(
    rf"(?P<path>(?:\$|{_KEY}|\[[0-9]{{1,4}}\])(?:\.{_KEY}|\[[0-9]{{1,4}}\])*)\s*(?:(?P<sign>!=|==?)(?P<values>.+))?"
)
_VALUE = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^"'|=\s][^"'|=]*?))\s*(?:\|(?!\Z)|\Z)""")
_SYNTAX_HELP = N_(
    "Write a path, alone or with the values that it should have: data.id, or status = done | paid."
)


@dataclass(frozen=True)
class Condition:
    path: tuple[str | int, ...]
    values: tuple[str, ...] = ()
    """The values to compare with. If there are none, any value passes but null, false, 0 or an empty one."""
    is_negated: bool = False

    def holds_in(self, body: Any) -> bool:
        """Whether a JSON body meets the condition. With the path missing it never does, even if negated."""
        for step in self.path:
            keys = range(len(body)) if isinstance(body, list) else body if isinstance(body, dict) else ()
            if step not in keys:
                return False
            body = body[step]
        if not self.values:
            return bool(body)
        if isinstance(body, dict | list) or (body is None and self.is_negated):
            return False
        return ((body if isinstance(body, str) else json.dumps(body)) in self.values) is not self.is_negated


def parse(text: str) -> Condition:
    if not (found := _CONDITION.fullmatch(text.strip())):
        raise Refusal(_SYNTAX_HELP)
    steps = re.findall(rf"\[([0-9]+)\]|({_KEY})", found["path"])
    values, rest = [], found["values"] or ""
    while rest:
        if not (value := _VALUE.match(rest)):
            raise Refusal(_SYNTAX_HELP)
        values.append("".join(value.groups("")))
        rest = rest[value.end() :]
    return Condition(tuple(key or int(index) for index, key in steps), tuple(values), found["sign"] == "!=")


def holds(text: str, body: Any) -> bool:
    """Whether a JSON body meets the condition in `text`. An empty condition never holds."""
    return bool(text) and parse(text).holds_in(body)
