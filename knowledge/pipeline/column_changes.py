"""Compares an update's columns with the published file's, to find any that were lost, renamed or moved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

from console.text import N_
from knowledge.layouts import names
from knowledge.layouts.mapping import Mapping, Role, TabMapping
from knowledge.layouts.prices import PriceColumn
from knowledge.pipeline.price_changes import MANY_DAMAGED, is_many
from knowledge.tables import Table
from knowledge.tables.cells import fold

NEAR = Decimal("0.05")
COMPARED_ROWS = 2000

_INCIDENTAL = (Role.DETAIL, Role.INFO, Role.HIDDEN)
_NEEDED = (Role.TITLE, Role.SKU, Role.STOCK, Role.OPTION, Role.CURRENCY)
_ERRORS = ("#REF!", "#N/A", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#ERROR!")

Cells = set[tuple[str, str]]
"""A column's cells, each after the name or code of its row."""
Line = dict[str, str]
"""A row's cells by column name."""


def describe_column_change(
    old: Mapping, old_tables: Sequence[Table], new: Mapping, tables: Sequence[Table], *, roles_chosen: bool
) -> str:
    """Describe a column that was lost, renamed, emptied or moved. Empty if there is none.

    `roles_chosen` says that a person picked the new roles, so a difference in them is meant.
    """
    earlier = {table.name: table for table in old_tables}
    for before, after, table in _paired_tabs(old, new, tables):
        change = _name_change(before, after) or ("" if roles_chosen else _role_change(before, after))
        if not change and before.name in earlier:
            change = _cell_change(before, earlier[before.name], after, table)
            change = change or _price_change(before, earlier[before.name], table)
        if change:
            return N_(f"In the tab “{after.name}”: {change}") if len(tables) > 1 else change
    return ""


def _paired_tabs(
    old: Mapping, new: Mapping, tables: Sequence[Table]
) -> Iterator[tuple[TabMapping, TabMapping, Table]]:
    """Pair each tab with the earlier one of its name or, if it was renamed, the one most like it."""
    present = {tab.name for tab in new.tabs}
    gone = [tab for tab in old.tabs if tab.included and tab.name not in present]
    for after, table in zip(new.tabs, tables, strict=True):
        same = [tab for tab in old.tabs if tab.name == after.name]
        before = max(same or gone, key=lambda tab: len(_roles(tab).keys() & _roles(after)), default=None)
        if before and before.included and after.included:
            yield before, after, table


def _roles(tab: TabMapping) -> dict[str, Role]:
    return {fold(column.name): column.role for column in tab.columns}


def _name_change(before: TabMapping, after: TabMapping) -> str:
    had, has = _roles(before), _roles(after)
    if had and not had.keys() & has:
        lost = _format_names([column.name for column in before.columns])
        return N_(f"The header row is gone or replaced: the column names {lost} are no longer there.")
    arrived = [column.name for column in after.columns if fold(column.name) not in had]
    for column in before.columns:
        if fold(column.name) in has or column.role is Role.HIDDEN:
            continue
        if arrived:
            new = _format_names(arrived)
            return N_(f"The column “{column.name}” is gone or renamed. New in the file: {new}.")
        if column.role not in _INCIDENTAL:
            return N_(f"The column “{column.name}” is gone. It was read as “{column.role.label}”.")
    return ""


def _role_change(before: TabMapping, after: TabMapping) -> str:
    had = {column.name: column.role for column in before.columns}
    for column in after.columns:
        if (role := had.get(column.name, column.role)) is not column.role and role not in _INCIDENTAL:
            return N_(
                f"The column “{column.name}” was read as “{role.label}”, and now as “{column.role.label}”."
            )
    return ""


def _cell_change(before: TabMapping, old_table: Table, after: TabMapping, table: Table) -> str:
    """Describe a column that now holds another's cells, or has lost many of its own."""
    old, new = _align_tables(old_table, table)
    had, has = _roles(before), _roles(after)
    shown = {header: name for header in table.headers if has[name := fold(header)] is not Role.HIDDEN}
    for header, name in shown.items():
        fresh = new[name] - old[name]
        for other, source in ((other, fold(other)) for other in old_table.headers if fresh):
            if not (moved := fresh & old[source]):
                continue
            # Sold-out rows match any hidden column of zeros, and a former price is often kept beside the new.
            exposed = had.get(source) is Role.HIDDEN and len({cell for _, cell in moved}) > 1
            displaced = has[name] not in _INCIDENTAL and bool(moved - new[source])
            swapped = bool((old[name] - old[source]) & new[source])
            if (exposed or displaced) and is_many(len(moved), len(new[name]), alone=swapped):
                return N_(f"The column “{header}” now holds what was in “{other}”.")
    for header, name in shown.items():
        filled = {row for row, _ in old[name]}
        emptied = len(filled - {row for row, _ in new[name]})
        if has[name] in _NEEDED and (is_many(emptied, len(filled), alone=True) or emptied >= MANY_DAMAGED):
            return N_(f"Many cells of the column “{header}” are now blank or show an error.")
    return ""


