import json

import pytest

from agents.openclaw.comparison import Abilities, compare_safe_bins, gained_abilities
from agents.openclaw.config.reader import read_config
from agents.policy.rules import Mode, Policy, Rules
from agents.policy.visibility import visibility
from console.errors import Refusal
from tests.agents.policy.samples import OLDER, SHARED, needs_samples


def read(text):
    return read_config(text.encode())


def findings(text):
    return {finding.key: finding.sentence for finding in read(text).findings}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, line_end):
    config = read_config(OLDER.replace("\n", line_end).encode(encoding))

    assert config.shop.rules == Rules(
        deny=["gateway", "CRON", "image"],
        also_allow=[],
        safe_bins=["ls", "wc", "jq", "python3"],
        exec_mode="ask",
    )
    assert [(agent.id, agent.name) for agent in config.agents] == [
        ("support", "Quầy trà"),
        ("night-shift", "night-shift"),
    ]
    assert config.findings == read(OLDER).findings


def test_bytes_that_are_not_utf8_are_reported():
    config = read_config("{\n// café\ntools: {deny: ['exec'], exec: {mode: 'ask'}}}".encode("cp1252"))

    assert config.shop.rules.deny == ("exec",)
    assert [(each.line, each.key) for each in config.findings] == [(2, "encoding")]


@pytest.mark.parametrize(
    ("shop", "agent", "mode"),
    [
        ({}, {}, "allowlist"),
        ({"security": "deny", "ask": "always"}, {}, "deny"),
        ({"security": "allowlist"}, {}, "allowlist"),
        ({"security": "allowlist", "ask": "on-miss"}, {}, "ask"),
        ({"security": "full", "ask": "on-miss"}, {}, "full"),
        ({"security": "full", "ask": "always"}, {}, "ask"),
        ({"security": "full"}, {"ask": "off"}, "full"),
        ({"mode": "ask"}, {"security": "allowlist"}, "ask"),
        ({"mode": "ask"}, {"ask": "off"}, "allowlist"),
        ({"mode": "full"}, {"mode": "auto"}, "auto"),
    ],
)
def test_security_and_ask_become_a_mode(shop, agent, mode):
    document = {"tools": {"exec": shop}, "agents": {"entries": {"a": {"tools": {"exec": agent}}}}}

    assert read(json.dumps(document)).policy("a").exec_mode == mode


def test_asking_always_becomes_a_rule_to_ask_staff():
    assert read("{tools: {exec: {ask: 'always'}}}").shop.rules.tools["exec"].mode is Mode.ASK_STAFF


