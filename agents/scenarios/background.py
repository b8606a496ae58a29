"""Carries out the runs of suites on the turn workers, and resumes those whose worker died.

A run waits on a model as a turn does, and takes one of those workers' many threads. An import worker has two.
"""

import json
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from kombu.exceptions import OperationalError as BrokerError

from agents.models import Agent, SuiteRun
from agents.scenarios import runner
from agents.scenarios.results import ScenarioResult
from agents.scenarios.schema import Scenario
from console import live, throwaway
from console.celery import app
from console.errors import Refusal
from console.text import N_

TOPIC = "scenarios"
MAX_RUNNING = 2  # In the whole installation, since they share processors and models with customers' turns.
MAX_ATTEMPTS = 3
HOLD = timedelta(seconds=30)
RENEW_SECONDS = 5
State = SuiteRun.State

draft_hooks: list[Callable[[Agent, dict[str, Any]], None]] = []
"""Each is called with the copy's agent and a run's `draft`, before every trial, and saves its edits."""

log = logging.getLogger(__name__)


class _Stopped(Exception):
    """The run was cancelled, or another worker has it."""


def wake() -> None:
    """Have a worker look for a run, if any is open. The schedule repeats this, so a task may be lost."""
    if SuiteRun.objects.filter(state__in=SuiteRun.OPEN).exists():
        try:
            app.send_task("agents.tasks.rehearse", expires=HOLD.seconds, retry=False, ignore_result=True)
        except BrokerError as error:
            log.warning("A run of scenarios waits for the broker: %s", error)


def run_waiting() -> None:
    """Carry out runs until none is left that may start."""
    while run := _claim():
        try:
            with _renewing(run):
                _run(run)
        except _Stopped:
            pass
        except Refusal as refusal:
            _end(run, State.INTERRUPTED, str(refusal))
        except (OperationalError, InterfaceError):  # It is resumed once its hold has lapsed.
            raise
        except Exception:
            log.exception("Run %s of scenarios broke", run.pk)
            _end(run, State.INTERRUPTED, N_("It broke through a fault in Keepword. The log has the cause."))
        else:
            _end(run, State.FINISHED)


@transaction.atomic
def _claim() -> SuiteRun | None:
    """Take the oldest run that no worker holds, of a shop in which none is running."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('suite runs'))")
    runs, is_held = SuiteRun.objects.filter(state__in=SuiteRun.OPEN), Q(held_until__gt=Now())
    for run in runs.filter(attempts__gte=MAX_ATTEMPTS).exclude(is_held):
        _end(run, State.INTERRUPTED, N_("Its worker stopped several times. See System, then run it again."))
    busy = [*runs.filter(is_held).values_list("shop", flat=True)]
    if len(busy) >= MAX_RUNNING:
        return None
    if claimed := runs.exclude(shop__in=busy).select_for_update(no_key=True).order_by("pk").first():
        claimed.state, claimed.attempts, claimed.held_until = (
            State.RUNNING,
            claimed.attempts + 1,
            Now() + HOLD,
        )
        claimed.save(update_fields=["state", "attempts", "held_until"])
        live.publish(claimed.shop_id, TOPIC)
    return claimed


def _run(run: SuiteRun) -> None:
    waiting = [*run.results.filter(passes=None)]
    ids = iter([each.pk for each in waiting])

    def prepare(agent: Agent) -> None:
        with throwaway.outside():
            _renew(run)
        if run.draft is not None:
            for apply in draft_hooks:
                apply(agent, run.draft)

    def store(result: ScenarioResult) -> None:
        with throwaway.outside(), transaction.atomic():
            _renew(run)
            run.results.filter(pk=next(ids)).update(
                result=json.loads(result.model_dump_json().replace(r"\u0000", r"\ufffd")),  # JSONB has none.
                passes=result.passes,
                passes_in_silence=result.passes_in_silence,
            )
            live.publish(run.shop_id, TOPIC)

    scenarios = [Scenario.model_validate(each.definition) for each in waiting]
    runner.run(run.agent, scenarios, store, repeat=run.repeat, change=prepare)


def _held(run: SuiteRun) -> QuerySet[SuiteRun]:
    return SuiteRun.objects.filter(pk=run.pk, state=State.RUNNING, attempts=run.attempts)


def _renew(run: SuiteRun) -> None:
    if not _held(run).update(held_until=Now() + HOLD):
        raise _Stopped


@contextmanager
def _renewing(run: SuiteRun) -> Iterator[None]:
    """Keep hold of a run from another thread, since one trial may take minutes."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(RENEW_SECONDS):
            try:
                _held(run).update(held_until=Now() + HOLD)
            except DatabaseError as error:
                log.warning("The hold on run %s could not be renewed: %s", run.pk, error)
            finally:
                connection.close()

    threading.Thread(target=renew, name="suite-run", daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _end(run: SuiteRun, state: SuiteRun.State, error: str = "") -> None:
    _held(run).update(state=state, error=error, ended_at=Now())
    live.publish(run.shop_id, TOPIC)
