"""No message is given up, or answered wrongly, because some other part failed."""

import time
from contextlib import ExitStack, closing, suppress
from types import SimpleNamespace

import psycopg
import pytest
from django.db import IntegrityError, OperationalError, connection

from agents import tasks
from agents.models import Turn
from agents.runtime import attempts, gate, inbox, lease, prompts
from agents.runtime.turn import MAX_ATTEMPTS, answer_waiting
from console.errors import Outage
from tests.agents.crashes import expire_leases
from tests.servers.models import Say, call


def cut_connections():
    with closing(psycopg.connect(**connection.get_connection_params(), autocommit=True)) as other:
        other.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )


@pytest.mark.django_db(transaction=True)
def test_a_pool_full_of_dead_connections_serves_the_next_query():
    connection.close()
    with ExitStack() as held:
        for _ in range(connection.pool.max_size - 1):
            held.enter_context(connection.pool.connection())
    cut_connections()

    assert Turn.objects.count() == 0


@pytest.mark.django_db(transaction=True)
def test_a_message_outlasts_any_number_of_database_failures(model, send, monkeypatch):
    turn = send("Hello")
    with monkeypatch.context() as patch:
        patch.setattr(prompts, "turns_before", lambda _: cut_connections() or [*Turn.objects.all()])
        for _ in range(MAX_ATTEMPTS + 1):
            with pytest.raises(OperationalError):
                answer_waiting(turn.conversation_id)

    answer_waiting(turn.conversation_id)

    assert turn.reply.text == "I see."


@pytest.mark.django_db(transaction=True)
def test_losing_the_database_in_a_race_for_a_new_conversation_is_an_outage(send, monkeypatch):
    def beaten_to_it(_):
        cut_connections()
        raise IntegrityError

    monkeypatch.setattr(inbox, "insert", beaten_to_it)

    with pytest.raises(OperationalError):
        send("Hello")


def test_a_database_error_that_the_message_causes_counts_against_it(model, send, monkeypatch):
    def too_large(_):
        raise OperationalError from psycopg.errors.ProgramLimitExceeded()

    monkeypatch.setattr(prompts, "turns_before", too_large)
    turn = send("Hello")
    for _ in range(MAX_ATTEMPTS + 1):
        with suppress(OperationalError):
            answer_waiting(turn.conversation_id)
        expire_leases()

    assert "interrupted" in turn.reply.trouble


@pytest.mark.parametrize(("seconds_ago", "outages"), [(0, 0), (10**6, 1)])
def test_a_lost_lease_is_excused_only_if_the_database_restarted_meanwhile(
    send, monkeypatch, seconds_ago, outages
):
    turn, moments = send("Hello"), iter([0, seconds_ago])
    monkeypatch.setattr(attempts, "time", SimpleNamespace(monotonic=lambda: next(moments)))

    with (
        lease.acquire(turn.conversation_id) as held,
        pytest.raises(lease.LeaseLost),
        attempts.track(held, turn),
    ):
        raise lease.LeaseLost

    assert Turn.objects.get().outages == outages


def test_turns_that_died_together_are_retried_apart(model, send):
    poison, bystander = send("Boom", conversation="one"), send("Hello", conversation="two")
    Turn.objects.update(attempts=attempts.SUSPECT_AFTER)

    with lease.acquire(poison.conversation_id) as held, attempts.track(held, held.next_turn()):
        for _ in range(MAX_ATTEMPTS):
            with pytest.raises(Outage):
                answer_waiting(bystander.conversation_id)
    answer_waiting(bystander.conversation_id)

    assert bystander.reply.text == "I see."


def test_a_long_wait_between_steps_leaves_the_model_its_time(teas, model, send, monkeypatch):
    waited, process = [], gate.process
    monkeypatch.setattr(gate, "process", lambda *args, **more: waited.append(1000) or process(*args, **more))
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(waited))
    monkeypatch.setattr("agents.runtime.model_session.time", clock)
    monkeypatch.setattr("agents.llm.client.time", clock)
    model.script = [call("get_order"), Say("You have no orders.")]
    turn = send("Hello")

    answer_waiting(turn.conversation_id)

    assert (waited, turn.reply.text) == ([1000], "You have no orders.")


def test_a_message_whose_task_was_lost_is_woken_behind_a_minute_of_other_work(send, monkeypatch):
    turn, woken = send("Hello"), []
    monkeypatch.setattr(inbox, "wake", woken.append)

    for entry in tasks.app.conf.beat_schedule.values():
        if entry["task"].startswith("agents.") and entry["options"]["expires"] > 60:
            tasks.app.tasks[entry["task"]]()

    assert woken == [turn.conversation_id]
