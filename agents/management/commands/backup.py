from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from agents.ops.backup.create import create_backup
from console.commands import PlainCommand, exit_on_signals


class Command(PlainCommand):
    help = "Write the database, keys and workspaces to one new file, whether or not Keepword is running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "file", type=Path, metavar="FILE", help="the ZIP to write, which must not exist yet"
        )

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with exit_on_signals():
            create_backup(file, self.say)
