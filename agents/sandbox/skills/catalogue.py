"""Lists an agent's skills. Its own shadow the shop's of the same name, and those shadow the bundled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from pathlib import Path

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import F, Q
from django.db.models.functions import JSONObject

from agents.base.container_paths import SKILLS
from agents.models import Agent, Skill, SkillFile, SkillSwitch
from agents.sandbox.base import File
from agents.sandbox.guest.skills import MANIFEST
from agents.sandbox.skills import manifest, packages
from agents.sandbox.skills.manifest import Manifest
from agents.sandbox.skills.packages import Package


class Scope(StrEnum):
    BUNDLED = "bundled"
    SHOP = "shop"
    AGENT = "agent"


@dataclass(frozen=True)
class SkillEntry:
    """A bundled or installed skill, as one agent sees it. A bundled one has no `pk`."""

    name: str
    scope: Scope
    manifest: Manifest
    digest: str
    is_on: bool
    pk: int | None = None

    @property
    def folder(self) -> str:
        return f"{SKILLS}/{self.name}"

    @property
    def location(self) -> str:
        return f"{self.folder}/{MANIFEST}"

    def files(self) -> Sequence[File]:
        if self.pk is None:
            return bundled_skills()[self.name].files
        rows = SkillFile.objects.filter(skill=self.pk).order_by("path")
        return [File(row.path, bytes(row.data), row.is_executable) for row in rows]


def container_files(entries: Sequence[SkillEntry]) -> Iterator[File]:
    """Yield the skills' files as a container gets them: each skill in a folder, with {baseDir} filled in."""
    for entry in entries:
        for file in entry.files():
            if file.path == MANIFEST:
                text = manifest.text_of(file.data).replace("{baseDir}", entry.folder)
                file = replace(file, data=text.encode())
            yield replace(file, path=f"{entry.name}/{file.path}")


@cache
def bundled_skills() -> dict[str, Package]:
    """Return the skills that ship with Keepword, by name. Each is a single file."""
    paths = sorted(Path(__file__).with_name("bundled").glob(f"*/{MANIFEST}"))
    found = (
        packages.build_package([File(MANIFEST, path.read_bytes())], path.parent.name, "Keepword")
        for path in paths
    )
    return {package.name: package for package in found}


def shadowed_skills(agent: Agent) -> list[SkillEntry]:
    """Return the shop's skills that this agent does not use, because it has its own of that name."""
    shadowed = Skill.objects.filter(shop=agent.shop_id, agent=None, name__in=agent.skills.values("name"))
    return [
        SkillEntry(each.name, Scope.SHOP, Manifest(**each.manifest), each.digest, is_on=False, pk=each.pk)
        for each in shadowed.order_by("name")
    ]


def skills_of(agent: Agent) -> list[SkillEntry]:
    """Return an agent's skills sorted by name, in one query."""
    installed = Skill.objects.filter(Q(agent=agent) | Q(agent=None), shop=agent.shop_id)
    own_switches = SkillSwitch.objects.filter(agent=agent)
    columns = {name: name for name in ("id", "agent", "name", "manifest", "digest", "starts_on")}
    rows, switches = Agent.objects.values_list(
        ArraySubquery(installed.order_by(F("agent").asc(nulls_first=True)).values(row=JSONObject(**columns))),
        ArraySubquery(own_switches.values(row=JSONObject(name="name", on="is_on"))),
    ).get(pk=agent.pk)
    switched = {switch["name"]: switch["on"] for switch in switches}
    found = {
        name: SkillEntry(name, Scope.BUNDLED, package.manifest, package.digest, switched.get(name, True))
        for name, package in bundled_skills().items()
    }
    for row in rows:
        name, scope = row["name"], Scope.AGENT if row["agent"] else Scope.SHOP
        is_on = switched.get(name, row["starts_on"])
        found[name] = SkillEntry(name, scope, Manifest(**row["manifest"]), row["digest"], is_on, row["id"])
    return [found[name] for name in sorted(found)]
