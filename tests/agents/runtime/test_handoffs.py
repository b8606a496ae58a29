"""A person takes a conversation over, and hands it back."""

import pytest

from agents.models import Turn
from agents.policy.presets import ANSWERS_ONLY, CUSTOMER_SERVICE
from agents.runtime import handoffs
from agents.runtime.lease import acquire
from agents.runtime.turn import _answer, answer_waiting
from audit.verification import verify_chain
from console.changes import SYSTEM
from tests.servers.models import Say, call

SHOP = "/shops/tea-house"


def address(said):
    return f"{SHOP}/conversations/{said.turn.conversation_id}/"


@pytest.mark.parametrize("model", ["openai", "anthropic"], indirect=True)
def test_a_transfer_reaches_the_inbox_and_staff_answer_until_they_hand_back(model, say, signed_in, caller):
    merchant = signed_in("merchant")
    model.script = [call("transfer_to_human", reason="A broken pot"), Say("It is in their inbox.")]
    asked = say("I want to talk to a person")
    assert asked.reply == "It is in their inbox."
    assert "Asks for a person" in merchant.get(f"{SHOP}/inbox/").text
    assert "asks for a person" in merchant.get(f"{SHOP}/overview/").text

    merchant.post(f"{address(asked)}handover", {"take": ""})
    silent = say("My pot is broken")
    merchant.post(f"{address(asked)}write", {"text": "A new one is on its way."})
    answer_waiting(asked.turn.conversation_id)
    assert (silent.reply, len(model.requests)) == ("", 2)
    assert "merchant@tea-house.test wrote" in merchant.get(address(asked)).text
    merchant.post(f"{address(asked)}handover", {"back": ""})
    model.script = [Say("You are welcome.")]

    assert say("Thanks").reply == "You are welcome."
    assert "A new one is on its way." in model.requests[-1].text
    assert "merchant@" not in model.requests[-1].text
    assert "Nobody needs you" in merchant.get(f"{SHOP}/inbox/").text
    listed = caller().get("/api/v1/agents/tea-house-support/messages?conversation=c1&customer=ann").json()
    assert (listed[2]["text"], listed[2]["reply"]) == (None, "A new one is on its way.")
    written = Turn.objects.get(kind="staff").reply.receipt
    assert f"user:{merchant.user.pk}".encode() in bytes(written.line)
    assert (
        verify_chain(written.chain).valid,
        written.chain.receipts.filter(action__contains="conversation").count(),
    ) == (True, 2)


def test_a_yes_meant_for_a_person_confirms_no_order(say, rule, teas, shop, signed_in):
    rule(**CUSTOMER_SERVICE.rules.model_dump())
    asked = say("Order 1 Lotus Tea")

    signed_in("merchant").post(f"{address(asked)}handover", {"take": ""})

    assert (say("yes").reply, shop.orders.count()) == ("", 0)


def test_nor_does_it_when_the_person_took_over_while_the_model_was_thinking(
    model, send, say, rule, teas, shop
):
    rule(**CUSTOMER_SERVICE.rules.model_dump())
    conversation = send("Order 1 Lotus Tea").conversation
    model.script = [call("create_order", items=[{"product": "Lotus Tea", "quantity": 1}]), Say("Good.")]
    with acquire(conversation.pk) as lease:
        begun = lease.next_turn()
        handoffs.take_over(SYSTEM, conversation)
        _answer(lease, begun)
        lease.release()
    handoffs.send_staff_reply(SYSTEM, conversation, "That one is sold out. May I call you?")
    handoffs.hand_back(SYSTEM, conversation)
    answer_waiting(conversation.pk)

    assert (say("yes").reply, shop.orders.count()) == ("Good.", 0)


@pytest.mark.parametrize(
    ("text", "transfers"),
    [
        ("Can I speak to a real person?", True),
        ("cho minh gap nhan vien", True),
        ("Mình muốn nói chuyện với người thật", True),
        ("I don't want to talk to a human", False),
        ("Are you a real person?", False),
        ("Is this tea for one person?", False),
    ],
)
def test_the_router_transfers_only_when_asked(say, text, transfers):
    assert (("transfer_to_human", "succeeded") in say(text).calls) is transfers


def test_without_the_tool_the_router_points_to_the_shop(say, rule):
    rule(**ANSWERS_ONLY.rules.model_dump())

    assert say("Let me talk to a human").reply.startswith("Please contact the shop")