def _price_change(before: TabMapping, old_table: Table, table: Table) -> str:
    """Describe a price that came from another column, in one shifted row or under swapped headings."""
    roles, headers = _roles(before), {fold(header): header for header in table.headers}
    rows = list(_paired_rows(roles, old_table, table))
    for price in (name for name in headers if roles.get(name) is Role.PRICE):
        changed = [(n, old, new) for n, old, new in rows if new[price] not in ("", old.get(price))]
        for other in (name for name in headers if name in roles and name != price):
            moved = N_(f"“{headers[price]}” now holds what was in “{headers[other]}”")
            for number, old, new in changed:
                if new[price] == old.get(other) and _has_shifted(old, new, price, other, roles[other]):
                    return N_(f"In row {number}, {moved}.")
            if roles[other] is Role.HIDDEN:
                count = sum(_took_hidden_figure(old, new, price, other) for _, old, new in changed)
                if is_many(count, sum(bool(old.get(other)) for _, old, _ in rows), alone=True):
                    return N_(f"The column {moved}, or figures close to it.")
    return ""


def _paired_rows(roles: dict[str, Role], old: Table, new: Table) -> Iterator[tuple[int, Line, Line]]:
    """Yield each row's number, its old cells and its new. Its name and codes may now be in any column."""
    were, are = (list(map(fold, table.headers)) for table in (old, new))
    naming = [name for name in were if roles.get(name) in (Role.KEY, Role.SKU, Role.TITLE, Role.OPTION)]
    known = defaultdict(list)
    for row in old.rows:
        line = dict(zip(were, row.cells, strict=True))
        if marks := {line[name] for name in naming} - {""}:
            known[max(sorted(marks), key=len)].append((marks, line))
    for row in new.rows[:COMPARED_ROWS]:
        cells = set(row.cells)
        same = [line for cell in cells for marks, line in known.get(cell, ()) if marks <= cells]
        if len(same) == 1:
            yield row.number, same[0], dict(zip(are, row.cells, strict=True))


def _has_shifted(old: Line, new: Line, price: str, source: str, role: Role) -> bool:
    """Whether it is no coincidence that the new price is what `source` held."""
    if role is Role.HIDDEN and names.is_private(source):
        return True
    if new[source] == old[source]:
        return False
    if not new[source]:  # A former price is cleared when it returns.
        return role not in (Role.PRICE, Role.SALE_PRICE) and not names.is_former_price(source)
    left = {cell for name, cell in old.items() if cell and cell != new.get(name)}
    return any(cell in left and cell != old.get(name) for name, cell in new.items() if name != price)


def _took_hidden_figure(old: Line, new: Line, price: str, hidden: str) -> bool:
    """Whether a price changed places with a hidden figure, or fell to about the cost."""
    readings = (PriceColumn().read(line.get(name, "")) for line in (old, new) for name in (price, hidden))
    was, other_was, now, other = (each.at_most for each in readings)
    if not (was and other_was and now):
        return False
    if other and other != other_was and (was - other_was) * (now - other) < 0:
        return True
    return names.is_private(hidden) and abs(now / other_was - 1) <= NEAR and was / other_was - 1 > 3 * NEAR


def _align_tables(old: Table, new: Table) -> tuple[dict[str, Cells], dict[str, Cells]]:
    """Return both tables' filled cells by column name, for the rows that both have.

    The column that kept most of its values identifies a row. If none kept half, the row's place does.
    """
    places = {fold(header): column for column, header in enumerate(new.headers)}
    common: set[str] = set()
    old_ids, new_ids = ([str(index) for index in range(len(table.rows))] for table in (old, new))
    for column, header in enumerate(old.headers):
        if (place := places.get(fold(header))) is not None:
            were, are = [row.cells[column] for row in old.rows], [row.cells[place] for row in new.rows]
            kept = set(were).intersection(are) - {""}
            if len(kept) > len(common) and len(kept) * 2 >= min(len(set(were)), len(set(are))):
                common, old_ids, new_ids = kept, were, are
    common = common or set(old_ids).intersection(new_ids)

    def columns(table: Table, ids: list[str]) -> dict[str, Cells]:
        found = defaultdict(set)
        headers = list(map(fold, table.headers))
        for row_id, row in zip(ids, table.rows, strict=True):
            for name, cell in zip(headers, row.cells, strict=True) if row_id in common else ():
                if cell and cell not in _ERRORS:
                    found[name].add((row_id, cell))
        return found

    return columns(old, old_ids), columns(new, new_ids)


def _format_names(names: Sequence[str]) -> str:
    listed = ", ".join(f"“{name}”" for name in names[:5])
    return N_(f"{listed} and others") if names[5:] else listed
