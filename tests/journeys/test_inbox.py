"""Staff work in the Inbox: on a phone, and at a desk while other customers write."""

import pytest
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
WRITE = """
from uuid import uuid4
from agents.models import Agent, Channel
from agents.runtime import inbox
from agents.runtime.agent_settings import Profile, create_agent
from console.changes import SYSTEM
from console.installation import create_shop

agent = Agent.objects.filter(shop__slug="west-branch").first() or create_agent(
    SYSTEM, create_shop(SYSTEM, "west-branch", "West Branch", "UTC"), "sales", Profile(name="Sales")
)
for name, text in {messages}:
    customer = inbox.principal_of(agent, "api:" + name, name, is_staff=False)
    inbox.accept(agent, Channel.API, customer, "c", uuid4().hex, text)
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

        row = phone.locator(".queue li", has_text="Careful")
        expect(row).to_contain_text("Needs approval")
        faults = accessibility_faults(phone)
        row.get_by_role("link").tap()
        request = phone.get_by_role("form", name="Place this order")
        expect(request).to_contain_text("when the total exceeds 2,000,000")
        faults += accessibility_faults(phone)
        request.get_by_role("button", name="Approve once").tap()

        expect(desktop.locator(".reply").last).to_contain_text("is placed: 1 × Hoi An Turntable")
        expect(request).to_have_count(0)
        phone.get_by_role("button", name="Customer and orders").tap()
        expect(phone.locator("#customer")).to_contain_text("1 × Hoi An Turntable")
        faults += accessibility_faults(phone)
    assert faults == []


def test_news_from_another_shop_keeps_the_draft_the_focus_and_the_place(browser, stack):
    def write(*messages):
        stack.run("shell", "--no-imports", "--command", WRITE.format(messages=messages))

    write(*((f"guest{n}", "Hello") for n in range(14)), *(("talker", f"Line {n}") for n in range(12)))
    with visit_as(browser, stack, "admin") as page:
        page.goto("/shops/demo/inbox/?show=all")
        page.keyboard.press("s")
        page.get_by_role("link", name="talker").click()
        expect(page.locator(".reply")).to_have_count(12)
        page.keyboard.press("r")
        page.keyboard.type("Half a sent")
        page.reload()
        page.keyboard.press("r")
        page.locator("#rows").evaluate("rows => rows.scrollTop = 300")
        watched = [page.get_by_role("link", name="guest8"), page.locator(".theirs", has_text="Line 3")]
        watched[1].scroll_into_view_if_needed()
        places = [pytest.approx(each.bounding_box()["y"], abs=2) for each in watched]
        unread = int(page.locator("#unread").inner_text() or 0)

        write(("talker", "Line 12"), ("newcomer", "Can I talk to a person?"))

        expect(page.locator(".reply")).to_have_count(13)
        expect(page).to_have_title(f"({unread + 1}) Conversation · Keepword")
        expect(page.get_by_role("textbox", name="Message")).to_be_focused()
        expect(page.get_by_role("textbox", name="Message")).to_have_value("Half a sent")
        assert [each.bounding_box()["y"] for each in watched] == places

        page.goto("/shops/demo/inbox/?shops=all")
        write(("latecomer", "Can I talk to a person?"))
        expect(page.locator(".queue li", has_text="latecomer")).to_contain_text("Branch")
        page.keyboard.press("/")
        page.keyboard.type("guest13")
        expect(page.locator(".queue li")).to_have_count(1)
