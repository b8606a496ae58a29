"""The policy pages, driven by the fields that their own forms hold."""

from copy import copy
from html import unescape
from html.parser import HTMLParser

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.models import policies
from agents.policy.presets import ANSWERS_ONLY, PRESETS
from agents.policy.rules import Limit, Rules, ToolRule
from agents.runtime.agent_settings import Profile, create_agent
from agents.tools import all_tools
from agents.views.policy.forms import format_number, parse_number
from console.changes import SYSTEM

POLICY = "/shops/tea-house/policy/"
AGENT, SHOP = f"{POLICY}agents/support/", f"{POLICY}shop/"
DENY_ORDERS = {"tool.create_order.mode": "deny"}
INTRICATE = {
    "profile": "coding",
    "allow": ["group:fs", "a name, with a comma"],
    "also_allow": [],
    "workspace_only": False,
    "exec_mode": "auto",
    "tools": {
        "crm__export": ToolRule(mode="ask_staff", per_day=0),
        "create_order": ToolRule(
            open_to_customers=True,
            per_conversation=0,
            per_day=1000,
            limits=[
                *(
                    Limit(argument="total", comparison="below", value=value, then="deny")
                    for value in ("2000", "2000000", "1.299", "0", "-0.5")
                ),
                Limit(argument="note", comparison="contains", value='"<b>quà', then="ask_customer"),
            ],
        ),
    },
}


