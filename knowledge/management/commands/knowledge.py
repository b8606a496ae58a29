"""`keepword knowledge`: a shop's knowledge, from a terminal."""

import io
import json
import os
import sys
import time
from pathlib import Path
from typing import Never

from babel.numbers import is_currency
from django.conf import settings
from django.urls import reverse
from tqdm import tqdm

from console import installation
from console.celery import Queue
from console.changes import TERMINAL
from console.commands import ActionCommand, shop_named
from console.errors import Refusal
from console.health import read_health
from console.models import Shop
from console.text import counted, decode_text
from knowledge import currencies, embedding
from knowledge.documents import is_document, passages, read_documents
from knowledge.layouts.auto_mapping import guess
from knowledge.layouts.builder import build
from knowledge.layouts.entries import agent_view
from knowledge.layouts.mapping import Mapping
from knowledge.models import Backlog, Version, VersionState
from knowledge.pipeline import jobs, sync
from knowledge.report import Report
from knowledge.search import MAX_QUERY_LENGTH, search
from knowledge.tables import MAX_BYTES, read_tables

POLL_SECONDS = 0.2
WORKER_WAIT_SECONDS = 20  # For a worker that is starting, or being started again.
STILL_SERVED = "The file is published, and is found by keyword meanwhile."

RESULT_COUNT = 10
FILE_HELP = "a spreadsheet (CSV, TSV, XLSX, XLS, ODS) or a document (PDF, DOCX, Markdown, HTML, text)"


class Command(ActionCommand):
    help = "Work with a shop's knowledge."

    def add_actions(self) -> None:
        parser = self.action("preview", self.preview, offline=True)
        parser.add_argument("file", type=Path, help=FILE_HELP)
        parser.add_argument("--key-column", metavar="NAME", help="the column that identifies a record")

        parser = self.action("import", self.import_file)
        parser.add_argument("file", type=Path, help=FILE_HELP)
        parser.add_argument("--shop", required=True, metavar="SLUG", help="the shop's short name")
        parser.add_argument("--create-shop", action="store_true", help="create the shop if there is none")
        parser.add_argument("--key-column", metavar="NAME", help="the column that identifies a record")
        parser.add_argument("--currency", default="", metavar="CODE", help="that of prices which name none")
        parser.add_argument("--wait", action="store_true", help="return only once the records are embedded")

        parser = self.action("search", self.search)
        parser.add_argument("--shop", required=True, metavar="SLUG", help="the shop's short name")
        asked = parser.add_mutually_exclusive_group(required=True)
        asked.add_argument("query", nargs="?", help="a question, as a customer would ask it")
        asked.add_argument("--batch", type=Path, metavar="FILE", help='a file of {"query": "…"} lines')

    def preview(self, file: Path, key_column: str | None) -> None:
        """Print one line of JSON for each record that an agent would see in a file."""
        _write_utf8()
        if is_document(data := read_file(file), file.name):
            documents, mapping = read_documents(data, file.name), Mapping()
            entries, report = tuple(passages(documents)), Report.of_documents(documents)
        else:
            tables = read_tables(data, file.name)
            mapping = guess(tables, key_column=key_column)
            reading = build(tables, mapping)
            entries, report = reading.entries, Report.of(tables, reading)
        for entry in entries:
            record = {"key": entry.key, "title": entry.title, "fields": agent_view(entry)}
            self.stdout.write(json.dumps(record, ensure_ascii=False))
        for note in report.notes(mapping):
            self.stderr.write(note)

    def import_file(
        self, file: Path, shop: str, create_shop: bool, key_column: str | None, currency: str, wait: bool
    ) -> None:
        """Publish a file without review, as a new version of the source with its name."""
        _write_utf8()
        if currency and not is_currency(currency.upper()):
            raise Refusal("That is no currency. Give --currency its three letters, such as USD or VND.")
        data = read_file(file)
        if create_shop and not Shop.objects.filter(slug=shop).exists():
            installation.create_shop(TERMINAL, shop, shop)
        found = shop_named(shop)
        self._publish(found, file.name, data, key_column or "", currency.upper())
        if wait:
            wait_until_embedded(found)

    def search(self, shop: str, query: str | None, batch: Path | None) -> None:
        """Print the keys of the ten best records, and whether an agent would answer from them."""
        _write_utf8()
        found = shop_named(shop)
        if not embedding.is_ready():
            self.stderr.write("The search model is not downloaded yet, so keywords alone decide.")
        for each in read_queries(batch) if batch else [query or ""]:
            self.stdout.write(search_as_json(found, each))

    def _publish(self, shop: Shop, name: str, data: bytes, key_column: str, currency: str) -> None:
        """Publish a file, with a progress bar. Raises Refusal if it cannot be read, or is held for review."""
        with _progress_bar("Reading") as bar:

            def show(draft: Version) -> None:
                if draft.state == VersionState.INDEXING:
                    _show_progress(bar, "Indexing", draft.done, draft.fresh)

            version = sync.import_file(
                TERMINAL, shop, name, data, key_column=key_column, currency=currency, progress=show
            )
        for note in version.report.notes(version.mapping):
            self.stderr.write(note)
        if version.state == VersionState.PUBLISHED and version.report.new_currency:
            self.stderr.write(currencies.adopted(shop.currency))
        source, size = version.source, counted(version.size, "record")
        if version.state == VersionState.REVIEW:
            address = settings.PUBLIC_URL + reverse("review", args=[shop.slug, source.pk])
            raise Refusal(f"{version.obstacle} It is held for review, and nothing has changed: {address}")
        if version.state == VersionState.DISCARDED:
            self.stdout.write(f"{source.name} is unchanged: {size}.")
        else:
            counts = f"{version.added:,} added, {version.changed:,} changed, {version.removed:,} removed"
            self.stdout.write(f"Published version {version.number} of {source.name}: {size} ({counts}).")


