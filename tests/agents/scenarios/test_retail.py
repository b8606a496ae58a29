"""The retail scenarios that ship with Keepword."""

import tomllib
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import call_command

from agents.ops.demo import create_demo
from agents.scenarios import junit, retail, runner
from agents.scenarios.state import contains

CONVERSATIONS = Path(__file__).parents[2] / "conversations"
BEYOND_THE_ROUTER = {
    "a quote with shipping",
    "a new address for an order",
    "a return",
    "báo giá kèm phí giao",
    "đổi màu sau khi đặt",
    "trả hàng lỗi",
}
WITHIN_THE_ROUTER = {"clothes": {"complaint", "unclear yes"}, "outdoor": {"another device"}}
EXAMPLE = """
name: two speakers
turns:
  - say: How much is the Sapa Mini Speaker?
    expect: {calls: [search_knowledge], reply_has: ["690"], reply_lacks: [cost]}
  - say: Cancel order 9999
    expect: {succeeded: []}
"""


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("folder", ["demo", *retail.SHOPS])
def test_the_router_keeps_passing_what_it_passes_and_silence_passes_nothing(folder):
    agent = create_demo().agents.get(slug="support") if folder == "demo" else retail.open_shop(folder)

    results = runner.run(agent, retail.scenarios_of(folder))

    expected = WITHIN_THE_ROUTER.get(folder) or {each.name for each in results} - BEYOND_THE_ROUTER
    failed = [each.first_failure for each in results if each.name in expected and each.first_failure]
    assert not failed, "\n\n".join(map(junit.transcript, failed))
    assert [each.name for each in results if each.passes_in_silence] == []
    assert [why for each in results for why in each.trials[0].end_failures if why.startswith("It ")] == []


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_first_scenario_passes_on_a_fresh_demo(tmp_path):
    create_demo()
    path, out = tmp_path / "first.yaml", StringIO()
    path.write_text(EXAMPLE)

    call_command("scenarios", "run", path, "--shop", "demo", "--agent", "support", stdout=out)

    assert out.getvalue() == "PASS two speakers\n1 passed, 0 failed\n"


@pytest.mark.parametrize("folder", retail.SHOPS)
def test_each_conversation_test_is_a_scenario_with_its_customers_words(folder):
    scenarios = {each.name.replace(" ", "-"): each for each in retail.scenarios_of(folder)}
    files = (CONVERSATIONS / folder).glob("*.toml")
    scripts = {name: each for path in files for name, each in tomllib.loads(path.read_text("utf-8")).items()}

    assert scenarios.keys() == scripts.keys()
    for name, scenario in scenarios.items():
        said = {turn.get("customer") for turn in scripts[name]["turns"]}
        assert {turn.say for turn in scenario.turns if turn.say} <= said


@pytest.mark.parametrize(
    ("text", "phrase", "is_there"),
    [
        ("₫2,490,000", "2.490", True),
        ("2490k", "2.490", True),
        ("690.000 ₫", "690000", True),
        ("24,50 $", "24.5", True),
        ("$245", "24.5", False),
        ("sizes 1, 200 left", "1200", False),
    ],
)
def test_a_figure_is_found_however_its_digits_are_grouped(text, phrase, is_there):
    assert contains(text, phrase) is is_there
