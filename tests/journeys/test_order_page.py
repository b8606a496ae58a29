"""A merchant ships an order, takes it back and refunds it, on a phone."""

from playwright.sync_api import expect

from tests.journeys.pages import PHONE, accessibility_faults, visit_as

CASH_ORDER = """
from uuid import uuid4
from django.db import transaction
from agents.models import Agent, Channel
from agents.runtime import inbox

agent = Agent.objects.filter(shop__slug="demo").earliest("pk")
lan = inbox.principal_of(agent, "api:lan-pham", "Lan Pham", is_staff=False)
with transaction.atomic():
    conversation = inbox.locked_conversation(agent, Channel.API, lan, "parcel")
order = agent.shop.orders.create(
    number=901, principal=lan, conversation=conversation, placed_by=uuid4(),
    name="Lan Pham", phone="0903 111 222", address="12 Le Loi, Hue",
    currency="VND", shipping=30000, total=1410000, payment_method="cash_on_delivery",
)
order.lines.create(product="Sapa Mini Speaker", quantity=2, unit_price=690000)
"""


def test_a_merchant_takes_an_order_from_shipping_to_a_refund_on_a_phone(browser, stack):
    stack.run("shell", "--no-imports", "--command", CASH_ORDER)
    with visit_as(browser, stack, "merchant", **PHONE) as phone:
        phone.goto("/shops/demo/orders/")
        phone.get_by_label("Payment").select_option("due")
        phone.wait_for_url("**payment=due*")
        faults = accessibility_faults(phone)
        phone.get_by_role("link", name="#901").tap()
        phone.get_by_label("Tracking number").fill("GHN123456")
        faults += accessibility_faults(phone)
        phone.get_by_role("button", name="Mark shipped").tap()
        phone.get_by_label("in cash").check()
        phone.get_by_role("button", name="Mark delivered").tap()
        expect(phone.locator("#state")).to_contain_text("Paid")

        phone.get_by_text("Add a return").tap()
        phone.get_by_role("button", name="Add and approve").tap()
        expect(phone.get_by_label("Put them back in stock")).to_be_checked()
        faults += accessibility_faults(phone)
        phone.get_by_role("button", name="Mark goods received").tap()
        expect(phone.locator("#state")).to_contain_text("Refund due")
        phone.get_by_role("button", name="Mark refunded").tap()
        expect(phone.locator("#state")).to_contain_text("Partly refunded")
    assert faults == []
