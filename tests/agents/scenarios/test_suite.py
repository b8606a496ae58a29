"""Stored scenarios, and their runs in the background."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import RunResult, SuiteRun
from agents.scenarios import background, suite
from agents.scenarios.schema import Scenario
from audit.models import Receipt
from console import throwaway
from console.changes import SYSTEM
from console.errors import Refusal

pytestmark = pytest.mark.django_db(transaction=True)
State = SuiteRun.State


def asking(name, price="12.50", **more):
    turn = {"say": "How much is the Lotus Tea?", "expect": {"reply_has": price}}
    return Scenario.model_validate({"name": name, "turns": [turn], **more})


@pytest.fixture
def stored(agent, teas):
    return [
        suite.save(SYSTEM, agent.shop, agent, asking("a")),
        suite.save(SYSTEM, agent.shop, None, asking("b", "99")),
    ]


@pytest.fixture
def before_trial(monkeypatch):
    """Have a function called before each trial of a run that has a draft."""
    return lambda hook: monkeypatch.setattr(background, "draft_hooks", [hook])


def outcome(run):
    run.refresh_from_db()
    return run.state, [*run.results.values_list("passes", flat=True)]


def test_a_run_stores_each_result_and_one_that_cannot_run_stops_no_other(agent, stored):
    suite.save(SYSTEM, agent.shop, None, asking("aa", faults={"refund_order": "fails"}))
    run = suite.start(agent, repeat=2)

    background.run_waiting()

    assert outcome(run) == (State.FINISHED, [2, 0, 0])
    assert "no tool of this agent" in run.results.all()[1].result["trials"][0]["end_failures"][0]


def test_a_draft_is_applied_to_the_copy_alone_and_is_no_last_result(agent, stored, before_trial):
    before_trial(lambda copy, draft: type(copy).objects.update(**draft))
    live, draft = suite.start(agent, stored[:1]), suite.start(agent, stored[:1], draft={"paused": True})

    background.run_waiting()

    agent.refresh_from_db()
    assert (outcome(live)[1], outcome(draft)[1], agent.paused) == ([1], [0], False)
    assert suite.last_results(agent).get().run == live


def test_a_cancelled_run_stops_and_keeps_what_it_has(agent, stored, before_trial):
    run = suite.start(agent, draft={})

    def cancel_in_the_second(copy, draft):
        with throwaway.outside():
            if run.results.exclude(passes=None).exists():
                suite.cancel(run)

    before_trial(cancel_in_the_second)
    background.run_waiting()

    assert outcome(run) == (State.CANCELLED, [1, None])


def test_a_dead_workers_run_is_resumed_and_holds_up_its_shop_until_then(agent, stored, before_trial):
    run, later, trials = suite.start(agent, draft={}), suite.start(agent), []

    def die_in_the_second(copy, draft):
        trials.append(draft)
        if len(trials) == 2:
            raise SystemExit

    before_trial(die_in_the_second)
    with pytest.raises(SystemExit):
        background.run_waiting()
    background.run_waiting()
    assert (outcome(run), outcome(later)[0]) == ((State.RUNNING, [1, None]), State.WAITING)

    SuiteRun.objects.filter(pk=run.pk).update(held_until=timezone.now() - timedelta(seconds=1))
    background.run_waiting()

    assert (outcome(run), outcome(later)[0], len(trials)) == ((State.FINISHED, [1, 0]), State.FINISHED, 3)


def test_a_run_that_keeps_losing_its_worker_ends_as_interrupted(agent, stored):
    run = suite.start(agent)
    SuiteRun.objects.update(state=State.RUNNING, attempts=background.MAX_ATTEMPTS, held_until=timezone.now())

    background.run_waiting()

    assert outcome(run) == (State.INTERRUPTED, [None, None])


def test_old_runs_are_pruned_but_not_a_scenarios_last_result(agent, stored, monkeypatch):
    monkeypatch.setattr(suite, "KEPT_RUNS", 1)
    runs = []
    for chosen in (stored, stored[:1], stored[:1], stored[:1]):
        runs.append(suite.start(agent, chosen))
        background.run_waiting()

    assert [*SuiteRun.objects.order_by("pk")] == [runs[0], *runs[2:]]


def test_limits_and_names_are_kept(agent, stored):
    with pytest.raises(Refusal, match="Another scenario is named “b”"):
        suite.save(SYSTEM, agent.shop, agent, asking("b"))
    with pytest.raises(Refusal, match="between 1 and 20"):
        suite.start(agent, repeat=21)
    for _ in range(suite.MAX_OPEN_RUNS):
        suite.start(agent)
    with pytest.raises(Refusal, match="under way"):
        suite.start(agent)


def test_deleting_takes_a_scenarios_results_and_leaves_a_receipt(agent, stored):
    suite.start(agent)

    suite.delete(SYSTEM, stored[0])

    assert RunResult.objects.get().name == "b"
    assert Receipt.objects.filter(target="scenario.delete").count() == 1
