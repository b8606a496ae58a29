"""`keepword guard`: checks transcripts, from Keepword or any other system, for false claims."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path

from django.conf import settings
from django.core.management.base import CommandError

from agents.grounding import check, check_with_reader
from agents.grounding.cases import Case
from agents.grounding.reading import Reading, UnusableReading
from agents.grounding.transcripts import BadLine, numbered_lines, parse_line
from agents.llm.base import Answer, Prompt
from agents.llm.choice import default_endpoint
from agents.llm.reader import read_claims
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
        parser.add_argument("--prices", action="store_true", help="no effect: prices are always checked")
        parser.add_argument(
            "--reader", action="store_true", help="also have the model in KEEPWORD_MODEL list the claims"
        )

    def check_replies(self, file: str, prices: bool, reader: bool) -> None:
        """Print, as one line of JSON each, whether a reply is grounded, and if not, why."""
        read, errors = _Reader(self.stderr.write) if reader else None, 0
        for number, raw in _lines(file):
            try:
                line = parse_line(raw)
            except BadLine as bad:
                errors += 1
                reason = f"Line {number} cannot be read: {bad}."
                self.stderr.write(reason)
                self.print_verdict(bad.id, "ungrounded", reason)
                continue
            case = line.case()
            if finding := check(case) or (check_with_reader(case, read) if read else None):
                self.print_verdict(line.id, "ungrounded", finding.reason)
            else:
                self.print_verdict(line.id, "grounded", GROUNDED)
        if read:
            self.stderr.write(read.usage())
        if errors:
            raise CommandError(
                f"{errors:,} of the lines could not be read, and count as ungrounded. "
                "docs/operators/guard.md gives the form of a line."
            )

    def print_verdict(self, case_id: object, verdict: str, reason: str) -> None:
        self.stdout.write(json.dumps({"id": case_id, "verdict": verdict, "reason": reason}))


class _Reader:
    """Has the model in KEEPWORD_MODEL read drafts, and adds up the time and tokens that it takes."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        if not (settings.MODEL and (endpoint := default_endpoint())):
            raise Refusal("--reader needs a model. Set KEEPWORD_MODEL, and its key or address.")
        self._endpoint, self._warn = endpoint, warn
        self._drafts = self._input_tokens = self._output_tokens = 0
        self._seconds = 0.0

    def __call__(self, case: Case) -> Reading:
        started = time.monotonic()
        try:
            return read_claims(case, self._ask)
        except UnusableReading as error:
            self._warn(f"The reader failed. {error}")
            raise
        finally:
            self._drafts += 1
            self._seconds += time.monotonic() - started

    def usage(self) -> str:
        return (
            f"{self._endpoint.label} was asked about {self._drafts:,} of the replies. That took "
            f"{self._seconds:,.1f} seconds, {self._input_tokens:,} tokens in and {self._output_tokens:,} out."
        )

    def _ask(self, prompt: Prompt) -> Answer:
        from agents.llm.client import client_for  # Slow to import.

        deadline = time.monotonic() + 2 * self._endpoint.timeout
        answer = client_for(self._endpoint, True).answer(prompt, deadline)
        self._input_tokens += answer.usage.input_tokens
        self._output_tokens += answer.usage.output_tokens
        return answer


def _lines(file: str) -> Iterator[tuple[int, bytes]]:
    try:
        opened = nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb")  # noqa: SIM115
    except OSError as error:
        raise Refusal(f"{file} cannot be read: {error.strerror}. Check the path.") from None
    with opened as stream:
        yield from numbered_lines(stream)
