import json
import re

import json5
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.openclaw.config.reader import read_config
from agents.openclaw.config.writer import describe_omissions, fresh_file, tools_block, updated_file
from agents.policy.presets import CUSTOMER_SERVICE
from agents.policy.rules import ExecMode, Mode, Policy, Rules, ToolRule
from agents.policy.tool_names import canonical_name
from agents.policy.visibility import visibility
from tests.agents.policy.samples import OLDER, SHARED, needs_samples, rules, seeded, tools

PLAIN = json.dumps(json5.loads(OLDER), indent=2)
CRAMPED = """{tools:{profile/*1*/:'full'/*2*/,deny:['a'//3
,'pdf'/*4*/],deny:[//5
'cron','',],fs:null,alsoAllow:[//6
'tts'],exec:{//7
}//8
},agents:{entries:{support:{},'night-shift':{tools:{exec:{mode:'ask'//9
}}}}}}"""
valid_rules = rules.filter(lambda each: not (each.allow and each.also_allow))


def export(data, **changes):
    config = read_config(data)
    agents = {agent.id: agent.block.rules for agent in config.agents}
    return updated_file(data, config.shop.rules.model_copy(update=changes), agents)


def meaning(layer):
    lists = {key: getattr(layer, key) for key in ("allow", "also_allow", "deny", "safe_bins")}
    return layer.model_dump() | {key: each and set(map(canonical_name, each)) for key, each in lists.items()}


def comments(text):
    return re.findall(r"//[^\r\n]*|/\*.*?\*/", text)


@pytest.mark.parametrize(
    "data",
    [
        OLDER.encode("utf-8-sig"),
        OLDER.replace("\n", "\r\n").encode("utf-16"),
        OLDER.encode("cp1258", "replace"),
        CRAMPED.encode(),
        b"{}",
        b"{tools: {allow: ['read'], alsoAllow: ['pdf'], exec: {security: 'FULL', ask: 'always'}}}",
    ],
    ids=range(6),
)
def test_an_untouched_import_exports_byte_for_byte(data):
    assert export(data) == data


@needs_samples
def test_the_sample_files_export_byte_for_byte_and_survive_an_edit():
    files = [path.read_bytes() for path in (SHARED / "configs").iterdir()]

    assert [export(data) for data in files] == files != []
    for data in files:
        expected = json5.loads(data)
        expected["tools"].setdefault("fs", {})["workspaceOnly"] = False
        assert json5.loads(export(data, workspace_only=False)) == expected


def test_an_edit_changes_only_what_changed(monkeypatch):
    monkeypatch.setenv("DISCORD_TOKEN", "leaked")

    text = export(OLDER.encode(), deny=("cron", "gateway", "web_*"), exec_mode=ExecMode.ALLOWLIST).decode()

    assert text == (
        OLDER.replace(" 'image',\n", '\n      "web_*",\n')
        .replace("'on-miss'", '"off"')
        .replace("security: 'allowlist' }", """security: 'allowlist', "ask": "on-miss" }""")
    )


@seeded
@given(
    st.sampled_from([OLDER, OLDER.replace("\n", "\r\n"), PLAIN, CRAMPED]),
    valid_rules,
    valid_rules,
    valid_rules,
)
def test_any_edit_reads_back_and_keeps_comments_and_other_keys(text, shop, first, second):
    exported = updated_file(text.encode(), shop, {"support": first, "night-shift": second})
    config = read_config(exported)

    layers = [config.shop.rules, *(agent.block.rules for agent in config.agents)]
    assert list(map(meaning, layers)) == list(map(meaning, [shop, first, second]))
    assert comments(exported.decode()) == comments(text)
    if text == PLAIN:
        assert json.loads(exported)["channels"] == {"discord": {"token": "${DISCORD_TOKEN}"}}


@seeded
@given(valid_rules, valid_rules)
def test_a_fresh_file_reads_back_with_nothing_unknown(shop, agent):
    config = read_config(fresh_file(shop, {"support": agent}))

    assert meaning(config.shop.rules) == meaning(shop) | {"exec_mode": Policy(shop).exec_mode}
    assert meaning(config.agents[0].block.rules) == meaning(agent)
    assert [each for each in config.findings if "matches no tool" not in each.sentence] == []


def test_a_fresh_file_holds_only_what_openclaw_accepts_and_the_rest_is_reported():
    own = {"image": ToolRule(mode=Mode.DENY), **CUSTOMER_SERVICE.rules.tools}
    agent = Rules(allow=["read_file"], also_allow=["pdf"], tools=own)

    assert json.loads(fresh_file(Rules(), {"support": agent, "idle": Rules()})) == {
        "tools": {"exec": {"mode": "allowlist"}},
        "agents": {
            "entries": {
                "support": {"tools": {"allow": ["read"], "alsoAllow": [], "deny": ["view_image"]}},
                "idle": {},
            }
        },
    }
    approvals, clash = describe_omissions(agent)
    assert approvals.endswith("create_order, cancel_order, request_return.")
    assert "alsoAllow is emptied" in clash


def test_asking_always_stays_until_the_rule_for_exec_goes():
    data = b"{tools: {exec: {security: 'allowlist', ask: 'always'}}}"

    assert b"'always'" in export(data, deny=("pdf",))
    assert json5.loads(export(data, tools={}))["tools"]["exec"] == {"security": "allowlist", "ask": "on-miss"}


@seeded
@given(rules, rules, st.lists(tools.filter(lambda name: name != "unheard_of"), min_size=10, max_size=10))
def test_the_effective_block_shows_the_same_tools_as_both_layers(shop, agent, names):
    policy = Policy(shop, agent)
    flat = read_config(json.dumps({"tools": tools_block(policy, ["shop__create_order"])}).encode()).policy()

    assert [visibility(flat, name).visible for name in names] == [
        visibility(policy, name).visible for name in names
    ]
    assert (flat.exec_mode, flat.safe_bins) == (policy.exec_mode, policy.safe_bins)
