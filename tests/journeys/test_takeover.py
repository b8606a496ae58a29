"""A customer asks for a person, and a merchant answers in the agent's place."""

from playwright.sync_api import expect

from tests.journeys.pages import accessibility_faults, chat, visit_as


def test_a_merchant_takes_a_conversation_over_and_hands_it_back(browser, stack):
    with visit_as(browser, stack, "merchant") as desktop, visit_as(browser, stack, "operator") as customer:
        desktop.goto("/shops/demo/inbox/")
        customer.goto("/shops/demo/agents/support/?as=customer&chat=takeover")
        chat(customer, "Can I talk to a person?")

        desktop.get_by_role("link", name="operator@demo.test").click()
        desktop.get_by_role("button", name="Take over").click()
        desktop.get_by_role("textbox", name="Message").fill("Hello, how can I help?")
        desktop.keyboard.press("Enter")

        expect(customer.locator(".reply").last).to_have_text("Hello, how can I help?")
        faults = accessibility_faults(desktop)
        desktop.get_by_role("button", name="Hand back").click()
        expect(desktop.get_by_role("textbox", name="Message")).to_be_hidden()
        expect(chat(customer, "How much is the Sapa Mini Speaker?")).to_contain_text("690.000")
        customer.get_by_role("link", name="Guard").click()
        faults += accessibility_faults(customer)
    assert faults == []
