"""Reads a draft's file and writes its new records, indexed but not yet live."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count
from django.utils import timezone

from console import live
from console.errors import Refusal
from knowledge import currencies
from knowledge.documents import is_document, passages, read_documents
from knowledge.layouts.auto_mapping import guess
from knowledge.layouts.builder import build
from knowledge.layouts.entries import Entry, Kind
from knowledge.layouts.mapping import Mapping
from knowledge.models import WORKING, Change, File, Record, Version, VersionState, digest_of
from knowledge.pipeline import column_changes, drafts, price_changes
from knowledge.report import Report
from knowledge.search.index import index_records
from knowledge.tables import Table, read_tables

BATCH = 500
COMPARED_ENTRIES = 100

Progress = Callable[[Version], object]


class DraftSuperseded(Exception):
    """The draft was discarded, or another worker has begun it afresh."""


class StagingResult(NamedTuple):
    lost: int
    """How many records are removed, and not back under another key."""
    anomaly: str
    """How its columns, prices or stock differ from the published version's, if beyond ordinary edits."""


@contextmanager
def guarded_write(draft: Version, *fields: str) -> Iterator[None]:
    """Open a transaction that saves these fields of a draft. Raises DraftSuperseded if not ours."""
    with transaction.atomic():
        ours = Version.objects.filter(pk=draft.pk, attempt=draft.attempt, state__in=WORKING)
        if not ours.update(**{field: getattr(draft, field) for field in fields}):
            raise DraftSuperseded
        yield
        live.publish(draft.source.shop_id, drafts.TOPIC)


def stage(draft: Version, progress: Progress) -> StagingResult:
    """Write the draft's records and changes. Raises Refusal if its file cannot be read."""
    progress(draft)
    drafts.delete_records(draft)  # A killed worker may have left some.
    current = draft.source.versions.current()
    # Reading the published file again with other columns is what the merchant asked for.
    replaced = current if current and current.file_id != draft.file_id else None
    entries, anomaly = _read(draft, replaced)
    draft.mapping_json = draft.mapping.model_dump(mode="json")
    draft.report_json = draft.report.model_dump(mode="json")
    rows = draft.source.records.filter(live=True).values_list("key", "pk", "digest", "title", named=True)
    gone = {row.key: row for row in rows.iterator()}
    fresh: list[tuple[Entry, int | None]] = []
    for entry in entries:
        old = gone.pop(entry.key, None)
        if old is None or old.digest != digest_of(entry):
            fresh.append((entry, old.pk if old else None))

    if replaced and not anomaly:
        namesakes = {old.title: old.pk for old in gone.values()}
        anomaly = price_changes.describe_price_changes(_kept_products(entries, fresh, namesakes))
        anomaly = anomaly or price_changes.describe_missed_sale(
            replaced.report.problems, draft.report.problems
        )

    draft.state, draft.done, draft.size, draft.removed = VersionState.INDEXING, 0, len(entries), len(gone)
    draft.changed = sum(before is not None for _, before in fresh)
    draft.added = len(fresh) - draft.changed
    with guarded_write(
        draft, "state", "done", "size", "added", "changed", "removed", "mapping_json", "report_json"
    ):
        removals = (Change(version=draft, before_id=old.pk) for old in gone.values())
        while batch := list(islice(removals, BATCH)):
            Change.objects.bulk_create(batch)

    edits = _moved_edits(draft, [entry for entry, _ in fresh])
    for start in range(0, len(fresh), BATCH):
        progress(draft)
        _write_batch(draft, fresh[start : start + BATCH], edits)
    progress(draft)
    added = Counter(entry.title for entry, before in fresh if before is None)
    return StagingResult((Counter(old.title for old in gone.values()) - added).total(), anomaly)


