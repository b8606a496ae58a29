"""Stored scenarios, and what came of running them."""

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from agents.models.agents import Agent
from agents.models.conversations import Conversation
from console.models import Shop


class StoredScenario(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="scenarios")
    # Without an agent, it is in the suite of each of the shop's agents.
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")
    name = models.CharField(max_length=200)
    definition = models.JSONField()  # A `schema.Scenario`, as written.
    # So that erasing its customer finds a detail that was not replaced.
    saved_from = models.ForeignKey(Conversation, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["shop", "agent", "name"], nulls_distinct=False, name="one_scenario_per_name"
            )
        ]


class SuiteRun(models.Model):
    """A run of some of an agent's scenarios, in the background."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Running")
        FINISHED = "finished", _("Finished")
        CANCELLED = "cancelled", _("Cancelled")
        INTERRUPTED = "interrupted", _("Interrupted")

    OPEN = (State.WAITING, State.RUNNING)

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="suite_runs")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="suite_runs")
    repeat = models.PositiveSmallIntegerField(default=1)
    draft = models.JSONField(null=True)  # What is tried out on the copy. None for the agent as it is live.
    comparison = models.ForeignKey("Comparison", models.SET_NULL, null=True, related_name="runs")
    state = models.CharField(max_length=20, choices=State, default=State.WAITING)
    error = models.TextField(blank=True)  # Why it was interrupted.
    attempts = models.PositiveSmallIntegerField(default=0)  # A worker holds the run by its attempt's number.
    held_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["id"], condition=Q(state__in=["waiting", "running"]), name="open_suite_runs")
        ]

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN


class RunResult(models.Model):
    """One scenario of a run, as it was written when the run was started."""

    run = models.ForeignKey(SuiteRun, models.CASCADE, related_name="results")
    scenario = models.ForeignKey(StoredScenario, models.SET_NULL, null=True, related_name="results")
    name = models.CharField(max_length=200)
    definition = models.JSONField()
    result = models.JSONField(null=True)  # A `results.ScenarioResult`. None until it has run.
    passes = models.PositiveSmallIntegerField(null=True)  # Of the run's `repeat` trials.
    passes_in_silence = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]


class DrawnScenario(models.Model):
    """A scenario of an agent's starting suite, as it was last drawn from the shop's catalogue and rules."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="drawn_scenarios")
    kind = models.CharField(max_length=40)
    definition = models.JSONField()
    # None once an operator has deleted it.
    stored = models.OneToOneField(StoredScenario, models.SET_NULL, null=True, related_name="drawn")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "kind"], name="one_drawn_scenario_per_kind")]

    @property
    def is_untouched(self) -> bool:
        stored = self.stored
        return stored is not None and (stored.agent_id, stored.definition) == (self.agent_id, self.definition)
