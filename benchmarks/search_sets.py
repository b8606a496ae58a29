"""Reads the retrieval sets as an upload is read, and loads them into shops."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from console.models import Shop
from knowledge.layouts.auto_mapping import guess
from knowledge.layouts.builder import build
from knowledge.layouts.entries import Entry
from knowledge.models import Record, Source
from knowledge.search import index
from knowledge.tables import read_tables


@dataclass(frozen=True)
class Question:
    query: str
    relevant: frozenset[str]


@dataclass(frozen=True)
class RetrievalSet:
    name: str
    entries: list[Entry]
    questions: dict[str, list[Question]]
    unanswerable: Sequence[str] = ()


def read_set(corpus: Path) -> RetrievalSet:
    tables = read_tables(corpus.read_bytes(), corpus.name)
    questions = {
        file.stem: [
            Question(line["query"], frozenset(line["relevant"]))
            for line in map(json.loads, file.read_bytes().splitlines())
        ]
        for file in sorted(corpus.parent.glob("queries*.jsonl"))
    }
    return RetrievalSet(corpus.parent.name, list(build(tables, guess(tables)).entries), questions)


def text_of(entry: Entry) -> str:
    return f"{entry.title}\n{entry.body}".strip()


def publish(slug: str, entries: Iterable[Entry]) -> Shop:
    """A new shop whose records are searchable by keyword."""
    shop = Shop.objects.create(slug=slug, name=slug, time_zone="UTC")
    source = Source.objects.create(shop=shop, name=slug)
    records = (Record.of(source, entry) for entry in entries)
    while batch := list(islice(records, index.BATCH)):
        index.index_records(Record.objects.bulk_create(batch))
    shop.records.update(live=True)
    index.refresh(shop)
    return shop
