import io
import json
import re
import sys
from pathlib import Path

from django.core.management.base import CommandError

from agents.openclaw.config.reader import MAX_BYTES, read_config
from agents.openclaw.policy_check import MAX_BATCH_BYTES, Answer, check_batch, check_command, check_tool
from agents.policy.presets import CUSTOMER_SERVICE
from agents.policy.rules import Policy
from console.commands import ActionCommand
from console.errors import Refusal

# Some readers end a line at the first three, and UTF-8 has no surrogates.
_UNSAFE_IN_A_LINE = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


class Command(ActionCommand):
    help = "Work with agents' policies."

    def add_actions(self) -> None:
        parser = self.action("check", self.check_policy, offline=True)
        parser.add_argument(
            "--config",
            type=Path,
            metavar="FILE",
            help="an openclaw.json; default: the customer-service preset",
        )
        parser.add_argument("--agent", metavar="ID", help="one of its agents; default: its top-level rules")
        question = parser.add_mutually_exclusive_group(required=True)
        question.add_argument("--tool", metavar="NAME", help="is this tool offered?")
        question.add_argument("--command", metavar="TEXT", help="would this command run? It is only judged")
        question.add_argument(
            "--batch", type=Path, metavar="FILE", help="a file with one JSON case on each line"
        )

    def check_policy(
        self,
        config: Path | None,
        agent: str | None,
        tool: str | None,
        command: str | None,
        batch: Path | None,
    ) -> None:
        """Print, as one line of JSON each, whether a tool is visible or what becomes of a command."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # JSON is UTF-8 whatever the locale.
        policy = self.load_policy(config, agent)
        if batch is None:
            self.print_answer(
                check_tool(policy, tool or "") if command is None else check_command(policy, command)
            )
            return
        errors = 0
        for answer in check_batch(_read(batch, MAX_BATCH_BYTES), policy):
            self.print_answer(answer)
            errors += bool(answer.error)
        if errors:
            raise CommandError(f"{errors:,} of the lines could not be read. Each was answered with a no.")

    def load_policy(self, path: Path | None, agent: str | None) -> Policy:
        if path is None:
            if agent is not None:
                raise Refusal("--agent names an agent in a file. Add --config FILE.")
            return Policy(CUSTOMER_SERVICE.rules)
        config = read_config(_read(path, MAX_BYTES))
        policy = config.policy(agent)
        for finding in config.findings:
            self.stderr.write(f"{path.name}: {finding}")
        return policy

    def print_answer(self, answer: Answer) -> None:
        for warning in filter(None, (*answer.findings, answer.error)):
            self.stderr.write(str(warning))
        line = json.dumps(answer.fields, ensure_ascii=False)
        self.stdout.write(_UNSAFE_IN_A_LINE.sub(lambda match: f"\\u{ord(match[0]):04x}", line))


def _read(path: Path, limit: int) -> bytes:
    """Read a file up to one byte past the limit, which is enough for its parser to refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}. Check the path.") from None
