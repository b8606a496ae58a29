"""Erasing a customer who has used every feature, and whom staff and other systems have quoted."""

import logging

import pytest
from django.urls import reverse

from agents.models import Connection, Memory, Reminder, Turn, UnknownOutcome
from agents.runtime import handoffs, reconciliation
from agents.runtime.erasure import customers
from agents.runtime.turn import answer_waiting
from audit import inspection
from audit.models import ERASED
from console import logs
from console.changes import SYSTEM
from tests.agents.connectors.cases import haravan, hubspot
from tests.agents.customers import AS_THUY, BOB, TEA, THUY, TRACES, create_customer_history, tables_containing
from tests.catalogues import publish
from tests.servers.models import Say
from tests.servers.models import call as asks
from tests.servers.provider import Reply
from tests.servers.stores import PHONE

EMAIL = "quach.t@mail.test"
RESPELLED = ["thuy quach", "+84 912 345 678", "7 hang gai"]


@pytest.fixture
def use(model, say):
    """Has the model make one call, for staff unless a customer is named."""

    def use(tool, arguments, words="Please", customer=None, conversation="office"):
        model.script = [asks(tool, **arguments), Say("Right.")]
        return say(words, customer=customer, conversation=conversation)

    return use


@pytest.fixture
def crm(connect):
    with hubspot.CASE.server() as server:
        connect("hubspot", hubspot.CASE.typed(server), server.host)
        yield server


def test_their_words_are_left_in_no_table_or_log(
    shop, teas, rule, model, say, use, crm, caplog, signed_in, django_capture_on_commit_callbacks
):
    for name in logs.LEVELLED_LOGGERS:
        caplog.set_level(logging.INFO, name)
    with django_capture_on_commit_callbacks(execute=True):
        thuy = create_customer_history(rule, model, say)
    rule()
    use("remember", {"text": "Keeps a zebra"}, **AS_THUY)
    use("create_scheduled_task", {"reminderText": "Feed the zebra", "runAt": "in 1 hour"}, **AS_THUY)
    use("create_contact", {"name": THUY["name"], "email": EMAIL}, **AS_THUY)
    crm.play("write", "server_error")
    assert use("create_ticket", {"subject": "A zebra bit me"}, **AS_THUY).results[0].status == "unknown"
    reconciliation.settle(SYSTEM, UnknownOutcome.objects.get(), took_effect=False)
    use("search_knowledge", {"query": f"Is {THUY['name']} on holiday"}, customer="carl")
    use("remember", {"text": f"{RESPELLED[0]} pays late"}, conversation="notes")
    use("remember", {"text": "Is allergic to okapis"}, f"About {RESPELLED[1]}", conversation="notes")
    use("remember", {"text": f"{BOB['name']} pays early"}, conversation="others")
    use("search_memory", {"query": "okapis"}, conversation="later")
    use("create_scheduled_task", {"reminderText": f"Visit {RESPELLED[2]}", "runAt": "in 1 hour"})
    use("create_order", {"items": TEA, "name": "Mrs Narwhal", "phone": RESPELLED[1]})
    use("create_order", {"items": TEA, "name": THUY["name"], "phone": "0977000222"}, conversation="namesake")
    use("get_order", {"number": 1002}, conversation=f"about {EMAIL}")
    crm.play("write", Reply({"message": "Not allowed: My zebra ran off"}, 403))
    use("create_ticket", {"subject": "My zebra ran off"}, **AS_THUY)
    conversation = thuy.conversations.get()
    handoffs.take_over(SYSTEM, conversation)
    handoffs.send_staff_reply(SYSTEM, conversation, "We found your zebra.")
    say("Keep the zebra", **AS_THUY)
    handoffs.hand_back(SYSTEM, conversation)
    answer_waiting(conversation.pk)
    assert {Turn.Kind.NOTICE, Turn.Kind.HANDBACK} <= {each.kind for each in conversation.turns.all()}
    words = [*TRACES, *RESPELLED, EMAIL, "okapis", "Narwhal"]
    tables = {"agents_connection", "console_problem", "agents_memory", "knowledge_question"}
    assert tables | {"agents_conversation"} <= tables_containing(words)

    customers.erase(SYSTEM, thuy)

    # Carl's own conversation is his, and an order to another phone number is a namesake's.
    assert tables_containing(set(words) - {THUY["name"]}) == set()
    assert tables_containing([THUY["name"]]) == {"audit_content", "agents_order"}
    assert [each.phone for each in shop.orders.order_by("number")] == [
        ERASED,
        BOB["phone"],
        ERASED,
        "0977000222",
    ]
    assert [each.text for each in Memory.objects.all()] == [f"{BOB['name']} pays early"]
    assert {each.status for each in Reminder.objects.all()} == {"cancelled"}
    logged = "\n".join(map(logs.Plain().format, caplog.records))
    assert "Call ended" in logged
    assert [each for each in words if each in logged] == []
    assert inspection.inspect(shop).findings == {}
    operator = signed_in("operator")
    assert ERASED in operator.get(reverse("connection", args=[shop.slug, "hubspot"])).text
    for pk in Turn.objects.values_list("conversation", flat=True).distinct():
        assert operator.get(reverse("conversation", args=[shop.slug, pk])).status_code == 200


