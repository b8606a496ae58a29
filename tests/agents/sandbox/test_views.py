"""The Overview's readings, and an agent's Container and Files tabs, over real sandboxes."""

import json
import os
import re
from datetime import timedelta
from urllib.parse import unquote

import pytest
from django.utils import timezone

from agents.api import openclaw_commands
from agents.llm.base import ToolCall
from agents.models import Channel, Container, Turn
from agents.reports import counting
from agents.runtime import direct_calls, handoffs, inbox
from agents.runtime.turn import answer_waiting
from agents.sandbox import controls, monitoring
from agents.views import agent_states, files
from audit.models import Receipt
from console.changes import SYSTEM

SHOP = "/shops/tea-house"
TAB, FILES = f"{SHOP}/agents/support/container/", f"{SHOP}/agents/support/files/"


@pytest.fixture
def operator(embedded, agent, signed_in):
    return signed_in("operator")


@pytest.fixture
def folder(embedded, agent, settings):
    path = settings.HOME.workspaces / agent.full_name
    path.mkdir(parents=True, exist_ok=True)
    return path


def container():
    return Container.objects.get()


def test_readings_appear_once_measured_and_go_stale(operator, agent):
    assert 'data-label="CPU"' not in operator.get(f"{SHOP}/overview/").text
    assert "In force" in operator.get(TAB).text
    assert container().state == "asleep"

    assert operator.post(f"{TAB}power", {"do": "start"}).status_code == 204
    monitoring.check_containers()
    assert re.search(r'data-label="CPU">\d+%', operator.get(f"{SHOP}/overview/").text)

    Container.objects.update(measured_at=timezone.now() - timedelta(minutes=1))
    assert all("data-stale" in operator.get(page).text for page in (TAB, f"{SHOP}/overview/"))


def test_an_old_reply_and_a_late_answer_both_count_as_the_last_reply(shop, model, say, send):
    say("Hello")
    late = send("Anyone?", conversation="c2")
    yesterday = timezone.now() - timedelta(days=1)
    Turn.objects.update(received_at=yesterday)
    Turn.objects.exclude(pk=late.pk).update(received_at=yesterday - timedelta(days=1), answered_at=yesterday)
    counting.count_changed()
    (before,) = agent_states.states_of(shop)

    say("Still there?", conversation="c2")
    (after,) = agent_states.states_of(shop)

    assert (before.last_reply, before.oldest_waiting, after.oldest_waiting) == (yesterday, yesterday, None)
    assert after.last_reply == Turn.objects.latest("pk").answered_at
    assert after.channels == ["api"]


def test_where_no_sandbox_can_start_operators_are_told_why(operator, signed_in, settings):
    settings.CONTAINER_CPUS = "many"
    pages = [f"{SHOP}/overview/", TAB, FILES, f"{SHOP}/policy/shop/", f"{SHOP}/agents/support/"]

    assert [page for page in pages if "KEEPWORD_CONTAINER_CPUS" not in operator.get(page).text] == []
    assert "KEEPWORD_CONTAINER_CPUS" in operator.post(f"{TAB}power", {"do": "start"}).text
    assert "KEEPWORD_CONTAINER_CPUS" in signed_in("admin").get("/system/").text
    assert "KEEPWORD_" not in signed_in("merchant").get(f"{SHOP}/overview/").text


def test_safe_bins_that_are_not_installed_are_named(operator, rule):
    rule(safe_bins=["ls", "cd", "/bin/sh", "./build.sh", "no-such-program"])

    assert operator.get(TAB).context["missing"] == ["no-such-program"]
    editor = operator.get(f"{SHOP}/policy/agents/support/")
    assert "not installed in the container: no-such-program." in editor.text


def test_commands_are_listed_with_their_output_as_text(operator, use):
    use("exec", command="echo '<b>bold</b>' && ls missing")
    use("exec", command="no-such-program")

    page = operator.get(TAB)

    assert [call.result.status for call in page.context["commands"]] == ["denied", "failed"]
    assert "Exit code 2" in page.text
    trace = operator.get(f"{SHOP}/conversations/{Turn.objects.earliest('pk').conversation_id}/")
    assert all('">&lt;b&gt;bold&lt;/b&gt;\n</pre>' in each.text for each in (page, trace))


