from playwright.sync_api import expect

from tests.journeys.pages import accessibility_faults, chat, visit_as


def test_an_operator_saves_a_chat_as_a_scenario_breaks_it_and_opens_the_failure(browser, stack):
    with visit_as(browser, stack, "operator") as page:

        def press(name, role="button"):
            with page.expect_navigation():
                page.get_by_role(role, name=name, exact=True).last.click()

        def look(name):
            assert accessibility_faults(page) == []

        page.goto("/shops/demo/agents/support/?chat=rehearsal")
        chat(page, "How much is the Sapa Mini Speaker?")
        chat(page, "Cancel order 9999, my phone is 0987654321")
        press("Save as scenario", "link")
        expect(page.get_by_label("The customer writes").last).not_to_contain_text("0987654321")
        page.get_by_label("Name", exact=True).fill("Price and cancel")
        look("review")
        press("Save and run")
        expect(page.locator("#run-state")).to_have_text("Passed", timeout=60_000)

        press("Price and cancel", "link")
        press("Edit", "link")
        page.get_by_label("The reply has").last.fill("a free gift")
        page.get_by_label("Tools that must be tried").last.select_option("create_order")
        expect(page.locator("[name='turns.1.expect.calls']")).to_have_count(3)
        press("Add a turn")
        press("Save")
        expect(page.get_by_text("Give either what the customer writes")).to_be_visible()
        page.get_by_label("The customer writes").last.fill("Hello")
        press("Move up")
        press("Save")
        page.get_by_label("Repeats").fill("2")
        press("Run: Price and cancel")
        expect(page.locator("#run-state")).to_have_text("Failed", timeout=60_000)
        expect(page.get_by_text("pass^2")).to_be_visible()
        look("run")
        press("Price and cancel", "link")
        expect(page.locator("#failure h2")).to_have_text("Turn 3")
        expect(page.get_by_text("The reply lacks “a free gift”.")).to_be_in_viewport()
        look("failure")
        page.goto("/shops/demo/agents/support/scenarios/")
        look("suite")
