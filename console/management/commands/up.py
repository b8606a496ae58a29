"""`keepword up`: the whole of Keepword on this machine."""

from contextlib import suppress
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from console.embedded.claims import parse_port
from console.embedded.stack import run_stack
from console.errors import Refusal
from console.home import DEFAULT_PORT


class Command(BaseCommand):
    help = "Run Keepword here: database, broker, workers, scheduler and web server. Ctrl-C stops them all."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", default=str(DEFAULT_PORT), metavar="N", help="default: %(default)s")

    def handle(self, *args: Any, port: str, **options: Any) -> None:
        try:
            run_stack(parse_port(port), self._say)
        except Refusal as refusal:
            raise CommandError(str(refusal), returncode=2) from None

    def _say(self, text: str) -> None:
        with suppress(OSError):  # A closed terminal or pipe must not cut the shutdown short.
            self.stdout.write(text)
            self.stdout.flush()
