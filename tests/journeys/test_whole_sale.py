"""A customer on a phone goes from a wish for a gift to paid, shipped and returned, in both languages."""

import re
from dataclasses import dataclass

import httpx2
import pytest
from playwright.sync_api import expect

from tests.journeys.pages import DETAILS, PHONE, accessibility_faults, visit_as
from tests.servers.models import ModelServer, Say, call
from tests.servers.payments import SePay

SHOP = "/shops/demo"
DEMO_ACCOUNT = "0000000000"
NEW_ADDRESS = "45 Hai Bà Trưng, Quận 3, TP.HCM"
SET_MODEL = """
from agents.models import Agent
Agent.objects.filter(shop__slug="demo", slug={slug!r}).update(provider={provider!r})
"""


@dataclass(frozen=True)
class Script:
    """What the customer says, and a part of what they read in answer."""

    locale: str
    wish: str
    choice: str
    code_and_way: str
    claim: tuple[str, str]
    paid: str
    paid_in_full: str
    move: tuple[str, str]
    packed: str
    where: str
    too_late: tuple[str, str, str]
    """With the model's false claim, which the guard withholds, and then its second draft."""
    delivered: str
    send_back: tuple[str, str]
    approved: str
    received: str
    refunded: str
    thanks: str


ENGLISH = Script(
    locale="en-US",
    wish="something for my dad, under 500k",
    choice="I'll take the Saigon Pocket Radio in brown",
    code_and_way="Code WELCOME10, and I'll pay by bank transfer",
    claim=("I've paid", "No payment is recorded"),
    paid="has received 371.000 ₫",
    paid_in_full="paid in full",
    move=(f"Please send it to {NEW_ADDRESS} instead", "is changed"),
    packed="is packed",
    where="Where is my order?",
    too_late=(
        "Can you make it the cream one?",
        "I have changed your order to cream.",
        "Sorry, it is too late for that.",
    ),
    delivered="as delivered",
    send_back=("Dad has one already. I want to return it", "has yet to decide"),
    approved="has approved your request",
    received="has received the goods",
    refunded="has refunded 351.000 ₫",
    thanks="Thank you!",
)
VIETNAMESE = Script(
    locale="vi-VN",
    wish="có gì tặng bố dưới 500k không",
    choice="Cho mình đặt 1 Saigon Pocket Radio màu nâu",
    code_and_way="Mình có mã WELCOME10, mình chuyển khoản nhé",
    claim=("Mình chuyển khoản rồi nhé", "chưa được ghi nhận thanh toán"),
    paid="đã nhận được 371.000 ₫",
    paid_in_full="đã được thanh toán đủ",
    move=(f"Đổi địa chỉ giúp mình sang {NEW_ADDRESS}", "đã được thay đổi"),
    packed="đã được đóng gói",
    where="Đơn của mình đến đâu rồi?",
    too_late=(
        "Đổi sang màu kem giúp mình được không?",
        "Mình đã đổi đơn của bạn sang màu kem.",
        "Tiếc quá, không kịp nữa rồi.",
    ),
    delivered="là đã giao",
    send_back=("Bố mình có rồi, mình muốn trả hàng", "Cửa hàng chưa quyết định"),
    approved="đã chấp nhận yêu cầu",
    received="đã nhận lại hàng",
    refunded="đã hoàn 351.000 ₫",
    thanks="Cảm ơn bạn!",
)


class Customer:
    """A visitor in the web chat."""

    def __init__(self, page):
        self.page = page
        self.replies = page.locator("#transcript .from")
        self.last = self.replies.last

    def says(self, text):
        return self._answer_to(lambda: self._send(text))

    def confirms(self):
        return self._answer_to(self.page.locator("button[name=yes]").tap)

    def is_told(self, text):
        expect(self.last).to_contain_text(text)

    def _send(self, text):
        self.page.get_by_role("textbox").fill(text)
        self.page.locator("#composer button.send").tap()

    def _answer_to(self, act):
        before = self.replies.count()
        act()
        expect(self.replies).to_have_count(before + 1)
        return self.last


@pytest.fixture(scope="module")
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def bank():
    with SePay() as server:
        yield server


@pytest.fixture(scope="module")
def operator(browser, stack, model, bank):
    """An operator's page, once they have opened the web chat and connected SePay."""
    stack.add_agent("seller", model, also_allow=bank.host)
    with visit_as(browser, stack, "operator") as page:
        page.goto(f"{SHOP}/agents/seller/channels/web/")
        page.get_by_role("button", name="Connect").click()
        page.chat_path = page.get_by_role("link", name="Open the chat").get_attribute("href")

        page.goto(f"{SHOP}/connections/new/sepay/")
        typed = bank.typed() | {"account": DEMO_ACCOUNT}
        for name in ("account", "secret", "key", "url"):
            page.locator(f"[name={name}]").fill(typed[name])
        page.get_by_role("button", name="Connect").click()
        bank.notice_path = re.search(r"/pay/\S+", page.locator("code", has_text="/notices/").inner_text())[0]
        connection = page.url
        yield page
        page.goto(connection)
        page.get_by_role("button", name="Switch off").click()
        page.get_by_role("button", name="Switch on").wait_for()


