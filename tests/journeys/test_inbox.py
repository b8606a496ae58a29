"""A large order waits for a merchant, who answers on a phone."""

from playwright.sync_api import expect

from tests.journeys.pages import DETAILS, PHONE, accessibility_faults, chat, visit_as

ASK_STAFF = """
from agents.runtime.agent_settings import Profile, create_agent
from agents.policy.presets import Preset
from agents.policy.rules import Rules
from console.changes import SYSTEM
from console.models import Shop

limit = {"argument": "total", "comparison": "above", "value": "2000000", "then": "ask_staff"}
careful = Preset("Careful", "", Rules(tools={"create_order": {"limits": [limit]}}))
shop = Shop.objects.get(slug="demo")
create_agent(SYSTEM, shop, "careful", Profile(name="Careful"), preset=careful)
"""


def test_a_merchant_approves_on_a_phone_and_the_open_chat_hears_of_it(browser, stack):
    stack.run("shell", "--no-imports", "--command", ASK_STAFF)
    with (
        visit_as(browser, stack, "merchant", **PHONE) as phone,
        visit_as(browser, stack, "operator") as desktop,
    ):
        phone.goto("/shops/demo/inbox/")
        desktop.goto("/shops/demo/agents/careful/?as=customer")
        expect(chat(desktop, f"Order 1 Hoi An Turntable. {DETAILS}").locator(".reply")).to_contain_text(
            "shop's approval"
        )

        request = phone.get_by_role("link", name="Place this order")
        request.wait_for()
        faults = accessibility_faults(phone)
        request.tap()
        expect(phone.get_by_role("main")).to_contain_text("when the total exceeds 2,000,000")
        faults += accessibility_faults(phone)
        phone.get_by_role("button", name="Approve once").tap()

        expect(desktop.locator(".reply").last).to_contain_text("is placed: 1 × Hoi An Turntable")
        expect(phone.get_by_role("main")).to_contain_text("Approved.")
        expect(request).to_have_count(0)
    assert faults == []
