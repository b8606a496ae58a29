import re
from contextlib import ExitStack

import pytest

from console.alerts import outbox, telegram_bot
from console.changes import SYSTEM
from console.models import Installation
from tests.servers.alert_receivers import AlertsBot, PushService, Slack
from tests.servers.mail import MailServer

PAGE = "/account/alerts/"


def send_due():
    outbox.route()
    for each in outbox.due_destinations():
        outbox.serve(*each)


class Mailboxes(MailServer):
    @property
    def shown(self):
        return [f"{each['Subject']}\n{each.get_content()}" for each in self.messages]

    def take_recipients(self):
        """Returns the names before the @, and empties the boxes."""
        taken, self.messages = self.messages, []
        return sorted(each["To"].partition("@")[0] for each in taken)


@pytest.fixture
def mail(settings):
    with Mailboxes() as server:
        settings.EMAIL_URL = server.url
        yield server


@pytest.fixture
def bot(settings, db):
    with AlertsBot() as server:
        settings.TELEGRAM_URL = server.url
        telegram_bot.save(SYSTEM, server.token)
        yield server


def start_link(client):
    return client.post(f"{PAGE}telegram", follow=True).context["telegram_link"]


@pytest.fixture
def set_up(request, monkeypatch):
    """`set_up(client, "slack")` adds that way through the person's page, and returns its stand-in."""

    def serve(server, pattern):
        monkeypatch.setattr(pattern, re.compile(re.escape(server.url) + "/.+"))
        Installation.objects.update_or_create(pk=1, defaults={"private_hosts": [server.host]})
        return stack.enter_context(server)

    def set_up(client, way):
        if way == "email":
            server = request.getfixturevalue("mail")
            client.get(PAGE)
        elif way == "slack":
            server = serve(Slack(), "console.alerts.ways.slack.ADDRESS")
            client.post(PAGE, {"url": server.url + server.path, "name": "#shop"})
        elif way == "push":
            server = serve(PushService(), "console.alerts.ways.push.ENDPOINT")
            client.post(f"{PAGE}browser", server.subscribe(client.get(PAGE).context["push_key"]))
        else:
            server = request.getfixturevalue("bot")
            server.press_start(start_link(client))
            telegram_bot.link_chats()
            server.shown.clear()
        return server

    with ExitStack() as stack:
        yield set_up
