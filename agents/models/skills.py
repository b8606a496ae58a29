"""Installed skills, their files, and which an agent has switched on."""

from django.db import models

from agents.models.agents import Agent
from console.models import Shop


class Skill(models.Model):
    TOPIC = "skills"

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="skills")
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="skills")  # Or the whole shop's.
    name = models.CharField(max_length=64)
    manifest = models.JSONField()  # A `skills.manifest.Manifest`.
    digest = models.CharField(max_length=64)  # Of all its files.
    source = models.TextField()
    commit = models.CharField(max_length=40, blank=True)
    starts_on = models.BooleanField()  # For an agent that has no switch for it.
    installed_at = models.DateTimeField(auto_now=True)
    installed_by = models.CharField(max_length=254)
    call_id = models.UUIDField(null=True)  # Of the tool call that installed it.

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["shop", "agent", "name"], nulls_distinct=False, name="one_skill_per_name"
            )
        ]


class SkillFile(models.Model):
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="files")
    path = models.CharField(max_length=200)
    data = models.BinaryField()
    is_executable = models.BooleanField()


class SkillSwitch(models.Model):
    """Whether an agent has a skill switched on. It goes by name, since a bundled skill has no row."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="skill_switches")
    name = models.CharField(max_length=64)
    is_on = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "name"], name="one_switch_per_skill")]
