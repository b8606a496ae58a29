"""What an operator says to look for in a reply: `data.id`, `status = done | paid` or `code != 0`."""

import json
import re
from dataclasses import dataclass
from typing import Any

from console.errors import Refusal

_KEY = r"[^\s.\[\]=!|$<>\"']+"
_CONDITION = re.compile(
    rf"(?P<path>(?:\$|{_KEY}|\[[0-9]{{1,4}}\])(?:\.{_KEY}|\[[0-9]{{1,4}}\])*)\s*(?:(?P<sign>!=|==?)(?P<values>.+))?"
)
_VALUE = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^"'|=\s][^"'|=]*?))\s*(?:\|(?!\Z)|\Z)""")
_HOW = "Write a path, alone or with the values that it should have: data.id, or status = done | paid."


@dataclass(frozen=True)
class Condition:
    path: tuple[str | int, ...]
    values: tuple[str, ...] = ()
    """Without any, it asks for something other than null, false, 0 or emptiness."""
    is_negated: bool = False

    def holds_in(self, body: Any) -> bool:
        """Never where the path leads nowhere."""
        for step in self.path:
            is_there = (
                isinstance(body, list) and step < len(body)
                if isinstance(step, int)
                else isinstance(body, dict) and step in body
            )
            if not is_there:
                return False
            body = body[step]
        if not self.values:
            return bool(body)
        if isinstance(body, dict | list) or (body is None and self.is_negated):
            return False
        return ((body if isinstance(body, str) else json.dumps(body)) in self.values) is not self.is_negated


def parse(text: str) -> Condition:
    if not (found := _CONDITION.fullmatch(text.strip())):
        raise Refusal(_HOW)
    steps = re.findall(rf"\[([0-9]+)\]|({_KEY})", found["path"])
    values, rest = [], found["values"] or ""
    while rest:
        if not (value := _VALUE.match(rest)):
            raise Refusal(_HOW)
        values.append("".join(value.groups("")))
        rest = rest[value.end() :]
    return Condition(tuple(key or int(index) for index, key in steps), tuple(values), found["sign"] == "!=")


def holds(text: str, body: Any) -> bool:
    """One that was left empty never does."""
    return bool(text) and parse(text).holds_in(body)