def _write_utf8() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # JSON is UTF-8 whatever the locale.


def wait_until_embedded(shop: Shop) -> None:
    """Wait until the workers have embedded a shop's records, which they do with their model."""
    unfinished = Backlog.objects.filter(shop=shop, finished_with="")
    seen_worker = checked = time.monotonic()
    with _progress_bar("Waiting for the search model") as bar:
        while backlog := unfinished.first():
            if backlog.error:
                raise Refusal(f"{backlog.error} {STILL_SERVED}")
            if backlog.done and backlog.total:
                _show_progress(bar, "Embedding", backlog.done, backlog.total)
            if (now := time.monotonic()) - checked > WORKER_WAIT_SECONDS / 4:
                checked = now
                if read_health().workers[Queue.INGEST]:
                    seen_worker = now
                    jobs.enqueue("embed")  # In case a task was lost, and no scheduler runs.
                elif now - seen_worker > WORKER_WAIT_SECONDS:
                    raise Refusal(f"No worker is running: start `keepword worker ingest`. {STILL_SERVED}")
            time.sleep(POLL_SECONDS)
        total = Backlog.objects.get(shop=shop).total or 0
        _show_progress(bar, "Embedding", total, total)


def _progress_bar(stage: str) -> "tqdm[Never]":
    """Return a bar that is drawn only on a terminal, unless TQDM_DISABLE turns it off there too."""
    is_drawn = sys.stderr.isatty() and not os.environ.get("TQDM_DISABLE")
    return tqdm(desc=stage, unit=" records", disable=not is_drawn)


def _show_progress(bar: "tqdm[Never]", stage: str, done: int, total: int) -> None:
    if bar.disable:  # It then has no description to read.
        return
    if (bar.desc, bar.total) != (stage, total):
        bar.set_description_str(stage, refresh=False)
        bar.reset(total)
    bar.update(min(done, total) - bar.n)


def read_file(path: Path) -> bytes:
    """Read a file to just past the size limit, which is enough for `read_tables` to refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Refusal(f"{path} cannot be opened: {error.strerror}. Check the path.") from None


def search_as_json(shop: Shop, query: str) -> str:
    storable = query.encode(errors="replace").decode().replace("\0", " ")
    results = search(shop, storable, limit=RESULT_COUNT)
    ranked = [hit.record.key for hit in results.hits]
    line = json.dumps({"query": query, "ranked": ranked, "confident": results.confident}, ensure_ascii=False)
    return line.encode(errors="backslashreplace").decode()  # Half of a surrogate pair stays an escape.


def read_queries(path: Path) -> list[str]:
    """Read a file of queries. All are checked first, so that a bad line leaves no partial output."""
    if len(data := read_file(path)) > MAX_BYTES:
        raise Refusal(f"{path} is larger than {MAX_BYTES // 2**20} MB. Split it into smaller files.")
    lines = enumerate(decode_text(data).text.split("\n"), 1)
    return [_parse_query(line, f"Line {number} of {path}") for number, line in lines if line.strip()]


def _parse_query(line: str, place: str) -> str:
    try:
        query = json.loads(line)["query"]
    except (ValueError, KeyError, TypeError, RecursionError):
        query = None
    if not isinstance(query, str):
        raise Refusal(f'{place} is no query. Write each on a line of its own, as {{"query": "green tea"}}.')
    if len(query) > MAX_QUERY_LENGTH:
        raise Refusal(f"{place} is longer than {MAX_QUERY_LENGTH:,} characters. Shorten it.")
    return query
