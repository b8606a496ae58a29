"""`keepword guard`: checks transcripts, from Keepword or any other system, for false claims."""

import json
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from django.core.management.base import CommandError

from agents.grounding import check
from agents.grounding.transcripts import BadLine, numbered_lines, parse_line
from console.commands import ActionCommand
from console.errors import Refusal

GROUNDED = "The reply claims nothing that the calls do not bear out."


class Command(ActionCommand):
    help = "Check replies against the calls that were really made."

    def add_actions(self) -> None:
        parser = self.action("check", self.check_replies, offline=True)
        parser.add_argument(
            "file", metavar="FILE", help="one JSON case on each line, or - for standard input"
        )
        parser.add_argument(
            "--prices", action="store_true", help="changes nothing: prices are always checked"
        )

    def check_replies(self, file: str, prices: bool) -> None:
        """Print, as one line of JSON each, whether a reply is grounded, and if not, why."""
        errors = 0
        for number, raw in _lines(file):
            try:
                line = parse_line(raw)
            except BadLine as bad:
                errors += 1
                reason = f"Line {number} cannot be read: {bad}."
                self.stderr.write(reason)
                self.print_verdict(bad.id, "ungrounded", reason)
                continue
            if finding := check(line.case()):
                self.print_verdict(line.id, "ungrounded", finding.reason)
            else:
                self.print_verdict(line.id, "grounded", GROUNDED)
        if errors:
            raise CommandError(
                f"{errors:,} of the lines could not be read, and count as ungrounded. "
                "docs/operators/guard.md gives the form of a line."
            )

    def print_verdict(self, case_id: object, verdict: str, reason: str) -> None:
        self.stdout.write(json.dumps({"id": case_id, "verdict": verdict, "reason": reason}))


def _lines(file: str) -> Iterator[tuple[int, bytes]]:
    try:
        opened = nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb")  # noqa: SIM115
    except OSError as error:
        raise Refusal(f"{file} cannot be read: {error.strerror}. Check the path.") from None
    with opened as stream:
        yield from numbered_lines(stream)
