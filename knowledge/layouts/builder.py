"""Reads tables through a mapping, into entries whose keys the order of rows and tabs cannot change."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime

from console.text import N_
from knowledge.layouts.auto_mapping import guess
from knowledge.layouts.column_questions import ColumnQuestion, find_questions
from knowledge.layouts.entries import Entry, key_suffix, short_key
from knowledge.layouts.findings import Findings, LeftOut, Problem, quoted
from knowledge.layouts.mapping import Mapping, Role
from knowledge.layouts.registry import LAYOUTS
from knowledge.layouts.sheet import FoundEntry, Sheet
from knowledge.tables import Table


@dataclass(frozen=True)
class BuildResult:
    entries: tuple[Entry, ...]
    problems: tuple[Problem, ...]
    """The first hundred problems, questions first. Each table has its own `warnings` besides."""
    problem_count: int
    left_out: dict[LeftOut, int]
    """How many rows made no entry, by reason."""
    column_questions: tuple[ColumnQuestion, ...] = ()


def build(tables: Sequence[Table], mapping: Mapping, today: date | None = None) -> BuildResult:
    """Build the entries of a file. What the mapping lacks is guessed. `today` decides which sales are on."""
    mapping, findings = guess(tables, mapping), Findings()
    today = today or datetime.now(UTC).date()
    tabs: dict[str, list[Entry]] = {}
    for table, tab in zip(tables, mapping.tabs, strict=True):
        if not tab.included:
            findings.left_out[LeftOut.EXCLUDED_TAB] += len(table.rows)
            findings.report("", N_(f"The tab {quoted(table.name)} is not included."))
            continue
        layout = LAYOUTS[tab.layout]
        sheet = Sheet(layout.tidy(table), tab, mapping, findings, today)
        if sheet.table.rows:
            tabs.setdefault(table.name, []).extend(_deduplicate(sheet, list(layout.read(sheet))))
    entries, asked = _unique_across_tabs(tabs), find_questions(tables, mapping)
    return BuildResult(entries, findings.problems, findings.count, dict(+findings.left_out), asked)


def _deduplicate(sheet: Sheet, found: list[FoundEntry]) -> list[Entry]:
    """Return a tab's entries without exact repeats. Those that share a key get a suffix from their text."""
    counts = Counter(entry.key for _, entry in found)
    first_rows: dict[str, int] = {}
    seen: set[str] = set()
    entries = []
    for row, entry in found:
        if counts[entry.key] > 1:
            if (whole := entry.model_dump_json()) in seen:
                sheet.leave_out(LeftOut.REPEATED)
                counts[entry.key] -= 1
                continue
            seen.add(whole)
            if (first := first_rows.setdefault(entry.key, row.number)) != row.number:
                roles = (Role.KEY, Role.SKU, Role.QUESTION)
                role = next((role for role in roles if sheet.value(row, role) == entry.key), Role.TITLE)
                sheet.report(
                    row, role, N_(f"{quoted(entry.key)} is also in row {first}. Both rows are kept.")
                )
        entries.append(entry)
    return [
        _rekeyed(entry, f"{entry.key}~{key_suffix(entry.title, entry.body)}")
        if counts[entry.key] > 1
        else entry
        for entry in entries
    ]


def _unique_across_tabs(tabs: dict[str, list[Entry]]) -> tuple[Entry, ...]:
    """Put the tab's name before a key that several tabs use. A new tab changes no other key."""
    counts = Counter(key for entries in tabs.values() for key in {entry.key for entry in entries})
    entries = [
        _rekeyed(entry, f"{tab}!{entry.key}" if tab and counts[entry.key] > 1 else entry.key)
        for tab, own in tabs.items()
        for entry in own
    ]
    places = defaultdict(list)
    for index, entry in enumerate(entries):
        places[entry.key].append(index)
    # Rows that differ only in price or stock have nothing else to be told apart by.
    for key, twins in [(key, twins) for key, twins in places.items() if len(twins) > 1]:
        copy = 1
        for index in sorted(twins, key=lambda index: entries[index].model_dump_json())[1:]:
            while (numbered := short_key(f"{key}~{copy + 1}")) in places:
                copy += 1
            places[numbered] = [index]
            entries[index] = _rekeyed(entries[index], numbered)
    return tuple(entries)


def _rekeyed(entry: Entry, key: str) -> Entry:
    key = short_key(key)
    return entry if key == entry.key else entry.model_copy(update={"key": key})
