import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.policy.rules import Policy, Rules
from agents.policy.tool_names import CORE_TOOLS, REMINDER_TOOLS, canonical_name, plugin_of
from agents.policy.visibility import covers, visibility
from tests.agents.policy.samples import entries, rules, seeded, tools

DENIED = {"search_knowledge": {"mode": "deny"}}


def sees(tool, plugin=None, agent=None, **shop):
    return visibility(Policy(Rules(**shop), Rules(**agent or {})), tool, plugin).visible


@pytest.mark.parametrize(
    ("alias", "name"),
    [
        ("read_file", "read"),
        ("write_file", "write"),
        (" BASH ", "exec"),
        ("view_image", "image"),
        ("cron", "automations"),
        ("apply-patch", "apply_patch"),
    ],
)
def test_an_alias_works_in_rules_and_in_calls(alias, name):
    assert canonical_name(alias) == name
    assert not sees(name, deny=[alias])
    assert not sees(alias, deny=[name])
    assert sees(name, allow=[alias])


@pytest.mark.parametrize(
    ("entry", "tool", "covered"),
    [
        ("view_*", "image", True),
        ("auto*", "cron", True),
        ("auto*", "create_scheduled_task", True),
        ("ba*", "bash", False),
        ("cr*", "cron", False),
        ("*_file", "read", False),
        ("group:*", "read", False),
        ("rece*", "ar_verify_chain", False),
        ("rea?", "read", False),
        ("r.ad*", "read", False),
        ("read*", "read", True),
        ("rea*ead", "read", False),
        ("*__delete_*", "Tracker__Delete_Issue", True),
        ("*a" * 99 + "*b", "a" * 5000, False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wildcard_matches_the_whole_canonical_name(entry, tool, covered):
    assert covers(entry, tool) is covered


@pytest.mark.parametrize("tool", REMINDER_TOOLS)
def test_a_rule_that_names_cron_covers_the_reminder_tools(tool):
    assert not sees(tool, deny=["cron"])
    assert not sees(tool, deny=["group:automation"])
    assert sees(tool, profile="minimal", also_allow=["cron"])
    assert sees("cron", deny=[tool])


def test_the_limited_profiles_hold_what_openclaw_puts_in_them():
    def members(profile):
        return {tool for tool in CORE_TOOLS if sees(tool, profile=profile)}

    assert members("minimal") == {"session_status", "gateway"}
    assert len(members("messaging")) == 17
    assert {"session_status", "secrets", "theme", "ask_user", "message"} < members("messaging")
    assert CORE_TOOLS - members("coding") == {
        *("browser", "canvas", "show_widget", "message", "heartbeat_respond", "openclaw"),
        *("nodes", "computer", "mobile_ui", "agents_list", "tts", "pdf"),
    }
    assert {tool for tool in CORE_TOOLS if not covers("group:openclaw", tool)} == {
        *("ls", "read", "write", "edit", "apply_patch", "grep", "exec", "process", "canvas")
    }


def test_plugins_are_known_by_name_or_given_by_the_caller():
    names = ("crm__find", "create_order", "ar_verify_chain", "read")

    assert [plugin_of(name) for name in names] == ["bundle-mcp", "bundle-mcp", "receipts", None]
    assert not sees("recall", "Honcho", deny=["honcho"])
    assert not sees("recall", "honcho", profile="coding", also_allow=["bundle-mcp"])
    assert sees("recall", "honcho", profile="coding", also_allow=["group:plugins"])


def test_allowing_write_admits_apply_patch_and_denying_it_does_not_hide_it():
    assert sees("apply_patch", allow=["write"], deny=["write"])
    assert sees("apply_patch", profile="minimal", also_allow=["write"])
    assert not sees("write", allow=["apply_patch"])


def test_denying_search_knowledge_closes_the_catalogue():
    for rules_ in ({"deny": ["Search_Knowledge"]}, {"deny": ["*_knowledge"]}, {"tools": DENIED}):
        assert not sees("search_products", **rules_)
        assert not sees("search_products", allow=["search_products"], agent=rules_)
    assert sees("search_products", allow=["search_products"])
    assert sees("search_knowledge", deny=["search_products"])


def test_an_agent_replaces_the_profile_and_also_allow_but_not_the_lists():
    assert sees("exec", profile="minimal", agent={"profile": "coding"})
    assert not sees("pdf", profile="coding", also_allow=["pdf"], agent={"also_allow": []})
    assert not sees("exec", deny=["exec"], agent={"profile": "full", "also_allow": ["exec"]})
    assert not sees("exec", allow=["read"], agent={"allow": ["exec"]})


def test_the_reason_names_the_layer_the_rule_and_the_entry():
    policy = Policy(Rules(profile="messaging"), Rules(deny=["Group:Web"]))

    assert (
        visibility(policy, "web_fetch").reason
        == "web_fetch is hidden by “Group:Web” in the agent's deny list."
    )
    assert visibility(policy, "bash").reason == (
        "exec is hidden by the shop's “messaging” profile. Add it to alsoAllow to offer it."
    )


@seeded
@given(rules, rules, st.sampled_from(["shop", "agent"]), entries, st.lists(tools, min_size=10, max_size=10))
def test_adding_a_deny_never_widens_anything(shop, agent, layer, entry, names):
    before = Policy(shop, agent)
    stricter = before.layers[layer].model_copy(update={"deny": (*before.layers[layer].deny, entry)})
    after = Policy(**before.layers | {layer: stricter})

    for tool in names:
        is_denied = covers(entry, tool) or (tool == "search_products" and covers(entry, "search_knowledge"))
        assert visibility(after, tool).visible == (visibility(before, tool).visible and not is_denied)
