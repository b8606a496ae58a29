"""An admin sets up alerts, and hears of a customer who wants a person."""

import httpx2
from playwright.sync_api import expect

from tests.journeys.pages import accessibility_faults, visit_as
from tests.servers.alert_receivers import AlertsBot, PushService
from tests.servers.mail import MailServer
from tests.stack import Stack, eventually

# A browser without a network cannot subscribe, so only that call and its permission are replaced.
SUBSCRIBE = """({endpoint, browser_key, secret}) => {
  Notification.requestPermission = async () => "granted";
  PushManager.prototype.getSubscription = async () => null;
  const keys = {p256dh: browser_key, auth: secret};
  PushManager.prototype.subscribe = async () => ({toJSON: () => ({endpoint, keys})});
}"""
GIVE_MAILBOX = """
from console.models import User
User.objects.filter(email="admin@demo.test").update(email="owner@shop.test")
"""


def test_an_admin_links_telegram_and_is_alerted_there_and_by_email(browser):
    with (
        AlertsBot() as bot,
        MailServer() as mail,
        PushService() as push,
        Stack(KEEPWORD_TELEGRAM_URL=bot.url, KEEPWORD_EMAIL_URL=mail.url) as stack,
        visit_as(browser, stack, "admin") as page,
    ):
        stack.run("shell", "--no-imports", "--command", GIVE_MAILBOX)
        page.goto("/system/alerts/")
        page.get_by_label("Bot token").fill(bot.token)
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text(f"@{bot.username}")).to_be_visible()
        faults = accessibility_faults(page)

        page.goto("/account/alerts/")
        page.evaluate(SUBSCRIBE, push.subscribe(""))
        page.get_by_role("button", name="Turn on notifications").click()
        expect(page.get_by_text("does not know this browser’s push service")).to_be_visible(timeout=30_000)

        page.get_by_role("button", name="Link a chat").click()
        link = page.get_by_role("link", name="Open Telegram").get_attribute("href")
        bot.press_start(link)
        expect(page.get_by_role("form", name="Telegram Lan")).to_be_visible(timeout=30_000)
        mail.refusals.append(550)
        page.get_by_role("form", name="Email").get_by_role("button", name="Test").click()
        expect(page.get_by_role("form", name="Email")).to_contain_text("refused the message")
        faults += accessibility_faults(page)
        page.set_viewport_size({"width": 375, "height": 700})
        faults += accessibility_faults(page)

        httpx2.post(
            f"{stack.url}/api/v1/agents/demo-support/messages",
            json={"conversation": "c", "id": "1", "customer": "ann", "text": "I want to talk to a person"},
            headers={"Authorization": f"Bearer {stack.operator_key}"},
            timeout=60,
        )
        alert = eventually(lambda: [each for each in bot.shown if "needs a person" in each])[-1]
        eventually(lambda: [each for each in mail.messages if "needs a person" in each["Subject"]])
        page.goto(alert.splitlines()[1])
        expect(page.get_by_text("I want to talk to a person").last).to_be_visible()
    assert faults == []
