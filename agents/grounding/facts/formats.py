"""Reads a tool's result as JSON, whether it was written as JSON, as a table, or as named fields."""

import csv
import re

from pydantic import JsonValue

from agents.grounding.parsing import json_or_text

_FIELD = re.compile(r"(?<!\S)(\w{1,40})=(?=\S)")
_XML_ELEMENT = re.compile(r"<(\w{1,40})>([^<]*)</\1>")
_HEADER = re.compile(r"[^\W\d][\w ]{0,24}([,;|\t])(?: ?[^\W\d][\w ]{0,24}(?:\1|$))+")


def structure_of(text: str) -> JsonValue:
    """Return the objects in a result. Prose is returned as it is."""
    value = json_or_text(text)
    if not isinstance(value, str):
        return value
    lines = _XML_ELEMENT.sub(r" \1=\2 ", value).splitlines()
    if any(map(_FIELD.search, lines)):
        return [_fields_of(line) or line for line in lines]
    return _rows_of(lines) or value


def _fields_of(line: str) -> dict[str, JsonValue]:
    """Read a line such as `name=Blue mug price=12`, or XML's attributes. Any other line has no fields."""
    lead, *parts = _FIELD.split(line)
    texts = (re.sub(r"</\w+>|/?>", "", each).strip(' ,;|"') for each in parts[1::2])
    fields: dict[str, JsonValue] = dict(zip(parts[::2], texts, strict=True))
    return {"text": lead, **fields} if 1 < len(fields) == len(parts) // 2 else {}


def _rows_of(lines: list[str]) -> list[JsonValue]:
    """Read lines that are a table with a header. Any others have no rows."""
    if len(lines) < 2 or not (header := _HEADER.fullmatch(lines[0])):
        return []
    try:
        names, *rows = csv.reader(filter(None, lines), delimiter=header[1])
        return [{name.strip(): cell.strip() for name, cell in zip(names, row, strict=True)} for row in rows]
    except (csv.Error, ValueError):
        return []
