"""Selling on Discord: buttons, cards and attachments, and catching up after an outage."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agents.channels import links
from agents.models import Approval, Link, Principal, Rating, Turn
from agents.policy.rules import Mode, ToolRule
from agents.runtime.erasure import customers
from agents.runtime.turn import answer_waiting
from agents.store.terms import BankAccount
from console.changes import SYSTEM
from console.models import Installation
from tests.catalogues import publish
from tests.servers.discord import ANN, BEN, BOT, OWNER, ROOM, THREAD, direct
from tests.servers.models import Say, call
from tests.stack import eventually

STARRED = "Box *new* _red_ ||x||"


@pytest.fixture
def sells(shop, set_terms, rule, settings):
    settings.PUBLIC_URL = "https://keepword.example"
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER)})
    bank = BankAccount(bin="970436", number="0123456789", holder="SHOP")
    set_terms(needs=(), checks_details=False, shipping=(), ways_to_pay=("bank_transfer",), bank=bank)
    row = "Lotus Tea,120000,50,https://shop.example/lotus.jpg,https://shop.example/lotus"
    publish(shop, f"Name,Price,Stock,Image,Link\n{row}\n{STARRED},5000,5,,\n")


def presses(chat, *press):
    """Presses a button, and answers the turn that this makes."""
    before = Turn.objects.latest("pk")
    chat.server.press(*press)
    turn = eventually(Turn.objects.filter(pk__gt=before.pk).first, 20)
    answer_waiting(turn.conversation_id)
    return chat.wait_for_delivery(turn)


def written():
    return [each.text for each in Turn.objects.order_by("pk")]


def returns(chat):
    """Starts the channels again, and waits until they have caught up."""
    chat.start()
    eventually(lambda: chat.server.sockets, 20)
    chat.receives(OWNER, "Back")


def test_a_whole_sale_with_buttons_and_a_qr_code(chat, discord, shop, sells):
    chat.connect()
    chat.answers(ANN, "How much is the Lotus tea?")
    (card,) = discord.sent[-1]["embeds"]
    assert (card["title"], card["url"]) == ("Lotus Tea", "https://shop.example/lotus")
    assert card["thumbnail"]["url"] == "https://shop.example/lotus.jpg"

    chat.answers(ANN, "I'd like to order 1 Lotus tea")
    stale = discord.sent[-1]
    chat.answers(ANN, "Make it 2 Lotus tea instead")
    asked = discord.sent[-1]
    assert "no longer" in presses(chat, ANN, stale, "Yes").reply.text
    assert not shop.orders.exists()
    chat.stop()
    returns(chat)
    placed = presses(chat, ANN, asked, "Yes")
    presses(chat, ANN, asked, "Yes")

    order, (card,) = shop.orders.get(), discord.sent[-2]["embeds"]
    assert (order.total, f"/pay/{order.pay_token}" in placed.reply.text) == (240_000, True)
    assert card["url"].endswith(f"/pay/{order.pay_token}")
    assert (discord.uploads[card["image"]["url"]][:4], len(discord.acknowledged)) == (b"\x89PNG", 3)


def test_in_a_server_only_the_asked_persons_press_counts_and_only_while_they_are_staff(
    chat, discord, model, rule
):
    rule(safe_bins=("rm",))
    chat.connect()
    chat.answers(BEN, f"<@{BOT}> Hello", ROOM)
    model.script = [call("exec", command="rm -r *old* a_b_c"), Say("Shall I?")]
    chat.answers(OWNER, f"<@{BOT}> Tidy up", ROOM)
    asked = discord.sent[-1]
    assert "```\nrm -r *old* a_b_c\n```" in asked["content"]

    for staff, user in (([OWNER, ANN], ANN), ([OWNER], BEN), ([], OWNER)):
        chat.configure(staff=staff)
        pressed = discord.press(user, asked, "Yes")
        eventually(lambda: pressed in discord.acknowledged, 20)  # noqa: B023
        chat.answers(BEN, "Thanks")
        assert Approval.objects.get().state == "waiting"
    chat.configure()
    presses(chat, OWNER, asked, "No")

    assert not Approval.objects.get().is_waiting


def test_only_the_asked_customers_first_press_rates_a_chat(chat, discord):
    chat.connect()
    chat.answers(BEN, "Hello")
    chat.answers(ANN, "Hello")
    chat.answers(ANN, "Thanks, bye")
    farewell = discord.sent[-1]

    for user, label in ((BEN, "👍 Helpful"), (ANN, "👎 Not helpful"), (ANN, "👍 Helpful")):
        pressed = discord.press(user, farewell, label)
        eventually(lambda: pressed in discord.acknowledged, 20)  # noqa: B023
        chat.answers(OWNER, "Hello")  # The bot takes events in order.

    rating = Rating.objects.get()
    assert (rating.is_good, rating.turn.text) == (False, "Thanks, bye")


def test_the_marks_in_an_orders_summary_are_literal(chat, discord, model, sells):
    chat.connect()
    model.script = [call("create_order", items=[{"product": STARRED, "quantity": 1}])]

    chat.answers(ANN, "One of those boxes")

    assert r"Box \*new\* \_red\_ \|\|x\|\|" in discord.sent[-1]["content"]


def test_a_photo_is_fetched_and_a_voice_note_or_sticker_is_answered(chat, discord):
    Installation.objects.filter(pk=Installation.get().pk).update(private_hosts=[discord.host])
    chat.connect()

    turns = [chat.answers(ANN, "", attachments=[discord.file(each)]) for each in ("image/jpeg", "audio/ogg")]
    turns.append(chat.answers(ANN, "", sticker_items=[{"id": "1", "name": "Wave", "format_type": 1}]))

    found = [(each.kind, each.width) for turn in turns for each in turn.attachments]
    assert (found, len({*discord.texts(direct(ANN))})) == ([("photo", 64), ("voice", 0), ("sticker", 0)], 3)


def test_what_was_written_during_an_outage_is_stored_in_order_and_once(chat, discord):
    discord.write(BEN, f"<@{BOT}> Before the link", ROOM)
    chat.connect()
    discord.write(BEN, "Not asked yet", THREAD)
    chat.answers(BEN, f"<@{BOT}> Help", THREAD)
    chat.answers(ANN, "Hello")
    chat.stop()
    discord.write(ANN, "One")
    discord.write(BEN, f"<@{BOT}> Two", ROOM)
    for _ in range(120):
        discord.write(ANN, "Chatter", ROOM)
    discord.write(BEN, "Three", THREAD)
    discord.write(ANN, "Four")

    returns(chat)
    assert written() == ["Help", "Hello", "One\nFour", "Two", "Three", "Back"]
    assert not Turn.objects.order_by("pk")[2].conversation.is_group

    discord.hidden.add(ROOM)
    discord.end_session()
    discord.write(BEN, f"<@{BOT}> Hidden", ROOM)
    discord.write(OWNER, "Between sessions")
    eventually(lambda: written()[2:] == ["One\nFour", "Two", "Three", "Back\nBetween sessions"], 20)


@pytest.mark.parametrize("why", ["switched off", "too long ago"])
def test_some_of_the_past_is_left_alone(chat, discord, monkeypatch, why):
    chat.connect()
    chat.answers(ANN, "Hello")
    chat.stop()
    discord.write(ANN, "Anyone?")
    if why == "too long ago":
        monkeypatch.setattr("agents.channels.discord.history.MAX_AGE", timedelta(0))
    else:
        links.switch(SYSTEM, Link.objects.get(), on=False)
        links.switch(SYSTEM, Link.objects.get(), on=True)

    returns(chat)

    assert written() == ["Hello", "Back"]


def test_catching_up_brings_back_nothing_of_an_erased_customer(chat, discord):
    chat.connect()
    chat.answers(BEN, "Hello")
    chat.answers(ANN, "I live at 12 Le Loi")
    ann = chat.answers(ANN, f"<@{BOT}> Forget me", ROOM).conversation.principal
    chat.stop()
    discord.write(ANN, f"<@{BOT}> Please", ROOM)
    discord.write(ANN, "Please")
    discord.write(BEN, f"<@{BOT}> Any tea?", ROOM)
    customers.erase(SYSTEM, ann)

    returns(chat)

    assert (written()[3:], ANN in str(Principal.objects.values())) == (["Any tea?", "Back"], False)


@pytest.mark.parametrize("had_seen", [True, False])
def test_a_yes_from_an_outage_confirms_only_what_had_been_seen(chat, discord, shop, sells, had_seen):
    chat.connect()
    asked = (chat.answers if had_seen else chat.receives)(ANN, "I'd like to order 1 Lotus tea")
    chat.stop()
    answer_waiting(asked.conversation_id)
    discord.write(ANN, "yes")
    chat.start()
    yes = eventually(Turn.objects.filter(pk__gt=asked.pk).first, 20)
    # As when the question goes out while the bot is still catching up.
    chat.wait_for_delivery(asked)
    Turn.objects.filter(pk=yes.pk).update(received_at=timezone.now())

    answer_waiting(asked.conversation_id)

    assert shop.orders.exists() == had_seen