def test_the_folder_stays_inside_and_the_network_is_the_admins(operator, signed_in):
    assert "Give a folder inside" in operator.post(TAB, {"folder": "../etc"}).text
    operator.post(TAB, {"folder": "site"})
    assert operator.post(f"{TAB}network", {"on": ""}).status_code == 403
    assert (container().folder, container().network) == ("/workspace/site", False)

    page = signed_in("admin").post(f"{TAB}network", {"on": ""}, follow=True)

    assert (container().network, "Turn off" in page.text) == (True, True)


def test_a_file_of_any_name_is_downloaded_with_a_receipt(operator, folder):
    names = ['giá "1" 50% & #?.html', "line\n", " -.. "]
    for name in names:
        (folder / name).write_bytes(b"\0\xff" + name.encode())
    os.utime(folder / "line\n", (0, 2**40))

    links = re.findall(r'href="([^"]*/download\?[^"]*)"', operator.get(FILES).text)
    sent = [operator.get(link) for link in links]

    assert {
        unquote(each["Content-Disposition"].removeprefix("attachment; filename*=UTF-8''")): each.content
        for each in sent
    } == {name: b"\0\xff" + name.encode() for name in names}
    assert {each["Content-Type"] for each in sent} == {"application/octet-stream"}
    assert Receipt.objects.filter(target="container.download").count() == 3


def test_nothing_outside_the_workspace_or_too_large_is_given(operator, folder, monkeypatch):
    monkeypatch.setattr(files, "MAX_DOWNLOAD_BYTES", 2**20)
    (folder / "out").symlink_to("/etc")
    (folder / "large").write_bytes(bytes(2**20 + 1))
    outside = dict.fromkeys(["../etc/passwd", "/etc/passwd", "out/passwd"], "leads outside /workspace")

    for path, reason in {
        **outside,
        "large": "over 1 MB",
        "gone": "No such file",
        "a" * 5000: "4,096",
    }.items():
        page = operator.get(f"{FILES}download", {"path": path}, follow=True)
        assert reason in str(*page.context["messages"])
    assert "leads outside /workspace" in operator.get(FILES, {"path": "out"}).text
    assert not Receipt.objects.filter(target="container.download").exists()


def test_a_long_folder_has_pages_and_a_stopped_container_says_so(operator, folder, agent):
    for number in range(files.PAGE_SIZE + 1):
        (folder / str(number)).touch()
    operator.get(FILES, headers={"X-Live": "true"})
    assert container().state == "asleep"

    pages = [operator.get(FILES, {"page": number}) for number in ("x", 2, 99)]
    assert "?page=2" in pages[0].text
    assert [len(page.context["rows"]) for page in pages] == [500, 1, 1]
    assert len({row.path for page in pages for row in page.context["rows"]}) == 501
    controls.stop(SYSTEM, agent)
    assert "An operator has stopped" in operator.get(FILES).text


def test_the_last_reply_is_the_agents_own_of_any_kind(shop, agent, send):
    staff = inbox.principal_of(agent, "api:staff", "staff", is_staff=True)
    turn = direct_calls.accept(
        agent, Channel.API, staff, ToolCall("1", "list_scheduled_tasks", {}), "List them"
    )
    answer_waiting(turn.conversation_id)
    turn.refresh_from_db()
    taken = send("Anyone?").conversation
    handoffs.take_over(SYSTEM, taken)
    handoffs.send_staff_reply(SYSTEM, taken, "Yes, a person.")
    answer_waiting(taken.pk)

    assert turn.answered_at
    assert [each.last_reply for each in agent_states.states_of(shop)] == [turn.answered_at]
    status = json.loads(openclaw_commands.answer(SYSTEM, agent, ["openclaw", "status", "--json"]).stdout)
    assert status["lastReply"] == turn.answered_at.isoformat(timespec="seconds")
