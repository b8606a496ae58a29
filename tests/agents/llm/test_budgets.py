"""Ceilings on what models may cost, against a scripted model that has a price or none."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from agents.base.notices import Notice
from agents.base.voice import IN_ENGLISH
from agents.llm import ceilings, reservations
from agents.llm.base import Usage
from agents.llm.ceilings import Payer, set_ceiling
from agents.models import Agent, Conversation, Principal, Reservation, Spend, Step, Turn
from agents.models.budgets import Scope
from agents.policy.rules import Mode, ToolRule
from agents.runtime.agent_settings import ModelInput, set_fallback_model
from agents.runtime.erasure import customers
from agents.runtime.turn import answer_waiting
from agents.scenarios.customer import next_message
from agents.scenarios.shop_copy import copy_of
from agents.tasks import tidy_budgets
from audit.models import Receipt
from console.changes import SYSTEM
from console.models import Problem
from tests.servers.models import Hang, Raw, Say, call
from tests.stack import eventually

OFFER = Notice.OFFER_PERSON.say(IN_ENGLISH)
PAGE = "/shops/tea-house/settings/budgets/"


@pytest.fixture
def priced(model, settings):
    """A model with a list price of $2.50 and $10 for a million tokens in and out."""
    settings.MODEL = "openai:gpt-4o"
    return model


def using(tokens_in, tokens_out=0):
    choice = {"message": {"role": "assistant", "content": "Hello."}, "finish_reason": "stop"}
    usage = {"prompt_tokens": tokens_in, "completion_tokens": tokens_out}
    return Raw(200, json.dumps({"choices": [choice], "usage": usage}))


def spent(scope=Scope.SHOP):
    return Spend.objects.get(scope=scope).spent


@pytest.mark.parametrize("scope", [Scope.SHARED, Scope.SHOP, Scope.AGENT, Scope.CUSTOMER])
def test_it_warns_once_then_offers_a_person_until_the_ceiling_is_raised(scope, priced, say, shop, agent):
    of = agent if scope == Scope.AGENT else None
    set_ceiling(SYSTEM, shop, scope, Decimal(5), of)
    priced.script = [using(1_580_000), using(20_000), using(20_000), using(360_000)]

    say("Hi")
    assert (spent(scope), shop.problems.count()) == (Decimal("3.95"), 0)
    say("Hi")
    warning = shop.problems.get()
    say("Hi")
    assert ("80%" in warning.title, shop.problems.get().raised_at) == (True, warning.raised_at)
    say("Hi")

    assert say("Hi").reply.endswith(OFFER)
    assert (spent(scope), len(priced.requests)) == (Decimal("4.95"), 4)
    assert "($5.00) is used up" in shop.problems.get().title
    assert (say("Hi", customer="bob").reply == "I see.") == (scope == Scope.CUSTOMER)

    set_ceiling(SYSTEM, shop, scope, Decimal(50), of)
    assert (say("Hi").reply, shop.problems.count()) == ("I see.", 0)
    assert not Spend.objects.exclude(held=0).exists()


def test_at_the_ceiling_a_confirmed_order_completes_and_a_yes_hands_off(priced, say, shop, teas, rule):
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER)})
    priced.script = [call("create_order", items=[{"product": "Lotus Tea", "quantity": 2}])]
    say("Order 2 Lotus Tea")
    set_ceiling(SYSTEM, shop, Scope.SHOP, Decimal(0))
    asked = len(priced.requests)

    assert OFFER not in say("Is it fresh?").reply  # A yes would be taken for the order's.
    assert ("1001" in say("yes").reply, shop.orders.count()) == (True, 1)
    assert say("Is it fresh?").reply.endswith(OFFER)
    assert say("no").calls == []
    accepted = say("yes please")

    assert accepted.calls == [("transfer_to_human", "succeeded")]
    assert accepted.reply == Notice.TRANSFERRED.say(IN_ENGLISH)
    assert Conversation.objects.get().handed_off_at
    assert (OFFER in say("Hello?").reply, len(priced.requests)) == (False, asked)


def test_a_draft_that_the_reader_has_no_budget_for_is_not_sent(priced, say, shop, teas):
    set_ceiling(SYSTEM, shop, Scope.SHOP, Decimal(1))
    priced.script = [using(390_000)]

    reply = say("Please cancel my order 1001").reply

    assert ("Hello." in reply, reply.endswith(OFFER), priced.readings) == (False, True, [])


def test_a_model_with_no_price_is_held_to_tokens_by_default_and_a_new_day_starts_afresh(model, say, shop):
    model.script = [using(1_990_000)]
    say("Hi")

    assert say("Hi", conversation="another").reply.endswith(OFFER)
    assert Spend.objects.get(scope=Scope.CUSTOMER).unpriced_tokens == 1_990_000
    assert say("Hi", customer=None).reply == "I see."
    Spend.objects.filter(scope=Scope.CUSTOMER).update(period=shop.start_of().date() - timedelta(days=1))
    tidy_budgets()
    assert (shop.problems.count(), say("Hi").reply) == (0, "I see.")


@pytest.mark.parametrize("answer", [using(0), using(-5, -5), using(10**30)])
def test_a_server_that_gives_no_sane_count_is_not_free(priced, say, answer):
    priced.script = [answer]
    say("Hi")
    assert spent() > 0


def test_a_refused_request_is_free_and_one_that_timed_out_counts_in_full(priced, say, settings):
    settings.MODEL_TIMEOUT = "1"
    priced.script = [Raw(500), using(4000)]
    say("Hi")
    assert spent() == Decimal("0.01")

    priced.script = [Hang(), using(4000)]
    say("Hi")
    assert spent() > Decimal("0.18")  # With 16,000 tokens of output.


def test_the_default_model_counts_as_shared_when_it_is_the_second_and_an_own_key_does_not(
    priced, say, shop, agent, monkeypatch
):
    monkeypatch.setattr("agents.llm.choice.rows", lambda sql: [("127.0.0.1",)])
    Agent.objects.update(provider="openai", model_name="gpt-4o", model_url=priced.url)
    set_fallback_model(SYSTEM, agent, ModelInput(""))
    set_ceiling(SYSTEM, shop, Scope.SHARED, Decimal(0))
    priced.script = [Say("Hello."), Raw(500)]

    assert say("Hi").reply == "Hello."
    assert (say("Hi").reply.endswith(OFFER), len(priced.requests)) == (True, 2)


def test_the_router_makes_no_statement_and_a_request_two(say, request):
    def statements():
        sent = []
        with connection.execute_wrapper(lambda run, sql, *rest: sent.append(sql) or run(sql, *rest)):
            say("Hi")
        return sum("agents_spend" in sql or "agents_ceiling" in sql for sql in sent)

    assert statements() == 0
    request.getfixturevalue("priced")
    assert statements() == 2


@pytest.mark.django_db(transaction=True)
def test_parallel_turns_cannot_overrun_and_hold_no_lock_while_they_wait(priced, send, shop, monkeypatch):
    monkeypatch.setattr(reservations, "MAX_WAIT_SECONDS", 60)
    set_ceiling(SYSTEM, shop, Scope.SHOP, Decimal(1))
    release = threading.Event()
    priced.script = [lambda _: release.wait(30) and using(100, 16_000)] * 12
    turns = [send("Hi", customer=f"c{number}") for number in range(12)]

    def answer(turn):
        try:
            answer_waiting(turn.conversation_id)
        finally:
            connection.close()

    with ThreadPoolExecutor(12) as pool:
        answers = pool.map(answer, turns)
        eventually(lambda: len(priced.requests) > 1 and Spend.objects.filter(scope="customer").count() == 12)
        assert Spend.objects.update(alert=0)  # It would wait for a lock that a request held.
        assert spent() == 0
        release.set()
        list(answers)

    replies = [turn.reply.text for turn in Turn.objects.all()]
    answered = replies.count("Hello.")
    assert answered + sum(each.endswith(OFFER) for each in replies) == 12
    assert Decimal("0.75") < spent() == answered * Decimal("0.16025") <= 1
    assert (Reservation.objects.count(), Spend.objects.exclude(held=0).count()) == (0, 0)


def test_a_dead_workers_reservation_blocks_others_and_then_counts_once_as_spent(
    priced, say, shop, monkeypatch
):
    monkeypatch.setattr(reservations, "MAX_WAIT_SECONDS", 0)
    set_ceiling(SYSTEM, shop, Scope.SHOP, Decimal(1))
    most = Usage(100, 100, Decimal("0.9"))
    hold = reservations.reserve(Payer(shop), most, is_shared=False, deadline=reservations.time.monotonic())
    tidy_budgets()
    assert (say("Hi").reply.startswith(Notice.TROUBLE.say(IN_ENGLISH)), spent()) == (True, 0)

    Reservation.objects.update(expires_at=timezone.now() - timedelta(hours=1))
    tidy_budgets()
    hold.settle(most)

    assert Spend.objects.values_list("spent", "held").get(scope=Scope.SHOP) == (Decimal("0.9"), 0)


@pytest.mark.django_db(transaction=True)
def test_a_rehearsal_spends_for_the_shop_and_agent_and_for_no_customer(priced, agent, shop, say):
    set_ceiling(SYSTEM, shop, Scope.AGENT, Decimal(1), agent)
    priced.script = [using(4000), using(380_000)]

    with copy_of(agent) as reset:
        copy = reset()
        next_message(copy, "Buy tea", [])
        assert (say("Hi", to=copy).reply, say("Hi", to=copy).reply.endswith(OFFER)) == ("Hello.", True)

    assert {spent(each) for each in (Scope.SHOP, Scope.SHARED, Scope.AGENT)} == {Decimal("0.96")}
    assert not Spend.objects.filter(scope=Scope.CUSTOMER).exists()
    assert "used up" in shop.problems.get().title


def test_months_and_days_are_the_shops(shop, monkeypatch):
    shop.time_zone = "Asia/Ho_Chi_Minh"
    monkeypatch.setattr(timezone, "now", lambda: datetime(2027, 1, 31, 18, tzinfo=UTC))
    assert {str(each.period_of(shop)) for each in Scope} == {"2027-02-01"}


def test_erasure_removes_a_customers_totals_and_leaves_the_shops(priced, say):
    priced.script = [using(3_600_000)]
    say("Hi")
    assert Problem.objects.exists()

    customers.erase(SYSTEM, Principal.objects.get())

    assert (Spend.objects.filter(scope=Scope.CUSTOMER).count(), Problem.objects.count(), spent()) == (0, 0, 9)


def test_an_upgrade_counts_this_months_steps(priced, say, shop):
    priced.script = [using(4000)] * 3
    for _ in range(3):
        say("Hi")
    old, unpriced, _ = Turn.objects.order_by("pk")
    Turn.objects.filter(pk=old.pk).update(received_at=timezone.now() - timedelta(days=32))
    Step.objects.filter(turn=unpriced).update(cost=None)
    Spend.objects.all().delete()

    import_module("agents.migrations.0027_spending_so_far").count_spending(apps, None)

    assert {spent(each) for each in Scope if each != Scope.AGENT_TOKENS} == {Decimal("0.03")}
    assert spent(Scope.AGENT_TOKENS) == 8000


def test_only_an_admin_sets_the_shared_ceiling_and_each_change_is_recorded(priced, say, shop, signed_in):
    operator = signed_in("operator")
    priced.script = [using(400_000)]
    say("Hi")
    signed_in("admin").post(PAGE, {"shared": "1"})

    operator.post(PAGE, {"shared": "900", "shop": "20", "agent_support": "7.5", "initial-customer": "10"})
    for bad in ("-1", "NaN", "1e9", "0.001"):
        assert operator.post(PAGE, {"shop": bad}).context["form"].errors

    now = {scope: each.ceiling for (scope, _), each in ceilings.standings(shop).items()}
    assert now == {"shared": 1, "shop": 20, "agent": Decimal("7.5"), "customer": None, "tokens": None}
    assert sum(b"budget.update" in bytes(each.line) for each in Receipt.objects.all()) == 4
    assert "$1.00 of $20.00 used" in operator.get(PAGE).text
    assert "400,000 tokens used today" in operator.get("/shops/tea-house/agents/support/").text
    tried = operator.post("/shops/tea-house/agents/support/", {"check": "test", "provider": ""})
    assert ("A budget is used up" in tried.text, len(priced.requests)) == (True, 1)
