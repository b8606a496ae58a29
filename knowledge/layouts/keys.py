"""Makes keys unique in a way that the order of rows and tabs cannot change."""

import hashlib
from collections import Counter, defaultdict

from knowledge.layouts.entries import Entry
from knowledge.layouts.findings import LeftOut, quoted
from knowledge.layouts.mapping import Role
from knowledge.layouts.sheet import FoundEntry, Sheet

MAX_KEY_LENGTH = 200


def short_key(text: str) -> str:
    return text if len(text) <= MAX_KEY_LENGTH else f"{text[: MAX_KEY_LENGTH - 20]}~{_digest(text)}"


def deduplicate(sheet: Sheet, found: list[FoundEntry]) -> list[Entry]:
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
                sheet.report(row, role, f"{quoted(entry.key)} is also in row {first}. Both rows are kept.")
        entries.append(entry)
    return [
        _rekeyed(entry, f"{entry.key}~{_digest(entry.title, entry.body)}") if counts[entry.key] > 1 else entry
        for entry in entries
    ]


def unique_across_tabs(tabs: dict[str, list[Entry]]) -> tuple[Entry, ...]:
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


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:10]
