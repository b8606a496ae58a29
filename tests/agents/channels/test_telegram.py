"""What only Telegram has: polling, groups, and the first press of Start."""

from agents.models import Conversation, Turn
from console.alerts.models import TelegramBot
from console.models import Problem
from tests.agents.channels.conftest import only
from tests.servers.telegram import TOKEN, refused
from tests.stack import eventually


@only("telegram")
def test_polling_needs_no_public_address_and_acknowledges_only_what_is_stored(service, settings):
    server, settings.PUBLIC_URL = service.server, "http://localhost:8000"
    service.connect({"token": TOKEN})
    eventually(lambda: not server.webhook)
    in_group = server.message(server.BOB, "Hello", 0)
    in_group["message"]["chat"]["type"] = "supergroup"

    server.post(in_group)
    server.post({"update_id": next(server.ids), "message": {"chat": {"type": "private"}}})
    server.happen(server.message, server.ANN, "/start")
    server.happen(server.press, server.ANN, "another bot's")
    eventually(lambda: not server.updates)
    service.settle()

    assert (Turn.objects.get().text, Conversation.objects.get().principal.label) == ("👋", "Ann")
    assert (len(server.sent), len(server.answered)) == (1, 1)
    assert "could not find" not in server.sent[0].text
    assert "public https address. An admin" not in service.operator.get(service.page).text


@only("telegram")
def test_polling_outlasts_two_failures_and_an_unreadable_update(unconnected, monkeypatch):
    service, server, failed = unconnected, unconnected.server, []
    monkeypatch.setattr("agents.channels.links.mark_failed", lambda _link, error: failed.append(error))
    failures, updates = [refused(502, "Bad Gateway")] * 2, server._updates

    def unsteady(fields):
        if failures:
            raise failures.pop()
        return updates(fields)

    server._updates = unsteady
    server.happen(server.message, server.BOB, 7)
    server.happen(server.message, server.ANN, "Hello")
    service.connect({"token": TOKEN})

    assert eventually(Turn.objects.first).text == "Hello"
    assert (failures, failed) == ([], [])


@only("telegram")
def test_the_bot_for_alerts_is_refused_and_gets_no_webhook(unconnected):
    TelegramBot.objects.create(username="tea_bot")
    unconnected.connect(until="failed")
    assert "sends Keepword’s alerts" in Problem.objects.get().detail
    assert not unconnected.server.webhook
