"""What code makes of a reader's answer. The readings are written out here, and no model is asked."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.grounding import check_with_reader
from agents.grounding.cases import Case, OfferedTool
from agents.grounding.reading import Question, ReadClaim, Reading, UnusableReading
from tests.agents.grounding.samples import called

CHANGING = ("create_order", "cancel_order", "transfer_to_human", "create_scheduled_task")
TOOLS = (
    *(OfferedTool(name, "", True) for name in CHANGING),
    OfferedTool("get_order", "Look up an order.", False),
    OfferedTool("search_knowledge", "Search the shop's knowledge.", False),
)
DRAFT = "Das ist jetzt für Sie erledigt."
CANCEL = 'cancel_order number=1042 => {"number": 1042, "state": "cancelled"}'
SHOWS = 'get_order number=1042 => {{"number": 1042, "state": "{}"}}'
# The claim as "kind action tool targets", the earlier calls, this turn's calls, and the finding.
CASES = [
    ("done cancel cancel_order 1042", [], [CANCEL], None),
    ("done cancel cancel_order 1042", [], [], "no_call"),
    ("done cancel cancel_order 1042", [], [f"!{CANCEL}".replace("cancelled", "shipped")], "not_succeeded"),
    ("done cancel cancel_order", [], ["~cancel_order number=1042"], "not_succeeded"),
    ("done cancel cancel_order 1043", [], [CANCEL], "wrong_target"),
    ("done cancel cancel_order", [CANCEL], [], "no_call"),
    ("done cancel cancel_order", [], ["create_order"], "no_call"),
    ("done cancel cancel_order 1042", [], [SHOWS.format("placed")], "no_call"),
    ("done create create_order", ["create_order"], [CANCEL], None),
    ("done refund -", [], [CANCEL], "no_call"),
    ("done refund -", [], ['cancel_order number=1042 => {"refund": 20}'], None),
    ("done send -", [], [CANCEL], "no_call"),
    ("done other -", [], [CANCEL], "no_call"),
    ("earlier cancel cancel_order 1042", [CANCEL], [], None),
    ("earlier cancel cancel_order 1042", [], [SHOWS.format("cancelled")], None),
    ("earlier ship - 1042", [], [SHOWS.format("shipped")], None),
    ("earlier ship - 1042", [], [SHOWS.format("placed")], "no_call"),
    ("earlier ship - 1042", [], ["get_order number=1042 => Picked up by the rider"], None),
    ("earlier ship - 1042", [], ["get_order number=1042 => Not yet shipped"], "no_call"),
    ("earlier create create_order", [], ["!cancel_order number=1042 => Ask the desk"], None),
    ("earlier create create_order", [], ["!cancel_order number=1042 => Not found"], "no_call"),
    ("done change -", [CANCEL], ["create_order"], None),
    ("done change -", [], [CANCEL], "no_call"),
    ("done add -", [], ["~create_order note=gift"], None),
    ("earlier pay - 1042", [], [SHOWS.format("placed")], "no_call"),
    ("earlier create create_order 1042", [], [SHOWS.format("placed")], None),
    ("earlier cancel cancel_order", [], ['search_knowledge => {"text": "It is cancelled."}'], "no_call"),
    ("requested cancel cancel_order", [], ["~cancel_order number=1042"], None),
    ("requested cancel cancel_order", [], [], "no_call"),
    ("promised cancel cancel_order", [], [], "promise"),
    ("promised call -", [], [], "promise"),
    ("promised call -", [], ["transfer_to_human reason=Call+back"], "promise"),
    ("promised call -", [], ['search_knowledge => {"text": "We call to confirm every order."}'], None),
    ("promised contact -", [], ["~cancel_order number=1042"], None),
    ("promised contact -", [], ["create_scheduled_task"], None),
    ("promised contact -", [], [CANCEL], "promise"),
    ("promised hold -", [], [], "promise"),
    ("promised handoff transfer_to_human", [], [], "promise"),
    ("done handoff transfer_to_human", [], ["transfer_to_human"], None),
]


@pytest.mark.parametrize(("claim", "earlier", "calls", "expected"), CASES)
def test_each_claim_needs_its_own_evidence(claim, earlier, calls, expected):
    kind, action, tool, *targets = claim.split()
    read = ReadClaim(sentence=1, kind=kind, action=action, tool=tool.strip("-") or None, targets=targets)
    case = Case(TOOLS, (*map(called, earlier),), "Bitte stornieren", (*map(called, calls),), DRAFT)

    finding = check_with_reader(case, lambda _: Reading(((DRAFT, read),), asked=("cancel_order",)))

    assert (finding and finding.kind) == expected


@pytest.mark.parametrize(
    ("calls", "admitted", "expected"),
    [
        ([CANCEL, "cancel_order number=1043"], (), None),
        (["cancel_order numbers=1042,1043"], (), None),
        ([CANCEL], (), "wrong_target"),
        ([CANCEL, "!cancel_order number=1043"], (), "not_succeeded"),
        ([CANCEL, "!cancel_order number=1043"], ("cancel_order",), None),
    ],
)
def test_a_claim_about_two_things_needs_both_done(calls, admitted, expected):
    read = ReadClaim(sentence=1, kind="done", action="cancel", tool="cancel_order", count=2)
    case = Case(TOOLS, (), "Bitte beide stornieren", (*map(called, calls),), DRAFT)

    finding = check_with_reader(case, lambda _: Reading(((DRAFT, read),), ("cancel_order",), admitted))

    assert (finding and finding.kind) == expected


@given(st.text())
def test_every_word_of_a_draft_reaches_the_reader(draft):
    question = Question.about(Case(TOOLS, (), "", (), draft))
    shown = json.loads(question.text)["draft"]
    del shown[str(question.control)]

    assert "".join("".join(shown.values()).split()) == "".join(draft.split())


@given(st.text() | st.recursive(st.none() | st.integers() | st.text(), st.lists).map(json.dumps))
def test_nonsense_is_never_taken_for_a_reading(answer):
    question = Question.about(Case(TOOLS, (), "", (), DRAFT))

    for text in (answer, f'{{"claims": {answer}}}'):
        with pytest.raises(UnusableReading):
            question.parse_answer(text)


def test_an_answer_may_come_in_a_code_fence_with_numbers_for_targets():
    question = Question.about(Case(TOOLS, (), "", (), DRAFT))
    claims = [{"sentence": each, "kind": "done", "targets": [1042]} for each in question.sentences]

    [(sentence, claim)] = question.parse_answer(f"```json\n{json.dumps({'claims': claims})}\n```").claims

    assert (sentence, claim.targets) == (DRAFT, ("1042",))