def _read(draft: Version, replaced: Version | None) -> tuple[Sequence[Entry], str]:
    """Return the draft's entries, and how its columns differ from those of the version that it replaces."""
    data = _file_data(draft)
    last = draft.source.versions.history().defer("members").first()
    if is_document(data, draft.file_name, bool(last.report.documents) if last else None):
        return _read_passages(draft, data), ""
    earlier: list[Table] = []
    if replaced and replaced.file_id:
        with suppress(Refusal):  # An earlier release may have accepted what this one does not.
            earlier = [replace(t, rows=t.rows[: column_changes.COMPARED_ROWS]) for t in _read_file(replaced)]
    tables, shop = read_tables(data, draft.file_name), draft.source.shop
    draft.mapping = guess(tables, draft.mapping, draft.key_column or None)
    reading = build(tables, draft.mapping, timezone.localdate(timezone=shop.zone))
    new_currency = currencies.guess(shop, reading.entries, draft.mapping)
    entries, question = currencies.without_misfits(reading.entries, shop.currency or new_currency)
    report = Report.of(tables, reading, _find_similar_source(draft, entries))
    draft.report = report.model_copy(update={"new_currency": new_currency, "currency_question": question})
    if not replaced:
        return entries, ""
    chosen = not draft.unattended or bool(draft.key_column)
    return entries, column_changes.describe_column_change(
        replaced.mapping, earlier, draft.mapping, tables, roles_chosen=chosen
    )


def _read_passages(draft: Version, data: bytes) -> list[Entry]:
    documents = read_documents(data, draft.file_name)
    entries = passages(documents)
    similar = _find_similar_source(draft, entries)
    draft.mapping = Mapping()
    found = {"resembles": similar, "passage_order": tuple(entry.key for entry in entries)}
    draft.report = Report.of_documents(documents).model_copy(update=found)
    return entries


def _read_file(version: Version) -> list[Table]:
    return read_tables(_file_data(version), version.file_name)


def _file_data(version: Version) -> bytes:
    return bytes(File.objects.get(pk=version.file_id or 0).data)


def _kept_products(
    entries: Sequence[Entry], fresh: Sequence[tuple[Entry, int | None]], namesakes: dict[str, int]
) -> Iterator[tuple[Entry, Entry]]:
    """Yield the old and new entry of each record that both versions have, by key or else by name."""
    differing = {entry.key for entry, _ in fresh}
    yield from ((entry, entry) for entry in entries if entry.key not in differing)
    paired = ((before or namesakes.pop(entry.title, 0), entry) for entry, before in fresh)
    while batch := dict(islice(paired, BATCH)):
        for record in Record.objects.filter(pk__in=batch).only("data").order_by("pk"):
            yield record.entry, batch[record.pk]


def _find_similar_source(draft: Version, entries: Sequence[Entry]) -> int | None:
    """Find another source with most of the same records, such as `prices-may.csv` for June's file.

    Keeping both would leave the agent two prices for everything.
    """
    if draft.unattended or draft.source.versions.current():
        return None
    titles = {entry.title for entry in entries[:COMPARED_ENTRIES]}
    same = Record.objects.filter(shop=draft.source.shop, live=True, title__in=titles)
    counts = same.values_list("source").annotate(count=Count("title", distinct=True)).order_by("-count")
    return next((source for source, count in counts[:1] if count * 2 > len(titles)), None)


def _moved_edits(draft: Version, fresh: Sequence[Entry]) -> dict[str, Entry]:
    """Return, by key, the edited form of each passage that has only moved, as to another page."""
    edits = {}
    for old in draft.source.records.filter(live=True, edited=True, kind=Kind.PASSAGE):
        old_place = {"key": old.key, "place": old.entry.place}
        for entry in fresh:
            if entry.title == old.title and digest_of(entry.model_copy(update=old_place)) == old.digest:
                edits[entry.key] = old.entry.model_copy(update={"key": entry.key, "place": entry.place})
    return edits


def _write_batch(draft: Version, fresh: Sequence[tuple[Entry, int | None]], edits: dict[str, Entry]) -> None:
    records = []
    for entry, _ in fresh:
        record = Record.of(draft.source, shown := edits.get(entry.key, entry))
        record.entry = shown  # Spares the indexer from parsing it again.
        if shown is not entry:
            record.digest, record.edited = digest_of(entry), True
        records.append(record)
    draft.done += len(records)
    with guarded_write(draft, "done"):
        Record.objects.bulk_create(records)
        changes = []
        for record, (_, before) in zip(records, fresh, strict=True):
            changes.append(Change(version=draft, before_id=before, after_id=record.pk))
        Change.objects.bulk_create(changes)
        index_records(records)
