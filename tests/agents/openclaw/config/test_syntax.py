"""The JSON5 tree and its errors, against a second implementation: the json5 package."""

import json

import json5
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.openclaw.config.syntax import Number, Source, parse
from console.errors import Refusal
from tests.agents.policy.samples import OLDER, seeded

# json5.dumps writes a NUL before a digit as an octal escape, which JSON5 forbids.
texts = st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=6)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)
PIECES = [
    *"{}[],:'\" \n\\.+-",
    "a",
    "$é",
    "1",
    "0",
    "0x1F",
    "e3",
    "null",
    "//",
    "/*",
    "*/",
    "\\u0041",
    "\\x4",
]


def plain(node):
    if isinstance(node.value, dict):
        return {key: plain(each) for key, each in node.value.items()}
    if isinstance(node.value, list):
        return [plain(each) for each in node.value]
    return json5.loads(node.value.text) if isinstance(node.value, Number) else node.value


def outcome(read, text):
    try:
        return [read(text)]
    except (Refusal, ValueError):
        return "refused"


@seeded
@given(values, st.sampled_from([None, 2]))
def test_any_value_reads_back(value, indent):
    assert plain(parse(json.dumps(value, indent=indent))) == value
    assert plain(parse(json5.dumps(value, indent=indent, ensure_ascii=False))) == value


@seeded
@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 2), st.sampled_from(PIECES)), max_size=2))
def test_damaged_text_is_read_or_refused_as_the_json5_package_does(damage):
    text = "{a: [1, .5, 'it\\'s', -0xF,], /* c */ \"b\": {c: null}, // d\n}"
    for at, length, piece in damage:
        text = text[:at] + piece + text[at + length :]

    assert outcome(lambda each: plain(parse(each)), text) == outcome(json5.loads, text)


@pytest.mark.parametrize(
    ("written", "value"),
    [(r"'C:\Users'", "C:Users"), (r"'\\U'", r"\U"), (r"'\ud800 \uDC00 \ud83d\ude00'", "\ufffd \ufffd 😀")],
)
def test_odd_escapes_that_openclaw_accepts_are_read(written, value):
    assert parse(written).value == value


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_file_is_written_back_in_its_own_encoding(encoding, mark):
    source = Source.decode(f"{mark}{{a: 'trà'}}".encode(encoding))

    assert plain(parse(source.text)) == {"a": "trà"}
    assert source.encode(source.text.replace("a:", "b:")) == f"{mark}{{b: 'trà'}}".encode(encoding)


def test_a_whole_file_reads_as_the_json5_package_reads_it():
    assert plain(parse(OLDER)) == json5.loads(OLDER)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("{\n a: 1\n b: 2\n}", "line 3, column 2: a comma or a closing bracket is missing before this"),
        ("{\n token: hunter2\n}", "line 2, column 9: text must be in straight quotes"),
        ("{\n “a”: 1}", "line 2, column 2: this key must be in straight quotes"),
        ("{\n a: 'hunter2,\n b: 'x'}", "line 2, column 5: this quote is not closed"),
        ("{\n a: [1,\n", "line 2, column 5: this bracket is never closed"),
        ("{}\n\n/* hunter2", "line 3, column 2: this comment is never closed"),
        ("{\n}\n}", "line 3, column 1: the text goes on"),
        ("{\n a: 'C:\\users'}", "line 2, column 9: a backslash here starts no escape"),
        ("\n```json\n{}", "line 2, column 1: remove the ``` lines"),
        ("[" * 5000, "line 1, column 65: brackets are nested more than 64 deep"),
    ],
    ids=lambda value: value[:20],
)
def test_a_syntax_error_names_its_line_and_quotes_nothing(text, error, line_end):
    with pytest.raises(Refusal) as refusal:
        parse(text.replace("\n", line_end))

    assert error in str(refusal.value)
    assert "hunter2" not in str(refusal.value)
