"""An auditor asks what the agent did for an order on a day."""

import re

from playwright.sync_api import expect

from tests.journeys.pages import DETAILS, PHONE, accessibility_faults, chat, visit_as


def test_an_order_and_a_day_lead_to_the_story_and_a_spreadsheet(browser, stack):
    with visit_as(browser, stack, "operator") as page:
        page.goto("/shops/demo/agents/support/?as=customer&chat=audit")
        chat(page, f"Order 1 Delta Soundbar. {DETAILS}").get_by_role(
            "button", name="Place this order"
        ).click()
        placed = page.locator(".turn", has_text="is placed").last.locator(".reply")
        number = re.search(r"Order (\d+)", placed.inner_text())[1]

        page.goto("/shops/demo/audit/")
        day = page.locator("tbody time").first.get_attribute("datetime")[:10]
        page.get_by_label("Order or id").fill(f"order {number}")
        page.get_by_label("To", exact=True).fill(day)
        page.wait_for_url(f"**/audit/?q=order+{number}&until={day}")
        page.get_by_label("Breakdown").get_by_role("link", name="create_order").click()
        expect(page.get_by_label("Tool")).to_have_value("create_order")
        faults = accessibility_faults(page)
        with page.expect_download() as download:
            page.get_by_role("link", name="Export CSV").click()
        assert f"Placed order {number}" in download.value.path().read_text()

        page.get_by_role("link", name=f"Placed order {number}").click()
        expect(page.locator("li:target")).to_contain_text("Confirmed by operator@demo.test")
        expect(page.get_by_label("Verification")).to_contain_text("This chain is valid")
        page.set_viewport_size(PHONE["viewport"])
        page.emulate_media(color_scheme="dark")
        faults += accessibility_faults(page)
        for tab in ("", "integrity/"):
            page.goto(f"/shops/demo/audit/{tab}")
            faults += accessibility_faults(page)
    assert faults == []
