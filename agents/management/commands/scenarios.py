from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

from django.core.management.base import CommandError

from agents.scenarios import junit as reports
from agents.scenarios import runner, schema
from agents.scenarios.results import ScenarioResult, pass_at
from console import yaml_files
from console.commands import ActionCommand, add_shop_argument, shop_named
from console.database import require_database
from console.errors import Refusal

SUFFIXES = (".yaml", ".yml")


class Command(ActionCommand):
    help = "Rehearse conversations with an agent."

    def add_actions(self) -> None:
        parser = self.action("run", self.run_scenarios, offline=True)  # A bad file is named first.
        parser.add_argument("path", type=Path, metavar="PATH", help="a YAML file, or a folder of them")
        add_shop_argument(parser)
        parser.add_argument("--agent", required=True, metavar="SLUG", help="the agent's short name")
        parser.add_argument("--repeat", type=int, default=1, metavar="K", help="run each K times, for pass^k")
        parser.add_argument("--junit", type=Path, metavar="FILE", help="also write the results as JUnit XML")

    def run_scenarios(self, path: Path, shop: str, agent: str, repeat: int, junit: Path | None) -> None:
        """Run scenarios on a throwaway copy of a shop. Exits 0 if all pass, 1 if not, and 2 on a bad file."""
        scenarios = schema.read(_files(path))
        require_database()
        agents = shop_named(shop).agents
        if (found := agents.filter(slug=agent.removeprefix(f"{shop}-")).first()) is None:
            known = ", ".join(agents.values_list("slug", flat=True)) or "none yet"
            raise Refusal(f'{shop} has no agent "{agent}". Its agents: {known}.')
        runner.check_fit(found, scenarios)
        if junit:
            _write(junit, b"")  # A wrong path is found before the run, and no old result outlives a crash.
        results = runner.run(found, scenarios, self.report, repeat=repeat)
        failed = sum(bool(each.first_failure) for each in results)
        self.say(f"{len(results) - failed} passed, {failed} failed")
        if repeat > 1:
            self.say("  ".join(f"pass^{k} {pass_at(k, results):.1%}" for k in range(1, repeat + 1)))
        if junit:
            _write(junit, reports.to_xml(found.full_name, results))
        if failed:
            raise CommandError(f"{failed} of {len(results)} scenarios failed.", returncode=1)

    def report(self, result: ScenarioResult) -> None:
        failed, count = result.first_failure, len(result.trials)
        self.say(
            f"{'FAIL' if failed else 'PASS'} {result.name}" + f" ({result.passes}/{count})" * (count > 1)
        )
        if failed:
            self.say(indent(reports.transcript(failed), "    "))
        if result.passes_in_silence:
            self.say(f"    Flagged: {reports.SILENCE} Expect a call, a reply or a change.")


def _files(path: Path) -> Iterator[tuple[str, bytes]]:
    found = [path]
    if path.is_dir():  # Hidden files are editors' and macOS's own.
        inside = (each for each in path.rglob("[!.]*") if each.is_file())
        if not (found := sorted(each for each in inside if each.suffix.lower() in SUFFIXES)):
            raise Refusal(f"{path} holds no .yaml file. Check the path.")
    for each in found:
        try:
            with each.open("rb") as file:
                yield str(each), file.read(yaml_files.MAX_BYTES + 1)
        except OSError as error:
            raise Refusal(f"{each} cannot be read: {error.strerror}. Check the path.") from None


def _write(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise Refusal(f"{path} cannot be written: {error.strerror}. Choose another place.") from None
