"""Discord, through the real library against a local server."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.db import connection
from django.db.models import F
from django.utils import timezone

from agents.channels import links
from agents.models import Approval, Conversation, Delivery, Link, Principal, Reminder, Turn
from agents.policy.rules import Mode, ToolRule
from agents.runtime import deliveries, handoffs, reminders
from agents.runtime.erasure import customers
from agents.runtime.turn import answer_waiting
from console.changes import SYSTEM
from tests.agents.crashes import Killed, dies_at_commit, expire_leases, kill
from tests.servers.discord import (
    ANN,
    BEN,
    BOT,
    OTHER_SERVER,
    OWNER,
    ROLE,
    ROOM,
    SERVER,
    THREAD,
    TOKEN,
    direct,
)
from tests.servers.loopback import Handler, Loopback
from tests.servers.models import Say, call
from tests.stack import eventually

LONG = "\n\n".join(f"{word} " * 300 + "end." for word in ("green", "black", "white"))


def received():
    rows = Turn.objects.order_by("pk").select_related("conversation__principal", "message")
    return [(each.conversation.principal.label, each.conversation.name, each.text) for each in rows]


def test_direct_messages_mentions_and_threads_are_answered_and_nothing_else(
    chat, discord, model, monkeypatch
):
    with Loopback(Handler) as proxy:  # It answers every request with an error.
        for name in ("http_proxy", "HTTP_PROXY", "ws_proxy"):
            monkeypatch.setenv(name, proxy.url)
        monkeypatch.setenv("no_proxy", "")
        chat.connect()
    model.script = [Say(f"@everyone {LONG}"), Say("Hello, Ann.")]
    waiting = chat.receives(ANN, "Teas?")
    eventually(lambda: direct(ANN) in discord.typing)
    answer_waiting(waiting.conversation_id)
    chat.wait_for_delivery(waiting)
    assert "\n\n".join(discord.texts(direct(ANN))) == f"@everyone {LONG}"
    assert (len(discord.sent), discord.identified) == (3, [37377])

    mention = chat.answers(ANN, f"<@{BOT}> hi", ROOM)
    assert str(discord.sent[-1]["message_reference"]["message_id"]) == mention.external_id
    assert all(each["allowed_mentions"] == {"parse": []} for each in discord.attempts)
    for ignored in [(ANN, "Chatter", ROOM), (ANN, "Not asked yet", THREAD), (BOT, f"<@{BOT}> me", ROOM)]:
        discord.write(*ignored)
    answer = discord.sent[-1]
    chat.receives(
        BEN,
        "And me?",
        ROOM,
        type=19,
        message_reference={"channel_id": ROOM, "message_id": answer["id"]},
        referenced_message=answer,
    )
    chat.answers(ANN, f"<@&{ROLE}> help", THREAD)
    discord.write(BEN, "Not his thread", THREAD)
    discord.write(ANN, f"<@{BEN}> yes", THREAD)
    chat.receives(ANN, "More", THREAD)

    assert received()[1:] == [
        ("ann", ROOM, "hi"),
        ("ben", ROOM, "And me?"),
        ("ann", THREAD, "help"),
        ("ann", THREAD, "More"),
    ]
    groups = Conversation.objects.order_by("pk").values_list("is_group", flat=True)
    assert [*groups] == [False, True, True, True]


def test_lists_decide_who_is_answered_and_what_cannot_be_read_gets_a_plain_answer(chat, discord):
    chat.connect()
    chat.configure(users=[ANN], servers=[SERVER], unmentioned=True)
    discord.write(BEN, "Not listed")
    discord.write(ANN, f"<@{BOT}> elsewhere", OTHER_SERVER, server=OTHER_SERVER)
    chat.receives(ANN, "Shop ơi, còn hàng không?", ROOM)
    discord.write(ANN, "", ROOM, attachments=[discord.file("image/jpeg")])
    discord.write(ANN, "Trà này là trà gì vậy? " * 400)
    discord.write(OWNER, "What is this? " * 600)
    eventually(lambda: len(discord.sent) == 2)
    chat.configure(direct=False)
    discord.write(ANN, "Closed")
    chat.receives(OWNER, f"<@{BOT}> Mine", OTHER_SERVER, server=OTHER_SERVER)

    assert [(who, text) for who, _, text in received()] == [
        ("ann", "Shop ơi, còn hàng không?"),
        ("owner", "Mine"),
    ]
    assert dict(Principal.objects.values_list("label", "is_staff")) == {"ann": False, "owner": True}
    assert not Conversation.objects.filter(is_group=False).exists()
    vietnamese, too_long = (discord.texts(direct(each))[0] for each in (ANN, OWNER))
    assert "dài" in vietnamese
    assert ("too long" in too_long, len(discord.identified)) == (True, 1)


def test_only_staff_confirm_and_only_a_question_that_has_reached_them(chat, discord, model, rule, teas, shop):
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_STAFF)}, safe_bins=("rm",))
    chat.connect()
    order = call("create_order", items=[{"product": "Lotus Tea", "quantity": 1}])
    model.script = [order, Say("Please wait.")]
    assert "needs the shop's approval" in chat.answers(ANN, "One Lotus Tea").reply.text
    chat.answers(ANN, "yes")
    assert (Approval.objects.get().state, shop.orders.count()) == ("waiting", 0)

    model.script = [call("exec", command="rm -r old*"), Say("Shall I?"), Say("All right.")]
    discord.refusals = [(403, 50007)]
    asked = chat.answers(OWNER, "Tidy up", until="failed")
    assert "```\nrm -r old*\n```\nReply “yes”" in asked.reply.text
    chat.answers(OWNER, "yes")
    assert asked.conversation.approvals.get().state == "waiting"
    assert [each.tool for each in chat.answers(OWNER, "yes").calls if each.intent_id] == ["exec"]
    assert asked.conversation.approvals.get().decider == "owner"


def test_someone_who_has_left_the_server_fails_at_once_and_the_others_are_answered(chat, discord, shop):
    chat.connect()
    discord.departed.add(ANN)
    chat.answers(ANN, "Hello", until="failed")
    assert len(discord.attempts) == 1
    assert "no longer shares a server" in shop.problems.get().detail
    assert discord.texts(direct(OWNER)) == []
    answered = chat.answers(OWNER, "Hello")
    assert discord.texts(direct(OWNER)) == [answered.reply.text]


def test_failed_sends_are_retried_in_order_then_shown_and_sent_again(chat, discord, model, shop, signed_in):
    chat.connect()
    model.script = [Say(LONG)]
    discord.refusals = [None, (503, 0), (503, 0), (503, 0), (503, 0)]
    turn = chat.receives(ANN, "Teas?")
    assert deliveries.state_of(turn) == "waiting"
    answer_waiting(turn.conversation_id)
    handoffs.take_over(SYSTEM, turn.conversation)
    handoffs.send_staff_reply(SYSTEM, turn.conversation, "A person here.")
    answer_waiting(turn.conversation_id)
    chat.wait_for_delivery(Turn.objects.latest("pk"))

    tried = [each["content"][:5] for each in discord.attempts]
    assert (tried, deliveries.state_of(turn)) == (["green", *["black"] * 3, *["A per"] * 2], "failed")
    merchant, problem = signed_in("merchant"), shop.problems.get()
    assert "status 503" in problem.detail
    assert "Only partly sent" in merchant.get(problem.link).text
    merchant.post(f"{problem.link}unsent")
    chat.wait_for_delivery(turn)
    assert [text[:5] for text in discord.texts(direct(ANN))] == ["green", "A per", "black", "white"]
    assert not shop.problems.exists()


def test_a_part_that_arrived_just_before_a_crash_is_not_sent_twice(chat, discord, model):
    chat.connect()
    model.script = [Say(LONG)]
    began = timezone.now()
    turn = chat.answers(ANN, "Teas?")

    # As a crash leaves it between sending and noting: soon after, then once Discord has forgotten the nonce.
    Delivery.objects.update(state="waiting", parts_sent=2, in_doubt_since=began)
    chat.wait_for_delivery(turn)
    assert (len(discord.attempts), len(discord.sent)) == (4, 3)
    discord.nonces.clear()
    del discord.sent[2]
    Delivery.objects.update(state="waiting", parts_sent=1, in_doubt_since=began - timedelta(minutes=10))
    chat.wait_for_delivery(turn)

    assert "\n\n".join(discord.texts(direct(ANN))) == LONG


def test_a_reply_that_version_1_left_half_sent_goes_on_where_it_was_cut(chat, discord, model):
    chat.connect()
    turn = chat.receives(ANN, "Teas?")
    chat.stop()
    model.script = [Say(" ".join(["tea_time"] * 400))]
    answer_waiting(turn.conversation_id)
    Delivery.objects.update(parts_sent=1)
    with connection.cursor() as cursor:
        cursor.execute(import_module("agents.migrations.0020_catching_up").MARK_BEGUN)

    chat.start()
    chat.wait_for_delivery(turn)

    assert discord.texts(direct(ANN)) == [" ".join(["tea_time"] * (400 - 221))]


def test_two_processes_hold_one_connection_and_follow_its_link(chat, discord, model, shop):
    chat.configure("a.wrong.token")
    chat.start()
    chat.start()
    chat.wait_for_condition("failed")
    assert "Reset Token" in shop.problems.get().detail
    discord.has_intent = False
    chat.configure(TOKEN)
    chat.wait_for_condition("failed")
    assert "Message Content Intent" in shop.problems.get().detail
    discord.has_intent = True
    links.test(Link.objects.get())
    chat.wait_for_condition("connected")

    discord.drop()
    eventually(lambda: discord.resumed)
    chat.wait_for_condition("connected")
    model.script = [Say("Hello.")]
    chat.answers(ANN, "Hi")
    assert (len(discord.identified), len(discord.attempts), shop.problems.count()) == (1, 1, 0)

    links.switch(SYSTEM, Link.objects.get(), on=False)
    eventually(lambda: not discord.sockets)


def test_a_dead_process_is_noticed_and_replaced_and_what_was_erased_is_not_sent(chat, discord, model, shop):
    chat.connect()
    ann, ben = chat.receives(ANN, "Hi"), chat.receives(BEN, "Hi")
    dead = Link.objects.get().lease
    chat.stop()
    model.script = [Say("Hello, Ann."), Say("Hello, Ben.")]
    for turn in (ann, ben):
        answer_waiting(turn.conversation_id)
    customers.erase(SYSTEM, ann.conversation.principal)
    Link.objects.update(lease=dead, lease_until=F("lease_until") - timedelta(minutes=1))
    links.fail_stale_links()
    assert "keepword channels" in shop.problems.get().detail

    chat.start()
    chat.wait_for_delivery(ben)
    chat.wait_for_condition("connected")

    assert ([each["content"] for each in discord.sent], shop.problems.count()) == (["Hello, Ben."], 0)
    assert (Delivery.objects.count(), ANN in str(Principal.objects.values())) == (1, False)


def test_a_reminder_arrives_once_though_the_worker_is_killed_while_delivering(chat, discord, model):
    chat.connect()
    tomorrow = (timezone.now() + timedelta(days=1)).isoformat(timespec="seconds")
    model.script = [
        call(
            "create_scheduled_task", kind="once", scheduleType="at", runAt=tomorrow, reminderText="Brew tea"
        ),
        Say("Very well."),
    ]
    assert "Your reminder is set" in chat.answers(ANN, "Remind me tomorrow to brew tea").reply.text
    Reminder.objects.update(due_at=timezone.now(), try_at=timezone.now())
    reminders.tick()
    due = Turn.objects.get(kind="reminder")

    # Before it has written anything, with the reply written but not committed, and after the commit.
    assert dies_at_commit(due, 2)
    expire_leases()
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):  # noqa: PT012
        patch.setattr(reminders, "follow_up", kill)
        answer_waiting(due.conversation_id)
    expire_leases()
    assert dies_at_commit(due, 3)
    expire_leases()
    reminders.tick()
    answer_waiting(due.conversation_id)
    chat.wait_for_delivery(due)
    reminders.tick()

    assert discord.texts(direct(ANN))[1:] == ["Reminder: Brew tea"]
    assert (len(discord.attempts), Reminder.objects.get().status) == (2, "done")
