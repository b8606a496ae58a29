"""How a container starts, sleeps, dies, and responds to an operator's controls."""

from datetime import timedelta

import pytest
from django.db.models import F

from agents.models import Container
from agents.sandbox import backends, controls, lifecycle, monitoring
from console.changes import SYSTEM
from tests.stack import eventually


def state():
    container = Container.objects.get()
    return container.state, container.restarts


def unused_for(**time):
    Container.objects.update(used_at=F("used_at") - timedelta(**time))
    monitoring.check_containers()


def test_it_wakes_on_demand_and_sleeps_when_idle(use, backend, agent):
    assert state() == ("asleep", 0)
    use("write", path="a", content="kept")
    eventually(lambda: backend.readings([agent.full_name])[agent.full_name].processes == 1)
    unused_for(minutes=14)
    assert state() == ("running", 0)

    unused_for(minutes=2)

    assert (state(), backend.readings([agent.full_name])) == (("asleep", 0), {})
    assert use("read", path="a").data["text"] == "kept"


def test_one_in_which_something_runs_stays_awake_for_a_day(use):
    use("exec", command="tmux new-session -d")

    unused_for(hours=23)
    assert state() == ("running", 0)
    unused_for(hours=2)
    assert state() == ("asleep", 0)


def test_a_dead_one_is_restarted_by_the_monitor_or_by_the_next_call(use, backend, agent):
    use("ls")
    backend.stop(agent.full_name)
    monitoring.check_containers()
    assert (state(), [*backend.readings([agent.full_name])]) == (("running", 1), [agent.full_name])

    backend.stop(agent.full_name)

    assert (use("ls").status, state()) == ("succeeded", ("running", 2))


def test_one_that_keeps_dying_is_flagged_and_left_off_until_it_is_started(use, backend, agent, shop):
    use("ls")
    for _ in range(lifecycle.MAX_DEATHS):
        backend.stop(agent.full_name)
        monitoring.check_containers()

    assert state() == ("failing", lifecycle.MAX_DEATHS - 1)
    assert shop.problems.get().title == "Support’s container keeps dying"
    assert "keeps dying" in use("ls").summary
    controls.start(SYSTEM, agent)
    assert (use("ls").status, shop.problems.count()) == ("succeeded", 0)


def test_restarting_keepword_again_and_again_is_no_crash_loop(backend, agent):
    controls.start(SYSTEM, agent)
    for _ in range(lifecycle.MAX_DEATHS):
        backend.stop(agent.full_name)
        Container.objects.update(started_at=F("started_at") - timedelta(minutes=1))
        monitoring.check_containers()

    assert state() == ("running", lifecycle.MAX_DEATHS)


def test_a_stop_holds_until_a_start_and_each_has_a_receipt(use, agent, shop):
    controls.stop(SYSTEM, agent)
    refused = use("exec", command="ls")
    controls.start(SYSTEM, agent)
    controls.restart(SYSTEM, agent)

    assert (refused.status, "An operator has stopped" in refused.summary) == ("failed", True)
    assert state() == ("running", 1)
    receipts = shop.chains.get(name__endswith="configuration").receipts.filter(target__startswith="container")
    assert [each.target[10:] for each in receipts.order_by("sequence")] == ["stop", "start", "restart"]


@pytest.mark.parametrize(
    ("setting", "value", "words"),
    [
        ("DOCKER_URL", "unix:///nowhere/docker.sock", "KEEPWORD_DOCKER_URL"),
        ("CONTAINER_CPUS", "two", "a number"),
    ],
)
def test_without_a_sandbox_its_tools_are_off_and_the_rest_work(
    use, settings, model, teas, setting, value, words
):
    setattr(settings, setting, value)

    refused = use("exec", command="ls")

    assert (refused.status, words in refused.summary, words in backends.unavailable_reason()) == (
        "failed",
        True,
        True,
    )
    assert not {"exec", "read"} & {tool["function"]["name"] for tool in model.requests[0].body["tools"]}
    assert use("search_knowledge", query="tea").status == "succeeded"
