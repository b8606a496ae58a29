"""What only Telegram has: polling, groups, and the first press of Start."""

from agents.models import Conversation, Turn
from tests.agents.channels.conftest import only
from tests.servers.telegram import TOKEN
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
