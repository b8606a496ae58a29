"""Drafts and versions of an agent's persona and model."""

from importlib import import_module

import pytest
from django.apps import apps

from agents.models import ProfileVersion
from agents.runtime import profiles
from agents.runtime.agent_settings import Profile, create_agent
from audit.models import Content
from console.changes import SYSTEM
from console.secrets import unseal
from tests.agents.drafts import publish_profile, save_draft

PAGE = "/shops/tea-house/agents/support/"
REVIEW, HISTORY = f"{PAGE}draft/", f"{PAGE}history/"
OWN_MODEL = {"name": "Mai", "provider": "openai", "model_name": "m", "model_url": "https://a.example/v1"}
ELSEWHERE = {**OWN_MODEL, "model_url": "https://b.example/v1"}


def post(client, agent, url, **fields):
    agent.refresh_from_db()
    page = client.post(url, {"revision": agent.revision, **fields}, follow=True)
    agent.refresh_from_db()
    return page.text


def key_of(choice):
    return choice.model_key and unseal(choice.model_key, bound_to=choice.model_address)


def test_customers_meet_a_draft_only_once_it_is_published(signed_in, agent, model, say):
    operator = signed_in("operator")

    review = post(operator, agent, PAGE, name="Support", soul="Speak like a <pirate>.", review="")
    say("Hi")
    assert "Speak like a &lt;pirate&gt;." in review
    assert "has not been compared" in review
    assert "This is a draft" in operator.get(PAGE).text
    assert "pirate" not in model.requests[-1].text

    assert "Version 2 is published" in post(operator, agent, REVIEW, do="publish", note="More fun")
    say("Hi again")
    assert "pirate" in model.requests[-1].text
    assert profiles.draft_of(agent) is None
    assert "Version 2: More fun" in operator.get(HISTORY).text
    assert "published version 2" in operator.get("/shops/tea-house/audit/?q=agent:support:2").text


def test_publishing_on_the_router_says_that_it_does_not_read_the_rules(signed_in, agent):
    save_draft(agent, Profile(name="Support", rules="Never haggle."))

    assert "The built-in router answers. It does not" in post(
        signed_in("operator"), agent, REVIEW, do="publish"
    )


def test_the_cap_applies_at_once_and_an_edit_that_is_undone_leaves_no_draft(agent):
    assert save_draft(agent, Profile(name="Other", daily_tokens=5))
    assert (agent.name, agent.daily_tokens) == ("Support", 5)

    assert save_draft(agent, Profile(name="Support", daily_tokens=5)) is None
    assert profiles.draft_of(agent) is None


def test_an_edit_does_not_silently_replace_anothers(signed_in, agent):
    operator = signed_in("operator")
    operator.post(PAGE, {"name": "First", "revision": 1})

    page = operator.post(PAGE, {"name": "Second", "revision": 1})

    assert profiles.draft_of(agent).name == "First"
    assert "Someone else changed" in page.text
    assert 'name="revision" value="2"' in page.text


@pytest.mark.parametrize(
    ("url", "fields"), [(REVIEW, {"do": "publish"}), (REVIEW, {"do": "discard"}), (HISTORY, {"version": 1})]
)
def test_a_draft_that_was_not_seen_is_not_published_discarded_or_replaced(signed_in, agent, url, fields):
    save_draft(agent, Profile(name="Seen"))
    seen = agent.revision
    save_draft(agent, Profile(name="Unseen"))

    assert "Someone else changed" in post(signed_in("operator"), agent, url, revision=seen, **fields)
    assert (agent.name, profiles.draft_of(agent).name) == ("Support", "Unseen")


def test_a_key_follows_its_address_and_is_in_no_version_page_or_receipt(signed_in, shop):
    agent, operator = (
        create_agent(SYSTEM, shop, "support", Profile(**OWN_MODEL), "sk-first"),
        signed_in("operator"),
    )

    assert not key_of(save_draft(agent, Profile(**ELSEWHERE)))
    assert key_of(save_draft(agent, Profile(**OWN_MODEL, soul="Calm."))) == "sk-first"
    pages = [post(operator, agent, PAGE, **ELSEWHERE, model_key="sk-second", review="")]
    assert key_of(agent) == "sk-first"
    pages += [post(operator, agent, REVIEW, do="publish"), operator.get(HISTORY).text]
    assert key_of(agent) == "sk-second"

    stored = [str([*agent.versions.values()]), *(str(bytes(each.data)) for each in Content.objects.all())]
    assert not any(key in each for each in pages + stored for key in ("sk-first", "sk-second"))
    assert "No key is stored" in post(operator, agent, HISTORY, version=1)
    assert not key_of(profiles.draft_of(agent))


def test_history_shows_the_lines_that_changed_and_restores_a_version_as_a_new_one(signed_in, agent):
    operator = signed_in("operator")
    publish_profile(agent, Profile(name="Support", rules="Greet.\nHaggle."))
    publish_profile(agent, Profile(name="Support", rules="Greet.\nNever haggle."))

    assert operator.get(HISTORY).context["rows"][0][1][0].edits == [("Haggle.", "Never haggle.")]
    post(operator, agent, HISTORY, version=2)
    assert agent.rules == "Greet.\nNever haggle."
    post(operator, agent, REVIEW, do="publish")
    assert agent.rules == "Greet.\nHaggle."
    assert "Version 4: Rolled back to version 2" in operator.get(HISTORY).text


def test_an_existing_agent_gets_its_settings_as_version_1(shop):
    agent = create_agent(SYSTEM, shop, "support", Profile(**OWN_MODEL, soul="Calm."), "sk-first")
    created = agent.versions.get().document
    ProfileVersion.objects.all().delete()

    import_module("agents.migrations.0029_versions_and_comparisons").add_first_versions(apps, None)

    assert [*agent.versions.values_list("number", "document")] == [(1, created)]