def use_model(stack, provider):
    stack.run("shell", "--no-imports", "--command", SET_MODEL.format(slug="seller", provider=provider))


def repeat_tracking(request):
    return Say("GHN: " + re.search(r"GHN\d+", request.body["messages"][-1]["content"])[0])


def transfer(stack, bank, note, amount):
    notice = bank.pay(note, amount, accountNumber=DEMO_ACCOUNT)
    address = stack.url + bank.notice_path
    httpx2.post(address, content=notice.body, headers=notice.headers, trust_env=False).raise_for_status()


@pytest.mark.parametrize("script", [ENGLISH, VIETNAMESE], ids=lambda script: script.locale)
def test_a_gift_is_found_paid_shipped_and_returned(browser, stack, operator, model, bank, script):
    use_model(stack, "router")
    with (
        browser.new_context(base_url=stack.url, locale=script.locale, **PHONE) as context,
        visit_as(browser, stack, "merchant", **PHONE) as staff,
    ):
        chat, pay_page = context.new_page(), context.new_page()
        chat.goto(operator.chat_path)
        customer = Customer(chat)

        def staff_press(name, news):
            staff.get_by_role("button", name=name).tap()
            customer.is_told(news)

        gifts = customer.says(script.wish).get_by_role("listitem")
        expect(gifts).to_have_count(2)
        expect(gifts.filter(has_text="Saigon Pocket Radio")).to_contain_text("390.000 ₫")
        expect(customer.last.get_by_text("Saigon Pocket Radio")).to_have_count(1)
        expect(gifts.first.locator("img")).not_to_have_js_property("naturalWidth", 0)
        customer.says(script.choice)
        customer.says(DETAILS)
        expect(customer.says(script.code_and_way)).to_contain_text("371.000 ₫")
        card = customer.confirms().locator(".payment")
        number = int(re.search(r"\d+", card.get_by_role("heading").inner_text())[0])
        note = card.locator("dd").last.inner_text()
        picture = card.locator("img").get_attribute("src")
        assert context.request.get(picture).headers["content-type"] == "image/png"
        expect(customer.last.get_by_text(note)).to_have_count(1)
        pay_page.goto(picture.partition("/qr.png")[0])
        expect(pay_page.locator(".payment")).to_contain_text(note)
        faults = accessibility_faults(chat) + accessibility_faults(pay_page)

        expect(customer.says(script.claim[0])).to_contain_text(script.claim[1])
        pay_page.reload()
        expect(pay_page.locator(".payment")).to_contain_text("371.000 ₫")
        transfer(stack, bank, note, 371_000)
        customer.is_told(script.paid)
        expect(chat.locator(".payment")).to_have_count(0)
        pay_page.reload()
        expect(pay_page.get_by_role("main")).to_contain_text(script.paid_in_full)

        use_model(stack, "openai")  # The router leaves changes and returns to a person.
        model.script = [call("change_order", number=number, address=NEW_ADDRESS), Say(script.thanks)]
        expect(customer.says(script.move[0])).to_contain_text(NEW_ADDRESS)
        expect(customer.confirms()).to_contain_text(script.move[1])

        staff.goto(f"{SHOP}/orders/{number}/")
        expect(staff.get_by_role("region", name="Customer")).to_contain_text(NEW_ADDRESS)
        staff_press("Mark packed", script.packed)
        staff.get_by_label("Carrier").fill("GHN")
        staff.get_by_label("Tracking number").fill(f"GHN{number}")
        staff_press("Mark shipped", f"GHN{number}")

        model.script = [call("get_order", number=number), repeat_tracking]
        expect(customer.says(script.where)).to_contain_text(f"GHN{number}")
        model.script = [call("change_order", number=number, colour="Cream"), *map(Say, script.too_late[1:])]
        expect(customer.says(script.too_late[0])).to_contain_text(script.too_late[2])
        staff_press("Mark delivered", script.delivered)
        expect(staff.get_by_role("region", name="Items")).to_contain_text("Brown")

        model.script = [
            call("request_return", number=number, kind="return", reason=script.send_back[0]),
            Say(script.thanks),
        ]
        customer.says(script.send_back[0])
        expect(customer.confirms()).to_contain_text(script.send_back[1])
        staff.goto(f"{SHOP}/inbox/requests/")
        staff.get_by_role("link", name=f"#{number}").tap()
        staff_press("Approve", script.approved)
        staff_press("Mark goods received", script.received)
        staff_press("Mark refunded", script.refunded)
        faults += accessibility_faults(chat)

    assert faults == []
    assert "Faulty chains: 0." in stack.run("receipts", "inspect", "--shop", "demo").stdout
