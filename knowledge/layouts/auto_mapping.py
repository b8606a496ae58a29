"""Proposes a mapping for a file, keeping whatever the merchant chose before."""

from collections.abc import Sequence

from console.errors import Refusal
from knowledge.layouts import names, price_columns, saved_roles
from knowledge.layouts.mapping import Basis, Column, Mapping, Role, TabMapping
from knowledge.layouts.registry import LAYOUTS
from knowledge.tables import Table
from knowledge.tables.cells import fold

MAX_ABSENT_TABS = 20
_NOTES = ("notes", "note", "readme", "read me", "instructions", "about", "info", "ghi chu", "huong dan")


def guess(
    tables: Sequence[Table], remembered: Mapping | None = None, key_column: str | None = None
) -> Mapping:
    """Return a mapping. Remembered choices win for what still exists; the rest is guessed, or hidden.

    A remembered tab with no columns keeps its layout and has every role guessed for that layout.
    """
    remembered = remembered or Mapping()
    if key_column and not any(_key_index(table, key_column) is not None for table in tables):
        headers = ", ".join(list(dict.fromkeys(h for table in tables for h in table.headers))[:30])
        raise Refusal(f'No column is called "{key_column}". Choose the key from: {headers}.')
    tabs: list[TabMapping] = []
    before = (*remembered.tabs, *remembered.absent)
    hidden = {
        saved_roles.name_key(column.name)
        for tab in before
        for column in (*tab.columns, *tab.absent)
        if column.role is Role.HIDDEN and column.basis is Basis.CHOSEN
    }
    for table in tables:
        earlier = _find_earlier_tab(table, tables, remembered)
        tab = _map_tab(table, tables, earlier, hidden, key_column)
        # A further table on a tab that is left out starts left out too.
        if not earlier and any(other.name == table.tab and not other.included for other in tabs):
            tab = tab.model_copy(update={"included": False})
        tabs.append(tab)
    absent = [tab for tab in before if all(tab.name != table.name for table in tables)]
    return remembered.model_copy(update={"tabs": tuple(tabs), "absent": tuple(absent[:MAX_ABSENT_TABS])})


def _find_earlier_tab(table: Table, tables: Sequence[Table], remembered: Mapping) -> TabMapping | None:
    """Find the remembered tab of the same name or, if it was renamed or saved as CSV, the most alike."""
    if same := next((tab for tab in remembered.tabs if tab.name == table.name), None):
        return same
    present = {other.name for other in tables}
    gone = [tab for tab in remembered.tabs if tab.name not in present and _overlap(tab, table) >= 0.5]
    if gone:
        return max(gone, key=lambda tab: (_overlap(tab, table), tab.included))
    lone = remembered.tabs[0] if len(tables) == len(remembered.tabs) == 1 else None
    return next((tab for tab in remembered.absent if tab.name == table.name), lone)


def _overlap(tab: TabMapping, table: Table) -> float:
    """Return the share of a remembered tab's columns that a table still has."""
    headers = set(map(fold, table.headers))
    kept = sum(fold(column.name) in headers for column in tab.columns)
    return kept / len(tab.columns) if tab.columns else 1


def _map_tab(
    table: Table,
    tables: Sequence[Table],
    earlier: TabMapping | None,
    hidden: set[str],
    key_column: str | None,
) -> TabMapping:
    if earlier and earlier.layout in LAYOUTS and _overlap(earlier, table) >= 0.5:
        layout = LAYOUTS[earlier.layout]
    else:
        layout = next(layout for layout in LAYOUTS.values() if layout.fits(table))
    roles = layout.roles(table)
    prices = [header for header, role in zip(table.headers, roles, strict=True) if role is Role.PRICE]
    if len(prices) > 1 and not all(map(names.is_size, prices)):  # An export may have two of its names.
        price_columns.choose_price_column(table, roles)
    columns = saved_roles.merge_roles(table, roles, earlier, hidden)
    if key_column and (key := _key_index(table, key_column)) is not None:
        columns = [c.model_copy(update={"role": Role.INFO}) if c.role is Role.KEY else c for c in columns]
        columns[key] = Column(name=table.headers[key], role=Role.KEY, basis=Basis.CHOSEN)
    return TabMapping(
        name=table.name,
        included=earlier.included if earlier else _starts_included(table, tables, layout.name),
        layout=layout.name,
        columns=tuple(columns),
        absent=saved_roles.absent_columns(table, earlier),
        settled=bool(earlier and earlier.settled),
    )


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
