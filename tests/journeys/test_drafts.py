"""What is typed into a form outlasts the links and buttons around it."""

from playwright.sync_api import expect

from tests.journeys.pages import accessibility_faults, chat, visit_as
from tests.servers.models import ModelServer

UNSAVED = "Not saved yet."


def test_typed_settings_stay_until_they_are_saved_or_discarded(browser, stack):
    with ModelServer() as model, visit_as(browser, stack, "operator") as page:
        stack.add_agent("drafter", model)
        page.goto("/shops/demo/agents/drafter/")
        rules, message = page.get_by_label("Operating rules"), page.get_by_role("textbox", name="Message")
        rules.fill("Never haggle.")
        chat(page, "Hello")
        message.fill("Half a thought")
        for link in ("New chat", "Be a customer", "Choose a second model"):
            page.get_by_role("link", name=link).click()
        page.goto("/shops/demo/agents/drafter/")
        expect(rules).to_have_value("Never haggle.")
        expect(message).to_have_value("Half a thought")
        assert accessibility_faults(page) == []

        page.get_by_label("Address").fill("not an address")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Nothing was saved")).to_be_visible()
        page.get_by_role("link", name="New chat").click()
        expect(rules).to_have_value("Never haggle.")
        page.get_by_label("Address").fill(model.url)
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Saved as a draft.")).to_be_visible()
        expect(page.get_by_text(UNSAVED)).to_have_count(0)

        rules.fill("Always haggle.")
        page.reload()
        page.get_by_role("button", name="Discard changes").click()
        expect(page.get_by_text(UNSAVED)).to_have_count(0)
        expect(rules).to_have_value("Never haggle.")

        page.get_by_label("API key").fill("a-new-key")
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.get_by_role("link", name="New chat").click(no_wait_after=True)
        expect(page.get_by_label("API key")).to_have_value("a-new-key")
        assert "a-new-key" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_a_live_redraw_keeps_a_reply_that_is_not_in_focus(browser, stack):
    with visit_as(browser, stack, "operator") as page:
        page.goto("/shops/demo/agents/support/?as=customer&chat=redrawn")
        chat(page, "Is anybody redrawing?")
        page.goto("/shops/demo/conversations/")
        page.locator("li", has_text="operator@").locator(".row-link").first.click()
        page.get_by_role("button", name="Take over").click()
        reply = page.get_by_role("textbox", name="Message")
        reply.fill("One moment")
        reply.blur()
        page.evaluate("refresh()")
        expect(reply).to_have_value("One moment")
        page.get_by_role("button", name="Hand back").click()
        expect(page.get_by_role("button", name="Take over")).to_be_visible()
        expect(reply).to_have_value("One moment")
