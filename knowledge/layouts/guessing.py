"""Proposes a mapping for a file, keeping whatever the merchant chose before."""

from collections.abc import Sequence

from console.errors import Refusal
from knowledge.layouts import names
from knowledge.layouts.columns import RUNNER_UP
from knowledge.layouts.mapping import Column, Mapping, Role, TabMapping
from knowledge.layouts.registry import LAYOUTS
from knowledge.tables import Table
from knowledge.tables.cells import fold

_NOTES = ("notes", "note", "readme", "read me", "instructions", "about", "info", "ghi chu", "huong dan")


def guess(
    tables: Sequence[Table], remembered: Mapping | None = None, key_column: str | None = None
) -> Mapping:
    """Remembered choices win for tabs and columns that still exist; the rest is guessed.

    A remembered tab with no columns keeps its layout and has every role guessed for that layout.
    """
    remembered = remembered or Mapping()
    if key_column and not any(_key_index(table, key_column) is not None for table in tables):
        headers = ", ".join(list(dict.fromkeys(h for table in tables for h in table.headers))[:30])
        raise Refusal(f'No column is called "{key_column}". Choose the key from: {headers}.')
    tabs: list[TabMapping] = []
    for table in tables:
        earlier = _earlier(table, tables, remembered)
        tab = _tab(table, tables, earlier, key_column)
        # A further table on a tab that is left out starts left out too.
        if not earlier and any(other.name == table.tab and not other.included for other in tabs):
            tab = tab.model_copy(update={"included": False})
        tabs.append(tab)
    return remembered.model_copy(update={"tabs": tuple(tabs)})


def _earlier(table: Table, tables: Sequence[Table], remembered: Mapping) -> TabMapping | None:
    """The tab of the same name or, if it was renamed or saved as CSV, the one most like it."""
    if same := next((tab for tab in remembered.tabs if tab.name == table.name), None):
        return same
    present = {other.name for other in tables}
    gone = [tab for tab in remembered.tabs if tab.name not in present and _overlap(tab, table) >= 0.5]
    return max(gone, key=lambda tab: (_overlap(tab, table), tab.included), default=None)


def _overlap(tab: TabMapping, table: Table) -> float:
    headers = set(map(fold, table.headers))
    return (
        sum(fold(column.name) in headers for column in tab.columns) / len(tab.columns) if tab.columns else 1
    )


def _tab(
    table: Table, tables: Sequence[Table], earlier: TabMapping | None, key_column: str | None
) -> TabMapping:
    if earlier and earlier.layout in LAYOUTS and _overlap(earlier, table) >= 0.5:
        layout = LAYOUTS[earlier.layout]
    else:
        layout = next(layout for layout in LAYOUTS.values() if layout.fits(table))
    chosen = _chosen(table, earlier)
    roles = []
    for header, role in zip(table.headers, layout.roles(table), strict=True):
        if header in table.hidden_headers and role not in (Role.KEY, Role.PUBLISHED):
            role = Role.HIDDEN
        elif role in chosen.values():
            role = RUNNER_UP.get(role, role)
        roles.append(chosen.get(header, role))
    if key_column and (key := _key_index(table, key_column)) is not None:
        roles = [Role.INFO if role is Role.KEY else role for role in roles]
        roles[key] = Role.KEY
    return TabMapping(
        name=table.name,
        included=earlier.included if earlier else _starts_included(table, tables, layout.name),
        layout=layout.name,
        columns=tuple(Column(name=name, role=role) for name, role in zip(table.headers, roles, strict=True)),
    )


def _chosen(table: Table, earlier: TabMapping | None) -> dict[str, Role]:
    """Remembered roles by header. A change of case or accents does not make a column new."""
    columns = earlier.columns if earlier else ()
    exact = {column.name: column.role for column in columns}
    alike = {fold(column.name): column.role for column in columns if column.name not in table.headers}
    found = {header: exact.get(header) or alike.get(fold(header)) for header in table.headers}
    return {header: role for header, role in found.items() if role}


def _key_index(table: Table, name: str) -> int | None:
    if name in table.headers:
        return table.headers.index(name)
    return next((c for c, header in enumerate(table.headers) if fold(header) == fold(name)), None)


def _starts_included(table: Table, tables: Sequence[Table], layout: str) -> bool:
    if table.hidden:
        return False
    notes = fold(table.name) in _NOTES and len(table.headers) == 1
    # A tab called `Orders` may hold questions about ordering.
    private = names.is_private(table.tab) or (layout != "faq" and names.is_bookkeeping(table.tab))
    return len({other.tab for other in tables if not other.hidden}) == 1 or not (notes or private)
