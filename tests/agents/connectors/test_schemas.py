"""Schemas that somebody else wrote can neither crash nor hold a worker, nor make it fetch anything."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from agents.connectors.schemas import arguments_for, schema_error
from tests.servers.loans import Loans

LEAVES = st.sampled_from([None, True, 0, 1.5, 10**400, "", "a", "aaa"])
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("a"), inner), max_leaves=3
)
RULES = st.sampled_from(
    [
        *(
            {"$ref": each}
            for each in ("#", "#/type", "#/properties", "#/properties/a", "#/lost", "//[", "#a")
        ),
        *(
            {"$schema": each}
            for each in ("//[", 1, *(f"http://json-schema.org/draft-0{n}/schema#" for n in (3, 4, 7)))
        ),
        *({"pattern": each} for each in ("(", "a{99999999999}", r"\p{L}", "(?=a)", "^a$")),
        *({"type": each} for each in ("string", "array", ["null", "integer"], "thing")),
        *(
            {"$id": "//["},
            {"multipleOf": 0.1},
            {"minimum": float("nan")},
            {"title": "\ud800"},
            {"required": ["a"]},
        ),
        *({"patternProperties": {"(": {}}}, {"unevaluatedProperties": False}, {"uniqueItems": True}, {}),
    ]
)
SCHEMAS = st.recursive(
    RULES,
    lambda inner: st.builds(
        lambda rule, name, part: rule | {name: {"properties": {"a": part}, "anyOf": [part]}.get(name, part)},
        RULES,
        st.sampled_from(["properties", "anyOf", "not", "items", "additionalProperties"]),
        inner,
    ),
    max_leaves=3,
)


def check(schema, **given):
    schema = {"type": "object", **schema}
    assert schema_error(schema) is None
    return arguments_for(schema).model_validate(given).root


@given(RULES, SCHEMAS, VALUES)
def test_any_schema_is_refused_or_passes_arguments_unchanged_or_refuses_them(top, inner, value):
    schema = top | {"type": "object", "properties": {"a": inner}}
    if schema_error(schema) is None:
        assert arguments_for(schema).model_json_schema() == schema
        with suppress(ValidationError):
            assert check(schema, a=value) == {"a": value}


def test_patterns_are_applied_in_linear_time():
    schema = {"properties": {"name": {"pattern": r"^(\p{L}+)+$"}}}
    assert check(schema, name="Đạt") == {"name": "Đạt"}
    with pytest.raises(ValidationError, match="does not match"):
        check(schema, name="a" * 100 + "!")


def test_references_that_multiply_are_cut_short(monkeypatch):
    monkeypatch.setattr("agents.connectors.schemas.MAX_STEPS", 1000)
    doubling = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)}
    with pytest.raises(ValidationError, match="takes too long"):
        check({"$defs": doubling | {"40": {}}, "$ref": "#/$defs/0"})


def test_no_reference_is_fetched():
    with Loans() as server, pytest.raises(ValidationError, match="not in it"):
        check({"$ref": f"{server.url}/me"})
    assert not server.requests
