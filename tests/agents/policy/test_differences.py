"""Describing what changed between two versions of a layer, and merging concurrent edits."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.policy.differences import differences, merge
from agents.policy.rules import ExecMode, Limit, Mode, Profile, Rules, ToolRule

LARGE = Limit(argument="total", comparison="above", value="2000000", then="ask_staff")
GIFT = Limit(argument="note", comparison="contains", value="gift", then="deny")

names = st.lists(st.sampled_from("abc"), unique=True).map(sorted)
counts = st.sampled_from([None, 0, 1])
tool_rules = st.builds(
    ToolRule,
    mode=st.sampled_from(Mode),
    open_to_customers=st.booleans(),
    limits=st.sampled_from([(), (LARGE,), (LARGE, GIFT)]),
    per_conversation=counts,
    per_day=counts,
).filter(lambda rule: rule != ToolRule())
PARTS = {
    "profile": st.sampled_from([None, *Profile]),
    "allow": names,
    "also_allow": st.none() | names,
    "deny": names,
    "workspace_only": st.sampled_from([None, True, False]),
    "safe_bins": st.none() | names,
    "exec_mode": st.sampled_from([None, *ExecMode]),
    "tools": st.dictionaries(st.sampled_from("xy"), tool_rules),
}
layers = st.builds(Rules, **PARTS)
quick = settings(derandomize=True, max_examples=80, deadline=None)


def order(**rule):
    return {"tools": {"create_order": ToolRule(**rule)}}


@pytest.mark.parametrize(
    ("before", "after", "sentences"),
    [
        ({}, order(mode="deny"), ["Changes create_order from “allow” to “deny”."]),
        ({}, order(open_to_customers=True), ["Opens create_order to customers."]),
        (
            order(per_day=1),
            order(limits=[LARGE]),
            [
                "Removes a limit from create_order: at most 1 call a day.",
                "Adds a limit to create_order: ask staff when the total exceeds 2,000,000.",
            ],
        ),
        ({}, {"workspace_only": False}, ["Sets workspaceOnly to “off”."]),
        ({"profile": "coding"}, {"profile": "full"}, ["Changes the profile from “coding” to “full”."]),
        ({"exec_mode": "ask"}, {}, ["No longer sets the exec mode here. It was “ask”."]),
        ({}, {"safe_bins": []}, ["Sets safeBins to an empty list."]),
        ({}, {"deny": ["a", "b", "c"]}, ["Adds “a”, “b” and “c” to the deny list."]),
        ({"deny": ["a", "b"]}, {"deny": ["b", "a", "a"]}, []),
        (
            {"allow": ["a"]},
            {},
            ["Removes “a” from the allow list.", "The allow list is empty, so it hides nothing."],
        ),
    ],
)
def test_a_change_is_described_in_a_sentence(before, after, sentences):
    assert [each.sentence for each in differences(Rules(**before), Rules(**after))] == sentences


def test_the_properties_below_cover_every_part_of_a_layer():
    assert set(PARTS) == set(Rules.model_fields)


@quick
@given(layers, layers)
def test_no_change_to_any_one_part_goes_untold(before, other):
    for part in PARTS:
        after = before.model_copy(update={part: getattr(other, part)})
        assert bool(differences(before, after)) == (before != after)


@quick
@given(layers, layers)
def test_a_change_by_only_one_side_is_taken_whole(base, changed):
    for merged in (merge(base, changed, base), merge(base, base, changed)):
        assert (merged.rules, merged.clashes) == (changed, ())


@quick
@given(layers, layers, layers)
def test_a_denial_that_either_side_added_survives_the_merge(base, draft, theirs):
    assert {*draft.deny, *theirs.deny} - set(base.deny) <= set(merge(base, draft, theirs).rules.deny)


def test_changes_to_one_tool_are_joined_and_a_clash_is_named():
    merged = merge(
        Rules(), Rules(**order(mode="ask_staff", limits=[GIFT])), Rules(**order(mode="deny", limits=[LARGE]))
    )

    assert merged.rules == Rules(**order(mode="ask_staff", limits=[LARGE, GIFT]))
    assert merged.clashes == ("the rule for create_order",)


def test_two_removals_never_empty_an_allow_list():
    merged = merge(Rules(allow=["a", "b"]), Rules(allow=["a"]), Rules(allow=["b"]))

    assert (merged.rules.allow, merged.clashes) == (("a",), ("the allow list",))
