"""Comparing a draft with what is live, and publishing over a new failure."""

import json

import pytest

from agents.models import SuiteRun, policies
from agents.models.comparisons import ReasonNeeded
from agents.policy.rules import Rules
from agents.runtime import profiles
from agents.runtime.agent_settings import Profile, create_agent
from agents.scenarios import background, comparing, suite
from agents.scenarios.schema import Scenario
from audit.models import Content
from console.changes import SYSTEM, Actor
from console.installation import set_private_hosts
from tests.agents.drafts import publish_draft, save_draft
from tests.servers.models import Say

pytestmark = pytest.mark.django_db(transaction=True)
SHOP = "/shops/tea-house"
PIRATE = Profile(name="Support", soul="Be a pirate.")
NO_SEARCH = Rules(deny=("search_knowledge", "search_products"))


def add(shop, name, say="Hi", **expect):
    scenario = Scenario.model_validate({"name": name, "turns": [{"say": say, "expect": expect}]})
    return suite.save(SYSTEM, shop, None, scenario, shop.scenarios.filter(name=name).first())


def compare(candidate):
    comparison = comparing.start(candidate)
    background.run_waiting()
    return comparing.Report.of(comparison)


def compare_draft(agent, profile, key=""):
    save_draft(agent, profile, key)
    return compare(profiles.candidate_of(profiles.draft_of(agent)))


def names(pairs):
    return [each.draft.name for each in pairs]


@pytest.fixture
def greeter(agent, model):
    """An agent whose model obeys a pirate's persona, and a scenario that wants it polite."""
    model.script = [lambda request: Say("Ahoy." if "pirate" in request.text else "Welcome.")] * 30
    add(agent.shop, "polite", reply_has="Welcome")
    return agent


def test_a_comparison_sorts_the_scenarios_and_a_new_failure_takes_a_reason(greeter, signed_in):
    add(greeter.shop, "salty", reply_has="Ahoy")
    add(greeter.shop, "discreet", reply_lacks="cost")
    operator, review = signed_in("operator"), f"{SHOP}/agents/support/draft/"
    save_draft(greeter, PIRATE)
    seen = {"revision": greeter.revision}

    assert "0 of 6 results" in operator.post(review, {"do": "compare", **seen}).text
    background.run_waiting()

    page = operator.post(review, {"do": "publish", "override": " ", **seen})
    report = page.context["report"]
    groups = [names(each) for each in (report.newly_failing, report.newly_passing, report.unchanged)]
    assert groups == [["polite"], ["salty"], ["discreet"]]
    assert "Nothing was published" in page.text
    assert page.text.count("Price unknown") == 2
    both = operator.get(
        f"{SHOP}/comparisons/{page.context['comparison'].pk}/{report.newly_failing[0].draft.pk}/"
    )
    assert both.text.index("Welcome.") < both.text.index("Ahoy.")

    operator.post(review, {"do": "publish", "override": "Pirate week", **seen})
    version = greeter.versions.first()
    assert (version.number, version.newly_failing, version.override) == (2, ["polite"], "Pirate week")
    receipts = [bytes(each.data).decode() for each in Content.objects.all()]
    assert any("Pirate week" in each and "polite" in each for each in receipts)
    assert "newly failed: polite" in operator.get(f"{SHOP}/agents/support/history/").text


def test_a_failure_outlasts_an_edit_and_a_stopped_comparison_until_it_is_seen_to_pass(greeter, signed_in):
    compare_draft(greeter, PIRATE)
    draft = save_draft(greeter, Profile(name="Support", soul="Be a pirate!"))
    operator = signed_in("operator")

    page = operator.get(f"{SHOP}/agents/support/draft/").text
    assert "changed since the last comparison" in page
    assert "Newly failing in an earlier comparison" in page
    stopped = comparing.start(profiles.candidate_of(draft))
    assert "stopped early" in operator.post(f"{SHOP}/comparisons/{stopped.pk}/").text
    with pytest.raises(ReasonNeeded):
        publish_draft(greeter)

    compare_draft(greeter, Profile(name="Support", soul="Be calm."))
    save_draft(greeter, PIRATE)
    with pytest.raises(ReasonNeeded):
        publish_draft(greeter)
    save_draft(greeter, Profile(name="Support", soul="Be calm."))
    assert publish_draft(greeter).newly_failing == []


