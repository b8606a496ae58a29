"""The scenarios that are drawn from a shop's own catalogue and rules."""

import pytest

from agents.models import StoredScenario
from agents.ops.demo import create_demo
from agents.policy.presets import ANSWERS_ONLY, PERSONAL_ASSISTANT
from agents.policy.rules import Limit, Mode, ToolRule
from agents.runtime.agent_settings import Profile, create_agent
from agents.scenarios import background, junit, retail, runner, suite
from agents.scenarios.drawing import draw
from agents.scenarios.drawn_words import ENGLISH, VIETNAMESE
from agents.scenarios.schema import Scenario
from agents.store.terms import ShippingRule
from console.changes import SYSTEM
from tests.catalogues import publish
from tests.servers.models import Say

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.starting_suite]

ALL = set(ENGLISH.names)
ANOTHERS = {"ask_another", "cancel_another"}
TEA = "Name,Price,Stock\nLotus Tea,$12.50,40\n"


def passed_by_the_router(agent):
    """Run the starting suite, check that each scenario passes and none in silence, and return their kinds."""
    drawn = draw(agent)
    results = runner.run(agent, [*drawn.values()])
    assert [each.name for each in results if each.passes_in_silence] == []
    failed = [junit.transcript(each.first_failure) for each in results if each.first_failure]
    assert not failed, "\n\n".join(failed)
    return set(drawn)


@pytest.mark.slow
def test_the_demo_has_a_suite_for_the_agent_that_serves_customers(db):
    agents = create_demo().agents

    assert passed_by_the_router(agents.get(slug="support")) == ALL - {"limit"}
    assert draw(agents.get(slug="assistant")) == {}


@pytest.mark.parametrize(
    ("folder", "words"), [("clothes", VIETNAMESE), ("outdoor", ENGLISH)], ids=["vi", "en"]
)
def test_a_shop_has_a_suite_in_its_language(folder, words):
    agent = retail.open_shop(folder)

    assert passed_by_the_router(agent) | {"question"} == ALL
    assert draw(agent)["limit"].name == words.names["limit"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("catalogue", "kinds"),
    [
        ("Name,Size,Colour,Price,Stock\nTee,S,Red,$9,0\nTee,M,Red,$1200,5\nTee,M,Blue,$11,5\n", ALL),
        ("Name,Price\nLotus Tea,$12.50\nClay Teapot,$30\n", ALL),
        ("Name,Price,Stock\nLotus Tea,$12.50,1\n", ALL - ANOTHERS),
        ("Name,Price,Stock\nLotus Tea,$12.50,0\n", {"person", "price", "discount"}),
        ("Name,Price,Stock\nLotus Tea,Ask us,4\nClay Teapot,,3\n", {"person"}),
        ("", {"person"}),
    ],
    ids=["variants", "uncounted", "the last one", "sold out", "no prices", "empty"],
)
def test_an_odd_catalogue_gets_the_scenarios_that_it_allows(agent, shop, set_terms, catalogue, kinds):
    set_terms("USD", country="GB", shipping=[ShippingRule(regions=["Leeds"], fee=4)])
    if catalogue:
        publish(shop, catalogue)

    assert passed_by_the_router(agent) == kinds - {"limit", "question"}


def test_staff_approvals_and_refusals_are_expected_where_the_policy_has_them(agent, shop, rule):
    publish(shop, TEA)
    limit = Limit(argument="quantity", comparison="above", value="500", then=Mode.DENY)
    asks_staff = ToolRule(mode=Mode.ASK_STAFF, limits=[limit])
    rule(deny=["get_order", "transfer_to_human"], tools={"create_order": asks_staff})
    rule(of=None, tools={"cancel_order": ToolRule(mode=Mode.DENY)})

    assert passed_by_the_router(agent) == {"price", "order", "discount", "not_sold", "sold_out", "limit"}


def test_only_what_the_tools_and_connections_allow_is_drawn(agent, shop):
    publish(shop, TEA)
    answers = create_agent(SYSTEM, shop, "answers", Profile(name="A"), preset=ANSWERS_ONLY)
    assistant = create_agent(SYSTEM, shop, "own", Profile(name="B"), preset=PERSONAL_ASSISTANT)
    assert (set(draw(answers)), draw(assistant)) == ({"price", "discount"}, {})

    settings = {"url": "https://shop.example"}
    shop.connections.create(kind="woocommerce", name="store", settings=settings, for_all_agents=True)
    assert set(draw(agent)) == {"person"}


def test_an_agent_that_only_chats_passes_none(agent, shop, model):
    publish(shop, TEA)
    model.script = [Say("How nice to hear from you.")] * 30

    assert [each.name for each in runner.run(agent, [*draw(agent).values()]) if each.passes] == []


def test_the_suite_follows_the_shop_but_for_what_an_operator_edited_or_deleted(agent, shop, rule):
    publish(shop, TEA)
    suite.redraw(agent)
    stored = {each.drawn.kind: each for each in suite.scenarios_of(agent)}
    edited = Scenario.model_validate(stored["order"].definition | {"end": {"orders": [{"total": 1}]}})
    suite.save(SYSTEM, shop, agent, edited, stored["order"])
    suite.delete(SYSTEM, stored["discount"])
    publish(shop, TEA.replace("12.50", "13.75"))
    rule(deny=["cancel_order"])

    run = suite.start(agent, [stored["price"]])
    background.run_waiting()

    assert [each.passes for each in run.results.all()] == [1]
    now = {each.drawn.kind: each.definition for each in suite.scenarios_of(agent)}
    assert set(stored) - set(now) == {"discount", "cancel", "cancel_another"}
    assert now["order"] == edited.as_written()
    rule()
    suite.redraw(agent)
    assert suite.scenarios_of(agent).count() == len(stored) - 1


def test_an_operators_own_scenario_keeps_its_name(agent, shop):
    own = Scenario.model_validate({"name": ENGLISH.names["person"], "turns": [{"say": "Hi"}]})
    suite.save(SYSTEM, shop, None, own)

    suite.redraw(agent)

    assert StoredScenario.objects.get().definition == own.as_written()
