import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.llm.messages import flat_schema, without_reasoning
from tests.servers.models import Say

TAGS = [
    ("<think>", "</think>"),
    ("<thought>", "</thought>"),
    ("<THINKING>", "</THINKING>"),
    ('<reasoning effort="low">', "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel>thought\n", "<channel|>"),
]
WORDS = st.text("ab <>/|.\nđ", max_size=12)


@pytest.mark.parametrize(
    "text",
    [
        *(f"{opens}secret{closes}Hello." for opens, closes in TAGS),
        *(f"Hello.{opens}secret" for opens, _ in TAGS),
        "<analysis>secret</analysis><answer>Hello.</answer>",
        "analysisThey greet me.assistantfinalHello.",
        "secret</think>\n\nHello.",
        "<think>a <think>b</think> secret</think>Hello.",
        "<|channel|>analysis<|message|>secret<|end|><|start|>assistant<|channel|>final<|message|>Hello.<|return|>",
        "<|channel>thought\nsecret\n<|channel>final\nHello.",
    ],
)
def test_reasoning_never_reaches_the_customer(model, say, text):
    model.script = [Say(text)]

    assert say("Hi").reply == "Hello."


@pytest.mark.parametrize(
    "text", ["I think 2 < 3, <b>really</b>.", "A thought: <3", "The final channel is 5."]
)
def test_ordinary_words_are_kept(text):
    assert without_reasoning(text) == text


def test_channels_without_a_final_one_say_nothing():
    assert without_reasoning("<|channel|>analysis<|message|>They want tea") == ""


@given(st.lists(st.tuples(WORDS, st.sampled_from(TAGS), WORDS), max_size=4), WORDS)
def test_exactly_the_words_outside_tags_remain(pieces, last):
    text = "".join(f"{said}{opens}{thought}{closes}" for said, (opens, closes), thought in pieces) + last

    assert without_reasoning(text) == "".join(said for said, *_ in pieces) + last


def test_a_schemas_alternatives_become_one_object():
    by_sku = {"properties": {"sku": {"type": "string"}, "n": {"type": "integer"}}, "required": ["sku", "n"]}
    by_id = {"properties": {"id": {"type": "integer"}, "n": {"type": "string"}}, "required": ["id", "n"]}

    flat = flat_schema({"type": "object", "oneOf": [by_sku, by_id], "allOf": [{"required": ["shop"]}]})

    assert flat == {
        "type": "object",
        "properties": {
            "sku": {"type": "string"},
            "id": {"type": "integer"},
            "n": {"anyOf": [{"type": "integer"}, {"type": "string"}]},
        },
        "required": ["shop", "n"],
    }
