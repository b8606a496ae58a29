from playwright.sync_api import expect

from tests.journeys.pages import PHONE, accessibility_faults, visit_as


def test_a_merchant_adds_and_removes_a_discount_code_on_a_phone(browser, stack):
    with visit_as(browser, stack, "merchant", **PHONE) as page:

        def press(name):
            with page.expect_navigation():
                page.get_by_role("button", name=name, exact=True).last.click()

        page.goto(f"{stack.url}/shops/demo/orders/")
        page.get_by_role("link", name="Terms of sale").click()
        press("Add a discount code")
        expect(page.locator("[name=code-1-code]")).to_be_focused()
        page.keyboard.type("tet")
        page.get_by_label("Takes off").last.fill("50")
        press("Save")
        expect(page.get_by_text("That could be two amounts")).to_be_visible()
        assert accessibility_faults(page) == []
        page.get_by_label("Takes off").last.fill("50k")
        press("Save")
        expect(page.get_by_label("Takes off").last).to_have_value("50.000")
        press("Remove")
        press("Save")
        expect(page.get_by_label("Takes off")).to_have_value("10%")
