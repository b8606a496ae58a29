import pytest

from agents.policy.advice import advise
from agents.policy.presets import PRESETS
from agents.policy.rules import Policy, Rules

INSTALLED = ["exec", "read", "create_order", "ar_verify_chain", "crm__find"]


def advice(agent=None, **shop):
    policy = Policy(Rules(**shop), Rules(**agent or {}))
    return [f"{each.layer}: {each.sentence}" for each in advise(policy, INSTALLED)]


def test_sound_rules_get_no_advice():
    assert advice(deny=["gateway", "cron", "crm__*", "group:ui"], safe_bins=["ls", "wc"]) == []


@pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
def test_every_entry_of_a_preset_matches_a_tool(preset):
    assert not [
        each for each in advise(Policy(agent=preset.rules), INSTALLED) if "matches no" in each.sentence
    ]


def test_interpreters_and_network_programs_are_named_in_the_layer_that_lists_them():
    first, second = advice(safe_bins=["node"], agent={"safe_bins": ["ls", "python3", "curl"]})

    assert first.startswith("agent: Interpreters")
    assert first.endswith(": python3.")
    assert second.endswith(": curl.")


def test_an_entry_that_matches_nothing_gets_a_suggestion():
    assert advice(agent={"deny": ["web_serach", "zzz*"]}) == [
        "agent: In deny, “web_serach” matches no tool. Did you mean “web_search”?",
        "agent: In deny, “zzz*” matches no tool.",
    ]


def test_installed_tools_that_only_the_profile_hides_are_named():
    assert "profile: ar_verify_chain. Add to alsoAllow" in advice(profile="coding")[0]
    assert advice(profile="coding", also_allow=["receipts"]) == []
    assert advice(profile="coding", deny=["receipts"]) == []


def test_exec_that_is_configured_but_hidden_names_the_profile():
    assert advice(profile="messaging", exec_mode="ask")[-1] == (
        "shop: Commands are configured, but none can run. "
        "exec is hidden by the shop's “messaging” profile. Add it to alsoAllow to offer it."
    )


def test_safe_bins_under_full_is_said_to_have_no_effect():
    [only] = advice(safe_bins=["python3"], agent={"exec_mode": "full"})

    assert only.startswith("agent: Under the exec mode “full”, safeBins has no effect")


def test_allow_beside_also_allow_and_allow_outside_the_profile():
    both, removed = advice(profile="coding", allow=["read", "message", "group:ui"], also_allow=["pdf"])

    assert "both set" in both
    assert "“message” in allow has no effect" in removed