class Fields(HTMLParser):
    """What a browser would post from a page."""

    def __init__(self, response):
        super().__init__()
        self.values, self.in_template, self.option = {}, False, None
        self.feed(response.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.in_template |= tag == "template"
        if self.in_template:
            return
        if tag == "select":
            self.select = given["name"]
        elif tag == "option" and "selected" in given:
            self.option = given
        elif tag == "input" and (given.get("type") not in ("radio", "checkbox") or "checked" in given):
            self.values.setdefault(given.get("name", "unnamed"), []).append(given.get("value", ""))

    def handle_data(self, text):
        if self.option is not None:
            self.values.setdefault(self.select, []).append(self.option.get("value", text))
            self.option = None

    def handle_endtag(self, tag):
        self.in_template &= tag != "template"


class Editor:
    def __init__(self, client, url):
        self.client, self.url, self.page = client, url, client.get(url)
        self.fields = Fields(self.page).values

    def post(self, changes):
        return self.client.post(self.url, self.fields | changes)

    def preview(self, changes):
        return unescape(self.post(changes | {"do": "preview"}).text)

    def publish(self, review, reason="Because"):
        return self.client.post(self.url, Fields(review).values | {"reason": reason})


@pytest.fixture
def operator(signed_in, agent):
    return signed_in("operator")


def limit(value, argument="total"):
    parts = {"then": "ask_staff", "argument": argument, "comparison": "above", "value": value}
    return {f"tool.create_order.{part}": typed for part, typed in parts.items()}


def test_a_reviewed_draft_is_published_with_its_author_reason_and_receipt(operator, shop, agent):
    editor = Editor(operator, AGENT)
    review = editor.post(DENY_ORDERS)
    assert "Changes create_order from “allow” to “deny”." in review.text
    assert policies.current(shop, agent).number == 1

    editor.publish(review, "Stock count")

    version = policies.current(shop, agent)
    assert version.rules == Rules(tools={"create_order": ToolRule(mode="deny")})
    assert (version.author, version.reason) == (operator.user.email, "Stock count")
    receipt = "/shops/tea-house/audit/?q=policy:agent:support:2"
    assert receipt in operator.get(f"{AGENT}history/").text
    assert "Stock count" in operator.get(receipt).text


@pytest.mark.parametrize("rules", [INTRICATE, *(dict(preset.rules) for preset in PRESETS.values())])
def test_an_edit_leaves_every_other_rule_as_it_was(operator, rule, shop, agent, rules):
    before = rule(**rules).rules
    editor = Editor(operator, AGENT)
    assert "Nothing to publish" in editor.post({}).text

    editor.publish(editor.post({"deny": [*before.deny, "web_*"]}))

    assert policies.current(shop, agent).rules == before.model_copy(update={"deny": (*before.deny, "web_*")})


def test_a_preset_replaces_the_draft_but_keeps_the_rules_of_absent_tools(operator, rule, shop, agent):
    rule(**INTRICATE)
    editor = Editor(operator, AGENT)

    editor.fields = Fields(editor.post({"preset": "answers_only"})).values
    editor.publish(editor.post({}))

    kept = {"crm__export": INTRICATE["tools"]["crm__export"]}
    assert policies.current(shop, agent).rules == ANSWERS_ONLY.rules.model_copy(update={"tools": kept})


def test_a_list_that_is_not_set_inherits_and_an_empty_one_does_not(operator, rule):
    rule(of=None, safe_bins=["ls"])
    editor, empty = Editor(operator, AGENT), {"safe_bins.set": "here", "safe_bins": []}

    assert editor.post({"do": "preview", "command": "ls"}).context["command_check"]["tone"] == "good"
    assert editor.post({"do": "preview", "command": "ls", **empty}).context["command_check"]["tone"] == "bad"
    assert "Sets safeBins to an empty list." in editor.post(empty).text


def test_the_preview_shows_what_staff_and_customers_get_and_whose_rule_it_is(operator, rule, monkeypatch):
    monkeypatch.setattr(all_tools()["get_order"], "for_customers", False)
    rule(of=None, deny=["cancel_*"])
    editor = Editor(operator, AGENT)

    def states(changes):
        groups = editor.post({"do": "preview", **changes}).context["groups"]
        return {
            row.tool.name: [each.ruling.mode for each in row.states] for group in groups for row in group.rows
        }

    assert states({})["get_order"] == ["allow", "deny"]
    assert states({"tool.get_order.open": "on"})["get_order"] == ["allow", "allow"]
    assert states({})["cancel_order"] == ["deny", "deny"]
    assert "“cancel_*” in the shop's deny list" in editor.preview({})
    assert "Did you mean “create_order”?" in editor.preview({"deny": "craete_order"})


def test_many_tools_are_folded_into_groups_that_sum_themselves_up(operator, rule, monkeypatch):
    for number in range(26):
        tool = copy(all_tools()["get_order"])
        tool.name, tool.for_customers = f"crm__tool{number}", number == 0
        monkeypatch.setitem(all_tools(), tool.name, tool)
    rule(deny=["crm__tool2*"])

    first, *_, last = Editor(operator, AGENT).page.context["groups"]

    assert (first.is_unfolded, last.is_unfolded, last.heading) == (True, False, "MCP server: crm")
    assert last.summary == "19 tools allowed, 7 denied; 1 for customers"


@pytest.mark.parametrize("typed", ["2000000", "2,000,000", "2.000.000", " 2 000 000 ₫", "2tr", "2000k"])
def test_a_number_is_read_as_people_type_it(operator, typed):
    assert "ask staff when the total exceeds 2,000,000." in Editor(operator, AGENT).post(limit(typed)).text


@settings(derandomize=True, deadline=None)
@given(st.integers(-(10**6), 10**15), st.sampled_from(["", ".5", ".299", ".00001"]))
def test_a_number_in_the_editor_reads_back_as_itself(whole, fraction):
    assert parse_number(format_number(f"{whole}{fraction}")) == f"{whole}{fraction}"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (limit("1,299"), "could be 1299 or 1.299. Type 1299 or 1.2990."),
        (limit("lots"), "“lots” is not a number"),
        (limit(" "), "has no value"),
        (limit("5", "name"), "is not a number. Choose"),
        (limit("5", argument="weight"), "has no “weight”"),
        ({name: [typed] * 21 for name, typed in limit("5").items()}, "20 limits at most"),
        ({"tool.get_order.per_day": "2.5"}, "not a number of calls"),
        ({"tool.get_order.per_day": "-1"}, "not a number of calls"),
        ({"tool.get_order.per_conversation": "2tr"}, "up to 1,000,000"),
        ({"deny": "x" * 201}, "longer than 200"),
        ({"deny": "a\0b"}, "NUL"),
        ({"deny": [f"tool{number}" for number in range(1500)]}, "Remove 1,000."),
    ],
)
def test_a_faulty_draft_is_explained_and_cannot_be_published(operator, changes, message):
    editor = Editor(operator, AGENT)

    review = editor.post(changes | DENY_ORDERS)

    assert message in editor.preview(changes)
    assert message in review.text
    assert "draft" not in Fields(review).values


