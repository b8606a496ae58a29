"""An operator connects a Zalo Official Account on a phone."""

import time

import httpx2
from playwright.sync_api import expect

from tests.journeys.pages import PHONE, accessibility_faults, visit_as
from tests.servers.zalo import APP, APP_SECRET, OA_SECRET, ZaloServer
from tests.stack import Stack


def test_the_setup_page_leads_from_the_keys_to_a_first_message(browser):
    with (
        ZaloServer() as zalo,
        Stack(KEEPWORD_ZALO_URL=zalo.url) as stack,
        visit_as(browser, stack, "operator", also_allow=[zalo.url], **PHONE) as page,
    ):
        page.goto("/shops/demo/agents/support/channels/")
        page.get_by_role("region", name="Zalo").get_by_role("link", name="Connect").click()
        page.get_by_label("App ID").fill(APP)
        page.get_by_label("App secret key").fill(APP_SECRET)
        page.get_by_label("OA Secret Key").fill(OA_SECRET)
        page.get_by_role("button", name="Connect").click()
        page.get_by_role("link", name="Authorise").click()
        page.get_by_role("link", name="Allow").click()
        expect(page.get_by_text("As Tea House OA")).to_be_visible()

        address = page.locator("dt:text('Webhook address') + dd code").inner_text()
        body, headers = zalo.signed(zalo.message(zalo.ANN, "Xin chào", time.time()))
        httpx2.post(address, content=body, headers=headers, trust_env=False)
        expect(page.get_by_text("Arriving.")).to_be_visible()
        assert accessibility_faults(page) == []
