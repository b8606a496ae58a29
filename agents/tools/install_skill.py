"""Installs a skill for this agent or, once staff agree, for all the shop's."""

from typing import Literal

from pydantic import AliasChoices, BaseModel, Field

from agents.base.messages import phrase
from agents.base.proposals import Proposal
from agents.base.results import Result
from agents.models import Agent, Skill
from agents.sandbox import backends
from agents.sandbox.skill_import import sources
from agents.sandbox.skill_import.sources import SourceAccess
from agents.sandbox.skills import installer
from agents.tools import skill_status
from agents.tools.base import Context, Tool
from audit.protocol.receipts import Risk
from console.errors import Refusal
from console.outbound import PrivateAddress

SHARED = "A skill for all the shop's agents always needs approval. Check that the message asks for that."
_FOR_ONE = phrase("Install a skill for this agent")
_FOR_ALL = phrase("Install a skill for all the shop’s agents")


class Installation(BaseModel, frozen=True, str_strip_whitespace=True):
    source: str = Field(
        min_length=1,
        max_length=sources.MAX_SOURCE,
        description="A folder in the workspace, owner/repo on GitHub, or a git URL",
    )
    skill_name: str | None = Field(
        None,
        max_length=64,
        pattern=r"^[\w .-]*$",
        description="Which one, if the source holds several",
        validation_alias=AliasChoices("skillName", "skill_name"),
    )
    target: Literal["local", "global"] | None = Field(
        None, description="global, for all the shop's agents, only if the user explicitly asks for that"
    )
    overwrite: bool | None = Field(None, description="Replace an installed skill of that name")

    @property
    def is_global(self) -> bool:
        return self.target == "global"


class InstallSkill(Tool[Installation]):
    name = "install_skill"
    label = "Install skills"
    description = "Install a skill, which is a folder with a SKILL.md, when the user asks for it."
    arguments = Installation
    changes = True
    action = "system.settings.modify"
    risk = Risk.HIGH

    def missing_setup(self, agent: Agent) -> str | None:
        return backends.unavailable_reason()

    def propose(self, context: Context, arguments: Installation) -> Proposal:
        """Describe the skill.

        A workspace's files are pinned by digest; nothing is downloaded until policy allows.
        """
        source = sources.locate(arguments.source, SourceAccess.for_model(context.conversation.agent))
        package = source.package(arguments.skill_name or None) if source.scan else None
        name = package.name if package else arguments.skill_name
        detail = phrase("from “{source}”", source=source.address)
        if name:
            detail = phrase("“{name}” from “{source}”", name=name, source=source.address)
        if arguments.overwrite:
            detail = phrase("{skill}, replacing any of that name", skill=detail)
        figures = {"digest": package.digest} if package else {}
        return Proposal(
            title=_FOR_ALL if arguments.is_global else _FOR_ONE,
            detail=detail,
            figures=figures,
            needs_staff=SHARED * arguments.is_global,
        )

    def run(self, context: Context, arguments: Installation) -> Result:
        assert context.proposal
        agent = context.conversation.agent
        source = sources.locate(arguments.source, SourceAccess.for_model(agent))
        try:
            package = source.package(arguments.skill_name or None)
        except PrivateAddress as error:
            return Result.denied(f"install_skill was refused. {error}")
        if context.proposal.figures.get("digest") != (package.digest if source.scan else None):
            raise Refusal("Its files changed while it was being installed. Try again.")
        with context.fenced():
            skill = installer.install(
                context.principal.actor,
                context.shop,
                None if arguments.is_global else agent,
                package,
                overwrite=bool(arguments.overwrite),
                call_id=context.call_id,
            )
        return _installed(agent, skill)

    def read_back(self, context: Context, arguments: Installation) -> Result | None:
        skill = context.shop.skills.filter(call_id=context.call_id).first()
        return _installed(context.conversation.agent, skill) if skill else None


def _installed(agent: Agent, skill: Skill) -> Result:
    status = next((each for each in skill_status.statuses(agent) if each.entry.pk == skill.pk), None)
    if status is None:
        outlook = "This agent's own skill of that name comes before it."
    elif status.state is skill_status.SkillState.READY:
        outlook = f"It is ready, at {status.entry.location}."
    else:
        outlook = f"It cannot be used yet ({status.state.value}). {status.reason}"
    return Result.succeeded(
        f"Installed the skill {skill.name} for {installer.describe_owner(skill.agent)}. {outlook}",
        data={"skill": skill.name, "source": skill.source, "commit": skill.commit or None},
        subjects=(f"skill:{skill.name}",),
    )


TOOL = InstallSkill()
