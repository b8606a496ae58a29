"""What every messaging service's channel does, each against a stand-in that enforces the service's rules."""

import re
import time
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import transaction
from django.db.models import F
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from agents.channels.webhook import MAX_BODY_BYTES
from agents.models import Agent, Approval, Conversation, Delivery, Rating, Turn
from agents.policy.rules import Mode, ToolRule
from agents.runtime import deliveries, echoes, handoffs, order_status, payments, teamwork
from agents.runtime.turn import answer_waiting
from agents.store.terms import BankAccount
from audit.models import Content
from console.changes import SYSTEM
from tests.agents.channels.conftest import only
from tests.catalogues import publish
from tests.servers.messaging import BLOCK, LOSE_ANSWER, LOSE_REQUEST, THROTTLE
from tests.servers.models import Say
from tests.stack import eventually

DAY = 24 * 3600


@pytest.fixture
def sells(shop, set_terms, rule):
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER)})
    bank = BankAccount(bin="970436", number="0123456789", holder="SHOP")
    set_terms(needs=(), checks_details=False, shipping=(), ways_to_pay=("bank_transfer",), bank=bank)
    row = "Lotus Tea,120000,50,https://shop.example/lotus.jpg,https://shop.example/lotus"
    publish(shop, f"Name,Price,Stock,Image,Link\n{row}\n")


def words(messages):
    return "\n".join(each.text for each in messages)


def buttons(messages):
    assert any(each.buttons for each in messages), words(messages)
    return next(each.buttons for each in reversed(messages) if each.buttons)


def test_the_setup_page_tests_the_credentials_and_says_whether_messages_arrive(unconnected):
    service, server = unconnected, unconnected.server

    def tested():
        return service.operator.post(f"{service.page}act", {"do": "test", "stay": ""}, follow=True).text

    service.connect(server.wrong_form, until="failed")
    assert "accepts the credentials" not in tested()
    service.connect()
    page = tested()
    assert ("accepts the credentials" in page, "None has arrived yet" in page) == (True, True)
    assert all(value in page for value in service.channel.values_to_paste(service.link).values())

    service.says("Hello")

    page = service.operator.get(service.page).text
    recorded = b" ".join(map(bytes, Content.objects.values_list("data", flat=True))).decode()
    assert "Arriving" in page
    secrets = [*filter(None, service.channel.secrets_of(service.link).values())]
    assert secrets
    assert not any(secret in page + recorded for secret in secrets)


def test_only_a_signed_webhook_of_a_link_that_is_on_is_stored(service):
    server = service.server
    body, headers = server.signed(server.message(server.ANN, "Xin chào", time.time()))
    forged = {name: value[:-1] + "é" for name, value in headers.items()}

    assert {service.post(body, {}), service.post(body, forged)} == {service.channel.forged_status}
    assert service.post(b" " * (MAX_BODY_BYTES + 1), headers) == 413
    assert Client().get(f"/channels/{service.link.uid}", {"hub.challenge": "x"}).status_code == 403
    assert "wrong signature" in service.operator.get(service.page).text
    assert {server.post(odd) for odd in ({}, {"entry": [None], "message": 7}, {"event_name": "new"})} == {200}
    service.operator.post(f"{service.page}act", {"do": "off"})
    assert (service.post(body, headers), Turn.objects.count()) == (200, 0)


def test_three_quick_messages_are_answered_once_however_often_they_are_delivered(service):
    server = service.server
    payloads = [server.happen(server.message, server.ANN, text) for text in ("Chào shop", "mình hỏi", "chút")]
    server.post(payloads[1])
    service.settle()
    for each in payloads:
        assert server.post(each) == 200
    service.settle()

    turn = Turn.objects.get()
    assert (turn.text, words(server.sent)) == ("Chào shop\nmình hỏi\nchút", turn.reply.text)


def test_the_inbox_shows_a_customers_message_as_theirs_with_its_own_time(service, shop):
    service.says("Hello", ago=8 * DAY)

    page = service.operator.get(reverse("conversation", args=[shop.slug, Conversation.objects.get().pk])).text
    assert re.findall(r'class="bubble (\w+)', page) == ["theirs", "reply"]
    assert "Today" not in re.search(r'sent">(.*)', page)[1]


def test_a_long_reply_arrives_whole_and_in_order_with_no_markdown_showing(service, model):
    lines = [f"- **Trà ướp** thơm & <dịu> {'dễ uống ' * 12}{letter}" for letter in "abcdefghijklmnop" * 3]
    model.script = [Say("## Các loại trà\n\n" + "\n".join(lines))]

    got = service.says("Có trà gì?")

    assert len(got) > 1
    assert re.findall(r"uống\s(\w)\b(?!\w)", words(got)) == [*"abcdefghijklmnop" * 3]
    assert ("**" in words(got), "#" in words(got), words(got).count("& <dịu>")) == (False, False, 48)