@pytest.mark.parametrize(("quoted", "is_kept"), [("0912 345 678", False), (BOB["phone"], True)])
def test_an_error_from_somebody_elses_call_goes_only_if_it_names_them(shop, teas, use, crm, quoted, is_kept):
    thuy = use("create_order", {"items": TEA, **THUY}, **AS_THUY).turn.conversation.principal
    crm.play("write", Reply({"message": f"It clashes with {quoted}"}, 400))
    use("create_ticket", {"subject": "Cracked"}, customer="bob")

    customers.erase(SYSTEM, thuy)

    assert (quoted in Connection.objects.get().error) is is_kept


def test_a_settlement_of_staffs_call_about_them_goes_with_its_notice(shop, teas, use, crm):
    thuy = use("create_order", {"items": TEA, **THUY}, **AS_THUY).turn.conversation.principal
    crm.play("write", "unanswered")
    asked = use("create_ticket", {"subject": "A zebra bit her"}, f"Open a zebra ticket for {THUY['name']}")
    crm.index()
    reconciliation.check_again(SYSTEM, UnknownOutcome.objects.get())
    answer_waiting(asked.turn.conversation_id)

    customers.erase(SYSTEM, thuy)

    assert tables_containing(TRACES) == set()
    assert inspection.inspect(shop).findings == {}


def test_details_that_only_a_connected_store_holds_are_recognised_too(shop, connect, call, use):
    with haravan.CASE.server() as server:
        connect("haravan", haravan.CASE.typed(server), server.host)
        call("get_order", {"number": haravan.ORDER, "detail": PHONE})
        use("get_order", {"number": haravan.ORDER})
    use("remember", {"text": "The bell at 1 Lê Lợi is broken"}, conversation="notes")

    customers.erase(SYSTEM, shop.principals.get(is_staff=False))

    assert tables_containing(["Lê Lợi", PHONE]) == set()


def test_a_customer_who_only_introduced_themselves_is_recognised(shop, model, say, use):
    model.script = [Say("Hello.")]
    thuy = say(f"My name is {THUY['name']}, phone {THUY['phone']}", **AS_THUY).turn.conversation.principal
    for text in (f"{THUY['name']} is a regular", f"Never ring {THUY['phone']}"):
        use("remember", {"text": text})

    assert customers.erase(SYSTEM, thuy).memories == 2

    assert tables_containing(TRACES) == set()


def test_borrowed_details_erase_nothing_of_anybody_else(shop, teas, use):
    publish(shop, "Question,Answer\nWhat is your hotline?,Ring 0281234567.\n", name="faq.csv")
    use("create_order", {"items": TEA, **BOB}, customer="bob")
    kept = [
        "Lotus Tea sells well",
        f"Ring {BOB['phone']}",
        "Our line is 0281234567",
        "Do a test of order 1001",
    ]
    for text in kept:
        use("remember", {"text": text})
    words = f"Ring {BOB['phone']} or 0281234567"
    eve = use("create_order", {"items": TEA, "name": "Lotus Tea", "address": "1001"}, words, customer="test")

    extent = customers.erase(SYSTEM, eve.turn.conversation.principal)

    assert (extent.other_turns, [each.text for each in Memory.objects.order_by("pk")]) == (0, kept)
