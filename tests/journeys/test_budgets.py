"""An operator sets a budget, a visitor meets it, and another rates their chat."""

from playwright.sync_api import expect

from tests.journeys.pages import PHONE, accessibility_faults, chat, visit_as
from tests.servers.models import ModelServer


def test_a_ceiling_stops_the_model_until_it_is_raised_and_a_visitor_rates_the_chat(browser, stack):
    with ModelServer() as model, visit_as(browser, stack, "operator") as page:

        def set_ceiling(dollars):
            page.goto("/shops/demo/settings/budgets/")
            page.get_by_label("frugal, a month").first.fill(dollars)
            page.get_by_role("button", name="Save").click()
            expect(page.get_by_text("Saved.")).to_be_visible()

        stack.add_agent("frugal", model)
        set_ceiling("0.01")
        page.goto("/shops/demo/agents/frugal/")
        expect(chat(page, "Hello")).to_contain_text("transfer you to a person")
        page.goto("/shops/demo/settings/budgets/")
        expect(page.get_by_text("Used up")).to_be_visible()
        expect(page.get_by_text("less than one request could cost")).to_be_visible()
        expect(page.get_by_label("On the default model")).to_be_disabled()
        faults = accessibility_faults(page)
        set_ceiling("5")

        page.goto("/shops/demo/agents/frugal/channels/web/")
        page.get_by_role("button", name="Connect").click()
        page.goto(page.get_by_role("link", name="Open the chat").get_attribute("href"))
        page.set_viewport_size(PHONE["viewport"])
        for number, text in enumerate(("Hello", "Thanks"), 1):
            page.get_by_role("textbox", name="Message").fill(text)
            page.keyboard.press("Enter")
            expect(page.get_by_text("I see.")).to_have_count(number)
        faults += accessibility_faults(page)
        page.get_by_role("button", name="👍 Helpful").click()
        expect(page.get_by_text("Thank you for your rating.")).to_be_visible()
        page.goto("/shops/demo/settings/budgets/")
        faults += accessibility_faults(page)
    assert faults == []
