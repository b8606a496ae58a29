"""Arguments whose JSON Schema somebody else wrote: an operator, or an MCP server."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import count, islice
from typing import Any

from pydantic import JsonValue, RootModel, model_validator
from pydantic_core import SchemaError, SchemaValidator, core_schema

MAX_SCHEMA_BYTES = 20_000
MAX_STEPS = 50_000  # Keywords applied to one call. A few references to references could make it billions.
_BY_KEY = ("patternProperties", "additionalProperties", "unevaluatedProperties")


class RawArguments(RootModel[dict[str, JsonValue]]):
    """The arguments as the model gave them, in `root`."""


def schema_error(schema: object) -> str | None:
    """Why it cannot describe a tool's arguments, if it cannot."""
    import jsonschema

    if not (isinstance(schema, dict) and schema.get("type") == "object"):
        return 'The schema must be a JSON object with "type": "object".'
    try:
        if len(json.dumps(schema, allow_nan=False, ensure_ascii=False).encode()) > MAX_SCHEMA_BYTES:
            return f"The schema is over {MAX_SCHEMA_BYTES:,} bytes."
        _draft(schema).check_schema(schema, format_checker=None)  # Python's patterns are not JSON Schema's.
    except jsonschema.SchemaError as error:
        return f"The schema is wrong at {error.json_path}: {error.message[:200]}."
    except RecursionError:
        return "The schema is nested too deeply."
    except ValueError:
        return "The schema holds a number, a character or a $schema that is not valid."
    return None


def arguments_for(schema: dict[str, Any]) -> type[RawArguments]:
    """Of a schema in which `fault_in` finds nothing."""
    return _model(json.dumps(schema))


@lru_cache(maxsize=1024)
def _model(text: str) -> type[RawArguments]:
    class Checked(RawArguments):
        @model_validator(mode="after")
        def _fits(self) -> "Checked":
            if faults := _faults(json.loads(text), self.root):
                raise ValueError("; ".join(faults))
            self.root = dict(sorted(self.root.items()))  # The same call is the same in any order.
            return self

        @classmethod
        def model_json_schema(cls, *_: Any, **__: Any) -> dict[str, Any]:
            return dict(json.loads(text))

    return Checked


def _faults(schema: dict[str, Any], given: dict[str, JsonValue]) -> list[str]:
    import jsonschema
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    draft, steps = _draft(schema), count()
    keywords = {
        name: _counted(rule, steps) for name, rule in (draft.VALIDATORS | {"pattern": _pattern}).items()
    }
    checker = jsonschema.validators.extend(draft, keywords)  # type: ignore[no-untyped-call]
    try:
        # The empty registry fetches no `$ref`. Patterns of keys need Python's engine, so they go unread.
        errors = islice(checker(_without_key_patterns(schema), registry=Registry()).iter_errors(given), 5)
        return [f"{error.json_path}: {error.message[:200]}" for error in errors]
    except Unresolvable:
        return ["the tool's schema refers to something that is not in it"]
    except (_TooLong, RecursionError):
        return ["the tool's schema takes too long to apply to them"]
    except Exception:  # A `$ref` may lead to what is no schema, on which jsonschema raises all sorts.
        return ["the tool's schema cannot be applied to them"]


class _TooLong(Exception):
    pass


def _counted(rule: Callable[..., Any], steps: Iterator[int]) -> Callable[..., Any]:
    def apply(*arguments: Any) -> Any:
        if next(steps) > MAX_STEPS:
            raise _TooLong
        return rule(*arguments)

    return apply


def _draft(schema: dict[str, Any]) -> Any:
    import jsonschema

    known = {"$schema": str(schema.get("$schema", ""))}
    return jsonschema.validators.validator_for(known, default=jsonschema.Draft202012Validator)


def _without_key_patterns(part: Any) -> Any:
    """Also without `$schema`, on which jsonschema would go back to its own `pattern`."""
    if isinstance(part, list):
        return [_without_key_patterns(each) for each in part]
    if not isinstance(part, dict):
        return part
    dropped = {
        "$schema",
        *(_BY_KEY if "patternProperties" in part else ()),
    }
    return {key: _without_key_patterns(value) for key, value in part.items() if key not in dropped}


def _pattern(_: Any, pattern: str, value: Any, __: Any) -> Iterator[Exception]:
    """In linear time, as a pattern could otherwise hold a worker for ever. One that needs more is skipped."""
    import jsonschema

    try:
        fits = SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python(value)
    except SchemaError:
        return
    if isinstance(value, str) and not fits:
        yield jsonschema.ValidationError(f"it does not match {pattern}")
