"""Keeps what the merchant hid out of a source's later and restored versions."""

from collections.abc import Collection
from dataclasses import replace

from knowledge.layouts import LAYOUTS, Basis, Column, Entry, Mapping, Role, TabMapping
from knowledge.layouts.remembering import name_key
from knowledge.layouts.sheet import body_of, with_name
from knowledge.models import Source, Version
from knowledge.tables import Table

REMOVABLE = (Role.DETAIL, Role.INFO, Role.DESCRIPTION)
"""Columns that can be taken out of a record. The others shape it, so its file must be read again."""


def carried_over(version: Version) -> Mapping:
    """A published version's mapping, in which whatever has been hidden since is hidden too."""
    decided = _Decisions(version.source)

    def hidden(tab: TabMapping, column: Column) -> Column:
        later = decided.of_column(tab, column) or decided.of_renamed(version, tab, column)
        if not (later and column.is_shown and later.role is Role.HIDDEN):
            return column
        return later.model_copy(update={"name": column.name})

    def updated(tab: TabMapping) -> TabMapping:
        columns, absent = (tuple(hidden(tab, each) for each in own) for own in (tab.columns, tab.absent))
        included = tab.included and decided.tabs.get(tab.name, True)
        return tab.model_copy(update={"columns": columns, "absent": absent, "included": included})

    return version.mapping.model_copy(update={"tabs": tuple(map(updated, version.mapping.tabs))}).settled()


def newly_hidden(before: Mapping, after: Mapping) -> dict[str, Role]:
    """The columns that only the first mapping shows, named as in records, with their roles."""
    found = {}
    for old, new in zip(before.tabs, after.tabs, strict=True):
        headers = tuple(column.name for column in old.columns)
        shown = LAYOUTS[old.layout].tidy(Table(old.name, old.name, headers, (), headers)).headers
        for name, was, now in zip(shown, old.columns, new.columns, strict=True):
            if old.included and was.is_shown and not (new.included and now.is_shown):
                found[name] = was.role
    return found


def without(entry: Entry, columns: Collection[str]) -> Entry | None:
    """The entry without these columns, whose roles are REMOVABLE. None if one of them gave it its name."""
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


class _Decisions:
    """The last word on each column and tab, over all of a source's published versions."""

    def __init__(self, source: Source) -> None:
        self.tabs: dict[str, bool] = {}
        self._columns: dict[tuple[str | None, str], Column] = {}
        self._samples: list[tuple[TabMapping, Column, set[str]]] = []
        distinct = source.versions.history().order_by("mapping_json", "-number").distinct("mapping_json")
        for version in sorted(distinct.defer("members"), key=lambda version: version.number or 0):
            for tab, report in zip(version.mapping.tabs, version.report.tabs, strict=False):
                self.tabs[tab.name] = tab.included
                for column, samples in zip(tab.columns, report.samples, strict=False):
                    # Nobody decided to hide a column that is only new, or to show one that is only guessed.
                    if column.basis is not (Basis.NEW if column.role is Role.HIDDEN else Basis.GUESSED):
                        key = name_key(column.name)
                        self._columns[tab.name, key] = self._columns[None, key] = column
                        self._samples.append((tab, column, set(samples)))

    def of_column(self, tab: TabMapping, column: Column) -> Column | None:
        key = name_key(column.name)
        found = self._columns.get((tab.name, key)) or self._columns.get((None, key))
        return found if found and found.role is Role.HIDDEN else None

    def of_renamed(self, version: Version, tab: TabMapping, column: Column) -> Column | None:
        """A column that was hidden under another name, known by its first values."""
        if column not in tab.columns or column.role not in REMOVABLE:
            return None
        reports = dict(zip((each.name for each in version.mapping.tabs), version.report.tabs, strict=False))
        own = set(reports[tab.name].samples[tab.columns.index(column)]) if tab.name in reports else set()
        names = {name_key(each.name) for each in tab.columns}
        for theirs, other, samples in reversed(self._samples):
            if name_key(column.name) in {name_key(each.name) for each in theirs.columns}:
                if column.basis is Basis.CHOSEN and column in theirs.columns:
                    return None
            elif name_key(other.name) not in names and len(own & samples) * 2 > len(own):
                return self.of_column(theirs, other)
        return None
