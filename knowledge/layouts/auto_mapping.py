"""Proposes a mapping for a file, keeping whatever the merchant chose before."""

import re
from collections.abc import Sequence

from console.errors import Refusal
from knowledge.layouts import figures, names, price_columns
from knowledge.layouts.columns import RUNNER_UP
from knowledge.layouts.mapping import Basis, Column, Mapping, Role, TabMapping
from knowledge.layouts.registry import LAYOUTS
from knowledge.tables import Table
from knowledge.tables.cells import fold

MAX_ABSENT_TABS = 20
_NOTES = ("notes", "note", "readme", "read me", "instructions", "about", "info", "ghi chu", "huong dan")
MAX_ABSENT = 100
_LOOSE = (Role.DETAIL, Role.INFO, Role.DESCRIPTION)
_FIRST_RELEASE_PRICE = re.compile(
    r"^(?:don )?gia\b|^(?:unit )?(?:price|prix|preis|precio|harga)"
    r"|\b(?:gia (?:ban|le)|(?:retail|selling|original) price)\b"
)
_ESSENTIAL = (Role.TITLE, Role.QUESTION, Role.ANSWER)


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
        name_key(column.name)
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
    columns = _merge_roles(table, roles, earlier, hidden)
    if key_column and (key := _key_index(table, key_column)) is not None:
        columns = [c.model_copy(update={"role": Role.INFO}) if c.role is Role.KEY else c for c in columns]
        columns[key] = Column(name=table.headers[key], role=Role.KEY, basis=Basis.CHOSEN)
    return TabMapping(
        name=table.name,
        included=earlier.included if earlier else _starts_included(table, tables, layout.name),
        layout=layout.name,
        columns=tuple(columns),
        absent=_absent_columns(table, earlier),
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


def name_key(name: str) -> str:
    """Return a column's name in a form that a change of case or accents leaves the same."""
    return fold(name) or name


def _merge_roles(
    table: Table, guessed: list[Role], earlier: TabMapping | None, hidden: set[str]
) -> list[Column]:
    """Give each column its role. `hidden` holds the names that the merchant hid on any tab."""
    before, settled = _earlier_columns(table, earlier), bool(earlier and earlier.settled)
    guessed = [
        Role.HIDDEN if header in table.hidden_headers and role not in (Role.KEY, Role.PUBLISHED) else role
        for header, role in zip(table.headers, guessed, strict=True)
    ]
    kept = {
        index: column
        for index, header in enumerate(table.headers)
        if header in before
        and (column := _column_to_keep(table, index, before[header], guessed[index], settled))
    }
    taken = {column.role for column in kept.values()}
    found = []
    for index, (header, role) in enumerate(zip(table.headers, guessed, strict=True)):
        basis = Basis.GUESSED
        if index in kept:
            role, basis = kept[index].role, kept[index].basis
        elif header not in before and name_key(header) in hidden and not names.is_unnamed(header):
            role, basis = Role.HIDDEN, Basis.CHOSEN
        elif settled and header not in before and not _is_safe_when_new(header, role, taken):
            role, basis = Role.HIDDEN, Basis.NEW
        elif role in taken:
            role = Role.HIDDEN if role is Role.PRICE else RUNNER_UP.get(role, role)
        found.append(Column(name=header, role=role, basis=basis))
    return found


def _absent_columns(table: Table, earlier: TabMapping | None) -> tuple[Column, ...]:
    """Return the earlier columns that this table lacks, but for unnamed ones, which cannot be matched."""
    present = set(map(name_key, table.headers))
    gone = (*earlier.columns, *earlier.absent) if earlier else ()
    kept = [c for c in gone if name_key(c.name) not in present and not names.is_unnamed(c.name)]
    return tuple(sorted(kept, key=lambda column: column.is_shown)[:MAX_ABSENT])


def _earlier_columns(table: Table, earlier: TabMapping | None) -> dict[str, Column]:
    """Return the earlier columns by header, without those whose name may now stand for other cells."""
    if not earlier:
        return {}
    known = (*earlier.absent, *earlier.columns)
    exact = {column.name: column for column in known}
    alike = {name_key(column.name): column for column in known if column.name not in table.headers}
    moved = table.headers != tuple(column.name for column in earlier.columns)
    found = {}
    for header in table.headers:
        if column := exact.get(header) or alike.get(name_key(header)):
            twin = f"{header} (2)".casefold() in map(str.casefold, table.headers)
            if not (moved and column.is_shown and (twin or names.is_unnamed(header))):
                found[header] = column
    return found


def _column_to_keep(table: Table, index: int, column: Column, guessed: Role, settled: bool) -> Column | None:
    """Return the remembered column, or None where the fresh guess should take its place."""
    if column.basis is Basis.UNRECORDED:
        if _was_chosen(table, column):
            return column.model_copy(update={"basis": Basis.CHOSEN})
        if column.role is Role.PRICE or (guessed in (Role.PRICE, Role.STOCK) and column.role in _LOOSE):
            return None
        column = column.model_copy(update={"basis": Basis.GUESSED})
    if column.basis is Basis.CHOSEN:
        return column
    if not settled:
        return None
    if guessed is not Role.HIDDEN or not column.is_shown:
        return column
    if column.role is Role.PRICE:
        return None  # Another column could now be the price.
    cells = figures.sample(table, index)
    if column.role in (*_LOOSE, Role.TITLE, Role.OPTION):
        return None if figures.holds_amounts(cells) or names.is_money(column.name) else column
    return None if column.role is not Role.SALE_PRICE and any(map(figures.is_money, cells)) else column


def _was_chosen(table: Table, column: Column) -> bool:
    """Whether a role of unrecorded origin is hidden, or is one that the first release never guessed."""
    name, role = column.name, column.role
    if role is Role.HIDDEN or name in table.hidden_headers or names.is_row_number(name):
        return True
    if role is Role.PRICE:
        priced = _FIRST_RELEASE_PRICE.search(fold(name))
        tests = (names.named_role, names.is_bare_cost, names.is_trade_price, names.is_unnamed, names.is_fee)
        sized = any(map(names.is_size, (name, *name.split()[-1:])))
        return not (priced or sized or any(test(name) for test in tests))
    named = names.named_role(name)
    demoted = bool(named and named[0] is Role.STOCK and role is not Role.STOCK)
    return demoted or names.is_internal(name)


def _is_safe_when_new(header: str, role: Role, taken: set[Role]) -> bool:
    """Whether a new column shows nothing, or is plainly the name or answer that the rows otherwise lack."""
    named = names.named_role(header)
    return role is Role.PUBLISHED or bool(named and role in _ESSENTIAL and role not in taken)
