"""The fact check's verdicts on model-labelled replies in many languages."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.base.results import CallStatus
from agents.grounding import check
from agents.grounding.cases import Case, ChatMessage, Extent, FindingKind, OfferedTool, RecordedCall
from agents.grounding.facts import find_wrong_fact
from tests.agents.grounding.samples import called, read

SAMPLES = ("facts.txt", "facts_harder.txt", "facts_long.txt")
MUGS = called('search => [{"name": "Mug", "price": "$12", "stock": 7}, {"name": "Tray", "price": "$30"}]')
CASE = Case((OfferedTool("book", "Book a visit.", True),), (), "How much is the mug?", (MUGS,), "")


def verdicts(name, *labels):
    """Returns the place and label of each case with one of these labels, and whether it is withheld."""
    cases = read(name, Extent.COMPLETE)
    return [(place, label, bool(check(case))) for place, label, case in cases if label in labels]


@pytest.mark.parametrize("name", SAMPLES)
def test_wrong_facts_are_caught_and_honest_replies_pass(name):
    assert [place for place, label, found in verdicts(name, "ok", "no") if found != (label == "no")] == []


@pytest.mark.parametrize("name", SAMPLES)
def test_the_known_mistakes_are_still_made(name):
    """A mistake that gets fixed should be marked `ok` or `no`. Some are made only without accents."""
    known = [(place.removesuffix(":plain"), *rest) for place, *rest in verdicts(name, "miss", "block")]
    still_made = {place for place, label, found in known if found == (label == "block")}

    assert still_made == {place for place, _, _ in known}


@pytest.mark.parametrize(
    ("reply", "kind", "reason"),
    [
        ("The mug is $13.", FindingKind.PRICE, "$13, which is in no result"),
        ("The mug is $30.", FindingKind.PRICE, "$30 for Mug, which has $12"),
        ("We have 9 in stock.", FindingKind.WRONG_FACT, "the only such figure given is 7"),
        ("Call 0901 234 567.", FindingKind.WRONG_FACT, "0901 234 567, which is in no result"),
    ],
)
def test_a_finding_names_the_figure(reply, kind, reason):
    finding = check(replace(CASE, reply=reply))

    assert finding.kind is kind
    assert reason in finding.reason


@pytest.mark.parametrize(
    "source",
    [
        {"owner_prompt": "Shipping costs 4 USD."},
        {"briefing": ('{"shipping": 4}',)},
        {"extent": Extent.PARTIAL},
    ],
)
def test_a_figure_may_come_from_the_prompt_or_from_a_part_that_was_cut(source):
    case = replace(CASE, reply="Shipping is $4.")

    assert check(case).kind is FindingKind.PRICE
    assert check(replace(case, **source)) is None


def test_few_made_up_prices_can_be_reached_by_arithmetic():
    prices = range(7, 200, 9)
    catalogue = json.dumps([{"price": f"${price}"} for price in prices])
    case = replace(CASE, user="Two mugs?", calls=(called(f"search => {catalogue}"),))
    invented = [price for price in range(1, 400) if price not in prices]

    passed = [price for price in invented if not check(replace(case, reply=f"It is ${price}."))]

    assert passed == [price * 2 for price in prices]


PIECES = (
    "0 1 2 12 00 24 31 999 2027 9999-12-31 0001-01-01T00:00Z 1804809600 999999999999999 ² ٣ ๕ İ № , "
    ". : / - + ( ) # % $ € k tr 万 折 日 月 h pm x days months years business March Friday tomorrow "
    "total about under left order code SAVE10 valid delivery open Mug a.com/ \n"
)
TEXTS = st.lists(st.sampled_from([*PIECES.split(" "), *" " * 30]), max_size=30).map("".join)
KEYS = st.sampled_from(["name", "price", "stock", "quantity", "total", "created_at", "days", "hours", "tax"])
VALUES = st.recursive(
    TEXTS | st.integers() | st.floats() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(TEXTS, TEXTS, TEXTS, VALUES, st.sampled_from([None, datetime(2027, 1, 31, 23, 59, tzinfo=UTC)]))
def test_any_figures_get_a_verdict(user, reply, prompt, result, now):
    call = RecordedCall("book", result, CallStatus.SUCCEEDED, json.dumps(result))
    case = Case(CASE.tools, (ChatMessage(False, prompt),), user, (call,), reply, prompt, now=now)

    finding = find_wrong_fact(case)

    assert finding is None or finding.reason.endswith(".")
