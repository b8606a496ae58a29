from typing import Any

from django.core.management.base import CommandParser

from console.commands import PlainCommand
from console.embedded.locks import parse_port
from console.embedded.stack import run_stack
from console.home import DEFAULT_PORT


class Command(PlainCommand):
    help = "Run Keepword here: database, broker, workers, scheduler and web server. Ctrl-C stops them all."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--port",
            default=str(DEFAULT_PORT),
            metavar="N",
            help="the port to listen on; default: %(default)s",
        )

    def handle(self, *args: Any, port: str, **options: Any) -> None:
        run_stack(parse_port(port), self.say)
