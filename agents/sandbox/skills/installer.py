"""Installs, switches and removes skills. Each change gets a receipt."""

from uuid import UUID

from django.db import transaction
from django.db.models import Sum
from django.db.models.functions import Length

from agents.models import Agent, Skill, SkillFile, SkillSwitch, policies
from agents.sandbox.skills.packages import Package
from console import live
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Shop
from console.text import N_

MAX_INSTALLED = 200
MAX_BYTES = 50 * 2**20  # For all skills together, since they are copied into a container at once.


@transaction.atomic
def install(
    actor: Actor,
    shop: Shop,
    agent: Agent | None,
    package: Package,
    *,
    overwrite: bool = False,
    starts_on: bool = True,
    call_id: UUID | None = None,
) -> Skill:
    """Install a skill for one agent or, without an agent, for the whole shop.

    A skill that replaces another keeps that one's on or off setting.
    """
    policies.lock(shop)
    skill = _row_for(shop, agent, package, overwrite)
    is_new = skill.pk is None
    if is_new:
        skill.starts_on = starts_on
    if is_new and not starts_on:  # An existing switch was meant for another skill of this name.
        _delete_on_switches(skill)
    skill.manifest, skill.digest = package.manifest.model_dump(mode="json"), package.digest
    skill.source, skill.commit = package.source, package.commit
    skill.installed_by, skill.call_id = actor.label, call_id
    skill.save()
    skill.files.all().delete()
    SkillFile.objects.bulk_create(
        SkillFile(skill=skill, path=file.path, data=file.data, is_executable=file.is_executable)
        for file in package.files
    )
    _announce(actor, skill, "install", N_("installed") if is_new else N_("replaced"))
    return skill


@transaction.atomic
def switch(actor: Actor, agent: Agent, name: str, on: bool) -> None:
    policies.lock(agent.shop)
    agent.skill_switches.update_or_create(name=name, defaults={"is_on": on})
    owner = describe_owner(agent)
    summary = N_(
        f"switched the skill {name} on for {owner}" if on else f"switched the skill {name} off for {owner}"
    )
    announce(agent.shop, actor, "skill.switch", f"skill:{name}", summary, agent=agent.slug, on=on)
    live.publish(agent.shop_id, Skill.TOPIC)


@transaction.atomic
def remove(actor: Actor, skill: Skill) -> None:
    """Remove a skill and its on-switches, so that none turns on a skill that this one was shadowing."""
    policies.lock(skill.shop)
    if Skill.objects.filter(pk=skill.pk).delete()[0]:
        _delete_on_switches(skill)
        _announce(actor, skill, "remove", N_("removed"))


def describe_owner(agent: Agent | None) -> str:
    return N_(f"the agent {agent.slug}") if agent else N_("all the shop's agents")


def shadowing_note(skill: Skill) -> str:
    """Return a sentence naming the agents whose own skill shadows this one, or an empty string."""
    owners = [] if skill.agent_id else skill.shop.agents.filter(skills__name=skill.name)
    slugs = ", ".join(agent.slug for agent in owners)
    return slugs and " " + N_(f"It is not used by {slugs}, whose own skill of that name comes first.")


def _row_for(shop: Shop, agent: Agent | None, package: Package, overwrite: bool) -> Skill:
    """Return the existing or new row to save a package in, after checking the limits and `overwrite`."""
    installed, name, owner = shop.skills.filter(agent=agent), package.name, describe_owner(agent)
    skill = installed.filter(name=name).first()
    others = installed.exclude(name=name)
    size = others.aggregate(size=Sum(Length("files__data"), default=0))["size"]
    if others.count() >= MAX_INSTALLED or size + sum(len(file.data) for file in package.files) > MAX_BYTES:
        limits = N_(f"{MAX_INSTALLED} skills and {MAX_BYTES >> 20} MB")
        raise Refusal(f"{limits} may be installed for {owner}, and no more. Remove a skill first.")
    if skill and not overwrite:
        raise Refusal(f"{name} is already installed for {owner}. To replace it, choose to overwrite.")
    if skill and package.manifest.fault and not skill.manifest["fault"]:
        raise Refusal(f"{name} is kept as it was, since the new one is invalid. {package.manifest.fault}")
    return skill or Skill(shop=shop, agent=agent, name=name)


def _delete_on_switches(skill: Skill) -> None:
    agents = [skill.agent] if skill.agent else skill.shop.agents.exclude(skills__name=skill.name)
    SkillSwitch.objects.filter(agent__in=agents, name=skill.name, is_on=True).delete()


def _announce(actor: Actor, skill: Skill, action: str, verb: str) -> None:
    summary = N_(f"{verb} the skill {skill.name} for {describe_owner(skill.agent)}")
    origin = {"source": skill.source, "commit": skill.commit, "digest": skill.digest}
    announce(skill.shop, actor, f"skill.{action}", f"skill:{skill.name}", summary, **origin)
    live.publish(skill.shop_id, Skill.TOPIC)
