"""Erasing a customer, and the evidence of their orders before and after."""

import io
from zipfile import ZipFile

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from agents.models import Approval, Turn
from agents.policy.rules import Mode, Rules
from agents.runtime import approvals
from agents.runtime.erasure import customers
from agents.runtime.lease import LeaseLost, acquire
from agents.runtime.turn import answer_waiting
from agents.views.policy.replay import replay
from audit import evidence, inspection, ledger
from audit.models import ERASED, Content, Receipt
from audit.protocol.bundle import verify_bundle
from audit.verification import BLANKED, verify_chain
from console.changes import SYSTEM
from console.errors import Refusal
from tests.agents.crashes import Killed, expire_leases
from tests.agents.customers import AS_THUY, BOB, TEA, THUY, TRACES, create_customer_history, tables_containing
from tests.servers.models import Say, call


def text_of(made):
    with ZipFile(io.BytesIO(made.data)) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


@pytest.fixture
def thuy(rule, teas, model, say):
    return create_customer_history(rule, model, say)


def test_no_trace_is_left_in_the_database_and_every_chain_stays_valid(thuy, shop, send):
    send("zebra, unanswered", **AS_THUY)
    assert {"audit_content", "agents_order", "agents_approval", "knowledge_question"} <= tables_containing(
        TRACES
    )
    fingerprints = [
        *Approval.objects.filter(conversation__principal=thuy).values_list("fingerprint", flat=True)
    ]

    extent = customers.erase(SYSTEM, thuy)

    assert extent == customers.ErasureCounts(
        conversations=1, messages=5, orders=1, memories=0, waiting=2, other_turns=4
    )
    assert tables_containing([*TRACES, *fingerprints]) == set()
    assert inspection.inspect(shop).findings == {}
    assert not Turn.objects.filter(answered_at=None)
    assert not Approval.objects.filter(state="waiting")
    assert Receipt.objects.filter(target="erasure").count() == 2
    assert Receipt.objects.get(target="customer.erase").subjects == [f"customer:{thuy.pk}"]
    assert shop.orders.get(number=1002).phone == BOB["phone"]
    assert Turn.objects.filter(conversation__principal__is_staff=True).order_by("pk")[1].reply.text != ERASED


def test_pages_the_api_replay_and_the_model_go_on_afterwards(
    thuy, shop, signed_in, model, say, settings, caller
):
    client, conversation = signed_in("operator"), thuy.conversations.get()
    address = reverse("erase", args=[shop.slug, conversation.pk])
    assert "4 messages in 1 conversation" in client.get(address).text
    client.post(address)
    assert tables_containing(TRACES)

    page = client.post(address, {"understood": "on"}, follow=True).text

    assert ERASED in page
    assert "Erased customer" in page
    assert address not in page
    pages = [
        ("order", 1001),
        ("orders",),
        ("orders-export",),
        ("inbox-settled",),
        ("conversations",),
        ("overview",),
    ]
    pages += [("approval", each.pk) for each in Approval.objects.filter(approver=Mode.ASK_STAFF)]
    pages += [("chain", each.name) for each in shop.chains.all()]
    pages += [
        ("conversation", each) for each in Turn.objects.values_list("conversation", flat=True).distinct()
    ]
    for name, *parts in pages:
        assert client.get(reverse(name, args=[shop.slug, *parts])).status_code == 200, name
    assert "Content erased" in client.get(reverse("chain", args=[shop.slug, conversation.chain.name])).text
    polled = caller().get(
        reverse("api:turn", args=["tea-house-support", conversation.turns.order_by("pk")[1].uid])
    )
    assert (polled.json()["reply"], polled.json()["calls"]) == (
        ERASED,
        [{"tool": "create_order", "status": "succeeded"}],
    )
    assert replay(shop, None, Rules()).calls == 2
    model.script = [Say("Hello.")]
    assert say("Hello", customer=None).reply == "Hello."
    assert ERASED in str(model.requests[-1])
    assert THUY["phone"] not in str(model.requests[-1])
    settings.MODEL = ""
    assert not say("And order 1002?", customer=None).turn.reply.trouble
    again = say("Where is my order?", **AS_THUY).turn.conversation
    assert again.principal != thuy
    assert not again.principal.orders.exists()


def test_a_turn_under_way_is_ended_and_its_worker_cannot_commit(agent, shop, teas, model, send, monkeypatch):
    def die(*_, **__):
        raise Killed

    model.script = [call("create_order", items=TEA, **THUY)]
    turn = send("One tea", **AS_THUY)
    with monkeypatch.context() as patch:
        patch.setattr("agents.runtime.gate._finish", die)
        with pytest.raises(Killed):
            answer_waiting(turn.conversation_id)
    expire_leases()

    with acquire(turn.conversation_id) as lease:
        customers.erase(SYSTEM, turn.conversation.principal)
        with pytest.raises(LeaseLost):
            lease.next_turn()

    assert [each.result.status for each in Turn.objects.get().calls] == ["succeeded"]
    assert tables_containing(TRACES) == set()
    assert inspection.inspect(shop).findings == {}


def test_an_approval_that_its_turn_has_yet_to_hear_never_runs(thuy, shop):
    for waiting in Approval.objects.filter(state="waiting"):
        approvals.decide(SYSTEM, waiting, agree=True, always=True)

    customers.erase(SYSTEM, thuy)

    for conversation in Turn.objects.values_list("conversation", flat=True).distinct():
        answer_waiting(conversation)
    assert shop.orders.get(number=1001).status == "placed"
    assert not shop.agents.get().grants.exists()
    assert tables_containing(TRACES) == set()
    assert inspection.inspect(shop).findings == {}


def test_content_that_is_blanked_without_a_receipt_is_a_fault(thuy):
    customers.erase(SYSTEM, thuy)
    spared = Turn.objects.filter(conversation__principal__is_staff=True).order_by("pk")[1]

    Content.objects.filter(pk=spared.message_id).update(data=b"")

    found = verify_chain(spared.conversation.chain)
    assert (found.broken_at, found.reason) == (3, BLANKED)


def test_the_command_erases_only_when_told_to_and_never_staff(say, shop, capsys):
    say("zebra", **AS_THUY)
    command = ("customers", "erase", "thuy-84", "--shop", shop.slug)
    with pytest.raises(CommandError, match="add --yes"):
        call_command(*command)
    assert tables_containing(TRACES)
    assert "Messages: 1" in capsys.readouterr().out

    call_command(*command, "--yes")

    assert tables_containing(TRACES) == set()
    with pytest.raises(CommandError, match="has no customer"):
        call_command(*command, "--yes")
    with pytest.raises(Refusal, match="member of staff"):
        customers.erase(SYSTEM, say("Hello", customer=None).turn.conversation.principal)


def test_an_orders_bundle_exposes_no_other_customer_and_survives_erasure(thuy, shop):
    made = evidence.bundle_order(SYSTEM, shop, 1002)
    found = verify_bundle(io.BytesIO(made.data), ledger.public_keys())
    assert found.valid
    assert len(found.chains) == 2
    assert found.withheld
    assert BOB["phone"] in text_of(made)
    assert not [each for each in TRACES if each in text_of(made)]
    assert thuy.conversations.get().chain.name not in text_of(made)

    customers.erase(SYSTEM, thuy)

    made = evidence.bundle_order(SYSTEM, shop, 1001)
    found = verify_bundle(io.BytesIO(made.data), ledger.public_keys())
    assert found.valid
    assert found.erased
    assert not [each for each in (*TRACES, *BOB.values()) if each in text_of(made)]
