"""A customer asks for a person, and a merchant answers in the agent's place."""

from playwright.sync_api import expect

from tests.journeys.pages import accessibility_faults, chat, visit_as


def test_a_merchant_notes_replies_and_resolves_by_keyboard(browser, stack):
    with visit_as(browser, stack, "merchant") as desktop, visit_as(browser, stack, "operator") as customer:
        keys = desktop.keyboard
        desktop.goto("/shops/demo/inbox/replies/")
        desktop.get_by_label("Name", exact=True).fill("chào")
        desktop.get_by_label("Text", exact=True).fill("Hello, how can I help?")
        desktop.get_by_role("button", name="Add saved reply").click()
        desktop.get_by_role("link", name="chào").wait_for()
        faults = accessibility_faults(desktop)
        desktop.goto("/shops/demo/inbox/")
        customer.goto("/shops/demo/agents/support/?as=customer&chat=takeover")
        chat(customer, "Can I talk to a person?")

        expect(desktop.locator(".queue li").first).to_contain_text("operator@demo.test")
        keys.press("j")
        with desktop.expect_navigation():
            keys.press("Enter")
        expect(desktop.locator("#summary")).to_contain_text("Can I talk to a person?")
        keys.press("?")
        expect(desktop.get_by_role("dialog")).to_contain_text("Write a reply, or a private note")
        faults += accessibility_faults(desktop)
        keys.press("Escape")
        keys.press("Alt+m")
        expect(desktop.locator("#assign summary")).to_have_text("Mine")
        keys.press("n")
        keys.type("A regular\n")
        expect(desktop.locator(".bubble.note")).to_have_text("A regular")
        keys.press("Escape")
        keys.type("r/chao")
        faults += accessibility_faults(desktop)
        keys.press("Enter")
        expect(desktop.get_by_role("textbox", name="Message")).to_have_value("Hello, how can I help?")
        keys.press("Enter")

        expect(customer.locator(".reply").last).to_have_text("Hello, how can I help?")
        expect(customer.get_by_role("main")).not_to_contain_text("A regular")
        expect(desktop.get_by_role("button", name="Hand back")).to_be_visible()
        faults += accessibility_faults(desktop)
        keys.press("Escape")
        keys.press("Alt+r")
        expect(desktop.get_by_role("button", name="Reopen")).to_be_visible()
        expect(chat(customer, "How much is the Sapa Mini Speaker?")).to_contain_text("690.000")
        expect(desktop.get_by_role("button", name="Resolve")).to_be_visible()
        customer.get_by_role("link", name="Guard").click()
        faults += accessibility_faults(customer)
    assert faults == []
