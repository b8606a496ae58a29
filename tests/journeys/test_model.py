"""An operator chooses a model, tests it and talks to it."""

from playwright.sync_api import expect

from tests.journeys.pages import accessibility_faults, chat, visit_as
from tests.servers.models import ModelServer, Say, call


def test_an_operator_pastes_a_key_chooses_from_the_list_and_tests_it(browser, stack):
    with ModelServer("google", key="pasted-key") as gemini, visit_as(browser, stack, "operator") as page:
        stack.add_agent("chooser", gemini)
        gemini.script = [call("look_up_price", product="tea"), lambda request: Say(request.text)]
        page.goto("/shops/demo/agents/chooser/")
        page.get_by_label("Model", exact=True).fill("")
        page.get_by_label("API key").fill("mistyped-key")
        page.get_by_role("button", name="List models").click()
        expect(page.locator("#model-checked")).to_contain_text("API key not valid")

        page.get_by_label("API key").fill("pasted-key")
        page.get_by_role("button", name="List models").click()
        page.get_by_label("Choose from 1 model").select_option("gemini-3.5-flash")
        page.get_by_role("button", name="Test", exact=True).click()
        expect(page.locator("#model-checked")).to_contain_text("called a tool and answered")
        faults = accessibility_faults(page)
        page.get_by_role("button", name="Review changes").click()
        page.get_by_role("button", name="Publish").click()

        expect(page.get_by_text("Version 2 is published.")).to_be_visible()
        expect(chat(page, "Hello")).to_contain_text("google:gemini-3.5-flash · 100 tokens in, 7 out · $0.000")
    assert faults == []
