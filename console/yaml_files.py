"""Reads and writes the YAML files that people edit by hand.

A value keeps the form in which it was typed: `yes`, `0912`, `690.000` and `12:30` are all text.
"""

import re
from difflib import get_close_matches
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from console.errors import Refusal

Schema = TypeVar("Schema", bound=BaseModel)

MAX_BYTES = 1_000_000
MAX_FAULTS = 5
_NOT_TEXT = {
    "null": "null|~|",
    "bool": "true|false",
    "int": r"0|-?[1-9]\d{0,17}",
    "float": r"-?(?:0|[1-9]\d{0,8})\.\d{0,2}[1-9]",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(rf"(?a:{form})\Z")) for tag, form in _NOT_TEXT.items()]
    }

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):  # A few lines of them can stand for gigabytes.
            raise yaml.MarkedYAMLError(None, None, "aliases (*name) cannot be used", self.get_mark())
        return super().compose_node(parent, index)

    def scan_plain(self) -> Any:
        token = super().scan_plain()
        if token.end_mark.line == self.line and re.fullmatch(r"#\d", self.prefix(2)):  # As in "order #1001".
            raise yaml.MarkedYAMLError(None, None, "a # would cut this text short", self.get_mark())
        return token

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"“{key.value}” is given twice", key.start_mark)
            seen.add(key.value)
        return mapping


def load_all(data: bytes, name: str) -> list[Any]:
    """Return a file's documents, or raise a `Refusal` that names the line."""
    if len(data) > MAX_BYTES:
        raise Refusal(f"{name} has more than {MAX_BYTES:,} bytes. Split it.")
    try:
        return [each for each in yaml.load_all(data, _Loader) if each is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Refusal(
            f"{name}, line {line}: {error.problem}. Indent with spaces, and put text that has a colon or "
            "a #, or begins with a sign, in quotes."
        ) from None
    except yaml.YAMLError:
        raise Refusal(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except (RecursionError, ValueError, LookupError, AttributeError):
        raise Refusal(f"{name} is nested too deeply, or has a tag (!!name) that does not fit.") from None


def validate(schema: type[Schema], value: Any, name: str) -> Schema:
    """Check a document, or raise a `Refusal` that says where it is wrong. Lists are counted from 1."""
    try:
        return schema.model_validate(value)
    except ValidationError as error:
        faults = []
        for each in error.errors()[:MAX_FAULTS]:
            place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in each["loc"])
            faults.append(f"{place}: " * bool(place) + _problem(schema, each))
        raise Refusal(f"{name}: {'; '.join(faults)}.") from None


def _problem(schema: type[BaseModel], error: ErrorDetails) -> str:
    if error["type"] == "model_type":
        return "give fields here, each written as `name: value`"
    if error["type"] != "extra_forbidden":
        return error["msg"].removeprefix("Value error, ")
    whole, given = schema.model_json_schema(), str(error["loc"][-1])
    parts = (whole, *whole.get("$defs", {}).values())
    known = {field for part in parts for field in part.get("properties", ())}
    if given in known:
        return "there is no such field at this level, so check its indentation"
    return "there is no such field" + "".join(
        f" (try `{each}`)" for each in get_close_matches(given, known, 1)
    )


def dump_all(documents: list[Any]) -> str:
    return yaml.safe_dump_all(documents, allow_unicode=True, sort_keys=False, width=110)
