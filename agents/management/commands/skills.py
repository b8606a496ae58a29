from collections.abc import Iterator, Sequence
from pathlib import Path

from agents.api import openclaw_commands
from agents.models import Agent
from agents.sandbox.skill_import import sources
from agents.sandbox.skill_import.sources import SourceAccess
from agents.sandbox.skills import installer
from agents.sandbox.skills.packages import Package
from console.changes import TERMINAL
from console.commands import ActionCommand, add_shop_argument, shop_named
from console.errors import Refusal
from console.models import Shop

USUAL_FOLDERS = ("~/.clawneo/skills", "~/.agents/skills")  # In ClawNeo's order of precedence.

Target = tuple[Shop, Agent | None]


class Command(ActionCommand):
    help = "Install, import and list agents' skills."

    def add_actions(self) -> None:
        install = self.action("install", self.install)
        install.add_argument("source", metavar="SOURCE", help="a folder, owner/repo, or a git URL")
        install.add_argument("--name", help="which skill, if the source holds several")
        importing = self.action("import", self.import_all)
        importing.add_argument(
            "folders", nargs="*", metavar="FOLDER", help=f"{' and '.join(USUAL_FOLDERS)} if left out"
        )
        for parser in (install, importing):
            add_shop_argument(parser)
            target = parser.add_mutually_exclusive_group(required=True)
            target.add_argument("--agent", metavar="SLUG", help="for this agent only")
            target.add_argument(
                "--global", dest="shared", action="store_true", help="for all the shop's agents"
            )
            parser.add_argument("--overwrite", action="store_true", help="replace a skill of the same name")
            parser.add_argument("--off", action="store_true", help="leave it switched off, to be read first")
        listing = self.action("list", self.list_all)
        add_shop_argument(listing)
        listing.add_argument("--agent", required=True, metavar="SLUG", help="the agent's short name")
        listing.add_argument("--json", action="store_true", help="print JSON, as `openclaw skills list` does")

    def install(
        self, source: str, name: str | None, shop: str, agent: str | None, shared: bool, **options: bool
    ) -> None:
        """Install one skill. None of its code is run."""
        target = _resolve_target(shop, agent, shared)
        self._install(target, sources.locate(source, SourceAccess.for_terminal()).package(name), **options)

    def import_all(
        self, folders: Sequence[str], shop: str, agent: str | None, shared: bool, **options: bool
    ) -> None:
        """Install every skill in some folders. Of two with one name, the first is taken."""
        target, seen, refused = _resolve_target(shop, agent, shared), set(), 0
        usual = [path for path in (Path(each).expanduser() for each in USUAL_FOLDERS) if path.is_dir()]
        for opened in _open_sources(folders or [*map(str, usual)]):
            for candidate in opened.scan.skills:
                try:
                    package = opened.package(candidate)
                    if package.name in seen:
                        self.stdout.write(f"Skipped {candidate.path}: an earlier skill has that name.")
                        continue
                    seen.add(package.name)
                    self._install(target, package, **options)
                except Refusal as refusal:
                    self.stdout.write(f"Refused {candidate.path}: {refusal}")
                    refused += 1
        if refused:
            raise Refusal(f"{refused} could not be imported, for the reasons above. The others were.")
        if not seen:
            raise Refusal(
                f"There is no skill in {' or '.join(folders or USUAL_FOLDERS)}. Name another folder."
            )

    def list_all(self, shop: str, agent: str, json: bool) -> None:
        """List an agent's skills, and say why any is not ready."""
        report = openclaw_commands.skills_report(_get_agent(shop_named(shop), agent))
        self.stdout.write(report.render(as_json=json))

    def _install(self, target: Target, package: Package, overwrite: bool, off: bool) -> None:
        shop, agent = target
        skill = installer.install(TERMINAL, shop, agent, package, overwrite=overwrite, starts_on=not off)
        commit = f", at commit {package.commit[:12]}" * bool(package.commit)
        fault = f" It is invalid: {package.manifest.fault}" * bool(package.manifest.fault)
        notes = fault + installer.shadowing_note(skill)
        self.stdout.write(f"Installed {package.name} for {installer.describe_owner(agent)}{commit}.{notes}")


def _open_sources(folders: Sequence[str]) -> Iterator[sources.OpenedSource]:
    for source in [sources.locate(folder, SourceAccess.for_terminal()) for folder in folders]:
        with source.opened() as opened:
            yield opened


def _resolve_target(shop: str, agent: str | None, shared: bool) -> Target:
    found = shop_named(shop)
    return found, None if shared else _get_agent(found, agent or "")


def _get_agent(shop: Shop, slug: str) -> Agent:
    if agent := shop.agents.filter(slug=slug).first():
        return agent
    known = ", ".join(shop.agents.values_list("slug", flat=True)[:20]) or "none yet"
    raise Refusal(f'{shop.slug} has no agent "{slug}". Its agents: {known}.')
