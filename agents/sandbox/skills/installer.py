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

MAX_INSTALLED = 200
MAX_BYTES = 50 * 2**20  # In all, since a container is given them at once.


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
    """Without an agent, it is for all the shop's. One that replaces another stays on or off as that was."""
    policies.lock(shop)
    skill = _place(shop, agent, package, overwrite)
    is_new = skill.pk is None
    if is_new:
        skill.starts_on = starts_on
    if is_new and not starts_on:  # The switch was for another skill of this name.
        agents = [agent] if agent else shop.agents.exclude(skills__name=package.name)
        SkillSwitch.objects.filter(agent__in=agents, name=package.name, is_on=True).delete()
    skill.manifest, skill.digest = package.manifest.model_dump(mode="json"), package.digest
    skill.source, skill.commit = package.source, package.commit
    skill.installed_by, skill.call_id = actor.label, call_id
    skill.save()
    skill.files.all().delete()
    SkillFile.objects.bulk_create(
        SkillFile(skill=skill, path=file.path, data=file.data, is_executable=file.is_executable)
        for file in package.files
    )
    _announce(actor, skill, "install", "installed" if is_new else "replaced")
    return skill


@transaction.atomic
def switch(actor: Actor, agent: Agent, name: str, on: bool) -> None:
    policies.lock(agent.shop)
    agent.skill_switches.update_or_create(name=name, defaults={"is_on": on})
    summary = f"switched the skill {name} {'on' if on else 'off'} for {describe_owner(agent)}"
    announce(agent.shop, actor, "skill.switch", f"skill:{name}", summary, agent=agent.slug, on=on)
    live.publish(agent.shop_id, Skill.TOPIC)


@transaction.atomic
def remove(actor: Actor, skill: Skill) -> None:
    """Its switches go too, so that none turns on a skill that it was hiding."""
    policies.lock(skill.shop)
    if Skill.objects.filter(pk=skill.pk).delete()[0]:
        agents = [skill.agent] if skill.agent else skill.shop.agents.exclude(skills__name=skill.name)
        SkillSwitch.objects.filter(agent__in=agents, name=skill.name, is_on=True).delete()
        _announce(actor, skill, "remove", "removed")


def describe_owner(agent: Agent | None) -> str:
    return f"the agent {agent.slug}" if agent else "all the shop's agents"


def shadowing_note(skill: Skill) -> str:
    """Name the agents whose own skill hides this one, in a sentence to append. It may be empty."""
    owners = [] if skill.agent_id else skill.shop.agents.filter(skills__name=skill.name)
    slugs = ", ".join(agent.slug for agent in owners)
    return slugs and f" It is not used by {slugs}, whose own skill of that name comes first."


def _place(shop: Shop, agent: Agent | None, package: Package, overwrite: bool) -> Skill:
    neighbours, name = shop.skills.filter(agent=agent), package.name
    skill = neighbours.filter(name=name).first()
    others = neighbours.exclude(name=name)
    size = others.aggregate(size=Sum(Length("files__data"), default=0))["size"]
    if others.count() >= MAX_INSTALLED or size + sum(len(file.data) for file in package.files) > MAX_BYTES:
        most = f"{MAX_INSTALLED} skills and {MAX_BYTES >> 20} MB"
        raise Refusal(
            f"{most} may be installed for {describe_owner(agent)}, and no more. Remove a skill first."
        )
    if skill and not overwrite:
        raise Refusal(
            f"{name} is already installed for {describe_owner(agent)}. To replace it, choose to overwrite."
        )
    if skill and package.manifest.fault and not skill.manifest["fault"]:
        raise Refusal(f"{name} is kept as it was, since the new one is invalid. {package.manifest.fault}")
    return skill or Skill(shop=shop, agent=agent, name=name)


def _announce(actor: Actor, skill: Skill, action: str, did: str) -> None:
    announce(
        skill.shop,
        actor,
        f"skill.{action}",
        f"skill:{skill.name}",
        f"{did} the skill {skill.name} for {describe_owner(skill.agent)}",
        source=skill.source,
        commit=skill.commit,
        digest=skill.digest,
    )
    live.publish(skill.shop_id, Skill.TOPIC)
