"""The console as people meet it: on a phone, in the dark, by keyboard, and live."""

import re

import pytest
from playwright.sync_api import expect

from tests.journeys.pages import DETAILS, PHONE, accessibility_faults, chat, visit_as

SHOP = "/shops/demo"
PAGES = [
    *("overview/", "inbox/", "conversations/", "orders/", "agents/", "agents/new-agent", "agents/support/"),
    "overview/figure",
    *("audit/", "audit/?q=create_order", "settings/", "settings/members/", "settings/keys/"),
]
OTHER_PAGES = ["/system/", "/system/shops/", "/system/users/", "/account/", "/password/", "/login/", "/no"]


@pytest.mark.parametrize(
    "device", [{"color_scheme": "light"}, {"color_scheme": "dark", **PHONE}], ids=["desk", "phone"]
)
def test_no_page_has_a_serious_accessibility_fault(browser, stack, device):
    faults = []
    with visit_as(browser, stack, "admin", **device) as page:
        page.goto(f"{SHOP}/agents/support/?as=customer&chat={device['color_scheme']}")
        chat(page, f"Order 1 Sapa Mini Speaker. {DETAILS}").locator(".call > summary").last.click()
        faults += accessibility_faults(page)
        chat(page, "yes")
        assert page.locator(".tabs").evaluate("tabs => tabs.scrollLeft") == 0  # The open tab is the first.
        for address in [*(f"{SHOP}/{each}" for each in PAGES), *OTHER_PAGES]:
            page.goto(address)
            faults += accessibility_faults(page)
        for listing in ("conversations/", "orders/", "audit/"):
            page.goto(f"{SHOP}/{listing}")
            page.goto(page.locator(".row-link").first.get_attribute("href") + "?verify=1")
            faults += accessibility_faults(page)
    assert faults == []


def test_the_console_works_by_keyboard_and_remembers_its_theme(browser, stack):
    with visit_as(browser, stack, "operator") as page:
        page.keyboard.press("Control+k")
        page.keyboard.type("supp")
        page.get_by_role("dialog").get_by_role("link", name="Support").wait_for()
        page.keyboard.press("Enter")
        page.wait_for_url("**/agents/support/")

        page.goto(f"{SHOP}/audit/")
        page.keyboard.press("j")
        page.keyboard.press("Enter")
        page.wait_for_url(re.compile("/audit/chain_"))

        page.get_by_role("button", name="operator@").click()
        page.get_by_role("button", name="Dark").click()
        page.reload()
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 17, 19)"


def test_the_menu_opens_on_a_phone(browser, stack):
    with visit_as(browser, stack, "merchant", **PHONE) as page:
        expect(page.get_by_role("link", name="Orders")).to_be_hidden()
        page.get_by_role("button", name="Menu").tap()
        page.get_by_role("link", name="Orders").tap()
        page.wait_for_url("**/orders/")


def test_an_operator_creates_edits_and_pauses_an_agent(browser, stack):
    with visit_as(browser, stack, "operator") as page:
        page.goto(f"{SHOP}/agents/")
        page.get_by_role("link", name="New agent").click()
        page.get_by_label("Name", exact=True).fill("Answers only")
        page.get_by_label("Short name").fill("answers")
        expect(page.get_by_label("API key")).to_be_hidden()
        page.get_by_label("Answers only.").check()
        page.get_by_role("button", name="Create agent").click()

        page.get_by_label("SOUL.md").fill("Typed, and not yet saved.")
        expect(chat(page, "Order 1 Sapa Mini Speaker")).not_to_contain_text("Please confirm")
        page.get_by_role("button", name="Pause").click()
        page.get_by_role("button", name="Resume").wait_for()
        expect(chat(page, "Hello?").locator(".reply")).to_contain_text("paused")
        expect(page.get_by_label("SOUL.md")).to_have_value("Typed, and not yet saved.")
