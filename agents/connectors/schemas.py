"""Validates a tool's arguments against an untrusted JSON Schema, written by an operator or an MCP server."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import count, islice
from typing import Any

from pydantic import JsonValue, RootModel, model_validator
from pydantic_core import SchemaError, SchemaValidator, core_schema

from console.text import N_

MAX_SCHEMA_BYTES = 20_000
MAX_STEPS = 50_000  # The most keywords applied to one call. A few nested references could make it billions.
_BY_KEY = ("patternProperties", "additionalProperties", "unevaluatedProperties")


class RawArguments(RootModel[dict[str, JsonValue]]):
    """A tool's arguments as the model gave them, in `root`."""


def schema_error(schema: object) -> str | None:
    """Return why a schema cannot describe a tool's arguments, or None if it can."""
    import jsonschema

    if not (isinstance(schema, dict) and schema.get("type") == "object"):
        return N_('The schema must be a JSON object with "type": "object".')
    try:
        if len(json.dumps(schema, allow_nan=False, ensure_ascii=False).encode()) > MAX_SCHEMA_BYTES:
            return N_(f"The schema is over {MAX_SCHEMA_BYTES:,} bytes.")
        # Formats are not checked, since Python's patterns are not JSON Schema's.
        _validator_class(schema).check_schema(schema, format_checker=None)
    except jsonschema.SchemaError as error:
        return N_(f"The schema is wrong at {error.json_path}: {error.message[:200]}.")
    except RecursionError:
        return N_("The schema is nested too deeply.")
    except ValueError:
        return N_("The schema holds a number, a character or a $schema that is not valid.")
    return None


def arguments_for(schema: dict[str, Any]) -> type[RawArguments]:
    """Return a pydantic model that validates arguments against a schema that passed `schema_error`."""
    return _model(json.dumps(schema))


@lru_cache(maxsize=1024)
def _model(text: str) -> type[RawArguments]:
    class Checked(RawArguments):
        @model_validator(mode="after")
        def _validate(self) -> "Checked":
            if errors := _validation_errors(json.loads(text), self.root):
                raise ValueError("; ".join(errors))
            self.root = dict(sorted(self.root.items()))  # Key order must not make two calls differ.
            return self

        @classmethod
        def model_json_schema(cls, *_: Any, **__: Any) -> dict[str, Any]:
            return dict(json.loads(text))

    return Checked


def _validation_errors(schema: dict[str, Any], arguments: dict[str, JsonValue]) -> list[str]:
    """Return up to five ways in which the arguments break the schema."""
    import jsonschema
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    draft, steps = _validator_class(schema), count()

    def limited(rule: Callable[..., Any], *given: Any) -> Any:
        if next(steps) > MAX_STEPS:
            raise TimeoutError
        return rule(*given)

    rules = draft.VALIDATORS | {"pattern": _pattern}
    keywords = {name: partial(limited, rule) for name, rule in rules.items()}
    checker = jsonschema.validators.extend(draft, keywords)  # type: ignore[no-untyped-call]
    try:
        # The empty registry keeps `$ref` from fetching anything.
        errors = islice(checker(_without_key_patterns(schema), registry=Registry()).iter_errors(arguments), 5)
        return [f"{error.json_path}: {error.message[:200]}" for error in errors]
    except Unresolvable:
        return ["the tool's schema refers to something that is not in it"]
    except (TimeoutError, RecursionError):
        return ["the tool's schema takes too long to apply to them"]
    except Exception:  # jsonschema raises many kinds of error if a `$ref` points at a non-schema.
        return ["the tool's schema cannot be applied to them"]


def _validator_class(schema: dict[str, Any]) -> Any:
    import jsonschema

    known = {"$schema": str(schema.get("$schema", ""))}
    return jsonschema.validators.validator_for(known, default=jsonschema.Draft202012Validator)


def _without_key_patterns(part: Any) -> Any:
    """Copy a schema without the keywords that would run Python's backtracking regex engine.

    These are `patternProperties`, the keywords that depend on it, and `$schema`, which would make jsonschema
    go back to its own `pattern`.
    """
    if isinstance(part, list):
        return [_without_key_patterns(each) for each in part]
    if not isinstance(part, dict):
        return part
    dropped = {"$schema", *(_BY_KEY if "patternProperties" in part else ())}
    return {key: _without_key_patterns(value) for key, value in part.items() if key not in dropped}


def _pattern(_: Any, pattern: str, value: Any, __: Any) -> Iterator[Exception]:
    """Check the `pattern` keyword in linear time, so that no pattern can hold up a worker.

    A pattern that the linear engine does not support is skipped.
    """
    import jsonschema

    try:
        fits = SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python(value)
    except SchemaError:
        return
    if isinstance(value, str) and not fits:
        yield jsonschema.ValidationError(f"it does not match {pattern}")