def test_a_lucky_second_try_clears_no_failure_but_a_rewritten_scenario_does(greeter, model):
    compare_draft(greeter, PIRATE)
    model.script = [Say("Welcome.")] * 4
    assert compare_draft(greeter, PIRATE).newly_failing == []
    with pytest.raises(ReasonNeeded):
        publish_draft(greeter)

    add(greeter.shop, "polite", reply_lacks="Begone")
    compare_draft(greeter, PIRATE)
    assert publish_draft(greeter).number == 2


def test_a_discarded_drafts_failure_is_not_held_against_the_next(greeter):
    compare_draft(greeter, PIRATE)
    profiles.discard_draft(SYSTEM, greeter, greeter.revision)

    save_draft(greeter, Profile(name="Mai"))

    assert publish_draft(greeter).number == 2


def test_a_drafts_key_reaches_its_own_address_alone_and_is_not_in_the_run(greeter, model):
    set_private_hosts(SYSTEM, [model.host])
    own = Profile(name="Support", provider="openai", model_name="own", model_url=model.url)

    assert names(compare_draft(greeter, own, "draft-key").unchanged) == ["polite"]

    assert ["draft-key" in str(each.headers) for each in model.requests] == [False, True]
    assert "draft-key" not in json.dumps([*SuiteRun.objects.values_list("draft", "results__result")])
    comparison = comparing.start(profiles.candidate_of(profiles.draft_of(greeter)))
    save_draft(greeter, Profile(**vars(own) | {"model_url": f"{model.url}/other"}), "other-key")
    background.run_waiting()
    assert "changed during the comparison" in comparing.Report.of(comparison).errors.pop()
    assert not any("other-key" in str(each.headers) for each in model.requests)


def test_a_shops_policy_is_compared_for_each_agent_and_takes_a_reason(agent, shop, teas, signed_in):
    for slug in ("b", "c"):
        create_agent(SYSTEM, shop, slug, Profile(name=slug))
    add(shop, "price", "How much is the Lotus Tea?", reply_has="12.50")
    operator, editor = signed_in("operator"), f"{SHOP}/policy/shop/"
    draft = {"based_on": 0, "draft": NO_SEARCH.model_dump_json(), "reason": "Quiet"}

    operator.post(editor, {"do": "compare", **draft})
    background.run_waiting()

    assert "Why publish over the new failures?" in operator.post(editor, {"do": "publish", **draft}).text
    assert policies.current(shop).number == 0
    operator.post(editor, {"do": "publish", "override": "Wrong prices", **draft})
    assert policies.current(shop).newly_failing == ["price (b)", "price (c)", "price (support)"]


def test_a_policys_failure_follows_its_authors_edits_and_holds_up_no_rollback(agent, shop, teas, rule):
    add(shop, "price", "How much is the Lotus Tea?", reply_has="12.50")
    first, base, ann = policies.current(shop, agent), rule(deny=["exec"]), Actor("user:1", "Ann")
    assert names(compare(policies.candidate_of(ann, base, NO_SEARCH)).newly_failing) == ["price"]

    edited = Rules(deny=(*NO_SEARCH.deny, "ls"))
    with pytest.raises(ReasonNeeded):
        policies.publish(ann, shop, agent, edited, "Quiet", based_on=2, override="")
    assert policies.roll_back(ann, first, based_on=2).number == 3


def test_a_rollback_to_rules_that_failed_a_comparison_goes_through_and_says_so(agent, shop, teas, rule):
    add(shop, "price", "How much is the Lotus Tea?", reply_has="12.50")
    quiet, base = rule(deny=NO_SEARCH.deny), rule(deny=["exec"])
    assert names(compare(policies.candidate_of(SYSTEM, base, quiet.rules)).newly_failing) == ["price"]

    back = policies.roll_back(SYSTEM, quiet, based_on=base.number)

    assert (back.newly_failing, back.override) == (["price"], f"Rolled back to version {quiet.number}")
