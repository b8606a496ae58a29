"""`keepword knowledge`: a shop's knowledge, from a terminal."""

import io
import sys
from pathlib import Path

from console import installation
from console.changes import TERMINAL
from console.commands import ActionCommand, shop_named
from console.models import Shop
from knowledge import cli, embedding
from knowledge.cli import preview, read_file


class Command(ActionCommand):
    help = "Work with a shop's knowledge."

    def add_actions(self) -> None:
        parser = self.action("preview", self.preview, offline=True)
        parser.add_argument("file", type=Path, help="a CSV, TSV, XLSX, XLS or ODS file")
        parser.add_argument("--key-column", metavar="NAME", help="the column that identifies a record")

        parser = self.action("import", self.import_file)
        parser.add_argument("file", type=Path, help="a CSV, TSV, XLSX, XLS or ODS file")
        parser.add_argument("--shop", required=True, metavar="SLUG", help="the shop's short name")
        parser.add_argument("--create-shop", action="store_true", help="create the shop if there is none")
        parser.add_argument("--key-column", metavar="NAME", help="the column that identifies a record")
        parser.add_argument("--wait", action="store_true", help="return only once the records are embedded")

        parser = self.action("search", self.search)
        parser.add_argument("--shop", required=True, metavar="SLUG", help="the shop's short name")
        asked = parser.add_mutually_exclusive_group(required=True)
        asked.add_argument("query", nargs="?", help="a question, as a customer would ask it")
        asked.add_argument("--batch", type=Path, metavar="FILE", help='a file of {"query": "…"} lines')

    def preview(self, file: Path, key_column: str | None) -> None:
        """Print one line of JSON for each record that an agent would see in a file."""
        _write_utf8()
        preview(file, self.stdout.write, self.stderr.write, key_column)

    def import_file(
        self, file: Path, shop: str, create_shop: bool, key_column: str | None, wait: bool
    ) -> None:
        """Publish a file without review, as a new version of the source with its name."""
        _write_utf8()
        data = read_file(file)
        if create_shop and not Shop.objects.filter(slug=shop).exists():
            installation.create_shop(TERMINAL, shop, shop)
        found = shop_named(shop)
        cli.import_data(found, file.name, data, key_column or "", self.stdout.write, self.stderr.write)
        if wait:
            cli.wait_until_embedded(found)

    def search(self, shop: str, query: str | None, batch: Path | None) -> None:
        """Print the keys of the ten best records, and whether an agent would answer from them."""
        _write_utf8()
        found = shop_named(shop)
        if not embedding.is_ready():
            self.stderr.write("The search model is not downloaded yet, so keywords alone decide.")
        for each in cli.read_queries(batch) if batch else [query or ""]:
            self.stdout.write(cli.search_as_json(found, each))


def _write_utf8() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # JSON is UTF-8 whatever the locale.
