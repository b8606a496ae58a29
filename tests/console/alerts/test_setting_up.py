"""Adding and removing the places that alerts go to."""

import pytest
from django.utils import timezone

from console import problems
from console.alerts import outbox, telegram_bot, web_push
from console.alerts.models import Destination, TelegramBot, TelegramCode
from console.alerts.ways import push, slack
from tests.console.alerts.conftest import PAGE, send_due, start_link


def test_a_code_links_one_private_chat_once_and_in_time(signed_in, bot):
    person = signed_in("merchant")
    link = start_link(person)
    bot.updates.append({"update_id": 1, "message": {"chat": {"id": 1, "type": "private"}, "sticker": {}}})
    bot.press_start(f"{link}x", chat=2)
    bot.press_start(link, chat=-3, kind="group")
    bot.press_start(link, chat=4)
    bot.press_start(link, chat=5)
    telegram_bot.link_chats()
    assert ([each.address for each in person.user.destinations.all()], bot.updates) == (["4"], [])
    assert "will arrive here" in bot.shown[0]

    bot.press_start(start_link(person), chat=6)
    TelegramCode.objects.update(expires_at=timezone.now())
    start_link(signed_in("operator"))
    telegram_bot.link_chats()
    assert (Destination.objects.count(), bot.updates) == (1, [])


def test_an_admin_is_told_why_a_bot_is_refused_and_another_bot_unlinks_the_chats(signed_in, set_up):
    admin = signed_in("admin")
    bot = set_up(admin, "telegram")

    def enter(token):
        return admin.post("/system/alerts/", {"token": token}, follow=True).text

    assert "not a bot’s token" in enter("../x")
    assert "refuses the bot’s token" in enter("42:WRONG")
    assert ("SECRET" in enter(bot.token), Destination.objects.count()) == (False, 1)
    bot.username, bot.webhook = "other_bot", "https://example.test/hook"
    assert "Make a new bot" in enter(bot.token)
    bot.webhook = ""
    assert ("@other_bot" in enter(bot.token), Destination.objects.count()) == (True, 0)
    admin.post("/system/alerts/", {"remove": ""})
    assert not TelegramBot.objects.exists()


@pytest.mark.parametrize(
    ("pattern", "host"),
    [
        (slack.ADDRESS, "hooks.slack.com"),
        (push.ENDPOINT, "fcm.googleapis.com"),
        (push.ENDPOINT, "updates.push.services.mozilla.com"),
        (push.ENDPOINT, "web.push.apple.com"),
        (push.ENDPOINT, "wns2-sg2p.notify.windows.com"),
    ],
)
def test_only_the_services_own_addresses_are_taken(pattern, host):
    assert pattern.fullmatch(f"https://{host}/services/T1/x")
    for other in (
        f"http://{host}",
        f"https://{host}.a.test",
        f"https://{host}@a.test",
        f"https://a.test/{host}",
    ):
        assert not pattern.fullmatch(f"{other}/services/T1/x")


def test_bad_addresses_and_keys_are_explained(signed_in):
    person = signed_in("merchant")
    keys = {"browser_key": "A" * 87, "secret": "A" * 22}
    assert "It begins with" in person.post(PAGE, {"url": "https://a.test/x"}).text
    for host, advice in (("a.test", "does not know"), ("fcm.googleapis.com", "keys are not valid")):
        assert (
            advice
            in person.post(f"{PAGE}browser", keys | {"endpoint": f"https://{host}/x"}, follow=True).text
        )
    assert not Destination.objects.exists()


@pytest.mark.parametrize("status", [404, 410])
def test_a_subscription_that_is_gone_is_removed(shop, signed_in, set_up, status):
    set_up(signed_in("operator"), "push").refusals.append(status)
    problems.report(shop, "one", "", "")
    send_due()
    assert not Destination.objects.exists()


def test_the_push_key_lasts_until_the_secret_key_changes(db, settings):
    first = web_push.public_key()
    assert web_push.public_key() == first
    settings.SECRET_KEY = "another"
    assert web_push.public_key() != first


def test_a_removed_place_gets_nothing_and_both_changes_have_receipts(shop, signed_in, set_up):
    person = signed_in("operator")
    server = set_up(person, "slack")
    person.post(f"{PAGE}{Destination.objects.get().pk}", {"remove": ""})
    problems.report(shop, "one", "", "")
    send_due()
    audit = person.get(f"/shops/tea-house/audit/?q=user:{person.user.pk}").text
    assert (server.shown, "added a place" in audit, "removed a place" in audit) == ([], True, True)


def test_email_that_is_switched_off_is_not_sent_nor_said_to_fail(shop, signed_in, mail, settings):
    person = signed_in("operator")
    problems.report(shop, "one", "", "")
    outbox.route()
    settings.EMAIL_URL = ""
    send_due()
    assert "Email is off" in Destination.objects.get().error
    assert "not reaching you" not in person.get("/account/").text
