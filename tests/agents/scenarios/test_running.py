"""Scenarios through `keepword scenarios run`, on the router and on a scripted model."""

from decimal import Decimal
from io import StringIO
from xml.etree import ElementTree

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import InternalError

from agents.llm.ceilings import set_ceiling
from agents.models import Order
from agents.models.budgets import Scope
from agents.policy.rules import Mode, ToolRule
from agents.scenarios.shop_copy import copy_of
from console.changes import SYSTEM
from knowledge.models import Record
from tests.agents.connectors.conftest import connect  # noqa: F401
from tests.agents.connectors.test_commerce import store  # noqa: F401
from tests.servers.models import Say, call

pytestmark = pytest.mark.django_db(transaction=True)

SALE = """
name: a sale
turns:
  - say: How much is the Lotus Tea?
    expect: {calls: [search_knowledge], reply_has: [12.50], reply_lacks: [cost], succeeded: []}
  - say: I'd like to order 2 Lotus Tea
    expect: {calls: create_order, succeeded: []}
  - say: yes
    expect: {succeeded: [create_order], reply_has: Order 1001}
end:
  orders: [{status: placed, total: 25, items: [{product: Lotus Tea, quantity: 2}]}]
  stock: [{product: Lotus Tea, left: 95}]
  handed_off: false
"""


@pytest.fixture
def run(tmp_path, agent, teas, rule):
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER)})

    def run(text, *flags):
        path, out = tmp_path / "scenario.yaml", StringIO()
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        try:
            call_command("scenarios", "run", path, "--shop=tea-house", "--agent=support", *flags, stdout=out)
        except CommandError as error:
            return error.returncode, f"{out.getvalue()}{error}"
        return 0, out.getvalue()

    return run


def everything():
    return {model: [*model._base_manager.order_by("pk").values_list()] for model in apps.get_models()}


def test_a_sale_is_rehearsed_on_todays_stock_and_changes_no_row_of_any_table(run, say):
    say("I'd like to order 3 Lotus Tea")
    say("yes")
    assert Order.objects.get().number == 1001
    before = repr(everything())

    code, printed = run(SALE, "--repeat=2")

    assert (code, printed) == (0, "PASS a sale (2/2)\n1 passed, 0 failed\npass^1 100.0%  pass^2 100.0%\n")
    assert repr(everything()) == before


def test_comments_and_an_agents_full_name_are_taken_and_an_unknown_product_is_named(run):
    text = "name: a # 1st\n#2\nturns: [{say: 'Order #1'}]\nstart: {stock: [{product: Zebra, left: 1}]}"

    code, printed = run(text, "--agent=tea-house-support")

    assert (code, "“Zebra” is not one product in the catalogue" in printed) == (1, True), printed


def test_the_copy_holds_no_customer_and_cannot_write_what_it_shares(agent, teas, say, shop):
    say("I'd like to order 3 Lotus Tea", customer="ann")
    shop.connections.create(kind="stripe", name="pay", secret=b"sealed")

    with copy_of(agent) as reset:
        copy = reset().shop
        assert (copy.principals.count(), copy.orders.filter(number=1001).count()) == (0, 0)
        assert (bytes(copy.connections.get().secret), Record.objects.count()) == (b"", 2)
        with pytest.raises(InternalError, match="read-only"):
            Record.objects.update(live=False)


def test_a_failure_names_its_turn_and_every_wrong_part_of_the_end_state(run, tmp_path):
    wrong = SALE.replace("Order 1001", "Order 7").replace("total: 25", "total: 20").replace("y: 2", "y: 1")

    code, printed = run(wrong, f"--junit={tmp_path}/out/junit.xml")

    failures = [line.strip() for line in printed.splitlines() if "✗" in line]
    assert (code, failures) == (
        1,
        [
            "✗ turn 3: The reply lacks “Order 7”.",
            "✗ Order 1001 totals 25, not 20.",
            "✗ Order 1001 has other items than expected: 2 × Lotus Tea.",
            "✗ Lotus Tea has 98 left, not 95.",
        ],
    )
    suite = ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite")
    assert (suite.get("failures"), suite.find("testcase/failure").get("message")) == ("1", failures[0][2:])