def test_what_has_no_effect_is_reported_and_never_followed(monkeypatch, tmp_path):
    monkeypatch.setenv("TOOL", "read")
    (tmp_path / "more.json").write_text("{deny: ['ls']}")
    text = f"""{{ Tools: 1, tools: {{
        $include: '{tmp_path}/more.json', denny: ['write'], deny: ['exec'], deny: ['${{TOOL}}', ' '],
        allow: ['web_serach'], byProvider: {{}}, toolsBySender: {{}}, sandbox: {{}}, exec: {{mode: 'ask'}},
    }} }}"""
    found = findings(text)

    assert read(text).shop.rules.deny == ("${TOOL}",)
    assert found["Tools"].endswith("Did you mean “tools”?")
    assert found["tools.denny"].endswith("Did you mean “deny”?")
    assert found["tools.allow"].endswith("Did you mean “web_search”?")
    assert "never expanded" in found["tools.deny[0]"]
    assert "not followed" in found["tools.$include"]
    assert all("not applied" in found[f"tools.{key}"] for key in ("byProvider", "toolsBySender", "sandbox"))
    assert any("Written 2 times" in each.sentence for each in read(text).findings)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (" \n", "is empty"),
        ("[]", "must hold one object"),
        ("{\ntools: []}", "On line 2, tools must be an object"),
        ("{tools: {deny: 'exec'}}", "tools.deny must be a list"),
        ("{tools: {deny: ['a',\n7]}}", "On line 2, tools.deny[1] must be text"),
        ("{tools: {deny: ['a\\0']}}", "tools.deny[0] must be plain text"),
        ("{tools: {profile: 'codng'}}", "Did you mean “coding”?"),
        ("{tools: {profile: '${P}'}}", "never expanded"),
        ("{tools: {fs: {workspaceOnly: 'false'}}}", "tools.fs.workspaceOnly must be true or false"),
        ("{tools: {exec: {mode: 'ask', ask: 'off'}}}", "tools.exec.mode cannot stand beside"),
        ("{agents: {list: [{name: 'A'}]}}", "agents.list[0].id must be plain text"),
        ("{agents: {list: [{id: 'a'}], entries: {A: {}}}}", "is also another agent's"),
        ("{tools: {deny: [" + "'a'," * 501 + "]}}", "tools.deny is too long"),
        (json.dumps({"agents": {"entries": {f"a{n}": {} for n in range(201)}}}), "more than 200 agents"),
        ("{}" + " " * 2**20, "over 1 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_that_cannot_be_used_says_why(text, error):
    with pytest.raises(Refusal) as refusal:
        read(text)

    assert error in str(refusal.value)


def test_a_rule_for_a_servers_tool_is_said_to_miss_our_own_of_that_name():
    assert findings("{tools: {deny: ['shop__create_*']}}")["tools.deny"].endswith("add “create_*”.")
    assert "tools.deny" not in findings("{tools: {deny: ['shop__create_*', 'create_*', 'wiki__*']}}")


def test_a_flood_of_unknown_keys_is_cut_short_and_says_so():
    found = read(json.dumps({f"key{number}": 1 for number in range(5000)})).findings

    assert len(found) == 100
    assert found[-1].sentence.endswith("Only the first 100 findings are listed.")


def test_each_safe_bin_is_explained_here_and_in_openclaw():
    config = read(OLDER.replace("'jq'", "'jq', 'reboot'"))
    by_name = {
        name: each for each in compare_safe_bins(config.policy(), config.shop) for name in each.programs
    }

    assert "no argument profile" in by_name["ls"].in_openclaw
    assert "Only as a filter" in by_name["wc"].in_openclaw
    assert "never counts" in by_name["jq"].in_openclaw
    assert "any code" in by_name["python3"].here
    assert [name for name, each in by_name.items() if not each.is_wider] == ["reboot"]


def test_without_a_mode_openclaw_runs_anything_so_nothing_is_wider_here():
    config = read("{tools: {exec: {safeBins: ['ls']}}}")
    [reading] = compare_safe_bins(config.policy(), config.shop)

    assert (reading.is_wider, "restricts nothing" in reading.in_openclaw) == (False, True)


def test_only_what_is_new_counts_as_permitted():
    before = Policy(Rules(deny=["read"], safe_bins=["ls"], workspace_only=True))
    after = Policy(Rules(safe_bins=["ls", "git"], exec_mode="full"))

    assert gained_abilities(before, after, ["read", "exec"]) == Abilities(
        ("read",), ("git",), ("any program, listed or not", "paths outside the workspace")
    )
    assert not gained_abilities(after, before, ["read", "exec"])


@needs_samples
@pytest.mark.parametrize(
    ("name", "unknown", "agent", "visible", "hidden"),
    [
        ("home-discord", {"notes", "tools.denny"}, None, "web_fetch", "message"),
        (
            "platform-team",
            {"x-owner", "agents.entries.reviewer.costCentre"},
            "reviewer",
            "pdf",
            "ar_verify_chain",
        ),
        ("support-desk", {"hosting", "tools.exec.note"}, "faq", "read", "view_image"),
    ],
)
def test_the_sample_files_read_as_their_comments_say(name, unknown, agent, visible, hidden):
    config = read_config((SHARED / f"configs/{name}.openclaw.json").read_bytes())

    assert {each.key for each in config.findings if "Unknown key" in each.sentence} == unknown
    assert [visibility(config.policy(agent), tool).visible for tool in (visible, hidden)] == [True, False]
