"""Keeps what the merchant hid out of a source's later and restored versions."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from knowledge.layouts.auto_mapping import name_key
from knowledge.layouts.entries import Entry
from knowledge.layouts.mapping import Basis, Column, Mapping, Role, TabMapping
from knowledge.layouts.registry import LAYOUTS
from knowledge.layouts.sheet import body_of, with_name
from knowledge.models import Source, Version
from knowledge.tables import Table

REMOVABLE = (Role.DETAIL, Role.INFO, Role.DESCRIPTION)
"""Columns that can be taken out of a record. The others shape it, so its file must be read again."""


def updated_mapping(version: Version) -> Mapping:
    """Return a published version's mapping, in which whatever has been hidden since is hidden too."""
    decided = _Decisions(version.source)
    samples = {
        (tab.name, column.name): set(cells)
        for tab, report in zip(version.mapping.tabs, version.report.tabs, strict=False)
        for column, cells in zip(tab.columns, report.samples, strict=False)
    }

    def hidden(tab: TabMapping, column: Column) -> Column:
        cells = samples.get((tab.name, column.name), set())
        later = column.is_shown and decided.find_hiding_column(tab, column, cells)
        return later.model_copy(update={"name": column.name}) if later else column

    def updated(tab: TabMapping) -> TabMapping:
        columns, absent = (tuple(hidden(tab, each) for each in own) for own in (tab.columns, tab.absent))
        included = tab.included and decided.tabs.get(tab.name, True)
        return tab.model_copy(update={"columns": columns, "absent": absent, "included": included})

    return version.mapping.model_copy(update={"tabs": tuple(map(updated, version.mapping.tabs))}).settled()


def newly_hidden(before: Mapping, after: Mapping) -> dict[str, Role]:
    """Return the columns that only the first mapping shows, named as in records, with their roles."""
    found: dict[str, Role] = {}
    for old, new in zip(before.tabs, after.tabs, strict=True):
        headers = tuple(column.name for column in old.columns)
        shown = LAYOUTS[old.layout].tidy(Table(old.name, old.name, headers, (), headers)).headers
        for name, was, now in zip(shown, old.columns, new.columns, strict=True):
            hidden = old.included and was.is_shown and not (new.included and now.is_shown)
            if hidden and found.get(name, Role.DETAIL) in REMOVABLE:
                found[name] = was.role
    return found


def entry_without_columns(entry: Entry, columns: Collection[str]) -> Entry | None:
    """Remove columns with REMOVABLE roles from an entry. None if one of them gave it its name."""
    cells = [
        pair for own in (entry.fields, *(each.details for each in entry.variants)) for pair in own.items()
    ]
    gone = [(name, cell) for name, cell in cells if name in columns]
    kept = [(name, cell) for name, cell in cells if name not in columns]
    if entry.title in _titles(gone) - _titles(kept):
        return None
    lines = _lines(gone) - _lines(kept)
    paragraphs = _paragraphs(gone) - _paragraphs(kept)

    def rest(own: dict[str, str]) -> dict[str, str]:
        return {name: cell for name, cell in own.items() if name not in columns}

    changes = {
        "fields": rest(entry.fields),
        "body": "\n".join(line for line in entry.body.split("\n") if line not in lines),
        "answer": "\n\n".join(part for part in entry.answer.split("\n\n") if part not in paragraphs),
        "variants": tuple(replace(each, details=rest(each.details)) for each in entry.variants),
    }
    return entry.model_copy(update=changes)


def _titles(cells: list[tuple[str, str]]) -> set[str]:
    return {" ".join(cell.split()) for _, cell in cells}


def _lines(cells: list[tuple[str, str]]) -> set[str]:
    texts = (text for name, cell in cells for text in (cell, with_name(name, cell)))
    return set(body_of("", texts).split("\n")) - {""}


def _paragraphs(cells: list[tuple[str, str]]) -> set[str]:
    return {part for _, cell in cells for part in cell.split("\n\n")}


@dataclass(frozen=True)
class _Decision:
    column: Column
    samples: set[str]
    tab: TabMapping
    tab_names: set[str]
    """The tabs of the version in which it was made."""
    number: int


class _Decisions:
    """The latest decision on each column and tab, over all of a source's published versions."""

    def __init__(self, source: Source) -> None:
        self.tabs: dict[str, bool] = {}
        self._last: dict[tuple[str, str], _Decision] = {}
        distinct = source.versions.history().order_by("mapping_json", "-number").distinct("mapping_json")
        for version in sorted(distinct.defer("members"), key=lambda version: version.number or 0):
            tab_names = {tab.name for tab in version.mapping.tabs}
            for tab, report in zip(version.mapping.tabs, version.report.tabs, strict=False):
                self.tabs[tab.name] = tab.included
                for column, samples in zip(tab.columns, report.samples, strict=False):
                    self._record(_Decision(column, set(samples), tab, tab_names, version.number or 0))
        self._hidden = [each for each in self._last.values() if each.column.role is Role.HIDDEN]

    def _record(self, decision: _Decision) -> None:
        """Record a decision, unless the column is only hidden as new, or a guess would overrule a choice."""
        key = (decision.tab.name, name_key(decision.column.name))
        earlier, basis = self._last.get(key), decision.column.basis
        outranked = earlier and earlier.column.basis is Basis.CHOSEN and basis is Basis.GUESSED
        if basis is not Basis.NEW and not outranked:
            self._last[key] = decision

    def find_hiding_column(self, tab: TabMapping, column: Column, samples: set[str]) -> Column | None:
        """Return the later column that hides this one. After a renaming, its values identify it."""
        key, names = name_key(column.name), {name_key(each.name) for each in tab.columns}
        own = self._last.get((tab.name, key))
        if own and own.column.role is Role.HIDDEN:
            return own.column
        if own and key not in names:  # It is absent, so compare it as it last stood.
            samples, names = own.samples, {name_key(each.name) for each in own.tab.columns}
        for later in self._hidden:
            if later.tab.name != tab.name and tab.name in later.tab_names:
                continue
            theirs = name_key(later.column.name)
            renamed = theirs not in names and key not in {name_key(each.name) for each in later.tab.columns}
            alike = column.role in REMOVABLE and len(samples & later.samples) * 2 > len(samples)
            if (theirs == key or (renamed and alike)) and not (own and own.number > later.number):
                return later.column
        return None
