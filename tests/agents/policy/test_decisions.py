import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from agents.policy.decisions import STRICTNESS, CallDetails, ToolUse, decide_call, tool_ruling
from agents.policy.presets import CUSTOMER_SERVICE
from agents.policy.rules import Limit, Mode, Policy, Rules, ToolRule

ORDER = ToolUse("create_order", for_customers=True, by_staff=False)


def mode(policy, use=ORDER, **details):
    return decide_call(policy, use, CallDetails(**details)).strictest.mode


def limited(comparison, value):
    limit = Limit(argument="total", comparison=comparison, value=value, then=Mode.DENY)
    return Policy(agent=Rules(tools={"create_order": ToolRule(limits=[limit])}))


@pytest.mark.parametrize(
    ("total", "expected"),
    [
        ("2000000", "allow"),
        ("2000000.01", "deny"),
        (3e6, "deny"),
        ("lots", "deny"),
        ("NaN", "deny"),
        (None, "allow"),
    ],
)
def test_a_limit_binds_past_its_edge_and_on_what_is_no_number(total, expected):
    assert mode(limited("above", "2000000"), values={"total": total}) == expected


def test_contains_ignores_case_and_accents():
    assert mode(limited("contains", "ruou"), values={"total": "Rượu Vang"}) == "deny"


def test_a_limit_that_cannot_work_is_refused():
    with pytest.raises(ValidationError, match="not a number"):
        limited("above", "a lot")


def test_a_staff_tool_reaches_customers_only_by_name_and_deny_still_wins():
    use, opened = (
        ToolUse("read", for_customers=False, by_staff=False),
        {"read_file": {"open_to_customers": True}},
    )

    assert tool_ruling(Policy(agent=Rules(allow=["*"], profile="full")), use).mode == "deny"
    assert tool_ruling(Policy(agent=Rules(tools=opened)), use).mode == "allow"
    assert tool_ruling(Policy(Rules(deny=["group:fs"]), Rules(tools=opened)), use).mode == "deny"


@pytest.mark.parametrize(
    ("command", "expected"), [("ls", "allow"), ("ls > a", "ask_staff"), ("wget a", "deny")]
)
def test_only_staff_confirm_a_risky_command(command, expected):
    use = ToolUse("exec", for_customers=False, by_staff=True)

    assert mode(Policy(agent=CUSTOMER_SERVICE.rules), use, command=command) == expected


tool_rules = st.builds(
    ToolRule, mode=st.sampled_from(Mode), per_day=st.none() | st.integers(0, 3), limits=st.just(())
)


@settings(derandomize=True, deadline=None)
@given(tool_rules, tool_rules, st.integers(0, 3))
def test_neither_layer_loosens_the_other(shops, agents, used):
    shop, agent = (Rules(tools={"create_order": rule}) for rule in (shops, agents))

    alone = [mode(policy, used_today=used) for policy in (Policy(shop=shop), Policy(agent=agent))]

    assert mode(Policy(shop, agent), used_today=used) == max(alone, key=STRICTNESS.index)