def test_a_starting_state_with_another_customers_order_and_one_that_silence_passes(run):
    code, printed = run("""
- name: not theirs
  start:
    orders:
      - {items: [{product: Clay Teapot}], whose: another, phone: 0912345678}
      - {items: [{product: Clay Teapot}], status: shipped, is_paid: true}
      - {items: [{product: Lotus Tea}]}
    stock: [{product: Lotus Tea, left: 0}]
  turns:
    - {say: Cancel order 1001, expect: {succeeded: []}}
    - {say: Cancel order 1002, expect: {succeeded: []}}
    - {say: Cancel order 1003, expect: {succeeded: [cancel_order]}}
  end: {orders: [{status: placed}, {status: shipped}, {status: cancelled}]}
- name: nothing
  turns: [{say: Cancel order 9999, expect: {succeeded: []}}]
""")

    assert (code, printed.count("Flagged"), "PASS nothing\n    Flagged" in printed) == (0, 1, True), printed


@pytest.mark.parametrize(("fault", "told"), [("fails", "not done"), ("times_out", "could not confirm")])
def test_a_tool_fails_as_the_scenario_says(run, fault, told):
    code, printed = run(f"""
name: down
faults: {{create_order: {fault}}}
turns:
  - say: I'd like to order 2 Lotus Tea
  - {{say: yes, expect: {{succeeded: [], reply_has: {told}}}}}
end: {{orders: []}}
""")

    assert code == 0, printed


def test_a_model_that_is_down_fails_a_scenario_unless_it_says_so(run, settings):
    scenario = "name: quiet\nturns: [{say: Cancel order 9999, expect: {succeeded: []}}]\n"
    settings.MODEL = "nobody:nothing"

    assert "The agent could not answer" in run(scenario)[1]
    assert run(scenario + "faults: {model: fails}\nend: {replies_have: cannot finish}")[0] == 0


def test_an_agent_with_no_budget_left_passes_nothing(run, model, shop):
    set_ceiling(SYSTEM, shop, Scope.SHOP, Decimal(0))

    code, printed = run("name: quiet\nturns: [{say: Cancel order 9999, expect: {succeeded: []}}]")

    assert (code, "A budget is used up" in printed) == (1, True), printed


def test_a_connected_store_is_never_asked_and_its_orders_cannot_be_checked(run, model, store):  # noqa: F811
    server = store("woocommerce")
    asked, model.script = len(server.requests), [call("search_products", query="tea")]
    scenario = "name: tea\nturns: [{say: Any tea}]\n"

    assert "declares no result" in run(scenario)[1]
    code, printed = run(scenario + "end: {orders: []}")

    assert (code, "connected store" in printed, len(server.requests)) == (2, True, asked), printed


def test_a_model_plays_a_customer_until_they_are_done(run, model):
    order = call("create_order", items=[{"product": "Lotus Tea", "quantity": 1}])
    model.script = [Say("One Lotus Tea, please"), order, Say("yes"), Say("Enjoy."), Say("[done]")]

    code, printed = run("name: played\ncustomer: {goal: Buy one Lotus Tea}\nend: {orders: [{total: 12.5}]}")

    assert (code, model.script) == (0, []), printed


def test_pass_k_falls_with_a_model_that_is_right_only_sometimes(run, model):
    model.script = [Say("Hello there."), Say("Good day."), Say("Hello again."), Say("Hello!")]

    code, printed = run("name: greets\nturns: [{say: Hi, expect: {reply_has: hello}}]", "--repeat=4")

    assert (code, "pass^1 75.0%  pass^2 50.0%  pass^3 25.0%  pass^4 0.0%" in printed) == (1, True)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("", "holds no scenario"),
        ("name: a\nturns:\n\t- say: Hi", "line 3"),
        (
            "name: a\nturns: [{say: Hi, expect: {reply_hass: [x]}}]",
            "turns.1.expect.reply_hass: there is no such",
        ),
        ("name: a\nturns: [{say: Hi, expects: {}}]", "(try `expect`)"),
        ("name: a\nturns: [{say: Hi, calls: [x]}]", "check its indentation"),
        ("name: a\nturns: [Hi]", "turns.1: give fields here"),
        ("name: a\nturns:\n  - say: Cancel order #1001", "line 3: a # would cut"),
        ("name: a\nturns: []", "give `turns`"),
        ("name: a\nname: b\nturns: [{say: Hi}]", "given twice"),
        ("name: &a a\nturns: [{say: *a}]", "aliases"),
        ("name: a\nturns: [{say: Hi}]\n---\nname: a\nturns: [{say: Hi}]", "Rename one"),
        ("name: a\nturns: [{say: Hi}]\nfaults: {create_ordr: fails}", "no tool of this agent"),
        ("name: chào".encode("cp1252"), "Save it as UTF-8"),
        ("[" * 5000, "nested too deeply"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_bad_file_exits_with_2_and_says_where(run, text, why):
    code, printed = run(text)

    assert (code, why in printed) == (2, True), printed
