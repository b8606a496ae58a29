"""The Channels tab, and the same state elsewhere."""

import json
import subprocess
import sys

from django.utils import timezone

from agents.api import openclaw_commands
from agents.channels import all_channels, links
from agents.channels.persistent import Account
from agents.models import Link, Turn
from agents.ops.system_status import channels
from agents.runtime import deliveries, inbox
from agents.runtime.turn import answer_waiting
from audit.models import Content
from console.changes import SYSTEM
from tests.servers.discord import BOT, OWNER, TOKEN

TAB = "/shops/tea-house/agents/support/channels/"


def test_an_operator_connects_tests_changes_and_removes_a_channel(signed_in, agent, discord):
    operator = signed_in("operator")

    def save(**fields):
        return operator.post(f"{TAB}discord/", fields, follow=True).text

    def do(act):
        return operator.post(f"{TAB}discord/act", {"do": act}, follow=True).text

    refused = save(secret=TOKEN, staff="owner#1234")
    assert ("Copy ID" in refused, TOKEN in refused, Link.objects.exists()) == (True, False, False)
    assert "no spaces" in save(secret=f"Bot {TOKEN}")
    assert "Connecting" in save(secret="a.wrong.token")
    assert "Reset Token" in do("test")
    save(secret=TOKEN)
    save(staff=f"{OWNER}, {OWNER}", direct="on")
    assert "accepts the token of Teabot" in do("test")
    discord.has_intent = False
    assert "switch on Message Content Intent" in do("test")
    link, form = Link.objects.get(), operator.get(f"{TAB}discord/").text
    assert (link.settings["staff"], OWNER in form, TOKEN in form) == ([OWNER], True, False)
    assert TOKEN.encode() not in bytes(link.secret)
    assert "Switch on" in do("off")
    assert "conversations stay" in do("remove")

    recorded = b" ".join(map(bytes, Content.objects.values_list("data", flat=True))).decode()
    done = ("connected", "changed", "switched off", "removed")
    assert [recorded.count(f"{each} the Discord channel") for each in done] == [1, 2, 1, 1]
    assert (TOKEN in recorded, Link.objects.exists()) == (False, False)


def test_a_links_state_is_the_same_wherever_it_shows(signed_in, agent, discord, shop):
    operator = signed_in("operator")
    link = links.save(SYSTEM, agent, all_channels()["discord"], {}, secret=TOKEN)

    def shown():
        status = json.loads(openclaw_commands.answer(SYSTEM, agent, ["openclaw", "status", "--json"]).stdout)[
            "channels"
        ][-1]
        return (
            status,
            operator.get("/shops/tea-house/overview/").text,
            operator.get(TAB).text,
            next(channels()),
        )

    links.mark_failed(link, "It broke.")
    status, overview, tab, system = shown()
    assert (status["state"], status["detail"], system.state) == ("failed", "It broke.", "Failing")
    assert all(each in overview for each in ("Discord failed", "Support is cut off from Discord"))
    assert "It broke." in tab

    Link.objects.update(lease_until=timezone.now() + links.MAX_WITHOUT_RUNNER)
    links.mark_connected(link, Account(BOT, "Teabot"))
    status, overview, tab, system = shown()
    assert (status["detail"], system.state, shop.problems.count()) == ("As Teabot", "Ready", 0)
    assert ("Discord connected" in overview, "Last error" in tab, f"client_id={BOT}" in tab) == (True,) * 3


def test_a_reply_for_a_channel_that_is_gone_fails_at_once_and_can_be_dismissed(agent, shop, signed_in):
    principal = inbox.principal_of(agent, "discord:1", "ann", is_staff=False)
    turn = inbox.accept(agent, "discord", principal, "1", "1", "Hello")
    Turn.objects.update(due_at=None)
    answer_waiting(turn.conversation_id)

    deliveries.fail_undeliverable()

    problem = shop.problems.get()
    assert (deliveries.state_of(turn), "switched off or removed" in problem.detail) == ("failed", True)
    page = signed_in("merchant").post(f"{problem.link}unsent", {"dismiss": ""}, follow=True).text
    assert ("Not sent" in page, shop.problems.count()) == (True, 0)


def test_the_discord_library_is_not_loaded_until_a_bot_connects():
    script = (
        "import django, sys; django.setup(); from agents.channels import runner;"
        "assert 'discord' in runner.persistent_channels(); assert not {'discord', 'aiohttp'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
