"""`keepword knowledge`: a shop's knowledge, from a terminal."""

import io
import sys
from pathlib import Path

from console.commands import ActionCommand
from knowledge.preview import preview


class Command(ActionCommand):
    help = "Work with a shop's knowledge."

    def add_actions(self) -> None:
        parser = self.action("preview", self.preview, offline=True)
        parser.add_argument("file", type=Path, help="a CSV, TSV, XLSX, XLS or ODS file")
        parser.add_argument("--key-column", metavar="NAME", help="the column that identifies a record")

    def preview(self, file: Path, key_column: str | None) -> None:
        """Print one line of JSON for each record that an agent would see in a file."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # JSON is UTF-8 whatever the locale.
        preview(file, self.stdout.write, self.stderr.write, key_column)
