from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from agents.ops.backup.restore import restore_backup
from console.commands import PlainCommand, exit_on_signals


class Command(PlainCommand):
    help = "Fill an empty home from a backup, and verify every receipt chain. Nothing need be running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a ZIP that `keepword backup` wrote")
        parser.add_argument(
            "--accept-broken-chains", action="store_true", help="restore even if some chains do not verify"
        )

    def handle(self, *args: Any, file: Path, accept_broken_chains: bool, **options: Any) -> None:
        with exit_on_signals():
            restore_backup(file, self.say, accept_broken_chains=accept_broken_chains)