def test_a_whole_sale_with_buttons_and_a_qr_code(service, shop, sells):
    server = service.server
    found = service.says("How much is the Lotus tea?")
    assert "120,000" in words(found).replace(".", ",")
    assert "https://shop.example/lotus.jpg" in [picture for each in found for picture in each.pictures]
    assert "https://shop.example/lotus" in [
        *(link for each in found for link in each.links),
        *words(found).split(),
    ]

    stale = buttons(service.says("I'd like to order 1 Lotus tea"))
    asked = buttons(service.says("Make it 2 Lotus tea instead"))
    assert [*asked] == ["Yes", "No"]
    told = service.does(server.press, stale["Yes"])
    assert words(told).startswith("That button no longer applies, so it changed nothing.\n\nPlease confirm")
    service.says("Hello", customer=server.BOB)
    assert service.does(server.press, asked["Yes"], customer=server.BOB) == []
    assert not shop.orders.exists()

    before = len(server.sent)
    pressed = server.happen(server.press, server.ANN, asked["Yes"])
    server.happen(server.press, server.ANN, asked["Yes"])
    service.settle()
    server.post(pressed)
    service.settle()

    order, placed = shop.orders.get(), server.sent[before:]
    assert (order.total, words(placed).count(f"/pay/{order.pay_token}") > 0) == (240_000, True)
    assert "no longer" not in words(placed)
    assert not any(each.buttons for each in placed)  # No rating is asked while there is something to pay.
    (qr,) = [picture for each in placed for picture in each.pictures]
    assert qr[:4] == b"\x89PNG" if isinstance(qr, bytes) else qr.endswith(f"/pay/{order.pay_token}/qr.png")
    assert "banking app" in words(placed) or server.kind in (
        "messenger",
        "instagram",
    )  # An image has no text.

    payments.record_by_staff(SYSTEM, order, order.total, "cash")
    order_status.set_status(SYSTEM, order, "shipped", "GHN", "GHN123")
    service.settle()
    assert ("paid in full" in server.sent[-2].text, "GHN123" in server.sent[-1].text) == (True, True)


def test_a_yes_that_was_written_before_the_question_and_delivered_late_orders_nothing(service, shop, sells):
    service.says("I'd like to order 1 Lotus tea")

    service.says("yes", ago=60)
    assert not shop.orders.exists()
    service.says("yes")
    assert shop.orders.exists()


@only("whatsapp")
def test_a_button_confirms_nothing_while_the_start_of_its_question_is_undelivered(
    service, shop, sells, monkeypatch
):
    short = replace(service.channel.capabilities, longest_with_buttons=50)
    monkeypatch.setattr(type(service.channel), "capabilities", short)
    first, *_, last = service.says("I'd like to order 1 Lotus tea")
    with transaction.atomic():
        echoes.report_undelivered(Conversation.objects.get(), first.id, "", "It was lost.")

    assert "no longer" in words(service.does(service.server.press, last.buttons["Yes"]))
    assert not shop.orders.exists()
    deliveries.retry(SYSTEM, Conversation.objects.get())
    service.settle()
    service.does(service.server.press, last.buttons["Yes"])
    assert shop.orders.exists()


def test_a_rating_rides_on_the_last_reply_counts_once_and_confirms_nothing(service, shop, sells):
    server = service.server
    assert not any(each.buttons for each in service.says("Hello"))
    (farewell,) = service.says("Thanks, bye")
    good, bad = farewell.buttons.values()
    service.says("I'd like to order 1 Lotus tea")
    service.says("Hello", customer=server.BOB)

    assert service.does(server.press, bad, customer=server.BOB) == []
    assert service.does(server.press, good) == service.does(server.press, bad) == []

    rating = Rating.objects.get()
    assert (rating.is_good, rating.is_of_staff, rating.turn.text) == (True, False, "Thanks, bye")
    assert (Approval.objects.get().state, shop.orders.count()) == ("waiting", 0)


def test_staffs_help_is_rated_after_they_resolve_only_where_a_message_is_free(service):
    server = service.server
    service.says("Hello")
    conversation = Conversation.objects.get()
    handoffs.send_staff_reply(SYSTEM, conversation, "A person here.")
    service.settle()

    teamwork.resolve(SYSTEM, conversation)
    service.settle()

    assert len(server.sent) == 2 + service.channel.is_free
    if service.channel.is_free:
        service.does(server.press, server.sent[-1].buttons["👎 Not helpful"])
        assert [*Rating.objects.values_list("is_good", "is_of_staff")] == [(False, True)]


def test_no_on_a_button_orders_nothing(service, shop, sells):
    asked = buttons(service.says("I'd like to order 1 Lotus tea"))

    assert "have not done this" in words(service.does(service.server.press, asked["No"]))
    assert (Approval.objects.get().state, shop.orders.count()) == ("withdrawn", 0)


