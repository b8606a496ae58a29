"""Choosing models in the console: the default, an agent's own and its second."""

import pytest

from agents.models import DefaultModel, FallbackModel, ReaderModel
from agents.ops import doctor
from agents.runtime.agent_settings import ModelInput, set_fallback_model
from console.changes import SYSTEM
from console.errors import Refusal
from console.installation import set_private_hosts
from tests.agents.customers import tables_containing
from tests.servers.models import Hang, ModelServer, Raw, Say, call

SYSTEM_PAGE, SHOP = "/system/model/", "/shops/tea-house"
SECOND = f"{SHOP}/agents/support/second-model/"
ROUND_TRIP = [call("look_up_price", product="tea"), lambda request: Say(request.text)]


@pytest.fixture
def claude(db):
    with ModelServer("anthropic", key="sk-ant-pasted") as server:
        server.fields = {
            "provider": "anthropic",
            "model_name": "claude-sonnet-5-5",
            "model_url": server.url,
            "model_key": server.key,
        }
        yield server


@pytest.fixture
def second(claude, agent):
    set_private_hosts(SYSTEM, [claude.host])
    set_fallback_model(SYSTEM, agent, ModelInput(**claude.fields))
    return claude


def test_the_overview_leads_the_admin_to_a_default_model_that_agents_then_use(claude, signed_in, say):
    admin = signed_in("admin")
    assert f'href="{SYSTEM_PAGE}"' in admin.get(f"{SHOP}/overview/").text
    assert SYSTEM_PAGE not in signed_in("operator").get(f"{SHOP}/overview/").text
    listed = admin.post(SYSTEM_PAGE, {**claude.fields, "model_name": "", "check": "list"}).text
    claude.script = [*ROUND_TRIP, *ROUND_TRIP]
    tested = admin.post(SYSTEM_PAGE, {**claude.fields, "check": "test"}).text
    assert "<option>claude-sonnet-5-5</option>" in listed
    assert "called a tool and answered" in tested
    assert not DefaultModel.objects.exists()

    admin.post(SYSTEM_PAGE, claude.fields)

    assert next(doctor.model(has_tables=True)).facts == {"Name": "anthropic:claude-sonnet-5-5"}
    assert say("Hi").reply == "I see."
    overview = admin.get(f"{SHOP}/overview/").text
    assert "No language model" not in overview
    assert "anthropic:claude-sonnet-5-5" in overview
    assert tables_containing([claude.key]) == set()

    admin.post(SYSTEM_PAGE, {"provider": "none"})
    assert say("Hi").turn.steps.last().model == "router"


def test_a_stored_key_is_tested_only_at_its_own_address(claude, signed_in):
    admin, without_key = signed_in("admin"), {**claude.fields, "model_key": "", "check": "list"}
    admin.post(SYSTEM_PAGE, claude.fields)

    assert "Choose from 1 model" in admin.post(SYSTEM_PAGE, without_key).text
    assert "answered 401" in admin.post(SYSTEM_PAGE, {**without_key, "model_url": f"{claude.url}/"}).text


def test_the_variable_outranks_the_console(model, claude, signed_in):
    page = signed_in("admin").post(SYSTEM_PAGE, claude.fields, follow=True).text

    assert "KEEPWORD_MODEL sets the default model" in page
    assert not DefaultModel.objects.exists()


@pytest.mark.parametrize("page", ["new-agent", "support/", "support/second-model/"])
@pytest.mark.parametrize("check", ["list", "test"])
def test_an_operators_check_keeps_to_the_outbound_rules(claude, signed_in, agent, page, check):
    said = signed_in("operator").post(f"{SHOP}/agents/{page}", {**claude.fields, "check": check}).text

    assert "is a private address. An admin can allow it" in said
    assert claude.requests == []


def test_a_merchant_cannot_check_a_model(claude, signed_in, agent):
    fields = {**claude.fields, "check": "test"}

    assert signed_in("merchant").post(f"{SHOP}/agents/support/", fields).status_code == 403


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        ([], "did not call the tool"),
        ([ROUND_TRIP[0], Raw(400, '{"error": {"message": "No signature"}}')], "No signature"),
        ([ROUND_TRIP[0], Say("")], "said nothing about its result"),
        ([Raw(401)], r"401.*KEEPWORD_MODEL_KEY"),
    ],
)
def test_the_doctor_fails_a_model_that_cannot_finish_a_call(model, script, fault):
    model.script = [*script]

    with pytest.raises(Refusal, match=fault):
        next(doctor.model(has_tables=False))


def test_the_doctor_warns_of_a_model_that_ignores_the_result(model):
    model.script = [ROUND_TRIP[0], Say("It is cheap.")]

    assert next(doctor.model(has_tables=False)).tone == "warn"


def test_an_operator_sets_and_removes_a_second_model(claude, signed_in, agent):
    operator = signed_in("operator")

    page = operator.post(SECOND, claude.fields, follow=True).text
    assert "When it is down, <code>anthropic:claude-sonnet-5-5</code> answers" in page
    assert tables_containing([claude.key]) == set()

    operator.post(SECOND, {"provider": "none"})
    assert not FallbackModel.objects.exists()


def test_an_operator_sets_and_removes_a_reader(model, claude, signed_in, agent):
    operator, page = signed_in("operator"), f"{SHOP}/agents/support/reader/"

    assert (
        "<code>anthropic:claude-sonnet-5-5</code> lists"
        in operator.post(page, claude.fields, follow=True).text
    )
    assert tables_containing([claude.key]) == set()

    operator.post(page, {"provider": "none"})
    assert not ReaderModel.objects.exists()


@pytest.mark.parametrize("fault", [Raw(503), Raw(402, '{"error": {"message": "No credit"}}'), Hang])
def test_the_second_model_finishes_the_turn_and_the_overview_says_so(
    model, second, teas, say, shop, settings, fault
):
    settings.MODEL_TIMEOUT = "5" if fault is Hang else "60"
    model.script = [call("search_knowledge", query="lotus"), fault]
    second.script = [call("get_order"), Say("It is $12.50.")]

    said = say("The lotus tea?")

    assert said.reply == "It is $12.50."
    assert [step.model.split(":")[0] for step in said.turn.steps.all()] == [
        "openai",
        "anthropic",
        "anthropic",
    ]
    assert (len(model.requests), second.refusals) == (2, [])
    assert "Meanwhile the second model answers" in shop.problems.get().detail
    assert "default-model-key" not in str(second.requests)

    assert say("Thanks").turn.steps.get().model == "openai:scripted"
    assert not shop.problems.exists()


def test_when_both_models_fail_both_are_quoted(model, second, say, shop):
    model.script = [Raw(200, '{"error": {"message": "First fault"}}')] * 3
    second.script = [Raw(200, '{"error": {"message": "Second fault"}}')] * 3

    assert say("Hi").reply.startswith("Sorry")
    assert "“First fault” Then anthropic:claude-sonnet-5-5 failed" in shop.problems.get().detail
    assert "“Second fault”" in shop.problems.get().detail
    assert len(model.requests) + len(second.requests) == 3


def test_the_router_can_be_the_second_model(model, agent, teas, say):
    set_fallback_model(SYSTEM, agent, ModelInput("router"))
    model.script = [Raw(500)]

    assert "$12.50" in say("How much is the Lotus Tea?").reply