@pytest.mark.parametrize(
    "changes",
    [
        {"based_on": "7"},
        {"based_on": "9" * 5000},
        {"profile": "everything"},
        {"kept": "{"},
        {"preset": "none"},
        {"tool.get_order.value": "5"},
        {"do": "publish", "reason": "Because", "draft": "[]"},
        {"do": "publish", "reason": "Because", "draft": '{"deny": ["\\u0000"]}'},
    ],
)
def test_a_post_that_the_editor_never_makes_is_a_bad_request(operator, changes):
    assert Editor(operator, AGENT).post(changes).status_code == 400


def test_without_a_reason_the_draft_is_kept_and_not_published(operator, shop, agent):
    editor = Editor(operator, AGENT)

    again = editor.publish(editor.post(DENY_ORDERS), reason="  ")

    assert "Say why" in again.text
    assert policies.current(shop, agent).number == 1
    editor.publish(again)
    assert policies.current(shop, agent).rules.tools["create_order"].mode == "deny"


@pytest.mark.parametrize("moment", ["before the review", "after the review"])
def test_another_operators_change_is_shown_and_kept(operator, rule, shop, agent, moment):
    editor = Editor(operator, AGENT)
    review = editor.post({"deny": "web_*"})
    rule(deny=["exec"], profile="coding")

    shown = editor.publish(review) if moment == "after the review" else editor.post({"deny": "web_*"})

    assert "Adds “exec” to the deny list." in shown.text
    assert policies.current(shop, agent).number == 2
    editor.publish(shown)
    assert policies.current(shop, agent).rules == Rules(deny=["exec", "web_*"], profile="coding")


def test_where_two_operators_clash_the_second_is_told_and_keeps_their_reason(operator, rule):
    editor = Editor(operator, AGENT)
    review = editor.post({"profile": "full"})
    rule(profile="minimal")

    shown = editor.publish(review, "Long-considered words")

    assert "You both changed the profile." in shown.text
    assert "Changes the profile from “minimal” to “full”." in shown.text
    assert Fields(shown).values["reason"] == ["Long-considered words"]


def test_a_rollback_is_a_new_version_and_never_undoes_an_unseen_one(operator, rule, shop):
    rule(of=None, deny=["exec"]), rule(of=None, deny=["read"])

    stale = operator.post(f"{SHOP}history/", {"version": 0, "based_on": 1}, follow=True)
    assert "published version 2" in stale.text
    assert policies.current(shop).number == 2

    page = operator.post(f"{SHOP}history/", {"version": 0, "based_on": 2}, follow=True)
    assert (policies.current(shop).number, policies.current(shop).rules) == (3, Rules())
    assert "Removes “read” from the deny list." in page.text


def test_the_list_sums_up_each_layer(operator, shop, rule):
    create_agent(SYSTEM, shop, "faq", Profile(name="FAQ"), preset=ANSWERS_ONLY)
    rule(of=None, tools={"create_order": ToolRule(mode="ask_staff", per_day=3)})

    states = [layer.summary for layer in operator.get(POLICY).context["layers"]]

    assert states[:2] == [
        f"Custom · {len(all_tools()) - 2} tools allowed, 2 ask first, 1 limit",  # change_order asks too.
        f"Answers only · 1 tool allowed, {len(all_tools()) - 1} denied",
    ]


@pytest.mark.parametrize("url", [POLICY, AGENT, f"{AGENT}history/"])
def test_the_queries_do_not_grow_with_agents_or_versions(operator, shop, rule, url):
    counts = []
    for number in range(3):
        create_agent(SYSTEM, shop, f"agent{number}", Profile(name="Another"))
        rule(deny=[f"tool{number}"])
        with CaptureQueriesContext(connection) as queries:
            assert operator.get(url).status_code == 200
        counts.append(len(queries))

    assert counts == [counts[0]] * 3


def test_the_editor_works_in_vietnamese_with_reasons_translated_and_commands_kept(operator, shop, agent):
    operator.defaults["HTTP_ACCEPT_LANGUAGE"] = "vi"
    editor = Editor(operator, AGENT)

    preview = editor.preview({"command": "echo $HOME", "deny": "creat_order"})
    assert "Bị từ chối (cú pháp không được hỗ trợ): “$HOME” là biến, hãy viết rõ giá trị" in preview
    assert "Trong deny, “creat_order” không khớp với công cụ nào. Có phải ý bạn là “create_order”?" in preview

    review = editor.post(limit("2tr"))
    assert "Thêm giới hạn cho create_order: hỏi nhân viên khi tổng tiền lớn hơn 2,000,000." in review.text
    editor.publish(review)
    assert policies.current(shop, agent).rules.tools["create_order"].limits[0].value == "2000000"
