"""The tools with which an agent reads its own receipts."""

import re

import pytest

from agents.policy.presets import PERSONAL_ASSISTANT
from agents.runtime.agent_settings import Profile, create_agent
from audit.models import Receipt
from console.changes import SYSTEM
from tests.audit.chains import unguarded
from tests.servers.models import Say, call

ORDER = ("create_order", {"items": [{"product": "Lotus Tea", "quantity": 1}]})


@pytest.fixture
def use(model, say):
    def use(tool, /, customer=None, conversation="c1", **arguments):
        model.script = [call(tool, **arguments)]
        return say("Look", customer=customer, conversation=conversation).results[0]

    return use


@pytest.fixture
def chain(model, say, teas):
    model.script = [Say(calls=[("search_knowledge", {"query": "tea"}), ORDER, ("get_order", {"number": 7})])]
    return say("One tea", customer=None).turn.conversation.chain


@pytest.mark.parametrize(
    ("also", "status"), [((), "denied"), (("receipts",), "succeeded"), (("ar_verify_chain",), "succeeded")]
)
def test_the_coding_profile_hides_them_until_they_are_named(use, rule, also, status):
    rule(profile="coding", also_allow=also)

    assert use("ar_verify_chain").status == status


def test_a_query_lists_each_action_once_and_counts_the_whole_session(use, chain):
    everything = use("ar_query_receipts").data
    failures = use("ar_query_receipts", status="failure", risk_level="LOW", action_type="").data

    assert [(each["target"], each["status"], each["sequence"]) for each in everything["results"]] == [
        ("get_order", "failure", 5),
        ("create_order", "success", 4),
        ("search_knowledge", "success", 2),
    ]
    assert everything["by_status"] == {"failure": 1, "pending": 1, "success": 5}
    assert everything["total_receipts"] == sum(everything["by_risk"].values()) == 7
    assert everything["by_action"]["data.api.write"] == 2
    assert failures["results"] == [
        {"action": "data.api.read", "risk": "low", "target": "get_order", "status": "failure", "sequence": 5}
    ]
    assert failures["total_receipts"] == 10
    assert len(use("ar_query_receipts", limit=1).data["results"]) == 1
    assert use("ar_query_receipts", action_type="filesystem.file.delete").data["results"] == []
    assert use("ar_query_receipts", action_type="org.keepword.message.reply").data["results"]


def test_a_call_that_asked_first_is_listed_once_by_what_came_of_it(use, rule, model, say, teas):
    opened = {"ar_query_receipts": {"open_to_customers": True}}
    rule(tools={"create_order": {"mode": "ask_customer"}, **opened})
    for answer in ("yes", "no"):
        model.script = [Say(calls=[ORDER])]
        say("One tea"), say(answer)

    results = use("ar_query_receipts", customer="ann").data["results"]

    assert [(each["target"], each["status"]) for each in results] == [
        ("create_order", "failure"),
        ("create_order", "success"),
    ]


@pytest.mark.parametrize(
    "bad",
    [
        {"risk_level": "severe"},
        {"status": "ok"},
        {"limit": 0},
        {"action_type": "read"},
        {"risk": "low"},
        {"session_id": "x"},
    ],
    ids=str,
)
def test_a_bad_filter_is_an_error(use, bad):
    result = use("ar_query_receipts", **bad)

    assert (result.status, result.data) == ("failed", {})


def test_they_see_only_this_agents_sessions_and_a_customer_only_their_own(use, chain, rule, shop, model, say):
    rule(tools={name: {"open_to_customers": True} for name in ("ar_query_receipts", "ar_verify_chain")})
    other = create_agent(SYSTEM, shop, "other", Profile(name="Other"), preset=PERSONAL_ASSISTANT)
    foreign = say("Hi", customer=None, to=other).turn.conversation.chain.name
    anns = say("Hi", customer="ann", conversation="first").turn.conversation.chain.name

    def sees(name, customer):
        where = {"customer": customer, "conversation": "second"}
        results = [
            use("ar_query_receipts", session_id=name, **where),
            use("ar_verify_chain", chain_id=name, **where),
        ]
        (status,) = {result.status for result in results}
        return status == "succeeded"

    assert [sees(name, None) for name in (chain.name, "c1", anns, "first")] == [True] * 4
    assert [sees(name, None) for name in (foreign, "chain_keepword_tea-house_configuration")] == [False] * 2
    assert [sees(anns, "ann"), sees(anns, "bob"), sees("first", "bob"), sees(chain.name, "ann")] == [
        True,
        *[False] * 3,
    ]


def test_verifying_says_valid_or_names_each_bad_receipt(use, chain):
    valid = use("ar_verify_chain").summary
    changed = chain.receipts.get(sequence=4)
    with unguarded():
        Receipt.objects.filter(pk=changed.pk).update(
            line=bytes(changed.line).replace(b"order:1001", b"order:1002")
        )

    heading, *lines = use("ar_verify_chain").summary.splitlines()

    assert valid == f'Chain "{chain.name}" is valid: 7 receipts, all signatures and hash links verified.'
    assert heading == f'Chain "{chain.name}": BROKEN at position 3 (receipt 4)'
    assert lines[0] == f"[3] {changed.urn}: invalid signature (receipt 4)"
    assert re.fullmatch(r"\[4\] urn:receipt:[\w-]+: hash link \(receipt 5\)", lines[1])
    assert "Broken at receipt 4" in chain.shop.problems.get(key="audit-inspection").detail
