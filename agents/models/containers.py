"""An agent's container: how it is set up, what state it is in, and what was last measured."""

from datetime import timedelta

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from agents.base.container_paths import WORKSPACE
from agents.models.agents import Agent
from console.text import N_

FRESH_FOR = timedelta(seconds=5)


class Container(models.Model):
    TOPIC = "containers"

    class State(models.TextChoices):
        ASLEEP = "asleep", N_("Asleep")  # It starts when it is needed.
        RUNNING = "running", N_("Running")
        STOPPED = "stopped", N_("Stopped")  # By an operator, so it waits for one.
        FAILING = "failing", N_("Keeps dying")

    agent = models.OneToOneField(Agent, models.CASCADE, related_name="container")
    network = models.BooleanField(default=False)
    folder = models.CharField(max_length=200, default=WORKSPACE)
    state = models.CharField(max_length=10, choices=State, default=State.ASLEEP)
    enforced = models.JSONField(default=dict)  # A `containers.base.Enforced`, from its last start.
    skills_digest = models.CharField(max_length=64, blank=True, db_column="shelved")  # Of the last copy.
    started_at = models.DateTimeField(null=True)
    used_at = models.DateTimeField(null=True)
    restarts = models.PositiveIntegerField(default=0)
    deaths = ArrayField(models.DateTimeField(), default=list)  # The recent ones.

    measured_at = models.DateTimeField(null=True)
    cpu_seconds = models.FloatField(default=0)
    cpu_percents = ArrayField(models.PositiveIntegerField(), default=list)  # Of one core, latest last.
    memories = ArrayField(models.PositiveBigIntegerField(), default=list)
    processes = models.PositiveIntegerField(null=True)
    disk = models.PositiveBigIntegerField(null=True)
    disk_at = models.DateTimeField(null=True)

    @property
    def is_stale(self) -> bool:
        """Whether it counts as running, though nobody has seen it lately."""
        seen = self.measured_at or self.started_at
        return seen is not None and timezone.now() - seen > FRESH_FOR

    def forget_readings(self, state: "Container.State") -> None:
        """Set the state, and clear every measurement but the disk usage, which stays true."""
        self.state, self.started_at, self.measured_at, self.processes = state, None, None, None
        self.cpu_seconds, self.cpu_percents, self.memories = 0, [], []