@pytest.mark.parametrize("fault", [LOSE_ANSWER, LOSE_REQUEST])
def test_a_send_whose_answer_is_lost_is_looked_for_or_shown_and_never_repeated(
    service, shop, fault, monkeypatch
):
    monkeypatch.setattr("agents.channels.service.ECHO_WAIT", timedelta(0))
    server, server.faults = service.server, [fault]

    service.says("Hello")

    delivery = Delivery.objects.get()
    if delivery.state == "sent":
        assert (len(server.sent), shop.problems.count(), Conversation.objects.get().taken_by) == (1, 0, "")
        return
    assert not (fault == LOSE_ANSWER and service.channel.capabilities.has_echoes)
    assert len(server.sent) == (fault == LOSE_ANSWER)
    assert "did not say whether this arrived" in shop.problems.get().detail
    deliveries.retry(SYSTEM, Conversation.objects.get())
    service.settle()
    assert (len(server.sent), shop.problems.count()) == (1 + (fault == LOSE_ANSWER), 0)


def test_a_throttled_send_is_tried_again_and_a_blocked_one_is_shown(service, shop, monkeypatch):
    monkeypatch.setattr("agents.runtime.deliveries.MAX_UNTRIED", timedelta(seconds=1))  # The longest wait.
    service.server.faults = [THROTTLE, None, BLOCK]
    assert len(service.says("Hello")) == 1
    assert service.says("Thanks") == []
    assert Delivery.objects.latest("pk").failures == 1
    assert service.channel.label in shop.problems.get().title


def test_nothing_is_sent_outside_the_reply_window_and_staff_see_why(service, shop):
    got = service.says("Hello", ago=8 * DAY)

    conversation = Conversation.objects.get()

    def above_the_reply_box():
        page = service.operator.get(reverse("conversation", args=[shop.slug, conversation.pk])).text
        return re.search(r'(?s)id="reply-state".*id="staff-reply"', page)[0]

    if service.channel.capabilities.window is None:
        assert (len(got), "notice" in above_the_reply_box()) == (1, False)
        return
    assert got == []
    assert "only within" in shop.problems.get().detail
    assert "only within" in above_the_reply_box()
    service.says("Hello again")
    conversation.refresh_from_db()
    deliveries.retry(SYSTEM, conversation)
    service.settle()
    assert (len(service.server.sent), "notice" in above_the_reply_box()) == (2, False)


def test_a_photo_is_fetched_and_a_voice_note_or_sticker_is_answered(service):
    server = service.server
    answers = {kind: words(service.does(server.attachment, kind)) for kind in ("voice", "sticker", "photo")}

    assert len({*filter(None, answers.values())}) == 3
    (attached,) = Turn.objects.latest("pk").attachments
    assert (attached.width, attached.height) == (64, 48)


def test_the_agent_steps_back_for_the_owners_own_app_and_not_for_its_own_echoes(service):
    server = service.server
    service.says("Hello", ago=60)
    conversation = Conversation.objects.get()
    handoffs.take_over(SYSTEM, conversation)
    handoffs.send_staff_reply(SYSTEM, conversation, "A person here.")
    handoffs.hand_back(SYSTEM, conversation)
    service.settle()
    assert (len(server.sent), Conversation.objects.get().taken_by) == (2, "")
    if not server.has_own_app:
        return

    assert service.does(server.owners_reply, "I will pack it myself.") == []
    assert service.says("Thank you") == []
    assert Conversation.objects.get().taken_by == f"The shop’s {service.channel.label} app"
    assert Turn.objects.filter(kind="staff").latest("pk").reply.text == "I will pack it myself."

    Turn.objects.update(received_at=F("received_at") - timedelta(days=1))
    assert service.says("Hello")
    assert Conversation.objects.get().taken_by == ""


@only("zalo")
def test_the_owners_reply_in_a_conversation_that_is_closed_to_staff_is_acknowledged(service):
    server = service.server
    service.says("Hello", ago=60)
    Agent.objects.update(archived_at=timezone.now())

    server.happen(server.owners_reply, server.ANN, "I will pack it myself.")

    assert (Turn.objects.count(), Conversation.objects.get().taken_by) == (1, "")


def test_a_revoked_token_cuts_the_link_off_where_staff_see_it(service, shop):
    server = service.server
    server.happen(server.message, server.ANN, "Hello")
    server.revoke()
    service.connect(server.wrong_form, until="failed")

    answer_waiting(Conversation.objects.get().pk)

    assert eventually(shop.problems.first).title == f"Support is cut off from {service.channel.label}"
    service.connect()
    service.settle()
    assert (len(server.sent), shop.problems.count()) == (1, 0)
